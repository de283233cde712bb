#include "server/member.h"

#include <limits.h>
#include <unistd.h>

#include "base/log.h"
#include "ledger/inbox_transfer.h"
#include "ledger/ledger.h"

/* Each goes by its own monotonic clock, so machines need not agree on the time. One stops acting
 * well before another can strike it off. */
#define BEAT_MS SECOND_MS
#define SURE_MS (10 * SECOND_MS)
#define STRIKE_AFTER_MS (15 * SECOND_MS)

enum { CONNECTIONS = 8, NAP_US = 100000, RIVAL_TRIES = 30 };

struct sighting {
    int64_t instance, beat, since_ms;
};

static int64_t find_silent_since_ms(const struct member *m, const struct instance *other,
                                    int64_t now_ms)
{
    for (size_t i = 0; i < m->sightings.count; i++)
        if (m->sightings.items[i].instance == other->id &&
            m->sightings.items[i].beat == other->beat)
            return m->sightings.items[i].since_ms;
    return now_ms;
}

static int strike_off_silent(struct member *m, struct error *err)
{
    struct crew crew = {0};
    ARRAY(struct sighting) seen = {0};
    int rc = crew_read_instances(m->db, &crew, err);
    int64_t now_ms = instant_monotonic();
    for (size_t i = 0; rc >= 0 && i < crew.instances.count; i++) {
        const struct instance *other = &crew.instances.items[i];
        int64_t since_ms = find_silent_since_ms(m, other, now_ms);
        ARRAY_PUSH(seen, (struct sighting){other->id, other->beat, since_ms});
        if (other->id != m->own.id && now_ms - since_ms >= STRIKE_AFTER_MS &&
            (rc = crew_strike_off(m->db, other, err)) > 0)
            log_say("warning: the instance %s has fallen silent, and was struck off", other->name);
    }
    m->sightings.count = 0;
    for (size_t i = 0; i < seen.count; i++)
        ARRAY_PUSH(m->sightings, seen.items[i]);
    free(seen.items);
    crew_release(&crew);
    return MIN(rc, 0);
}

/* While this one could not beat, perhaps none could, so that time counts against nobody. */
static int64_t beat(void *member)
{
    struct member *m = member;
    struct error err = {""};
    int64_t began_ms = instant_monotonic(), began_wall_ms = instant_now();
    int rc = crew_beat(m->db, m->own.id, &err);
    if (rc == 0)
        m->on_lost(DB_STRUCK_OFF);
    if (rc > 0) {
        if (instant_monotonic() - m->beaten_ms > SURE_MS / 2)
            m->sightings.count = 0;
        m->beaten_ms = began_ms;
        m->sure.monotonic_ms = began_ms + SURE_MS;
        m->sure.wall_ms = began_wall_ms + SURE_MS;
        strike_off_silent(m, &err);
    }
    if (err.text[0] && !m->problem.text[0] && !worker_is_dismissed())
        log_say("warning: out of touch with the other instances: %s", err.text);
    m->problem = err;
    return BEAT_MS;
}

/* Strikes off earlier rivals and namesakes that have no connection: the folder is locked, so such a
 * namesake is this one's dead predecessor. Returns how many rivals are left; or -1. */
static int strike_off_rivals(struct member *m, bool *has_any_left, struct error *err)
{
    struct crew crew = {0};
    int rc = crew_read_instances(m->db, &crew, err), running = 0;
    *has_any_left = false;
    for (size_t i = 0; rc >= 0 && i < crew.instances.count; i++) {
        const struct instance *other = &crew.instances.items[i];
        bool is_rival = other->is_alone || m->own.is_alone;
        if (other->id >= m->own.id || (!is_rival && strcmp(other->name, m->own.name) != 0))
            continue;
        rc = crew_is_connected(m->db, other->id) ? 0 : crew_strike_off(m->db, other, err);
        running += rc == 0 && is_rival;
        *has_any_left |= rc == 0;
    }
    crew_release(&crew);
    return rc < 0 || db_check(m->db, err) < 0 ? -1 : running;
}

/* The server takes a moment to notice that one was killed. */
static int make_way(struct member *m, struct error *err)
{
    bool waits;
    int running = strike_off_rivals(m, &waits, err);
    for (int tries = 1; running >= 0 && waits && tries < RIVAL_TRIES; tries++) {
        usleep(NAP_US);
        running = strike_off_rivals(m, &waits, err);
    }
    return running > 0 ? error_set(err, "another \"gpureap serve\" is writing to this ledger, and "
                                        "one with --local or --demo shares it with none")
                       : running;
}

static char *make_name(const char *folder)
{
    char host[HOST_NAME_MAX + 1] = "", *whole = realpath(folder, NULL);
    struct buffer name = {0};
    gethostname(host, sizeof host - 1);
    buffer_format(&name, "%s:%s", host, whole ? whole : folder);
    free(whole);
    return buffer_take(&name);
}

struct member *member_join(const struct member_options *o, struct error *err)
{
    struct member *m = alloc_zeroed(1, sizeof *m);
    m->own = (struct instance){
        .name = make_name(o->folder), .clusters = (char *)o->clusters, .is_alone = o->is_alone};
    m->on_lost = o->on_lost;
    m->pool = pool_create(o->folder, DB_WRITE, CONNECTIONS);
    m->sure.monotonic_ms = instant_monotonic() + SURE_MS;
    m->sure.wall_ms = instant_now() + SURE_MS;
    m->db = ledger_open(o->folder, DB_WRITE, err);
    if (m->db && inbox_upload(o->folder, m->db, err) == 0 &&
        crew_join(m->db, &m->own, o->on_lost, err) == 0 && make_way(m, err) == 0) {
        db_hurry(m->db);
        if ((m->worker = worker_start(beat, m, err)))
            return m;
    }
    member_leave(m);
    return NULL;
}

void member_leave(struct member *m)
{
    if (!m)
        return;
    worker_stop(m->worker);
    pool_destroy(m->pool);
    if (m->own.id)
        crew_leave(m->db, m->own.id);
    db_close(m->db);
    free(m->sightings.items);
    free(m->own.name);
    free(m);
}
