/* feeder_scrape.c - scrapes exporters, in rounds, on a pool of threads. No round waits for the one
 * before, and targets that failed last time get only half the pool, so a slow one delays no other.
 */
#include "server/feeder.h"
#include "telemetry/scrape.h"

enum { MOST_THREADS = 64, MOST_FAILING_AT_ONCE = MOST_THREADS / 2 };
enum target_state { TARGET_NEW, TARGET_ANSWERING, TARGET_FAILING, TARGET_STATES };

struct target {
    const char *url;
    enum target_state state;
    int64_t round; /* The latest in which it was asked. */
    struct target *next;
};

struct line {
    struct target *first, *last;
};

struct scraper {
    struct feeder feeder;
    const struct scrape_source *source;
    string_list urls;
    struct target *targets;
    int64_t started_ms; /* By the monotonic clock. */

    pthread_mutex_t lock; /* For the rest, and the targets. */
    struct line answering, failing;
    size_t counts[TARGET_STATES], failing_asked;
    struct error latest_failure;
    struct head_tally tally; /* Since the last news. */
};

static int64_t rest_of_round_ms(const struct scraper *s, int64_t round)
{
    return s->started_ms + (round + 1) * s->source->interval_ms - instant_monotonic();
}

static int64_t find_round(const struct scraper *s)
{
    return (instant_monotonic() - s->started_ms) / s->source->interval_ms;
}

static void join_line(struct scraper *s, struct target *t)
{
    struct line *line = t->state == TARGET_FAILING ? &s->failing : &s->answering;
    t->next = NULL;
    *(line->first ? &line->last->next : &line->first) = t;
    line->last = t;
    s->counts[t->state]++;
}

static struct target *take_due(struct line *line, int64_t round)
{
    struct target *t = line->first;
    if (!t || t->round >= round)
        return NULL;
    line->first = t->next;
    t->round = round;
    return t;
}

static struct target *take_target(struct scraper *s, int64_t round)
{
    pthread_mutex_lock(&s->lock);
    struct target *t =
        s->failing_asked < MOST_FAILING_AT_ONCE ? take_due(&s->failing, round) : NULL;
    s->failing_asked += t != NULL;
    t = t ? t : take_due(&s->answering, round);
    pthread_mutex_unlock(&s->lock);
    return t;
}

static void note_answer(struct scraper *s, struct target *t, const struct head_tally *tally,
                        const struct error *cause)
{
    pthread_mutex_lock(&s->lock);
    s->failing_asked -= t->state == TARGET_FAILING;
    s->counts[t->state]--;
    t->state = cause->text[0] && !tally->taken ? TARGET_FAILING : TARGET_ANSWERING;
    join_line(s, t);
    s->tally.taken += tally->taken;
    s->tally.late += tally->late;
    s->tally.dropped += tally->dropped + tally->refused;
    if (t->state == TARGET_FAILING) {
        s->latest_failure = (struct error){""};
        error_write(&s->latest_failure, "%s: %s", t->url, cause->text);
    }
    pthread_mutex_unlock(&s->lock);
}

static int64_t scrape_next(void *scraper)
{
    struct scraper *s = scraper;
    int64_t round = find_round(s);
    struct target *t = take_target(s, round);
    if (!t)
        return rest_of_round_ms(s, round);
    struct buffer body = {0};
    struct head_tally tally = head_tally();
    struct error cause = {""};
    if (scrape_fetch(s->source, t->url, &s->feeder.setup->settings, &body, &cause) == 0 &&
        stream_take(s->feeder.stream, (struct text){body.data, body.length}, &tally, &cause) == 204)
        error_write(&cause, "%s", head_tally_problem(&tally));
    if (!worker_is_dismissed())
        note_answer(s, t, &tally, &cause);
    buffer_release(&body);
    return 0;
}

/* A sample has the time at which it was asked for, so the clock says how far the source has come.
 */
static int64_t report(void *scraper)
{
    struct scraper *s = scraper;
    struct source_news news = s->feeder.source;
    struct error problem = {""};
    pthread_mutex_lock(&s->lock);
    struct head_tally tally = s->tally;
    size_t failing = s->counts[TARGET_FAILING];
    s->tally = head_tally();
    news.is_up = s->counts[TARGET_ANSWERING] > 0;
    if (failing)
        error_write(&problem, "%zu of %zu fail, such as %s", failing, s->urls.count,
                    s->latest_failure.text);
    pthread_mutex_unlock(&s->lock);
    news.problem = problem.text;
    news.tally = &tally;
    stream_reach(s->feeder.stream, instant_now());
    if (news.is_up || failing)
        board_post(&s->feeder.service->board, &news);
    return SECOND_MS / 4;
}

static void release(struct feeder *f)
{
    struct scraper *s = (struct scraper *)f;
    string_list_release(&s->urls);
    pthread_mutex_destroy(&s->lock);
    free(s->targets);
}

int feeder_start_scraper(const struct feeder *like, struct error *err)
{
    const struct scrape_source *source = like->origin;
    struct source_news name = {
        .kind = "scrape", .name = source->urls.items[0], .cluster = source->cluster};
    struct scraper *s = feeder_add(like, sizeof *s, name);
    s->feeder.release = release;
    s->source = source;
    s->started_ms = instant_monotonic();
    pthread_mutex_init(&s->lock, NULL);
    for (size_t i = 0; i < source->urls.count; i++)
        if (scrape_expand(source->urls.items[i], &s->urls, err) < 0)
            return -1;
    s->targets = alloc_zeroed(s->urls.count, sizeof *s->targets);
    for (size_t i = 0; i < s->urls.count; i++) {
        s->targets[i] = (struct target){.url = s->urls.items[i], .round = -1};
        join_line(s, &s->targets[i]);
    }
    for (size_t i = 0; i < MIN(s->urls.count, MOST_THREADS); i++)
        if (feeder_hire(&s->feeder, scrape_next, err) < 0)
            return -1;
    return feeder_hire(&s->feeder, report, err);
}
