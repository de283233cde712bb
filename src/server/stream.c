/* stream.c - a stream's life in this instance: known, loaded while it is led, and unloaded. */
#include "server/stream.h"

#include "ledger/ledger.h"
#include "server/service_state.h"

struct stream *stream_create(struct service *service, int64_t id, const char *cluster,
                             const char *tenant)
{
    struct stream *s = alloc_zeroed(1, sizeof *s);
    *s = (struct stream){.service = service,
                         .id = id,
                         .cluster = alloc_string(cluster, strlen(cluster)),
                         .tenant = alloc_string(tenant, strlen(tenant))};
    pthread_mutex_init(&s->changing, NULL);
    pthread_mutex_init(&s->lock, NULL);
    pthread_mutex_init(&s->judging, NULL);
    return s;
}

void stream_destroy(struct stream *s)
{
    stream_unload(s);
    map_release(&s->warned, NULL);
    pthread_mutex_destroy(&s->changing);
    pthread_mutex_destroy(&s->lock);
    pthread_mutex_destroy(&s->judging);
    free(s->partly_read.items);
    free(s->cluster);
    free(s->tenant);
    free(s);
}

struct error stream_name(const struct stream *s)
{
    struct error name = {""};
    error_write(&name, "%s%s%s", s->tenant, s->tenant[0] ? "/" : "",
                s->cluster[0] ? s->cluster : "default");
    return name;
}

static int restore(struct stream *s, struct error *err)
{
    s->judged_until_ms = streams_judged_until_ms(s->db, s->id);
    struct buffer saved = streams_load_state(s->db, s->id, STATE_SAMPLES);
    struct unpacker in = {.packed = {saved.data, saved.length}};
    head_restore(s->head, s->judged_until_ms, &in);
    bool is_whole = unpack_finish(&in) || !saved.length;
    buffer_release(&saved);
    if (db_check(s->db, err) < 0)
        return -1;
    return is_whole ? 0
                    : error_set(err, "the ledger's saved samples are damaged; restore a backup");
}

static void start_afresh(struct stream *s, int64_t term)
{
    pthread_mutex_lock(&s->lock);
    s->term = term;
    s->head = head_create(s->cluster);
    s->gpu_heard_ms = s->opened_ms = instant_monotonic();
    s->reach_ms = s->pushed_ms = s->noticed.pushed_ms = TIME_NONE;
    s->counted_until_ms = s->noticed.at_ms = s->next_window_ms = s->rest_ms = 0;
    s->loaded_ms = instant_now();
    s->history_failures = 0;
    s->failure = (struct error){""};
    pthread_mutex_unlock(&s->lock);
}

/* A shared inbox is left to the stream's own thread, so that one stream holds up no other. */
int stream_load(struct stream *s, int64_t term, struct error *err)
{
    const struct service_options *o = &s->service->options;
    start_afresh(s, term);
    if (!(s->db = ledger_open(o->folder, DB_WRITE, err)) || restore(s, err) < 0)
        return -1;
    s->inbox = o->member ? inbox_open_table(o->member->pool, s->id, term)
                         : inbox_open_files(o->folder, s->id, err);
    return !s->inbox ? -1 : o->member ? 0 : stream_collect(s, err);
}

void stream_unload(struct stream *s)
{
    worker_stop(s->worker);
    if (s->inbox)
        s->inbox->ops->close(s->inbox);
    db_close(s->db);
    pthread_mutex_lock(&s->lock);
    head_destroy(s->head);
    setup_release(s->rules_of);
    s->worker = NULL;
    s->inbox = NULL;
    s->db = NULL;
    s->head = NULL;
    s->rules_of = NULL;
    s->cannot_commit = s->cannot_append = false;
    pthread_mutex_unlock(&s->lock);
}

/* Counted first, so that whoever sees it parting with no user knows that none will come. */
bool stream_enter(struct stream *s)
{
    s->users++;
    if (s->lead == LEAD_HELD)
        return true;
    s->users--;
    return false;
}

void stream_leave(struct stream *s)
{
    s->users--;
}

void stream_part(struct stream *s)
{
    atomic_compare_exchange_strong(&s->lead, &(enum lead){LEAD_HELD}, LEAD_PARTING);
}
