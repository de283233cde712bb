/* nvidia.c - reads a whole NVIDIA GPU. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "agent/nvidia_card.h"
#include "base/instant.h"

/* What is slow to ask, or slow to change, is asked on one turn in so many. */
enum { THOROUGH_TURNS = 5, MOST_SAMPLES = 128, MOST_EVENTS_A_TURN = 64 };

bool card_heeds(struct card *c, enum nvml_result result)
{
    if (nvml_health(result) != GPU_WELL)
        c->fatal = result;
    if (result != NV_SUCCESS && !c->latest)
        c->latest = result;
    return result == NV_SUCCESS;
}

static void *attach(void *driver, size_t index)
{
    struct card *c = alloc_zeroed(1, sizeof *c);
    c->nvml = driver;
    ARRAY_PUSH(c->looks, (struct gpu_look){gpu_unnamed(index), .readings = readings_missing()});
    return c;
}

static void detach(void *card)
{
    struct card *c = card;
    nvidia_drop_slices(c, 0);
    nvidia_release_gpm(c, &c->gpm);
    if (c->events)
        NVML(c->nvml, EventSetFree, c->events);
    free(c->looks.items[0].processes.items);
    free(c->looks.items);
    free(c);
}

static void listen_for_xids(struct card *c, struct readings *r)
{
    if (!ASK(c, EventSetCreate, &c->events)) {
        c->events = NULL;
    } else if (ASK(c, DeviceRegisterEvents, c->device, NV_EVENT_XID, c->events)) {
        r->of[READING_XID] = r->of[READING_XID_COUNT] = 0;
    } else {
        NVML(c->nvml, EventSetFree, c->events);
        c->events = NULL;
    }
}

/* The minor number is what Slurm counts by, and need not be the index. */
static void describe(struct card *c, struct gpu_name *name)
{
    struct nvml_pci pci = {0};
    unsigned minor;
    if (!ASK(c, DeviceGetName, c->device, name->model, sizeof name->model - 1))
        name->model[0] = 0;
    if (ASK(c, DeviceGetMinorNumber, c->device, &minor) && minor < 255)
        name->minor = (int)minor;
    if (ASK(c, DeviceGetPciInfo_v3, c->device, &pci))
        snprintf(name->bus, sizeof name->bus, "%.31s", pci.bus);
    snprintf(name->driver, sizeof name->driver, "%s", c->nvml->driver);
}

static bool identify(struct card *c, struct gpu_look *look)
{
    nvml_handle device;
    char uuid[NV_DEVICE_UUID_V2_BUFFER_SIZE] = "";
    struct nvml_gpm_support support = {.version = NV_GPM_SUPPORT_VERSION};
    if (!ASK(c, DeviceGetHandleByIndex_v2, (unsigned)look->name.index, &device) ||
        !ASK(c, DeviceGetUUID, device, uuid, sizeof uuid - 1) || !uuid[0])
        return false;
    c->device = device;
    memcpy(look->name.uuid, uuid, sizeof uuid);
    describe(c, &look->name);
    c->has_gpm = ASK(c, GpmQueryDeviceSupport, device, &support) && support.is_supported;
    if (c->fatal)
        c->device = NULL;
    else
        listen_for_xids(c, &look->readings);
    c->latest = NV_SUCCESS;
    return !c->fatal;
}

/* The event of a GPU's loss can be had after the loss, so no failure holds this back. */
static void read_xids(struct card *c, struct readings *r)
{
    struct nvml_event event;
    for (int i = 0; c->events && i < MOST_EVENTS_A_TURN &&
                    NVML(c->nvml, EventSetWait_v2, c->events, &event, 0) == NV_SUCCESS;
         i++) {
        if (event.type != NV_EVENT_XID)
            continue;
        r->of[READING_XID] = (double)event.data;
        r->of[READING_XID_COUNT]++;
    }
}

static double percent(bool is_known, unsigned value)
{
    return is_known && value <= 100 ? (double)value : NAN;
}

static double scaled(bool is_known, unsigned value, double scale)
{
    return is_known && value < INT_MAX ? value * scale : NAN;
}

/* A rate may cover only a sixth of the last second. The driver keeps the rest. */
static double read_peak(struct card *c)
{
    struct nvml_sample samples[MOST_SAMPLES];
    unsigned type = 0, count = MOST_SAMPLES;
    unsigned long long since_us = c->sampled_until_us;
    double peak = NAN;
    if (!ASK(c, DeviceGetSamples, c->device, NV_GPU_UTILIZATION_SAMPLES, since_us, &type, &count,
             samples) ||
        type != NV_VALUE_TYPE_UNSIGNED_INT)
        return NAN;
    for (unsigned i = 0; i < MIN(count, MOST_SAMPLES); i++) {
        if (since_us && samples[i].time_us > since_us)
            peak = fmax(peak, percent(true, samples[i].value.small));
        c->sampled_until_us = MAX(c->sampled_until_us, samples[i].time_us);
    }
    return peak;
}

static void read_activity(struct card *c, struct readings *r)
{
    struct nvml_rates rates = {0};
    unsigned value = 0, period;
    bool is_known = ASK(c, DeviceGetUtilizationRates, c->device, &rates);
    r->of[READING_UTIL] = percent(is_known, rates.gpu);
    r->of[READING_MEMORY_BUSY] = percent(is_known, rates.memory);
    r->of[READING_PEAK] = is_known ? read_peak(c) : NAN;
    is_known = ASK(c, DeviceGetEncoderUtilization, c->device, &value, &period);
    r->of[READING_ENCODER] = percent(is_known, value);
    is_known = ASK(c, DeviceGetDecoderUtilization, c->device, &value, &period);
    r->of[READING_DECODER] = percent(is_known, value);
}

static void read_power(struct card *c, struct readings *r)
{
    unsigned value = 0;
    unsigned long long large = 0;
    bool is_known = ASK(c, DeviceGetPowerUsage, c->device, &value);
    r->of[READING_WATTS] = scaled(is_known, value, 0.001);
    is_known = ASK(c, DeviceGetTotalEnergyConsumption, c->device, &large);
    r->of[READING_ENERGY_MJ] = is_known && large < LLONG_MAX ? (double)large : NAN;
    is_known = ASK(c, DeviceGetClockInfo, c->device, NV_CLOCK_SM, &value);
    r->of[READING_SM_MHZ] = scaled(is_known, value, 1);
    is_known = ASK(c, DeviceGetCurrentClocksEventReasons, c->device, &large) ||
               ASK(c, DeviceGetCurrentClocksThrottleReasons, c->device, &large);
    r->of[READING_THROTTLE] = is_known ? (double)(large & UINT32_MAX) : NAN;
}

static void read_conditions(struct card *c, struct gpu_look *look)
{
    struct readings *r = &look->readings;
    unsigned value = 0;
    bool is_known = ASK(c, DeviceGetEnforcedPowerLimit, c->device, &value);
    r->of[READING_LIMIT_WATTS] = scaled(is_known, value, 0.001);
    is_known = ASK(c, DeviceGetClockInfo, c->device, NV_CLOCK_MEM, &value);
    r->of[READING_MEMORY_MHZ] = scaled(is_known, value, 1);
    is_known = ASK(c, DeviceGetTemperature, c->device, NV_TEMPERATURE_GPU, &value);
    r->of[READING_CELSIUS] = scaled(is_known, value, 1);
    if (ASK(c, DeviceGetDisplayActive, c->device, &value))
        look->name.display = value != 0;
}

static void read_nvlink(struct card *c, struct readings *r)
{
    struct nvml_field fields[] = {{.id = NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, .scope = UINT_MAX},
                                  {.id = NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, .scope = UINT_MAX}};
    bool is_known = ASK(c, DeviceGetFieldValues, c->device, 2, fields);
    int64_t now_ms = instant_monotonic();
    for (int i = 0; i < 2; i++)
        is_known &=
            fields[i].result == NV_SUCCESS && fields[i].type == NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
    for (int i = 0; i < 2; i++) {
        unsigned long long kib = fields[i].value.large;
        r->of[READING_NVLINK_TX + i] =
            is_known && c->link_ms && now_ms > c->link_ms && kib >= c->link_kib[i]
                ? (double)(kib - c->link_kib[i]) * 1024 * SECOND_MS / (double)(now_ms - c->link_ms)
                : NAN;
        c->link_kib[i] = kib;
    }
    c->link_ms = is_known ? now_ms : 0;
}

/* For a card without GPM. Each call for PCIe takes 20 ms, and tells only of those. */
static void read_links(struct card *c, struct readings *r)
{
    unsigned kb = 0;
    bool is_known = ASK(c, DeviceGetPcieThroughput, c->device, NV_PCIE_UTIL_TX_BYTES, &kb);
    r->of[READING_PCIE_TX] = scaled(is_known, kb, 1000);
    is_known = ASK(c, DeviceGetPcieThroughput, c->device, NV_PCIE_UTIL_RX_BYTES, &kb);
    r->of[READING_PCIE_RX] = scaled(is_known, kb, 1000);
    read_nvlink(c, r);
}

static void read_whole(struct card *c, bool is_thorough)
{
    struct gpu_look *look = &c->looks.items[0];
    struct readings *r = &look->readings;
    bool is_sliced = c->looks.count > 1;
    read_activity(c, r);
    read_power(c, r);
    bool has_changed = nvidia_read_memory(c, c->device, r);
    if (c->has_gpm && !is_sliced)
        nvidia_read_gpm(c, &c->gpm, -1, r);
    if (is_thorough)
        read_conditions(c, look);
    if (is_thorough && !c->gpm.taken_ms)
        read_links(c, r);
    if (!is_sliced && (is_thorough || has_changed || !look->knows_processes))
        nvidia_list_processes(c, &c->device, 1, look);
}

static bool has_answered(const struct readings *r)
{
    return !isnan(r->of[READING_UTIL]) || !isnan(r->of[READING_USED_MIB]) ||
           !isnan(r->of[READING_WATTS]);
}

static enum gpu_health read_card(void *card, const gpu_look_list **looks, struct error *err)
{
    struct card *c = card;
    bool is_thorough = c->turn++ % THOROUGH_TURNS == 0;
    *looks = &c->looks;
    c->fatal = c->latest = NV_SUCCESS;
    if (c->device || identify(c, &c->looks.items[0])) {
        read_xids(c, &c->looks.items[0].readings);
        if (is_thorough)
            nvidia_find_slices(c);
        c->latest = NV_SUCCESS;
        read_whole(c, is_thorough);
        nvidia_read_slices(c, is_thorough);
    }
    if (c->device && !c->fatal && has_answered(&c->looks.items[0].readings))
        return GPU_WELL;
    c->turn = 0;
    nvml_explain(c->fatal ? c->fatal : c->latest, err);
    return c->fatal ? nvml_health(c->fatal) : GPU_FAILING;
}

const struct vendor nvidia_vendor = {
    .name = "NVIDIA",
    .open = nvml_open,
    .close = nvml_close,
    .count = nvml_count,
    .attach = attach,
    .detach = detach,
    .read = read_card,
};
