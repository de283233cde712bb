#include "agent/pusher.h"

#include "agent/exposition.h"
#include "base/log.h"
#include "base/worker.h"

#define WRITE_PATH "/api/v1/write"
#define RETRY_MS (2 * SECOND_MS)
/* After an outage every agent has a backlog, and the service drops what falls minutes behind the
 * foremost. So all replay theirs at one pace. */
enum { REPLAY_SPEED = 30 };

struct report {
    struct report *next;
    size_t length;
    char body[];
};

struct pusher {
    struct monitor *monitor;
    const struct push_options *options;
    struct worker *reporter, *sender;

    pthread_mutex_t lock; /* For the queue. */
    struct report *first, *last;
    int64_t bytes, dropped;

    /* The sender's. */
    struct buffer path;
    struct http_server server;
    struct http *http;
    struct report *in_hand;
    struct error problem;
};

static struct report *take_first(struct pusher *p)
{
    struct report *r = p->first;
    p->first = r ? r->next : NULL;
    p->bytes -= r ? (int64_t)r->length : 0;
    return r;
}

static void queue(struct pusher *p, const struct buffer *body)
{
    struct report *r = alloc_zeroed(1, sizeof *r + body->length);
    r->length = body->length;
    memcpy(r->body, body->data, body->length);
    pthread_mutex_lock(&p->lock);
    while (p->first && p->bytes + (int64_t)r->length > p->options->buffer_bytes) {
        free(take_first(p));
        if (p->dropped++ == 0)
            log_say("warning: the buffer is full, so the oldest reports are dropped");
    }
    *(p->first ? &p->last->next : &p->first) = r;
    p->last = r;
    p->bytes += (int64_t)r->length;
    pthread_mutex_unlock(&p->lock);
}

static int64_t report(void *pusher)
{
    struct pusher *p = pusher;
    struct snapshot s = monitor_snapshot(p->monitor, monitor_interval_ms(p->monitor));
    struct buffer body = {0};
    exposition_write(&s, EXPOSE_WRITE, &body);
    queue(p, &body);
    buffer_release(&body);
    snapshot_release(&s);
    worker_wake(p->sender);
    return monitor_rest_ms(p->monitor);
}

static void disconnect(struct pusher *p)
{
    http_close(p->http);
    p->http = NULL;
    http_server_release(&p->server);
    p->server = (struct http_server){0};
}

/* After each failure, since the token may have been replaced. */
static int connect_afresh(struct pusher *p, struct error *err)
{
    disconnect(p);
    if (access_open(&p->options->access, NULL, &p->server, err) < 0)
        return -1;
    size_t length = strlen(p->server.url), own = strlen(WRITE_PATH);
    if (length > own && strcmp(p->server.url + length - own, WRITE_PATH) == 0)
        p->server.url[length - own] = 0;
    p->http = http_open(&p->server);
    return 0;
}

/* Returns whether another attempt might do better. */
static bool post(struct pusher *p, const struct report *r, struct error *err)
{
    static const char *const headers[] = {"Content-Type: application/x-protobuf",
                                          "Content-Encoding: snappy",
                                          "X-Prometheus-Remote-Write-Version: 0.1.0", NULL};
    struct http_reply reply = {0};
    struct http_request request = {
        buffer_string(&p->path), headers, {r->body, r->length}, .is_once = true};
    if (p->problem.text[0] && connect_afresh(p, err) < 0)
        return true;
    int rc = http_fetch(p->http, &request, &reply, err);
    buffer_release(&reply.body);
    return rc < 0 && reply.status != 400 && reply.status != 413;
}

static void note_outcome(struct pusher *p, const struct error *problem, bool is_kept)
{
    if (problem->text[0] && !p->problem.text[0] && !worker_is_dismissed())
        log_say("warning: %s: %s; %s", p->options->access.url, problem->text,
                is_kept ? "reports wait in the buffer" : "it refuses the reports");
    if (!problem->text[0] && p->problem.text[0]) {
        pthread_mutex_lock(&p->lock);
        log_say("the service takes reports again; %lld were dropped", (long long)p->dropped);
        p->dropped = 0;
        pthread_mutex_unlock(&p->lock);
    }
    p->problem = *problem;
}

static int64_t send_next(void *pusher)
{
    struct pusher *p = pusher;
    int64_t began_ms = instant_monotonic();
    pthread_mutex_lock(&p->lock);
    p->in_hand = p->in_hand ? p->in_hand : take_first(p);
    bool has_more = p->first != NULL;
    pthread_mutex_unlock(&p->lock);
    if (!p->in_hand)
        return HOUR_MS;
    struct error problem = {""};
    bool is_kept = post(p, p->in_hand, &problem);
    note_outcome(p, &problem, is_kept);
    if (is_kept)
        return RETRY_MS;
    free(p->in_hand);
    p->in_hand = NULL;
    return has_more
               ? monitor_interval_ms(p->monitor) / REPLAY_SPEED - (instant_monotonic() - began_ms)
               : HOUR_MS;
}

struct pusher *pusher_start(struct monitor *m, const struct push_options *options,
                            struct error *err)
{
    struct pusher *p = alloc_zeroed(1, sizeof *p);
    p->monitor = m;
    p->options = options;
    pthread_mutex_init(&p->lock, NULL);
    buffer_add_string(&p->path, options->cluster ? WRITE_PATH "?" : WRITE_PATH);
    if (options->cluster)
        http_add_parameter(&p->path, "cluster", options->cluster);
    if (connect_afresh(p, err) == 0 && (p->sender = worker_start(send_next, p, err)) &&
        (p->reporter = worker_start(report, p, err))) {
        log_say("pushing to %s", options->access.url);
        return p;
    }
    pusher_stop(p);
    return NULL;
}

void pusher_stop(struct pusher *p)
{
    if (!p)
        return;
    worker_stop(p->reporter);
    worker_stop(p->sender);
    free(p->in_hand);
    while (p->first)
        free(take_first(p));
    disconnect(p);
    buffer_release(&p->path);
    pthread_mutex_destroy(&p->lock);
    free(p);
}
