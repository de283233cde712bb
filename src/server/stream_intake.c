/* stream_intake.c - takes samples into a stream. */
#include "server/service_state.h"
#include "telemetry/leased.h"

struct admission {
    const struct roster *leases;
    const char *tenant;
    int64_t now_ms;
};

/* A sender's backlog may tell of a lease that has just ended. */
static bool admits_by(const struct admission *a, const struct claim *lease)
{
    struct span lately = {a->now_ms - DAY_MS, a->now_ms + DAY_MS};
    return span_overlaps(lease->time, lately) && strcmp(lease->tenant, a->tenant) == 0;
}

static bool is_leased(const void *context, const struct labels *labels)
{
    const struct admission *a = context;
    for (size_t i = 0; i < a->leases->claims.count; i++) {
        const struct claim *c = a->leases->claims.items[i];
        if (admits_by(a, c) && leased_under(c, labels))
            return true;
    }
    return false;
}

static uint64_t hash_leases(const struct admission *a)
{
    uint64_t hash = 0;
    for (size_t i = 0; a->tenant[0] && i < a->leases->claims.count; i++)
        if (admits_by(a, a->leases->claims.items[i]))
            hash = (hash + i + 1) * 0x9E3779B97F4A7C15U;
    return hash;
}

/* The rules change with the setup, and as leases begin and end. */
static struct setup *hold_rules(struct stream *s, struct head *head, struct admission *a)
{
    pthread_mutex_lock(&s->lock);
    struct setup *setup = service_setup(s->service);
    *a = (struct admission){&setup->leases, s->tenant, instant_now()};
    uint64_t leases = hash_leases(a);
    if (head == s->head && (setup != s->rules_of || leases != s->leases_hash)) {
        s->leases_hash = leases;
        head_forget_series(s->head);
        setup_release(s->rules_of);
        s->rules_of = setup_hold(setup);
    }
    pthread_mutex_unlock(&s->lock);
    return setup;
}

/* Returns 204, or the status that refuses the whole body. */
static int write_to_head(struct stream *s, struct head *head, struct text body,
                         struct head_tally *tally, struct error *err)
{
    struct admission admission;
    struct setup *setup = hold_rules(s, head, &admission);
    struct head_rules rules = {&setup->settings, admission.now_ms,
                               s->tenant[0] && setup->leases.claims.count ? is_leased : NULL,
                               &admission};
    int rc = head_write(head, body, &rules, tally, err);
    setup_release(setup);
    return rc == 0                                                          ? 204
           : remote_write_unpacked_bytes(body) > LIMIT_WRITE_UNPACKED_BYTES ? 413
                                                                            : 400;
}

/* For a body that was kept. */
static int answer(const struct head_tally *tally, struct error *err)
{
    if (!tally->refused)
        return 204;
    error_write(err, "%lld samples were refused, and the rest kept: %s", (long long)tally->refused,
                tally->refusal.text);
    return 400;
}

int stream_take(struct stream *s, struct text body, struct head_tally *tally, struct error *err)
{
    if (head_status(s->head).is_full) {
        error_write(err, "more samples wait to be judged than the limit of %lld MiB",
                    (long long)(LIMIT_HEAD_BYTES >> 20));
        return 503;
    }
    int status = write_to_head(s, s->head, body, tally, err);
    if (status != 204)
        return status;
    if (tally->latest_gpu_ms != TIME_NONE)
        s->gpu_heard_ms = instant_monotonic();
    if (tally->taken) {
        bool fails = s->inbox->ops->append(s->inbox, body, tally->latest_ms, err) < 0;
        s->cannot_append = fails;
        if (fails)
            return 503;
    }
    return answer(tally, err);
}

static void note_pushed(struct stream *s, int64_t time_ms)
{
    pthread_mutex_lock(&s->lock);
    s->pushed_ms = MAX(s->pushed_ms, MIN(time_ms, instant_now()));
    pthread_mutex_unlock(&s->lock);
}

static void post_delivery(const struct stream *s, int status, const struct head_tally *tally,
                          const struct error *problem)
{
    struct error name = stream_name(s);
    board_post(&s->service->board,
               &(struct source_news){
                   "remote-write", name.text, s->cluster, s->tenant, status != 503,
                   status == 204 ? head_tally_problem(tally) : problem->text,
                   status == 503 ? NULL : tally, .expires_ms = instant_now() + 5 * MINUTE_MS});
}

/* A head of its own gives the sender the answer that the leader would, and keeps bodies of no use
 * out of the database. */
static int relay(struct stream *s, struct text body, struct error *err)
{
    struct pool *pool = s->service->options.member->pool;
    struct head *trial = head_create(s->cluster);
    struct head_tally tally = head_tally();
    int status = write_to_head(s, trial, body, &tally, err);
    head_destroy(trial);
    if (status != 204 || !(tally.taken + tally.dropped + tally.refused))
        return status;
    struct db *db = pool_take(pool, err);
    if (!db)
        return 503;
    int rc = inbox_relay(db, s->id, body, err);
    pool_give(pool, db);
    return rc < 0 ? 503 : answer(&tally, err);
}

int stream_receive(struct stream *s, struct text body, struct error *err)
{
    struct head_tally tally = head_tally();
    struct error cause = {""};
    bool leads = stream_enter(s);
    int status = leads ? stream_take(s, body, &tally, &cause) : relay(s, body, &cause);
    if (status == 503)
        service_refuse_for_now(&cause, err);
    else if (status != 204)
        error_write(err, "%s", cause.text);
    if (!leads)
        return status;
    if (status != 503)
        note_pushed(s, tally.latest_gpu_ms);
    post_delivery(s, status, &tally, err);
    stream_leave(s);
    return status;
}

static int64_t take_collected(void *stream, struct text body, bool is_news)
{
    struct stream *s = stream;
    struct head_tally tally = head_tally();
    struct error problem = {""};
    int status = write_to_head(s, s->head, body, &tally, &problem);
    if (tally.latest_gpu_ms != TIME_NONE)
        s->gpu_heard_ms = instant_monotonic();
    note_pushed(s, tally.latest_gpu_ms);
    if (is_news)
        post_delivery(s, status == 204 ? answer(&tally, &problem) : status, &tally, &problem);
    return tally.latest_ms;
}

int stream_collect(struct stream *s, struct error *err)
{
    return s->inbox->ops->collect(s->inbox, s->db, take_collected, s, err);
}

void stream_reach(struct stream *s, int64_t time_ms)
{
    pthread_mutex_lock(&s->lock);
    s->reach_ms = MAX(s->reach_ms, time_ms);
    pthread_mutex_unlock(&s->lock);
}

void stream_doubt(struct stream *s, const span_list *partly_read)
{
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < partly_read->count; i++)
        spans_add(&s->partly_read, partly_read->items[i]);
    spans_tidy(&s->partly_read);
    pthread_mutex_unlock(&s->lock);
}
