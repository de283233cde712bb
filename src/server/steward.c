#include "server/steward.h"

#include "base/log.h"
#include "ledger/ledger.h"
#include "server/feeder.h"
#include "server/followed.h"
#include "server/leading.h"
#include "server/reclaimer.h"
#include "server/share.h"

#define ROUND_MS SECOND_MS

/* A new instance gets none of another's streams before it has shown that it stays. */
enum { LEAST_BEATS = 3 };

struct steward {
    struct service *service;
    struct db *db;
    struct worker *worker;
    int64_t ticked_ms;    /* When the chair last moved the ladder's clock. */
    int64_t orders, news; /* The sums of the others'. */
    struct error problem;
};

/* What it cannot take up is left to the others. */
static int take_stream(struct steward *st, struct stream *s, struct error *err)
{
    if (leading_take(s, err) == 0)
        return 0;
    crew_tell_of_failure(st->db, st->service->options.member->own.id);
    crew_give_up_post(st->db, s->id, s->term);
    return -1;
}

static int take_share(struct steward *st, const struct crew *c, struct error *err)
{
    struct service *s = st->service;
    int rc = 0;
    for (size_t i = 0; i < c->posts.count; i++)
        if (c->posts.items[i].stream != POST_CHAIR)
            service_know_stream(s, &c->posts.items[i]);
    for (size_t i = 0; i < c->posts.count; i++) {
        const struct post *p = &c->posts.items[i];
        if (p->instance == s->options.member->own.id)
            rc |= p->stream == POST_CHAIR ? leading_take_chair(s, err)
                                          : take_stream(st, service_know_stream(s, p), err);
    }
    return rc;
}

/* A database that has lost a handover may give a post to another. One that was taken while the
 * posts were being read is not among them yet. */
static void drop_lost_posts(struct service *s, const struct crew *c, int64_t read_ms)
{
    const struct member *m = s->options.member;
    for (size_t i = 0; i < c->posts.count; i++) {
        const struct post *p = &c->posts.items[i];
        struct stream *stream = service_find_stream(s, p->stream);
        if (p->stream == POST_CHAIR && s->has_chair && p->instance != m->own.id)
            m->on_lost(DB_STRUCK_OFF);
        if (stream && stream->lead == LEAD_HELD && stream->opened_ms < read_ms &&
            (p->instance != m->own.id || p->term != stream->term))
            stream_part(stream);
    }
}

/* Returns whether one is still being given up. */
static bool end_partings(struct steward *st, const struct crew *c)
{
    bool is_parting = false;
    for (size_t i = 0; i < c->posts.count; i++) {
        struct stream *s = service_find_stream(st->service, c->posts.items[i].stream);
        if (!s || s->lead != LEAD_PARTING)
            continue;
        is_parting = true;
        if (leading_put_down(s))
            crew_give_up_post(st->db, s->id, s->term);
    }
    return is_parting;
}

static void begin_parting(struct service *s, struct crew *c)
{
    for (size_t i = 0; i < c->instances.count; i++)
        c->instances.items[i].is_silent |= c->instances.items[i].beat < LEAST_BEATS;
    const struct post *p = share_find_surplus(c, s->options.member->own.id);
    if (p)
        stream_part(service_find_stream(s, p->stream));
}

/* One post moves at a time, so that each choice knows of the last. */
static int divide(struct steward *st, struct crew *c, struct error *err)
{
    struct service *s = st->service;
    size_t moving = 0;
    for (size_t i = 0; i < c->posts.count; i++)
        moving += !c->posts.items[i].instance;
    share_fill_vacancies(c);
    for (size_t i = 0; i < c->posts.count; i++)
        moving -= !c->posts.items[i].instance;
    pthread_mutex_lock(&s->arranging);
    int rc = take_share(st, c, err);
    if (!end_partings(st, c) && !moving)
        begin_parting(s, c);
    rc |= feeders_update(s, err);
    rc |= followed_update(s, err);
    pthread_mutex_unlock(&s->arranging);
    return rc;
}

static void tell_of_streams(struct steward *st, const struct crew *c)
{
    for (size_t i = 0; i < c->posts.count; i++) {
        const struct post *p = &c->posts.items[i];
        struct stream *s = service_find_stream(st->service, p->stream);
        if (!s || !stream_enter(s))
            continue;
        struct head_status head = head_status(s->head);
        if ((int64_t)head.devices != p->gpus || head.is_full != p->is_full)
            crew_tell_of_post(st->db, s->id, s->term, (int64_t)head.devices, head.is_full);
        stream_leave(s);
    }
}

static void tell_of_self(struct steward *st, const struct crew *c)
{
    struct service *s = st->service;
    const struct instance *told = crew_find(c, s->options.member->own.id);
    followed_post_health(s);
    struct instance own = {.id = s->options.member->own.id,
                           .orders = s->orders,
                           .news = s->news,
                           .sources = board_pack(&s->board)};
    if (told && (own.orders != told->orders || own.news != told->news ||
                 !text_equal((struct text){own.sources.data, own.sources.length},
                             (struct text){told->sources.data, told->sources.length})))
        crew_tell_of_instance(st->db, &own);
    buffer_release(&own.sources);
}

/* Time in which the chair could not do this does not count, so a grace period is never cut short.
 */
static void move_clock(struct steward *st)
{
    int64_t now_ms = instant_monotonic();
    if (st->service->has_chair && st->ticked_ms)
        crew_pass_time(st->db, MIN(now_ms - st->ticked_ms, 2 * ROUND_MS));
    st->ticked_ms = st->service->has_chair ? now_ms : 0;
}

static void heed_others(struct steward *st, const struct crew *c)
{
    const struct service *s = st->service;
    int64_t orders = 0, news = 0;
    for (size_t i = 0; i < c->instances.count; i++) {
        const struct instance *other = &c->instances.items[i];
        orders += other->id != s->options.member->own.id ? other->orders : 0;
        news += other->id != s->options.member->own.id ? other->news : 0;
    }
    if (orders != st->orders)
        reclaimer_wake(s->reclaimer);
    if (news != st->news && s->options.on_news)
        s->options.on_news(s->options.context);
    st->orders = orders;
    st->news = news;
}

static int do_round(struct steward *st, struct error *err)
{
    struct crew crew = {0};
    int64_t read_ms = instant_monotonic();
    int rc = crew_read(st->db, &crew, err);
    if (rc == 0) {
        drop_lost_posts(st->service, &crew, read_ms);
        service_note_crew(st->service, &crew);
        heed_others(st, &crew);
        rc = divide(st, &crew, err);
        tell_of_streams(st, &crew);
        tell_of_self(st, &crew);
        move_clock(st);
        rc |= db_check(st->db, err);
    }
    crew_release(&crew);
    return rc;
}

static int64_t work(void *steward)
{
    struct steward *st = steward;
    struct error err = {""};
    if (do_round(st, &err) < 0 && !st->problem.text[0] && !worker_is_dismissed())
        log_say("warning: cannot divide the clusters among the instances: %s", err.text);
    st->problem = err;
    return ROUND_MS;
}

struct steward *steward_start(struct service *s, struct error *err)
{
    struct steward *st = alloc_zeroed(1, sizeof *st);
    st->service = s;
    if ((st->db = ledger_open(service_folder(s), DB_WRITE, err)))
        db_hurry(st->db);
    if (st->db && do_round(st, err) == 0 && (st->worker = worker_start(work, st, err)))
        return st;
    steward_stop(st);
    return NULL;
}

void steward_stop(struct steward *st)
{
    if (!st)
        return;
    worker_stop(st->worker);
    db_close(st->db);
    free(st);
}
