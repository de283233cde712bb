#include "judge/news.h"

#define DIVERGED_SUSPECT_MS (10 * MINUTE_MS)
#define DIVERGED_ZOMBIE_MS (30 * MINUTE_MS)

int64_t news_longest_gap_ms(const struct journal *j)
{
    int64_t longest_ms = JOURNAL_JOIN_MS;
    for (size_t i = 1; i < j->moving.count; i++)
        longest_ms = MAX(longest_ms, j->moving.items[i].from_ms - j->moving.items[i - 1].to_ms);
    return longest_ms;
}

bool news_is_finished(const struct journal *j)
{
    return j->finished ||
           (j->total_steps && j->last.step >= j->total_steps - j->total_steps / 200 - 1);
}

static int64_t bad_run_spacing_ms(const struct bad_run *run)
{
    return span_ms(run->time) / MAX(run->count - 1, 1);
}

/* Its verdict by that time. However sparse the lines, a suspect takes two and a zombie three. */
static struct ruling rule_on_bad_run(const struct bad_run *run, int64_t now_ms)
{
    struct ruling r = {.manner = MANNER_DIVERGED};
    for (int lines = 2; lines <= MIN(run->count, 3); lines++) {
        int64_t after_ms = MAX(lines == 2 ? DIVERGED_SUSPECT_MS : DIVERGED_ZOMBIE_MS,
                               (lines - 1) * bad_run_spacing_ms(run));
        if (MIN(now_ms, run->time.to_ms) - run->time.from_ms >= after_ms)
            r = (struct ruling){MANNER_DIVERGED, lines == 2 ? VERDICT_SUSPECT : VERDICT_ZOMBIE,
                                run->time.from_ms + after_ms, after_ms};
    }
    return r;
}

/* The latest of them stands until the next line is due. */
static const struct bad_run *find_bad_run(const struct journal *j, int64_t now_ms)
{
    size_t at;
    ARRAY_BISECT(j->bad_runs, at, j->bad_runs.items[at].time.from_ms < now_ms);
    const struct bad_run *run = at ? &j->bad_runs.items[at - 1] : NULL;
    if (!run || !rule_on_bad_run(run, TIME_NEVER).verdict)
        return NULL;
    int64_t stands_ms = at == j->bad_runs.count && j->in_bad_run ? 2 * bad_run_spacing_ms(run) : 0;
    return now_ms <= run->time.to_ms + stands_ms + MINUTE_MS ? run : NULL;
}

static struct ruling suspect_from(enum manner manner, int64_t flagged_ms, int64_t threshold_ms,
                                  int64_t now_ms)
{
    return (struct ruling){manner, now_ms >= flagged_ms ? VERDICT_SUSPECT : VERDICT_WORKING,
                           flagged_ms, threshold_ms};
}

/* Steps that came again were only held up, perhaps by an evaluation. */
static struct ruling rule_on(const struct training *t, const struct news *n, int64_t now_ms,
                             const struct class_policy *policy)
{
    const struct journal *j = t->journal;
    const struct bad_run *run = find_bad_run(j, now_ms);
    if (run)
        return rule_on_bad_run(run, now_ms);
    int64_t last_ms = j->moving.count ? j->moving.items[j->moving.count - 1].to_ms - 1 : TIME_NEVER,
            after_ms = MAX(policy->zombie_after_ms, 3 * t->longest_gap_ms);
    if (now_ms > last_ms && !news_is_finished(j) && j->seen.count &&
        j->seen.items[j->seen.count - 1].to_ms >= last_ms + after_ms)
        return suspect_from(MANNER_STEPLESS, last_ms + after_ms, after_ms, now_ms);
    if (n->is_stepping && now_ms > t->forecast.outpaced_ms)
        return suspect_from(MANNER_OUTPACED, t->forecast.outpaced_ms, 0, now_ms);
    if (n->is_stepping && now_ms > t->forecast.converged_ms)
        return suspect_from(MANNER_CONVERGED, t->forecast.converged_ms, 0, now_ms);
    return (struct ruling){0};
}

/* The time of its latest step by then; TIME_NONE before the first. */
static int64_t latest_step_ms(const struct journal *j, int64_t now_ms)
{
    size_t next = spans_after(&j->moving, now_ms);
    if (next < j->moving.count && j->moving.items[next].from_ms <= now_ms)
        return now_ms;
    return next ? j->moving.items[next - 1].to_ms : TIME_NONE;
}

static struct news read_journal(const struct training *t, struct span slot,
                                const struct class_policy *policy)
{
    const struct journal *j = t->journal;
    int64_t step_ms = latest_step_ms(j, slot.to_ms);
    struct news n = {0};
    if (step_ms != TIME_NONE) {
        n.is_stepping = slot.to_ms - step_ms <= MIN(t->longest_gap_ms, HOUR_MS);
        n.is_stepless = step_ms <= slot.from_ms;
        n.has_stopped = slot.to_ms - step_ms > 2 * t->longest_gap_ms && !news_is_finished(j);
    }
    for (size_t i = 0; i < j->timeouts.count && !n.timeout_ms; i++)
        if (j->timeouts.items[i].time_ms >= step_ms && j->timeouts.items[i].time_ms < slot.to_ms)
            n.timeout_ms = j->timeouts.items[i].time_ms;
    n.ruling = rule_on(t, &n, slot.to_ms, policy);
    return n;
}

static void agree(struct news *all, const struct news *one, const struct journal *j)
{
    all->is_stepping |= one->is_stepping;
    all->is_stepless &= one->is_stepless;
    all->has_stopped &= one->has_stopped;
    /* Often only one rank prints the loss. */
    if (!j->has_loss && one->ruling.manner == MANNER_FINE && all->ruling.manner != MANNER_STEPLESS)
        return;
    if (one->ruling.manner != all->ruling.manner)
        all->ruling = (struct ruling){0};
    else if (one->ruling.verdict < all->ruling.verdict)
        all->ruling = one->ruling;
}

/* The trainings come with the fullest first. */
struct news news_find(struct training *const *trainings, size_t count, struct span slot,
                      const struct class_policy *policy)
{
    struct news all = {0};
    bool stepped = false, transferring = false, has_first = false;
    int64_t timeout_ms = 0;
    for (size_t i = 0; i < count; i++) {
        const struct journal *j = trainings[i]->journal;
        stepped |= spans_overlap(&j->advancing, slot);
        transferring |= spans_overlap(&j->transferring, slot);
        struct news one = read_journal(trainings[i], slot, policy);
        timeout_ms = MAX(timeout_ms, one.timeout_ms);
        if (!j->entries || !spans_overlap(&j->seen, slot))
            continue;
        if (has_first)
            agree(&all, &one, j);
        else
            all = one;
        has_first = true;
    }
    all.stepped = stepped;
    all.transferring = transferring;
    all.timeout_ms = timeout_ms;
    return all;
}
