#include "reclaim/rehearsal_cases.h"

#include "base/figure.h"

static bool is_idle(const struct finding *f)
{
    return f->key.part == PART_WHOLE && f->episode.verdict >= VERDICT_SUSPECT &&
           (f->episode.verdict == VERDICT_ZOMBIE || f->cause < CAUSE_OWNERLESS);
}

static struct past_case start_case(const struct audit *a, const struct workload *w,
                                   const struct finding *f, enum reason reason)
{
    return (struct past_case){
        .workload = w,
        .finding = f,
        .surveyed_ms = TIME_NONE,
        .dossier = {.settings = a->settings,
                    .reason = reason,
                    .class = w->class,
                    .since_ms = f ? f->episode.since_ms : w->since_ms,
                    .is_current = true,
                    .cause = f ? f->cause : CAUSE_NONE,
                    .interval_ms = f ? f->interval_ms : 0,
                    .is_corroborated = f && episode_is_corroborated(&f->episode),
                    .has_ceased = f && episode_has_ceased(&f->episode),
                    .is_superseded = f && f->successor,
                    .is_relieved = !a->settings->policy.quality.query,
                    .is_certain = link_is_certain(w->link) || w->hold == HOLD_DECLARED,
                    .is_enforced = true}};
}

/* Limits are taken to have been turned on as the period began. */
static bool is_limited(const struct audit *a, const struct workload *w)
{
    return a->settings->policy.limits.is_enabled && class_is_declared(w->class_source) &&
           w->stakes.count && w->since_ms > a->from_ms + a->settings->slot_ms;
}

static void add_age_limit(const struct audit *a, const struct workload *w, past_case_list *all)
{
    struct past_case c = start_case(a, w, NULL, REASON_TIME_LIMIT);
    int64_t limit_ms =
        dossier_age_limit_ms(&a->settings->policy.limits, w->class,
                             MAX(w->terms.started_ms, w->since_ms), w->terms.estimate_ms);
    c.dossier.limit_ms = limit_ms;
    c.time = (struct span){
        limit_ms == TIME_NEVER ? w->since_ms : limit_ms - settings_grace_ms(a->settings, w->class),
        w->until_ms};
    if (limit_ms && span_ms(c.time) > 0)
        ARRAY_PUSH(*all, c);
}

static void add_finding(const struct audit *a, const struct finding *f, past_case_list *all)
{
    const struct workload *w = &a->workloads.items[f->workload];
    const struct time_limits *limits = &a->settings->policy.limits;
    const struct episode *e = &f->episode;
    struct past_case c = start_case(a, w, f, REASON_ZOMBIE);
    c.time = (struct span){e->flagged_ms, e->until_ms};
    if (e->verdict == VERDICT_ZOMBIE)
        ARRAY_PUSH(*all, c);
    c.dossier.reason = REASON_TIME_LIMIT;
    c.time.from_ms = e->since_ms + limits->serving_notice_ms;
    if (w->class == CLASS_SERVING && is_limited(a, w) && span_ms(c.time) > 0)
        ARRAY_PUSH(*all, c);
}

static int by_start(const void *left, const void *right)
{
    const struct past_case *a = left, *b = right;
    return a->time.from_ms != b->time.from_ms ? ORDER(a->time.from_ms, b->time.from_ms)
           : a->workload != b->workload       ? ORDER(a->workload, b->workload)
                                              : ORDER(a->dossier.reason, b->dossier.reason);
}

past_case_list past_cases_find(const struct audit *a)
{
    past_case_list all = {0};
    for (size_t i = 0; i < a->findings.count; i++)
        if (is_idle(&a->findings.items[i]))
            add_finding(a, &a->findings.items[i], &all);
    for (size_t i = 0; i < a->workloads.count; i++)
        if (is_limited(a, &a->workloads.items[i]))
            add_age_limit(a, &a->workloads.items[i], &all);
    ARRAY_SORT(all, by_start);
    return all;
}

/* In an outage thousands have the same fellows. */
static void count_fellows(struct past_case *c, const struct past_case *other, const struct audit *a,
                          int64_t now_ms)
{
    struct dossier *d = &c->dossier;
    c->surveyed_ms = now_ms;
    if (other && other->surveyed_ms == now_ms && other->dossier.since_ms == d->since_ms &&
        other->workload->cluster == c->workload->cluster) {
        d->fellows = other->dossier.fellows;
        return;
    }
    memset(&d->fellows, 0, sizeof d->fellows);
    for (const struct workload *w = a->workloads.items;
         w && w < a->workloads.items + a->workloads.count; w++) {
        if (w->cluster != c->workload->cluster || now_ms < w->since_ms || now_ms > w->until_ms ||
            !w->stakes.count)
            continue;
        bool is_fellow = false;
        for (size_t i = 0; i < w->finding_count; i++) {
            const struct finding *f = &a->findings.items[w->first_finding + i];
            is_fellow |=
                is_idle(f) && f->episode.until_ms > now_ms &&
                llabs(f->episode.since_ms - d->since_ms) <= dossier_together_ms(a->settings);
        }
        d->fellows.workloads += is_fellow;
        d->fellows.gpus += is_fellow ? w->gpus : 0;
        d->fellows.held_gpus += w->gpus;
    }
}

/* Its gaps are taken to be spread evenly. Counting its fellows is costly, so that waits until they
 * could matter. */
void past_case_advance(struct past_case *c, const struct past_case *other, const struct audit *a,
                       int64_t now_ms)
{
    struct dossier *d = &c->dossier;
    d->now_ms = d->until_ms = now_ms;
    d->is_exempt = c->workload->terms.exempt_until_ms > now_ms;
    d->is_delivered = c->warned_ms != 0;
    d->graced_ms = now_ms - c->warned_ms;
    if (!c->finding)
        return;
    const struct episode *e = &c->finding->episode;
    d->seen_ms = figure_scale(e->seen_ms, now_ms - e->since_ms, MAX(e->until_ms - e->since_ms, 1));
    if (d->reason == REASON_TIME_LIMIT)
        d->limit_ms = now_ms + a->settings->policy.limits.serving_ms - d->seen_ms;
    if (c->surveyed_ms == TIME_NONE || (now_ms - c->surveyed_ms >= HOUR_MS && c->refusal.guard &&
                                        strcmp(c->refusal.guard->name, "outage") == 0))
        count_fellows(c, other, a, now_ms);
}

int64_t past_next_work_ms(const struct audit *a, const struct workload *w, int64_t from_ms)
{
    bool was_idle = false;
    for (size_t i = 0; i < w->finding_count; i++) {
        const struct finding *f = &a->findings.items[w->first_finding + i];
        if (!is_idle(f) || f->episode.until_ms <= from_ms)
            continue;
        if (!was_idle && f->episode.since_ms > from_ms)
            break;
        if (f->resumed)
            return f->episode.until_ms;
        was_idle = true;
    }
    bool works = w->verdict <= VERDICT_STARVED ||
                 (!was_idle && w->verdict_ms[VERDICT_WORKING] + w->verdict_ms[VERDICT_STARVED] > 0);
    return works ? from_ms : TIME_NEVER;
}

struct cost past_waste_after(const struct audit *a, const struct workload *w, int64_t from_ms)
{
    struct cost sum = {0};
    for (size_t i = 0; i < w->finding_count; i++) {
        const struct finding *f = &a->findings.items[w->first_finding + i];
        int64_t whole_ms = MAX(f->episode.until_ms - f->episode.since_ms, 1),
                part_ms = MIN(f->episode.until_ms - from_ms, whole_ms);
        if (f->episode.verdict != VERDICT_ZOMBIE || part_ms <= 0)
            continue;
        struct cost part = cost_scaled(&f->cost, part_ms, whole_ms);
        cost_add(&sum, &part);
    }
    return sum;
}
