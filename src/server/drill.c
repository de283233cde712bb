#include "server/drill.h"

#include "base/log.h"
#include "ledger/ledger.h"
#include "model/config.h"
#include "notify/planner.h"
#include "reclaim/ladder.h"
#include "server/drill_tenants.h"
#include "server/service_state.h"
#include "server/window.h"
#include "simulate/colo.h"

/* The clock takes short steps only while some action is on its way, since each costs a window. */
#define BUSY_STEP_MS (30 * MINUTE_MS)
enum { MOST_SAMPLES_A_STEP = 700000 };

struct drill {
    struct world world;
    struct world_reading *readings;
    int64_t now_ms;
    struct service *service;
    struct stream *stream;
    struct setup *setup;
    struct routing *routing;
    struct ladder ladder;
    struct planner planner;
    struct preview preview;
};

/* The webhooks give each tenant a channel. No courier runs, so they are never called. */
static char *write_config(bool enforces)
{
    struct buffer yaml = {0};
    buffer_format(
        &yaml, "%smode: %s\nreclaim: {actions_per_hour: 120, bounds: {exempt: 365d}}\ntenants:\n",
        colo_config, enforces ? "enforce" : "observe");
    for (int i = 0; i < COLO_TENANTS; i++)
        buffer_format(&yaml, "  %s: {notify: [{webhook: \"https://%s.invalid/gpureap\"}]}\n",
                      colo_tenants[i], colo_tenants[i]);
    return buffer_take(&yaml);
}

/* As a reload would, with the leases as they are now. */
static int configure(struct drill *d, bool enforces, struct error *err)
{
    char *yaml = write_config(enforces);
    routing_release(d->routing);
    setup_release(d->setup);
    d->setup = setup_create();
    d->ladder.settings = &d->setup->settings;
    colo_add_leases(&d->world, &d->setup->leases);
    d->routing = config_parse(&d->setup->settings, text_of(yaml), err) < 0
                     ? NULL
                     : routing_open(&d->setup->settings, d->setup, err);
    free(yaml);
    return d->routing ? 0 : -1;
}

static int64_t read_clock(void *drill)
{
    return ((const struct drill *)drill)->now_ms;
}

static struct glimpse glimpse(void *drill, int64_t stream, int64_t workload)
{
    struct drill *d = drill;
    if (d->preview.stream != stream)
        window_preview(d->stream, d->setup, d->now_ms, &d->preview);
    return preview_find(&d->preview, workload);
}

static void feed(struct drill *d)
{
    const struct world_options *o = &d->world.options;
    struct head_rules rules = {.settings = &d->setup->settings, .now_ms = d->now_ms};
    struct head_tally tally = head_tally();
    struct sink *sink = head_open_sink(d->stream->head, &rules, &tally);
    for (struct world_reading *r = d->readings; r < d->readings + o->gpus; r++)
        world_feed(&d->world, r, TIME_NONE, d->now_ms, sink);
    head_close_sink(sink);
}

static int judge(struct drill *d, int64_t until_ms, struct error *err)
{
    struct span time = {MAX(d->stream->judged_until_ms, d->world.options.start_ms),
                        instant_floor(until_ms, d->setup->settings.slot_ms)};
    return span_ms(time) > 0 ? window_judge(d->stream, d->setup, time, d->now_ms, err) : 0;
}

static int reclaim(struct drill *d, struct error *err)
{
    int rc = ladder_climb(&d->ladder, err);
    preview_release(&d->preview);
    if (rc < 0 || planner_pass(&d->planner, d->routing, d->now_ms, err) < 0)
        return -1;
    int ended =
        drill_tenants_answer(d->ladder.db, &d->world, &d->setup->settings.policy, d->now_ms, err);
    return ended > 0 ? configure(d, true, err) : ended;
}

static int64_t choose_step_ms(const struct drill *d)
{
    const struct world_options *o = &d->world.options;
    int64_t most_ms = MOST_SAMPLES_A_STEP / o->gpus * o->interval_ms;
    return MIN(d->ladder.is_watching || d->ladder.has_moved ? BUSY_STEP_MS : DAY_MS, most_ms);
}

/* Verdicts lag behind the clock by the lateness, as the service's do. */
static int run_until(struct drill *d, int64_t end_ms, bool enforces, struct error *err)
{
    if (configure(d, enforces, err) < 0)
        return -1;
    while (d->now_ms < end_ms) {
        if (enforces && reclaim(d, err) < 0)
            return -1;
        int64_t before_ms = d->now_ms;
        d->now_ms = MIN(d->now_ms + choose_step_ms(d), end_ms);
        feed(d);
        if (judge(d, d->now_ms - d->setup->settings.lateness_ms, err) < 0)
            return -1;
        if (before_ms / (7 * DAY_MS) != d->now_ms / (7 * DAY_MS))
            log_say("simulated up to %s", instant_format(d->now_ms, "%Y-%m-%d").text);
    }
    return 0;
}

static int open_parts(struct drill *d, const char *folder, struct error *err)
{
    const struct service_options options = {.folder = folder, .is_demo = true, .is_drill = true};
    int status;
    if (configure(d, false, err) < 0 || !(d->service = service_start(&options, d->setup, err)) ||
        !(d->stream = service_stream(d->service, NULL, NULL, &status, err)))
        return -1;
    d->planner.db = d->ladder.db = ledger_open(folder, DB_WRITE, err);
    return d->ladder.db ? 0 : -1;
}

static void release(struct drill *d)
{
    planner_release(&d->planner);
    ladder_release(&d->ladder);
    db_close(d->ladder.db);
    service_stop(d->service);
    routing_release(d->routing);
    setup_release(d->setup);
    world_release(&d->world);
    free(d->readings);
}

int drill_run(const char *folder, const struct world_options *options, int64_t ladder_ms,
              struct error *err)
{
    struct world_options whole = *options;
    whole.duration_ms += ladder_ms;
    struct drill d = {
        .readings = alloc_zeroed((size_t)whole.gpus, sizeof *d.readings),
        .now_ms = whole.start_ms,
        .ladder = {.guards = guards, .world = {&d, read_clock, read_clock, .glimpse = glimpse}},
        .planner.is_drill = true};
    world_create(&d.world, &whole);
    for (int i = 0; i < whole.gpus; i++)
        d.readings[i].gpu = i;
    int rc = open_parts(&d, folder, err) < 0 ||
                     run_until(&d, whole.start_ms + options->duration_ms, false, err) < 0 ||
                     run_until(&d, whole.start_ms + whole.duration_ms, true, err) < 0
                 ? -1
                 : judge(&d, d.now_ms, err);
    release(&d);
    return rc;
}
