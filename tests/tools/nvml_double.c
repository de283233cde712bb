/* nvml_double.c - a libnvidia-ml.so.1 that plays a script. What the script leaves out is not
 * supported. With OLD_DRIVER it lacks the functions that a driver of 2021 lacks. */
#include <poll.h>
#include <stdatomic.h>

#include "agent/nvml_api.h"
#include "nvml_script.h"

#define DECLARE(name, ...) enum nvml_result nvml##name(__VA_ARGS__);
NVML_FUNCTIONS(DECLARE)

enum { GPUS = 16, PLACES = 8, MIB = 1 << 20, PERIODS_A_SECOND = 6 };

/* A device, a set of events, or a GPM sample. */
struct nvml_opaque {
    char scope[SCOPE_BYTES];
    struct nvml_opaque *of;
    long long time_ms;
    double millijoules;
    int events;
};

static struct nvml_opaque devices[GPUS][PLACES + 1];
static atomic_int starts;
static struct value version; /* Kept until the library is unloaded, as a real one's is. */

/* "hang FUNCTION" holds a call until the line is gone, and "FUNCTION CODE" or "* CODE" fails it. */
static enum nvml_result fault_in(const char *scope, const char *function)
{
    while (strcmp(script_nth(scope, "hang", 0).text, function) == 0)
        poll(NULL, 0, RECHECK_MS);
    double code = script_number(scope, function);
    code = code < 0 ? script_number(scope, "*") : code;
    return code < 0 ? NV_SUCCESS : (enum nvml_result)code;
}

static enum nvml_result fault(const struct nvml_opaque *d, const char *symbol)
{
    const char *function = symbol + strlen("nvml");
    enum nvml_result result = fault_in("driver", function);
    if (!result && !starts && strcmp(function, "Init_v2") != 0)
        return NV_ERROR_UNINITIALIZED;
    return result || !d ? result : fault_in(d->scope, function);
}

#define ENTER(d)                                                                                   \
    do {                                                                                           \
        enum nvml_result failure = fault(d, __func__);                                             \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

static enum nvml_result give(nvml_handle d, const char *key, double scale, unsigned *into)
{
    double value = script_number(d->scope, key);
    if (value >= 0)
        *into = (unsigned)(value * scale);
    return value < 0 ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
}

static enum nvml_result give_text(struct value v, char *into, unsigned size)
{
    if (strlen(v.text) >= size)
        return NV_ERROR_INSUFFICIENT_SIZE;
    memcpy(into, v.text, strlen(v.text) + 1);
    return v.is_set ? NV_SUCCESS : NV_ERROR_NOT_SUPPORTED;
}

enum nvml_result nvmlInit_v2(void)
{
    ENTER(NULL);
    if (!version.is_set) {
        version = script_nth("driver", "version", 0);
        for (int i = 0; i < GPUS; i++)
            for (int k = 0; k <= PLACES; k++)
                snprintf(devices[i][k].scope, SCOPE_BYTES, k ? "%d/%d" : "%d", i, k ? k - 1 : 0);
    }
    if (strcmp(version.text, script_nth("driver", "version", 0).text) != 0)
        return NV_ERROR_LIB_RM_VERSION_MISMATCH;
    starts++;
    return NV_SUCCESS;
}

enum nvml_result nvmlShutdown(void)
{
    starts--;
    return NV_SUCCESS;
}

enum nvml_result nvmlSystemGetDriverVersion(char *into, unsigned size)
{
    ENTER(NULL);
    return give_text(version, into, size);
}

enum nvml_result nvmlDeviceGetCount_v2(unsigned *count)
{
    ENTER(NULL);
    for (*count = 0; *count < GPUS && script_nth(devices[*count]->scope, "uuid", 0).is_set;)
        ++*count;
    return NV_SUCCESS;
}

enum nvml_result nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_handle *device)
{
    if (index >= GPUS)
        return NV_ERROR_INVALID_ARGUMENT;
    ENTER(devices[index]);
    *device = devices[index];
    return NV_SUCCESS;
}

enum nvml_result nvmlDeviceGetUUID(nvml_handle d, char *into, unsigned size)
{
    ENTER(d);
    return give_text(script_nth(d->scope, "uuid", 0), into, size);
}

enum nvml_result nvmlDeviceGetName(nvml_handle d, char *into, unsigned size)
{
    ENTER(d);
    return give_text(script_nth(d->scope, "name", 0), into, size);
}

enum nvml_result nvmlDeviceGetPciInfo_v3(nvml_handle d, struct nvml_pci *pci)
{
    ENTER(d);
    return give_text(script_nth(d->scope, "bus", 0), pci->bus, sizeof pci->bus);
}

#define PLAIN(name, key, scale)                                                                    \
    enum nvml_result nvml##name(nvml_handle d, unsigned *into)                                     \
    {                                                                                              \
        ENTER(d);                                                                                  \
        return give(d, key, scale, into);                                                          \
    }
PLAIN(DeviceGetMinorNumber, "minor", 1)
PLAIN(DeviceGetDisplayActive, "display", 1)
PLAIN(DeviceGetEnforcedPowerLimit, "limit", 1000)
PLAIN(DeviceGetGpuInstanceId, "instance", 1)

/* "request TIME UTIL" is work in the one period that ends then. No rate shows it. */
enum nvml_result nvmlDeviceGetSamples(nvml_handle d, unsigned kind, unsigned long long since_us,
                                      unsigned *type, unsigned *count, struct nvml_sample *samples)
{
    ENTER(d);
    const long long period_ms = 1000 / PERIODS_A_SECOND, last = now_ms() / period_ms;
    struct value request = script_nth(d->scope, "request", 0);
    char *rest;
    long long requested = strtoll(request.text, &rest, 10) / period_ms;
    unsigned util, room = *count;
    if (kind != NV_GPU_UTILIZATION_SAMPLES || give(d, "util", 1, &util))
        return NV_ERROR_NOT_SUPPORTED;
    *type = NV_VALUE_TYPE_UNSIGNED_INT;
    *count = 0;
    for (long long at = last - 99; at <= last && *count < room; at++) {
        struct nvml_sample s = {
            (unsigned long long)(at * period_ms * 1000),
            {.small = at == requested ? (unsigned)strtol(rest, NULL, 10) : util}};
        if (s.time_us > since_us)
            samples[(*count)++] = s;
    }
    return *count ? NV_SUCCESS : NV_ERROR_NOT_FOUND;
}

enum nvml_result nvmlDeviceGetUtilizationRates(nvml_handle d, struct nvml_rates *rates)
{
    ENTER(d);
    give(d, "memory_busy", 1, &rates->memory);
    return give(d, "util", 1, &rates->gpu);
}

enum nvml_result nvmlDeviceGetEncoderUtilization(nvml_handle d, unsigned *util, unsigned *period_us)
{
    ENTER(d);
    *period_us = 1000000 / PERIODS_A_SECOND;
    return give(d, "encoder", 1, util);
}

enum nvml_result nvmlDeviceGetDecoderUtilization(nvml_handle d, unsigned *util, unsigned *period_us)
{
    ENTER(d);
    *period_us = 1000000 / PERIODS_A_SECOND;
    return give(d, "decoder", 1, util);
}

/* A real card's power never stands still. */
enum nvml_result nvmlDeviceGetPowerUsage(nvml_handle d, unsigned *milliwatts)
{
    ENTER(d);
    enum nvml_result result = give(d, "watts", 1000, milliwatts);
    *milliwatts += (unsigned)(now_ms() / 1000 % 7 * 10);
    return result;
}

enum nvml_result nvmlDeviceGetTotalEnergyConsumption(nvml_handle d, unsigned long long *millijoules)
{
    ENTER(d);
    double watts = script_number(d->scope, "watts");
    if (watts < 0)
        return NV_ERROR_NOT_SUPPORTED;
    d->millijoules += d->time_ms ? watts * (double)(now_ms() - d->time_ms) : 1e9;
    d->time_ms = now_ms();
    *millijoules = (unsigned long long)d->millijoules;
    return NV_SUCCESS;
}

enum nvml_result nvmlDeviceGetClockInfo(nvml_handle d, unsigned clock, unsigned *mhz)
{
    ENTER(d);
    return give(d,
                clock == NV_CLOCK_SM    ? "sm_mhz"
                : clock == NV_CLOCK_MEM ? "memory_mhz"
                                        : "none",
                1, mhz);
}

enum nvml_result nvmlDeviceGetTemperature(nvml_handle d, unsigned sensor, unsigned *celsius)
{
    ENTER(d);
    return give(d, sensor == NV_TEMPERATURE_GPU ? "celsius" : "none", 1, celsius);
}

static enum nvml_result give_reasons(nvml_handle d, unsigned long long *mask)
{
    unsigned reasons = 0;
    enum nvml_result result = give(d, "throttle", 1, &reasons);
    *mask = reasons;
    return result;
}

enum nvml_result nvmlDeviceGetCurrentClocksThrottleReasons(nvml_handle d, unsigned long long *mask)
{
    ENTER(d);
    return give_reasons(d, mask);
}

enum nvml_result nvmlDeviceGetPcieThroughput(nvml_handle d, unsigned counter, unsigned *kb)
{
    ENTER(d);
    return give(d, counter == NV_PCIE_UTIL_TX_BYTES ? "pcie_tx" : "pcie_rx", 0.001, kb);
}

enum nvml_result nvmlDeviceGetFieldValues(nvml_handle d, int count, struct nvml_field *fields)
{
    ENTER(d);
    for (int i = 0; i < count; i++) {
        unsigned id = fields[i].id;
        double rate =
            script_number(d->scope, id == NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX   ? "nvlink_tx"
                                    : id == NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX ? "nvlink_rx"
                                                                                : "none");
        fields[i].result = rate < 0 || fields[i].scope != ~0U ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
        fields[i].type = NV_VALUE_TYPE_UNSIGNED_LONG_LONG;
        fields[i].value.large =
            (unsigned long long)(rate < 0 ? 0 : rate / 1024 * (double)now_ms() / 1000);
    }
    return NV_SUCCESS;
}

static bool file_says(const char *path, const char *words)
{
    char text[256] = "";
    FILE *file = fopen(path, "re");
    bool says = file && fgets(text, sizeof text, file) && strstr(text, words);
    if (file)
        fclose(file);
    return says;
}

/* "KIND PID MIB", for a process that has not ended and is not checkpointed. "PID MIB ghost" is
 * listed regardless, and -1 MiB is not known. */
static enum nvml_result list(nvml_handle d, const char *kind, unsigned *count,
                             struct nvml_process *into)
{
    unsigned found = 0;
    struct value line;
    for (int i = 0; (line = script_nth(d->scope, kind, i)).is_set; i++) {
        char *rest, stat[64], name[32], state[512];
        long pid = strtol(line.text, &rest, 10), mib = strtol(rest, &rest, 10);
        snprintf(stat, sizeof stat, "/proc/%ld/stat", pid);
        snprintf(name, sizeof name, "state-%ld", pid);
        script_path(state, sizeof state, name);
        if (!rest[0] &&
            (!file_says(stat, ") ") || file_says(stat, ") Z") || file_says(state, "checkpointed")))
            continue;
        if (found < *count)
            into[found] = (struct nvml_process){
                (unsigned)pid, mib < 0 ? ~0ULL : (unsigned long long)mib * MIB, ~0U, ~0U};
        found++;
    }
    bool fits = found <= *count;
    *count = found;
    return fits ? NV_SUCCESS : NV_ERROR_INSUFFICIENT_SIZE;
}

#define LISTER(name, kind)                                                                         \
    enum nvml_result nvmlDeviceGet##name(nvml_handle d, unsigned *count,                           \
                                         struct nvml_process *into)                                \
    {                                                                                              \
        ENTER(d);                                                                                  \
        return list(d, kind, count, into);                                                         \
    }
LISTER(ComputeRunningProcesses_v2, "compute")
LISTER(GraphicsRunningProcesses_v2, "graphics")
LISTER(MPSComputeRunningProcesses_v2, "mps")

static enum nvml_result give_memory(nvml_handle d, struct nvml_memory_v2 *m)
{
    struct nvml_process processes[128];
    double total = script_number(d->scope, "total"), reserved = script_number(d->scope, "reserved");
    *m = (struct nvml_memory_v2){m->version, (unsigned long long)(total < 0 ? 0 : total) * MIB,
                                 (unsigned long long)(reserved < 0 ? 0 : reserved) * MIB, 0, 0};
    for (int kind = 0; kind < 3; kind++) {
        unsigned count = 128;
        list(d, (const char *[]){"compute", "graphics", "mps"}[kind], &count, processes);
        for (unsigned i = 0; i < count && i < 128; i++)
            m->used += processes[i].bytes == ~0ULL ? 1024ULL * MIB : processes[i].bytes;
    }
    m->free = m->total - m->reserved - m->used;
    return total < 0 ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
}

enum nvml_result nvmlDeviceGetMemoryInfo(nvml_handle d, struct nvml_memory *m)
{
    ENTER(d);
    struct nvml_memory_v2 whole = {0};
    enum nvml_result result = give_memory(d, &whole);
    *m = (struct nvml_memory){whole.total, whole.free, whole.used + whole.reserved};
    return result;
}

enum nvml_result nvmlDeviceGetMigMode(nvml_handle d, unsigned *mode, unsigned *pending)
{
    ENTER(d);
    give(d, "mig", 1, pending);
    return give(d, "mig", 1, mode);
}

enum nvml_result nvmlDeviceGetMaxMigDeviceCount(nvml_handle d, unsigned *count)
{
    ENTER(d);
    *count = PLACES - 1;
    return NV_SUCCESS;
}

enum nvml_result nvmlDeviceGetMigDeviceHandleByIndex(nvml_handle d, unsigned place,
                                                     nvml_handle *mig)
{
    ENTER(d);
    if (place >= PLACES || script_number(d[place + 1].scope, "instance") < 0)
        return NV_ERROR_NOT_FOUND;
    *mig = d + place + 1;
    return NV_SUCCESS;
}

enum nvml_result nvmlEventSetCreate(nvml_handle *set)
{
    ENTER(NULL);
    *set = calloc(1, sizeof **set);
    return NV_SUCCESS;
}

enum nvml_result nvmlEventSetFree(nvml_handle set)
{
    free(set);
    return NV_SUCCESS;
}

enum nvml_result nvmlDeviceRegisterEvents(nvml_handle d, unsigned long long types, nvml_handle set)
{
    ENTER(d);
    set->of = d;
    while (script_nth(d->scope, "xid", set->events).is_set)
        set->events++;
    return types == NV_EVENT_XID ? NV_SUCCESS : NV_ERROR_NOT_SUPPORTED;
}

enum nvml_result nvmlEventSetWait_v2(nvml_handle set, struct nvml_event *event, unsigned wait_ms)
{
    ENTER(NULL);
    struct value xid = script_nth(set->of->scope, "xid", set->events);
    if (!xid.is_set) {
        poll(NULL, 0, (int)wait_ms);
        return NV_ERROR_TIMEOUT;
    }
    set->events++;
    *event = (struct nvml_event){set->of, NV_EVENT_XID, strtoull(xid.text, NULL, 10), ~0U, ~0U};
    return NV_SUCCESS;
}

#ifndef OLD_DRIVER
LISTER(ComputeRunningProcesses_v3, "compute")
LISTER(GraphicsRunningProcesses_v3, "graphics")
LISTER(MPSComputeRunningProcesses_v3, "mps")

enum nvml_result nvmlDeviceGetCurrentClocksEventReasons(nvml_handle d, unsigned long long *mask)
{
    ENTER(d);
    return give_reasons(d, mask);
}

enum nvml_result nvmlDeviceGetMemoryInfo_v2(nvml_handle d, struct nvml_memory_v2 *m)
{
    ENTER(d);
    return m->version == NV_MEMORY_V2 ? give_memory(d, m) : NV_ERROR_ARGUMENT_VERSION_MISMATCH;
}

enum nvml_result nvmlGpmQueryDeviceSupport(nvml_handle d, struct nvml_gpm_support *support)
{
    ENTER(d);
    support->is_supported = script_number(d->scope, "gpm") > 0;
    return support->version == NV_GPM_SUPPORT_VERSION ? NV_SUCCESS
                                                      : NV_ERROR_ARGUMENT_VERSION_MISMATCH;
}

enum nvml_result nvmlGpmSampleAlloc(nvml_handle *sample)
{
    ENTER(NULL);
    *sample = calloc(1, sizeof **sample);
    return NV_SUCCESS;
}

enum nvml_result nvmlGpmSampleFree(nvml_handle sample)
{
    free(sample);
    return NV_SUCCESS;
}

enum nvml_result nvmlGpmSampleGet(nvml_handle d, nvml_handle sample)
{
    ENTER(d);
    *sample = (struct nvml_opaque){.of = d, .time_ms = now_ms()};
    return script_number(d->scope, "mig") > 0 ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
}

enum nvml_result nvmlGpmMigSampleGet(nvml_handle d, unsigned instance, nvml_handle sample)
{
    ENTER(d);
    for (int k = 1; k <= PLACES; k++) {
        if (script_number(d[k].scope, "instance") == instance) {
            *sample = (struct nvml_opaque){.of = d + k, .time_ms = now_ms()};
            return NV_SUCCESS;
        }
    }
    return NV_ERROR_INVALID_ARGUMENT;
}

/* By NVML's numbers, and not by the names that the agent gives them. */
enum nvml_result nvmlGpmMetricsGet(struct nvml_gpm_query *query)
{
    static const char *const keys[] = {
        [1] = "graphics_active", [2] = "sm",         [3] = "occupancy",
        [5] = "tensor",          [10] = "dram",      [20] = "pcie_tx",
        [21] = "pcie_rx",        [60] = "nvlink_rx", [61] = "nvlink_tx"};
    nvml_handle d = query->second->of;
    ENTER(d);
    if (query->version != NV_GPM_METRICS_GET_VERSION)
        return NV_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (query->first->of != d || query->second->time_ms - query->first->time_ms <= 100)
        return NV_ERROR_INVALID_ARGUMENT;
    for (struct nvml_gpm_metric *m = query->metrics; m < query->metrics + query->count; m++) {
        double value = m->id <= 61 && keys[m->id] ? script_number(d->scope, keys[m->id]) : -1;
        m->result = value < 0 ? NV_ERROR_NOT_SUPPORTED : NV_SUCCESS;
        m->value = value < 0 ? 0 : m->id >= 20 ? value / MIB : value;
    }
    return NV_SUCCESS;
}
#endif
