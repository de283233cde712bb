#include "server/demo_past.h"

#include "ledger/ledger.h"
#include "server/demo.h"
#include "server/service_state.h"
#include "server/window.h"

/* Each step costs a window, so the ladder runs only in the last days. */
#define STEP_MS (3 * HOUR_MS)
#define LADDER_MS (4 * DAY_MS)

struct past {
    struct service *service;
    struct stream *stream;
    struct setup *setup;
    int64_t now_ms;
    struct ladder ladder;
    struct preview preview;
};

static int64_t read_clock(void *past)
{
    return ((const struct past *)past)->now_ms;
}

static struct glimpse glimpse(void *past, int64_t stream, int64_t workload)
{
    struct past *p = past;
    if (p->preview.stream != stream)
        window_preview(p->stream, p->setup, p->now_ms, &p->preview);
    return preview_find(&p->preview, workload);
}

static int step(struct past *p, struct error *err)
{
    const struct settings *s = &p->setup->settings;
    struct demo *demo = p->service->demo;
    struct span time = {MAX(p->stream->judged_until_ms, demo_start_ms(demo)),
                        instant_floor(p->now_ms - s->lateness_ms, s->slot_ms)};
    demo_feed(demo, p->stream, s, p->now_ms);
    int rc = window_judge(p->stream, p->setup, time, p->now_ms + s->lateness_ms, err) < 0 ||
                     ladder_descend(&p->ladder, err) < 0 || ladder_climb(&p->ladder, err) < 0 ||
                     (demo_deliver_warnings(demo, p->now_ms) && ladder_climb(&p->ladder, err) < 0)
                 ? -1
                 : 0;
    preview_release(&p->preview);
    return rc;
}

static int play(struct past *p, struct error *err)
{
    if (p->stream->judged_until_ms != TIME_NONE)
        return 0;
    struct lever lever = demo_lever(p->service->demo);
    ARRAY_PUSH(p->ladder.levers, lever);
    int rc = 0;
    int64_t end_ms = instant_now();
    for (p->now_ms = end_ms - LADDER_MS; rc == 0 && p->now_ms <= end_ms; p->now_ms += STEP_MS)
        rc = step(p, err);
    free((char *)lever.name);
    free(p->ladder.levers.items);
    return rc;
}

int demo_past_play(const struct service_options *options, struct setup *setup, struct error *err)
{
    struct service_options own = *options;
    struct past p = {.setup = setup,
                     .ladder = {.settings = &setup->settings,
                                .guards = guards,
                                .world = {&p, read_clock, read_clock, .glimpse = glimpse}}};
    int status;
    own.is_drill = true;
    int rc = (p.service = service_start(&own, setup, err)) &&
                     (p.stream = service_stream(p.service, NULL, NULL, &status, err)) &&
                     (p.ladder.db = ledger_open(options->folder, DB_WRITE, err))
                 ? play(&p, err)
                 : -1;
    ladder_release(&p.ladder);
    db_close(p.ladder.db);
    service_stop(p.service);
    return rc;
}
