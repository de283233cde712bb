#include "base/log.h"
#include "ledger/ledger.h"
#include "server/leading.h"
#include "server/reclaimer.h"
#include "server/share.h"

const char *service_folder(const struct service *s)
{
    return s->options.folder;
}

struct setup *service_setup(struct service *s)
{
    pthread_mutex_lock(&s->lock);
    struct setup *setup = setup_hold(s->setup);
    pthread_mutex_unlock(&s->lock);
    return setup;
}

bool service_is_ready(struct service *s, struct error *why)
{
    bool is_ready = !s->options.member || !deadline_has_passed(&s->options.member->sure);
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < s->streams.count; i++)
        is_ready &= !s->streams.items[i]->cannot_commit && !s->streams.items[i]->cannot_append;
    pthread_mutex_unlock(&s->lock);
    if (!is_ready)
        error_write(why, "the ledger cannot be written; the service's log says why");
    return is_ready;
}

void service_wake_ladder(struct service *s)
{
    s->orders++;
    reclaimer_wake(s->reclaimer);
}

void service_wake_notifier(struct service *s)
{
    s->news++;
    if (s->options.on_news)
        s->options.on_news(s->options.context);
}

static struct stream *find_stream(const struct service *s, const char *cluster, const char *tenant)
{
    for (size_t i = 0; i < s->streams.count; i++) {
        struct stream *stream = s->streams.items[i];
        if (strcmp(stream->cluster, cluster) == 0 && strcmp(stream->tenant, tenant) == 0)
            return stream;
    }
    return NULL;
}

static size_t count_streams(const struct service *s, const char *tenant)
{
    size_t count = 0;
    for (size_t i = 0; i < s->streams.count; i++)
        count += strcmp(s->streams.items[i]->tenant, tenant) == 0;
    return count;
}

/* The one stream that is told of that cluster; NULL if all of the operator's are. */
static const struct stream *find_told(const struct service *s, const char *cluster)
{
    const struct stream *own = find_stream(s, cluster ? cluster : "", "");
    return own ? own : find_stream(s, "", "");
}

/* The chair shows the health of a scheduler that no stream has a use for yet. */
bool service_needs(struct service *s, const char *cluster)
{
    pthread_mutex_lock(&s->lock);
    const struct stream *own = find_told(s, cluster);
    bool needs = !s->options.member || (own ? own->lead != LEAD_NONE : s->has_chair);
    for (size_t i = 0; !own && i < s->streams.count; i++)
        needs |= !s->streams.items[i]->tenant[0] && s->streams.items[i]->lead != LEAD_NONE;
    pthread_mutex_unlock(&s->lock);
    return needs;
}

bool service_routes_to(struct service *s, const char *cluster, const struct stream *stream)
{
    pthread_mutex_lock(&s->lock);
    const struct stream *own = find_told(s, cluster);
    pthread_mutex_unlock(&s->lock);
    return !stream->tenant[0] && (!own || own == stream);
}

bool service_has_several(struct service *s)
{
    pthread_mutex_lock(&s->lock);
    bool has_several = count_streams(s, "") > 1;
    pthread_mutex_unlock(&s->lock);
    return has_several;
}

struct stream *service_find_stream(struct service *s, int64_t id)
{
    struct stream *found = NULL;
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; !found && i < s->streams.count; i++)
        found = s->streams.items[i]->id == id ? s->streams.items[i] : NULL;
    pthread_mutex_unlock(&s->lock);
    return found;
}

static void list_stream(struct service *s, struct stream *stream)
{
    pthread_mutex_lock(&s->lock);
    ARRAY_PUSH(s->streams, stream);
    pthread_mutex_unlock(&s->lock);
}

struct stream *service_know_stream(struct service *s, const struct post *post)
{
    struct stream *stream = service_find_stream(s, post->stream);
    if (stream)
        return stream;
    pthread_mutex_lock(&s->opening);
    if (!(stream = find_stream(s, post->cluster, post->tenant)))
        list_stream(s, stream = stream_create(s, post->stream, post->cluster, post->tenant));
    pthread_mutex_unlock(&s->opening);
    return stream;
}

/* With a ledger of its own, an instance lists no stream that it could not take up. In a crew it
 * tries to lead a new one at once, and else leaves that to the stewards. */
static struct stream *take_on(struct service *s, struct stream *stream, struct error *err)
{
    const struct member *m = s->options.member;
    if (!m && leading_take(stream, err) < 0) {
        stream_destroy(stream);
        return NULL;
    }
    list_stream(s, stream);
    if (m && share_may_lead(m->own.clusters, stream->cluster))
        leading_take(stream, &(struct error){""});
    return stream;
}

/* Only a thread that holds `opening` changes the list, so this one may read it freely. */
static struct stream *add_stream(struct service *s, const char *cluster, const char *tenant,
                                 int *status, struct error *err)
{
    size_t most = tenant[0] ? LIMIT_STREAMS_OF_TENANT : LIMIT_STREAMS;
    *status = count_streams(s, tenant) < most ? 503 : 403;
    if (*status == 403) {
        error_write(err, "past the limit of %zu clusters", most);
        return NULL;
    }
    struct db *db = ledger_open(service_folder(s), DB_WRITE, err);
    int64_t id = db ? streams_find(db, cluster, tenant) : 0;
    bool is_found = db && db_check(db, err) == 0;
    db_close(db);
    return is_found ? take_on(s, stream_create(s, id, cluster, tenant), err) : NULL;
}

struct stream *service_stream(struct service *s, const char *cluster, const char *tenant,
                              int *status, struct error *err)
{
    cluster = cluster ? cluster : "";
    tenant = tenant ? tenant : "";
    pthread_mutex_lock(&s->lock);
    struct stream *stream = find_stream(s, cluster, tenant);
    pthread_mutex_unlock(&s->lock);
    if (stream)
        return stream;
    pthread_mutex_lock(&s->opening);
    stream = find_stream(s, cluster, tenant);
    stream = stream ? stream : add_stream(s, cluster, tenant, status, err);
    pthread_mutex_unlock(&s->opening);
    return stream;
}

void service_refuse_for_now(const struct error *cause, struct error *err)
{
    static atomic_int_least64_t logged_ms;
    if (instant_now() - logged_ms > MINUTE_MS) {
        logged_ms = instant_now();
        log_say("warning: a remote write was turned away: %s", cause->text);
    }
    error_write(err, "the samples cannot be kept now; send them again");
}

int service_receive(struct service *s, const struct delivery *d, struct error *err)
{
    struct error cause = {""};
    int status = 403;
    if (s->options.is_demo) {
        error_write(err, "a demo takes no samples");
        return status;
    }
    struct stream *stream = service_stream(s, d->cluster, d->tenant, &status, &cause);
    if (stream)
        return stream_receive(stream, d->body, err);
    if (status == 503)
        service_refuse_for_now(&cause, err);
    else
        error_write(err, "%s", cause.text);
    return status;
}
