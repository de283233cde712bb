#include "server/feeder.h"

#include "telemetry/scrape.h"

enum { LIMIT_TARGETS = 100000 };

static int check_access(const struct access *access, const char *url, const char *cluster,
                        struct error *err)
{
    struct http_server server = {0};
    struct access own = *access;
    own.url = (char *)url;
    int rc = access_open(&own, NULL, &server, err);
    http_server_release(&server);
    if (rc == 0 && cluster && strlen(cluster) > LIMIT_STREAM_NAME_BYTES)
        return error_set(err, "a cluster's name is past the limit of %d bytes",
                         LIMIT_STREAM_NAME_BYTES);
    return rc;
}

static int check_scrape(const struct scrape_source *source, const struct settings *settings,
                        size_t *targets, struct error *err)
{
    string_list urls = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < source->urls.count; i++) {
        rc = scrape_expand(source->urls.items[i], &urls, err);
        if (rc == 0 && *targets + urls.count > LIMIT_TARGETS)
            rc = error_set(err, "past the limit of %d targets", LIMIT_TARGETS);
    }
    *targets += urls.count;
    if (rc == 0 && urls.count)
        rc = check_access(&source->access, urls.items[0], source->cluster, err);
    if (rc == 0 && source->interval_ms > settings->lateness_ms)
        rc = error_set(err, "its interval is longer than the lateness");
    string_list_release(&urls);
    return rc < 0 ? error_prefix(err, "scrape") : 0;
}

/* Before any is opened, since a stream is for good. */
static int check_clusters(const struct settings *settings, struct error *err)
{
    struct map names = {0};
    for (size_t i = 0; i < settings->servers.count; i++)
        map_put(&names, text_of(settings->servers.items[i].cluster));
    for (size_t i = 0; i < settings->scrapes.count; i++)
        map_put(&names, text_of(settings->scrapes.items[i].cluster));
    size_t count = names.count;
    map_release(&names, NULL);
    return count > LIMIT_STREAMS ? error_set(err, "past the limit of %d clusters", LIMIT_STREAMS)
                                 : 0;
}

int feeders_check(const struct settings *settings, struct error *err)
{
    size_t targets = 0;
    for (size_t i = 0; i < settings->servers.count; i++) {
        const struct prometheus_source *s = &settings->servers.items[i];
        matcher_list matchers = {0};
        bool fails = check_access(&s->access, s->access.url, s->cluster, err) < 0 ||
                     (s->selector && matchers_parse(&matchers, s->selector, err) < 0);
        matchers_release(&matchers);
        if (fails)
            return error_prefix(err, "prometheus");
    }
    for (size_t i = 0; i < settings->scrapes.count; i++)
        if (check_scrape(&settings->scrapes.items[i], settings, &targets, err) < 0)
            return -1;
    return check_clusters(settings, err);
}

void *feeder_add(const struct feeder *like, size_t size, struct source_news source)
{
    struct feeder *f = alloc_zeroed(1, size);
    *f = *like;
    f->source = source;
    setup_hold(f->setup);
    ARRAY_PUSH(f->service->feeders, f);
    return f;
}

int feeder_hire(struct feeder *f, worker_job *job, struct error *err)
{
    struct worker *w = worker_start(job, f, err);
    if (w)
        ARRAY_PUSH(f->workers, w);
    return w ? 0 : -1;
}

static bool is_same(const char *a, const char *b)
{
    return text_equal(text_of(a), text_of(b));
}

/* Then its counts go on. */
static bool is_named(const struct source_news *source, const struct settings *settings)
{
    bool found = is_same(source->kind, FEEDER_LOCAL_KIND);
    for (size_t i = 0; i < settings->servers.count; i++)
        found |= is_same(source->name, settings->servers.items[i].access.url) &&
                 is_same(source->cluster, settings->servers.items[i].cluster);
    for (size_t i = 0; i < settings->scrapes.count; i++)
        found |= is_same(source->name, settings->scrapes.items[i].urls.items[0]) &&
                 is_same(source->cluster, settings->scrapes.items[i].cluster);
    return found;
}

static void dismiss(const struct feeder *f)
{
    for (size_t i = 0; i < f->workers.count; i++)
        worker_dismiss(f->workers.items[i]);
}

static void stop(struct feeder *f, const struct settings *next)
{
    dismiss(f);
    for (size_t i = 0; i < f->workers.count; i++)
        worker_stop(f->workers.items[i]);
    if (next && !is_named(&f->source, next))
        board_remove(&f->service->board, &f->source);
    if (f->release)
        f->release(f);
    stream_leave(f->stream);
    setup_release(f->setup);
    free(f->workers.items);
    free(f);
}

void feeders_stop(struct service *s, const struct settings *next)
{
    for (size_t i = 0; i < s->feeders.count; i++)
        dismiss(s->feeders.items[i]);
    for (size_t i = 0; i < s->feeders.count; i++)
        stop(s->feeders.items[i], next);
    s->feeders.count = 0;
}

static int start(struct service *s, struct setup *setup, const char *cluster, const void *origin,
                 feeder_starter *starter, struct error *err)
{
    int status;
    for (size_t i = 0; i < s->feeders.count; i++)
        if (s->feeders.items[i]->origin == origin)
            return 0;
    struct stream *stream = service_stream(s, cluster, NULL, &status, err);
    if (!stream || !stream_enter(stream))
        return stream ? 0 : -1;
    int rc = starter(&(struct feeder){s, setup, stream, .origin = origin}, err);
    if (rc < 0)
        stop(s->feeders.items[--s->feeders.count], NULL);
    return rc;
}

static int start_all(struct service *s, struct setup *setup, struct error *err)
{
    const struct settings *settings = &setup->settings;
    if (s->options.is_demo)
        return start(s, setup, NULL, setup, feeder_start_demo, err);
    int rc = s->options.monitor ? start(s, setup, NULL, setup, feeder_start_local, err) : 0;
    for (size_t i = 0; i < settings->servers.count; i++)
        rc |= start(s, setup, settings->servers.items[i].cluster, &settings->servers.items[i],
                    feeder_start_poller, err);
    for (size_t i = 0; i < settings->scrapes.count; i++)
        rc |= start(s, setup, settings->scrapes.items[i].cluster, &settings->scrapes.items[i],
                    feeder_start_scraper, err);
    return rc;
}

int feeders_update(struct service *s, struct error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < s->feeders.count; i++) {
        if (s->feeders.items[i]->stream->lead == LEAD_HELD)
            s->feeders.items[kept++] = s->feeders.items[i];
        else
            stop(s->feeders.items[i], NULL);
    }
    s->feeders.count = kept;
    struct setup *setup = service_setup(s);
    int rc = start_all(s, setup, err);
    setup_release(setup);
    return rc;
}
