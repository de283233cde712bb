#include "simulate/colo.h"

#include "base/random.h"

/* One freed GPU in this many finds another tenant, after this long. */
enum { RELET_ONE_IN = 3 };
#define RELET_AFTER_MS (12 * HOUR_MS)

const char *const colo_tenants[COLO_TENANTS] = {"alder",    "birch", "cedar", "elm",
                                                "hawthorn", "larch", "maple", "rowan"};

const char colo_config[] = "slot: 15m\n"
                           "prices: {gpu_hour: 3.80}\n";

/* Each one's percent of the hosts, and how apt it is to leave them idle. */
static const struct {
    int share_pct, neglect;
} habits[COLO_TENANTS] = {{20, 2}, {18, 10}, {15, 1}, {12, 7}, {12, 1}, {10, 12}, {8, 3}, {5, 8}};

/* What the GPUs do, from the most neglected on. The numbers add up to COLO_GPUS. */
static const struct {
    int gpus;
    enum leased_use use;
    bool is_needed;
} uses[] = {
    {220, LEASED_EMPTY, false},     {88, LEASED_LOADED, false}, {124, LEASED_PROBED, false},
    {64, LEASED_PROBED, true}, /* Warm standbys. */
    {32, LEASED_EMPTY, true},  /* A reserve against disaster. */
    {1000, LEASED_TRAINING, false}, {440, LEASED_BATCH, false}, {432, LEASED_FINE_TUNING, false},
};

struct lot {
    int64_t draw;
    int gpu, tenant;
};

static int tenant_of(int host, int hosts)
{
    int tenant = 0;
    for (int passed_pct = habits[0].share_pct; (2 * host + 1) * 50 > passed_pct * hosts;)
        passed_pct += habits[++tenant].share_pct;
    return tenant;
}

static int by_draw(const void *left, const void *right)
{
    const struct lot *a = left, *b = right;
    return a->draw != b->draw ? ORDER(a->draw, b->draw) : ORDER(a->gpu, b->gpu);
}

/* A host's GPUs stay together, so that most hosts are wholly busy or wholly idle. */
static struct lot *draw_lots(int gpus, uint64_t *random)
{
    struct lot *lots = alloc_zeroed((size_t)gpus, sizeof *lots), host = {0};
    for (int i = 0; i < gpus; i++) {
        if (i % WORLD_HOST_GPUS == 0) {
            host.tenant = tenant_of(i / WORLD_HOST_GPUS, (gpus - 1) / WORLD_HOST_GPUS + 1);
            host.draw = random_between(random, 0, 1000000) / habits[host.tenant].neglect;
        }
        lots[i] = (struct lot){host.draw, i, host.tenant};
    }
    qsort(lots, (size_t)gpus, sizeof *lots, by_draw);
    return lots;
}

static size_t use_of(int place, int64_t gpus)
{
    size_t use = 0;
    for (int64_t passed = uses[0].gpus; (2 * place + INT64_C(1)) * COLO_GPUS > 2 * passed * gpus;)
        passed += uses[++use].gpus;
    return use;
}

void colo_plan(struct world *w, uint64_t *random)
{
    struct lot *lots = draw_lots((int)w->options.gpus, random);
    for (int place = 0; place < w->options.gpus; place++) {
        size_t use = use_of(place, w->options.gpus);
        struct world_job job = {.behaviour = &leased_behaviours[uses[use].use],
                                .first_gpu = lots[place].gpu,
                                .gpus = 1,
                                .from_ms = w->options.start_ms,
                                .to_ms = TIME_NEVER,
                                .turn_ms = w->options.start_ms,
                                .seed = random_next(random),
                                .tenant = colo_tenants[lots[place].tenant],
                                .is_needed = uses[use].is_needed};
        w->gpus[job.first_gpu].first_job = w->jobs.count;
        ARRAY_PUSH(w->jobs, job);
        if (place % RELET_ONE_IN == 0) {
            job.behaviour = &leased_behaviours[LEASED_TRAINING];
            job.from_ms = TIME_NEVER;
            job.tenant = colo_tenants[lots[place].tenant ? 0 : 2];
            ARRAY_PUSH(w->jobs, job);
        }
        w->gpus[job.first_gpu].job_end = w->jobs.count;
    }
    free(lots);
}

void colo_end_lease(struct world *w, int gpu, int64_t time_ms)
{
    const struct world_gpu *g = &w->gpus[gpu];
    w->jobs.items[g->first_job].to_ms = time_ms;
    if (g->first_job + 1 < g->job_end)
        w->jobs.items[g->first_job + 1].from_ms = time_ms + RELET_AFTER_MS;
}

static bool is_lease(const struct world_job *job)
{
    return job->tenant && job->from_ms != TIME_NEVER;
}

void colo_add_leases(const struct world *w, struct roster *roster)
{
    for (const struct world_job *j = w->jobs.items; j && j < w->jobs.items + w->jobs.count; j++) {
        if (!is_lease(j))
            continue;
        const char *uuid = roster_keep(roster, text_of(w->gpus[j->first_gpu].uuid));
        struct claim lease = {.kind = CLAIM_LEASE,
                              .tenant = roster_keep(roster, text_of(j->tenant)),
                              .unit = uuid,
                              .name = uuid,
                              .time = {j->from_ms, j->to_ms}};
        ARRAY_PUSH(lease.placements, (struct placement){.uuid = uuid, .count = 1});
        roster_add_claim(roster, lease);
    }
}

void colo_write_leases(FILE *file, const struct world *w)
{
    fputs("tenant,uuids,from\n", file);
    for (const struct world_gpu *g = w->gpus; g < w->gpus + w->options.gpus; g++) {
        const struct world_job *lease = &w->jobs.items[g->first_job];
        fprintf(file, "%s,%s,%s\n", lease->tenant, g->uuid, instant_rfc3339(lease->from_ms).text);
    }
}
