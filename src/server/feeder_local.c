/* feeder_local.c - feeds the service with this machine's own GPUs. */
#include "agent/exposition.h"
#include "server/feeder.h"

static int64_t feed(void *feeder)
{
    struct feeder *f = feeder;
    struct monitor *m = f->service->options.monitor;
    struct snapshot s = monitor_snapshot(m, monitor_interval_ms(m));
    struct buffer body = {0};
    struct head_tally tally = head_tally();
    struct error problem = {""};
    struct source_news news = f->source;
    exposition_write(&s, EXPOSE_WRITE, &body);
    if (stream_take(f->stream, (struct text){body.data, body.length}, &tally, &problem) == 204)
        error_write(&problem, "%s", head_tally_problem(&tally));
    for (size_t i = 0; !problem.text[0] && i < s.devices.count; i++)
        news.is_up |= s.devices.items[i].health == GPU_WELL;
    if (s.troubles.count)
        error_write(&problem, "%s%s", s.troubles.items[0],
                    s.troubles.count > 1 ? "; and more" : "");
    if (!news.is_up)
        error_write(&problem, "no GPU has been read");
    news.problem = problem.text;
    news.tally = &tally;
    stream_reach(f->stream, s.time_ms);
    board_post(&f->service->board, &news);
    buffer_release(&body);
    snapshot_release(&s);
    return monitor_rest_ms(m);
}

int feeder_start_local(const struct feeder *like, struct error *err)
{
    struct source_news source = {.kind = FEEDER_LOCAL_KIND,
                                 .name = monitor_host(like->service->options.monitor)};
    return feeder_hire(feeder_add(like, sizeof *like, source), feed, err);
}
