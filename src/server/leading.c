#include "server/leading.h"

#include "base/log.h"
#include "server/followed.h"
#include "server/keeper.h"
#include "server/reclaimer.h"

/* Returns the term; 0 if another has it; or -1. */
static int64_t take_post(const struct service *s, int64_t stream, struct error *err)
{
    struct member *m = s->options.member;
    if (!m)
        return 1;
    struct db *db = pool_take(m->pool, err);
    if (!db)
        return -1;
    int64_t term = crew_take_post(db, m->own.id, stream, err);
    pool_give(m->pool, db);
    return term;
}

static void unload(struct stream *s)
{
    s->lead = LEAD_NONE;
    stream_unload(s);
}

/* Its schedulers are followed before its thread starts, since that waits only for those that are.
 */
static int take_up(struct stream *s, struct error *err)
{
    struct service *service = s->service;
    int64_t term = take_post(service, s->id, err);
    if (term <= 0)
        return (int)term;
    s->lead = LEAD_COMING;
    if (stream_load(s, term, err) < 0 || followed_update(service, err) < 0 ||
        (!service->options.is_drill && !(s->worker = worker_start(stream_pace, s, err)))) {
        unload(s);
        return -1;
    }
    s->lead = LEAD_HELD;
    if (service->options.member) {
        log_say("this instance leads %s", stream_name(s).text);
        reclaimer_wake(service->reclaimer);
    }
    return 0;
}

int leading_take(struct stream *s, struct error *err)
{
    pthread_mutex_lock(&s->changing);
    int rc = s->lead == LEAD_NONE ? take_up(s, err) : 0;
    pthread_mutex_unlock(&s->changing);
    return rc;
}

int leading_take_chair(struct service *s, struct error *err)
{
    int64_t term = s->has_chair ? 0 : take_post(s, POST_CHAIR, err);
    if (term <= 0)
        return (int)term;
    if (!(s->keeper = keeper_start(s, err)))
        return -1;
    s->has_chair = true;
    if (s->options.on_chair)
        s->options.on_chair(s->options.context);
    return 0;
}

bool leading_put_down(struct stream *s)
{
    if (s->users)
        return false;
    pthread_mutex_lock(&s->changing);
    unload(s);
    pthread_mutex_unlock(&s->changing);
    board_forget(&s->service->board, s->cluster, s->tenant);
    log_say("this instance hands %s over to another", stream_name(s).text);
    return true;
}
