/* feeder_demo.c - keeps a demo's simulated fleet up with the clock. */
#include "server/demo.h"
#include "server/feeder.h"

static int64_t feed(void *feeder)
{
    struct feeder *f = feeder;
    int64_t now_ms = instant_now();
    struct head_tally tally = demo_feed(f->service->demo, f->stream, &f->setup->settings, now_ms);
    stream_reach(f->stream, now_ms);
    worker_wake(f->stream->worker);
    demo_deliver_warnings(f->service->demo, now_ms);
    struct source_news news = f->source;
    news.is_up = true;
    news.tally = &tally;
    board_post(&f->service->board, &news);
    return 15 * SECOND_MS;
}

int feeder_start_demo(const struct feeder *like, struct error *err)
{
    struct source_news source = {.kind = "scrape", .name = "simulated fleet"};
    return feeder_hire(feeder_add(like, sizeof *like, source), feed, err);
}
