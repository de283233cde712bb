#include "telemetry/saved_query.h"

#include "net/query_reply.h"
#include "telemetry/harvest.h"

/* A file is held until it has all been read, or this much of it. */
enum { BLOCK_BYTES = 256 << 10, MOST_HELD_SAMPLES = 8 << 20, MOST_HELD_KEY_BYTES = 256 << 20 };

struct reading {
    struct harvest harvest;
    struct source *source;
    struct sink *sink;
    struct error *err;
    int64_t useful, nameless;
    size_t key_bytes;
    bool on_a_grid;
};

bool saved_query_recognises(struct text start)
{
    start = text_trim(start);
    start.length = MIN(start.length, 8192);
    if (text_has(start, "\"resultType\":"))
        return true;
    return (text_starts(start, "{") || text_starts(start, "[")) &&
           (text_has(start, "\"resultType\"") || text_has(start, "\"errorType\"") ||
            (text_has(start, "\"metric\"") && text_has(start, "\"__name__\"") &&
             !text_has(start, "\"timestamps\"")));
}

static int flush(struct reading *r)
{
    r->useful += r->harvest.gpu_samples + (int64_t)r->harvest.noted.count;
    r->nameless += r->harvest.nameless;
    r->harvest.has_lookback = r->on_a_grid;
    int rc = harvest_flush(&r->harvest, r->sink, &r->source->counts, r->err);
    harvest_clear(&r->harvest);
    r->key_bytes = 0;
    return rc;
}

/* query_range answers at even steps, while raw samples keep the times of their scrapes. */
static bool visit(void *context, struct text key, const struct point *points, size_t count)
{
    struct reading *r = context;
    for (size_t i = 1; i < count; i++) {
        if (points[i].time_ms <= points[i - 1].time_ms) {
            error_set(r->err, "the samples of a series of %.80s are out of order", key.at);
            return false;
        }
        r->on_a_grid &= (points[i].time_ms - points[i - 1].time_ms) % SECOND_MS == 0;
    }
    harvest_visit(&r->harvest, key, points, count);
    r->key_bytes += key.length;
    return (r->harvest.samples < MOST_HELD_SAMPLES && r->key_bytes < MOST_HELD_KEY_BYTES) ||
           flush(r) == 0;
}

int saved_query_feed(struct query_reply *reply, struct inflow *stream, struct error *err)
{
    char *block = alloc_resize(NULL, BLOCK_BYTES, 1);
    ssize_t got = BLOCK_BYTES;
    for (bool first = true; got == BLOCK_BYTES; first = false) {
        got = inflow_read(stream, block, BLOCK_BYTES, err);
        struct text bytes = {block, (size_t)MAX(got, 0)};
        if (!query_reply_feed(
                reply, text_after(bytes, first && text_starts(bytes, "\xEF\xBB\xBF") ? 3 : 0)))
            break;
    }
    free(block);
    if (got < 0 || query_reply_finish(reply, err) < 0)
        return -1;
    /* What is missing might be the one busy GPU of a job. */
    return query_reply_partial(reply)
               ? error_set(err, "the server marked this reply as partial (%s); save it again",
                           query_reply_partial(reply))
               : 0;
}

int saved_query_read(struct source *s, struct inflow *stream, struct sink *sink, struct error *err)
{
    struct reading r = {
        {.settings = s->options.settings, .host = s->options.host, .time = {0, TIME_NEVER}},
        s,
        sink,
        err,
        .on_a_grid = true};
    struct query_reply *reply = query_reply_create(visit, &r, true);
    int rc = saved_query_feed(reply, stream, err) < 0 ? -1 : flush(&r);
    query_reply_destroy(reply);
    harvest_clear(&r.harvest);
    sink->discard(sink);
    s->format = "Prometheus JSON";
    if (rc < 0 || r.useful)
        return rc < 0 ? SOURCE_FAILED : SOURCE_READ;
    error_set(err, r.nameless ? "no GPU telemetry: its series have no metric name, as after rate() "
                                "or avg(); query the metrics themselves"
                              : "no GPU telemetry: it is a reply of Prometheus, but has no GPU's "
                                "utilisation, memory or power");
    return SOURCE_NO_TELEMETRY;
}
