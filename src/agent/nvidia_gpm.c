/* nvidia_gpm.c - the performance counters of Hopper and later, which need no profiler. */
#include "agent/nvidia_card.h"
#include "base/instant.h"

/* NVML wants its samples over 100 ms apart. Past the other, they tell of too long a time. */
enum { LEAST_APART_MS = 150, MOST_APART_MS = 10000, MIB = 1 << 20 };

static const struct {
    unsigned id;
    enum reading reading;
} metrics[] = {
    {NV_GPM_METRIC_GRAPHICS_UTIL, READING_GRAPHICS},
    {NV_GPM_METRIC_SM_UTIL, READING_SM},
    {NV_GPM_METRIC_SM_OCCUPANCY, READING_OCCUPANCY},
    {NV_GPM_METRIC_ANY_TENSOR_UTIL, READING_TENSOR},
    {NV_GPM_METRIC_DRAM_BW_UTIL, READING_DRAM},
    {NV_GPM_METRIC_PCIE_TX_PER_SEC, READING_PCIE_TX},
    {NV_GPM_METRIC_PCIE_RX_PER_SEC, READING_PCIE_RX},
    {NV_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC, READING_NVLINK_TX},
    {NV_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC, READING_NVLINK_RX},
};

void nvidia_release_gpm(const struct card *c, struct gpm *gpm)
{
    for (int i = 0; i < 2; i++)
        if (gpm->samples[i])
            NVML(c->nvml, GpmSampleFree, gpm->samples[i]);
    *gpm = (struct gpm){0};
}

static bool take_sample(struct card *c, struct gpm *gpm, int instance)
{
    for (int i = 0; i < 2; i++) {
        nvml_handle sample = gpm->samples[i];
        if (!sample && !ASK(c, GpmSampleAlloc, &sample))
            return false;
        gpm->samples[i] = sample;
    }
    return instance < 0 ? ASK(c, GpmSampleGet, c->device, gpm->samples[1])
                        : ASK(c, GpmMigSampleGet, c->device, (unsigned)instance, gpm->samples[1]);
}

static void compare_samples(struct card *c, const struct gpm *gpm, struct readings *r)
{
    struct nvml_gpm_query query = {.version = NV_GPM_METRICS_GET_VERSION,
                                   .count = COUNT_OF(metrics),
                                   .first = gpm->samples[0],
                                   .second = gpm->samples[1]};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        query.metrics[i].id = metrics[i].id;
    if (!ASK(c, GpmMetricsGet, &query))
        return;
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        bool is_traffic = metrics[i].reading >= READING_PCIE_TX;
        double value = query.metrics[i].value;
        /* The counters of a full GPU can pass 100 by a little. */
        if (query.metrics[i].result == NV_SUCCESS && value >= 0 && value < (is_traffic ? 1e7 : 105))
            r->of[metrics[i].reading] = is_traffic ? value * MIB : fmin(value, 100);
    }
}

void nvidia_read_gpm(struct card *c, struct gpm *gpm, int instance, struct readings *r)
{
    int64_t now_ms = instant_monotonic(), apart_ms = now_ms - gpm->taken_ms;
    if (gpm->taken_ms && apart_ms < LEAST_APART_MS)
        return;
    for (size_t i = 0; gpm->taken_ms && i < COUNT_OF(metrics); i++)
        r->of[metrics[i].reading] = NAN;
    if (!take_sample(c, gpm, instance)) {
        gpm->taken_ms = 0;
        return;
    }
    if (gpm->taken_ms && apart_ms <= MOST_APART_MS)
        compare_samples(c, gpm, r);
    *gpm = (struct gpm){{gpm->samples[1], gpm->samples[0]}, now_ms};
}
