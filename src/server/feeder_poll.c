/* feeder_poll.c - asks a Prometheus server for its latest samples, and for history. */
#include "server/feeder.h"
#include "telemetry/servers.h"

/* A poll goes no further back than this before the lateness. A window asks for any more itself. */
#define MOST_BACK_MS (20 * MINUTE_MS)
/* A sample is stored a while after its time. */
#define OVERLAP_MS (90 * SECOND_MS)

struct poller {
    struct feeder feeder;
    const struct prometheus_source *server;
    int64_t polled_ms;
};

static int read_server(const struct settings *settings, const struct prometheus_source *server,
                       struct span time, bool is_exact, struct sink **sinks,
                       struct input_report *report, struct error *err)
{
    struct settings alone = *settings;
    struct read_options options = {.settings = &alone, .has_no_margin = is_exact};
    struct inputs_job job = {.options = &options, .sinks = sinks, .sink_count = 1};
    check_list checks = {0};
    size_t warned = report->warnings.count;
    int64_t lost_ms = spans_overlap_ms(&report->failed, time);
    alone.servers.items = (struct prometheus_source *)server;
    alone.servers.count = 1;
    int rc = servers_read(&job, time, false, &checks, report, err);
    checks_release(&checks);
    if (rc == 0 && spans_overlap_ms(&report->failed, time) > lost_ms)
        return error_set(err, "%s",
                         report->warnings.items[MIN(warned, report->warnings.count - 1)]);
    return rc;
}

static bool feeds(const struct prometheus_source *server, const struct stream *stream)
{
    return !stream->tenant[0] && text_equal(text_of(server->cluster), text_of(stream->cluster));
}

bool feeders_have_history(const struct settings *settings, const struct stream *stream)
{
    bool found = false;
    for (size_t i = 0; i < settings->servers.count; i++)
        found |= feeds(&settings->servers.items[i], stream);
    return found;
}

int feeders_read_history(const struct settings *settings, const struct stream *stream,
                         struct span time, struct sink **sinks, struct input_report *report,
                         struct error *err)
{
    int rc = 0;
    for (size_t i = 0; i < settings->servers.count; i++) {
        struct error cause = {""};
        if (feeds(&settings->servers.items[i], stream) &&
            read_server(settings, &settings->servers.items[i], time, false, sinks, report, &cause) <
                0)
            rc = error_set(err, "%s", cause.text);
    }
    return rc;
}

/* Reads what is new; and once more what is about to be judged, for samples that were stored late.
 * The minute after that tells how long its last samples stand. */
static int read_news(const struct poller *p, int64_t now_ms, struct sink *sink,
                     struct input_report *report, struct error *err)
{
    const struct settings *settings = &p->feeder.setup->settings;
    int64_t late_ms = settings->lateness_ms,
            least_ms =
                MAX(head_status(p->feeder.stream->head).closed_ms, now_ms - late_ms - MOST_BACK_MS);
    struct span news = {MIN(MAX(p->polled_ms - OVERLAP_MS, least_ms), now_ms - 1), now_ms},
                due = {MAX(p->polled_ms - late_ms, least_ms),
                       MIN(now_ms - late_ms + MINUTE_MS, news.from_ms)};
    if (read_server(settings, p->server, news, true, &sink, report, err) < 0)
        return -1;
    return span_ms(due) > 0 ? read_server(settings, p->server, due, true, &sink, report, err) : 0;
}

static int64_t poll_server(void *poller)
{
    struct poller *p = poller;
    struct feeder *f = &p->feeder;
    const struct settings *settings = &f->setup->settings;
    struct head_rules rules = {.settings = settings, .now_ms = instant_now()};
    struct head_tally tally = head_tally();
    struct sink *sink = head_open_sink(f->stream->head, &rules, &tally);
    struct input_report report = {0};
    struct error err = {""};
    int rc = head_status(f->stream->head).is_full
                 ? error_set(&err, "too many samples wait to be judged")
                 : read_news(p, rules.now_ms, sink, &report, &err);
    head_close_sink(sink);
    if (rc == 0) {
        p->polled_ms = rules.now_ms;
        stream_doubt(f->stream, &report.partly_read);
        stream_reach(f->stream, rules.now_ms);
    }
    struct source_news news = f->source;
    news.is_up = rc == 0;
    news.tally = &tally;
    news.problem = rc < 0                  ? err.text
                   : report.warnings.count ? report.warnings.items[0]
                   : report.lack.text[0]   ? report.lack.text
                                           : tally.refusal.text;
    if (!worker_is_dismissed())
        board_post(&f->service->board, &news);
    input_report_release(&report);
    return MAX(rules.now_ms + settings->poll_interval_ms - instant_now(),
               settings->poll_interval_ms / 4);
}

int feeder_start_poller(const struct feeder *like, struct error *err)
{
    const struct prometheus_source *source = like->origin;
    struct source_news name = {
        .kind = "prometheus", .name = source->access.url, .cluster = source->cluster};
    struct poller *p = feeder_add(like, sizeof *p, name);
    p->server = source;
    p->polled_ms = TIME_NONE;
    return feeder_hire(&p->feeder, poll_server, err);
}
