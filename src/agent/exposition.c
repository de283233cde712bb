#include "agent/exposition.h"

#include <stdio.h>

#include "agent/metric_writer.h"
#include "model/agent_names.h"

/* Programs that hold more than this are no desktop, whatever they call themselves. */
#define MOST_SYSTEM_BYTES (INT64_C(4) << 30)

static const struct device_metric {
    enum reading reading;
    double scale;
    struct metric_name name;
} device_metrics[] = {
    {READING_UTIL, 1, {"DCGM_FI_DEV_GPU_UTIL", "gauge", "Time in which a kernel ran (in %)."}},
    {READING_MEMORY_BUSY,
     1,
     {"DCGM_FI_DEV_MEM_COPY_UTIL", "gauge", "Time in which memory was read or written (in %)."}},
    {READING_ENCODER, 1, {"DCGM_FI_DEV_ENC_UTIL", "gauge", "Use of the video encoder (in %)."}},
    {READING_DECODER, 1, {"DCGM_FI_DEV_DEC_UTIL", "gauge", "Use of the video decoder (in %)."}},
    {READING_USED_MIB, 1, {"DCGM_FI_DEV_FB_USED", "gauge", "Memory in use (in MiB)."}},
    {READING_FREE_MIB, 1, {"DCGM_FI_DEV_FB_FREE", "gauge", "Memory free (in MiB)."}},
    {READING_TOTAL_MIB, 1, {"DCGM_FI_DEV_FB_TOTAL", "gauge", "All memory (in MiB)."}},
    {READING_WATTS, 1, {"DCGM_FI_DEV_POWER_USAGE", "gauge", "Power drawn (in W)."}},
    {READING_LIMIT_WATTS,
     1,
     {"DCGM_FI_DEV_POWER_MGMT_LIMIT", "gauge", "The power limit in force (in W)."}},
    {READING_ENERGY_MJ,
     1,
     {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "counter",
      "Energy since the driver was loaded (in mJ)."}},
    {READING_SM_MHZ, 1, {"DCGM_FI_DEV_SM_CLOCK", "gauge", "The SM clock (in MHz)."}},
    {READING_MEMORY_MHZ, 1, {"DCGM_FI_DEV_MEM_CLOCK", "gauge", "The memory clock (in MHz)."}},
    {READING_THROTTLE,
     1,
     {"DCGM_FI_DEV_CLOCK_THROTTLE_REASONS", "gauge", "Reasons for a lower clock, as a mask."}},
    {READING_THROTTLE,
     1,
     {"DCGM_FI_DEV_CLOCKS_EVENT_REASONS", "gauge", "Reasons for a lower clock, as a mask."}},
    {READING_CELSIUS, 1, {"DCGM_FI_DEV_GPU_TEMP", "gauge", "Temperature (in C)."}},
    {READING_XID, 1, {"DCGM_FI_DEV_XID_ERRORS", "gauge", "The code of the last XID error."}},
    {READING_GRAPHICS,
     0.01,
     {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", "gauge",
      "Share of time in which the graphics engine was active."}},
    {READING_SM,
     0.01,
     {"DCGM_FI_PROF_SM_ACTIVE", "gauge", "Share of SM cycles with a warp assigned."}},
    {READING_OCCUPANCY,
     0.01,
     {"DCGM_FI_PROF_SM_OCCUPANCY", "gauge", "Resident warps, as a share of the most."}},
    {READING_TENSOR,
     0.01,
     {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", "gauge", "Share of cycles with a tensor pipe active."}},
    {READING_DRAM,
     0.01,
     {"DCGM_FI_PROF_DRAM_ACTIVE", "gauge", "Share of the memory's bandwidth in use."}},
    {READING_PCIE_TX, 1, {"DCGM_FI_PROF_PCIE_TX_BYTES", "gauge", "Bytes a second sent over PCIe."}},
    {READING_PCIE_RX,
     1,
     {"DCGM_FI_PROF_PCIE_RX_BYTES", "gauge", "Bytes a second received over PCIe."}},
    {READING_NVLINK_TX,
     1,
     {"DCGM_FI_PROF_NVLINK_TX_BYTES", "gauge", "Bytes a second sent over NVLink."}},
    {READING_NVLINK_RX,
     1,
     {"DCGM_FI_PROF_NVLINK_RX_BYTES", "gauge", "Bytes a second received over NVLink."}},
    {READING_PEAK,
     1,
     {AGENT_PEAK, "gauge", "The highest activity in the time that the means cover."}},
    {READING_PEAK_WATTS,
     1,
     {"gpureap_device_power_peak_watts", "gauge", "The highest power in that time."}},
    {READING_XID_COUNT, 1, {"gpureap_device_xid_events_total", "counter", "XID errors seen."}},
};

static const struct metric_name
    up = {"gpureap_device_up", "gauge",
          "Whether the GPU can be read; the label \"health\" says why not."},
    idle_since = {"gpureap_device_idle_since_seconds", "gauge",
                  "Since when the device has been seen to do nothing."},
    holders = {AGENT_HOLDERS, "gauge", "How many hold the device."},
    holder_info = {AGENT_HOLDER, "gauge", "One who holds the device."},
    holder_memory = {"gpureap_device_holder_memory_bytes", "gauge",
                     "What that holder has of its memory."},
    strangers = {"gpureap_device_has_unknown_holder", "gauge",
                 "Whether a process on it is hidden from the agent."},
    troubles = {"gpureap_agent_troubles", "gauge", "Drivers and GPUs that cannot be read."};

static const struct metric_name life_metrics[] = {
    {"gpureap_holder_cpu_seconds_total", "counter", "CPU time of all its processes."},
    {"gpureap_holder_io_bytes_total", "counter", "What they read and wrote."},
    {"gpureap_holder_terminal_input_seconds", "gauge", "When its terminals last had input."},
    {AGENT_LIVELY, "counter", "Time in which any of those was a sign of life."},
};

static const char *const kind_labels[] = {[HOLDER_PROCESS] = AGENT_KIND_PROCESS,
                                          [HOLDER_CONTAINER] = AGENT_KIND_CONTAINER,
                                          [HOLDER_POD] = "pod",
                                          [HOLDER_JOB] = "job",
                                          [HOLDER_SYSTEM] = AGENT_KIND_SYSTEM};

struct exposing {
    struct metric_writer w;
    const struct snapshot *s;
};

static void label_device(struct exposing *e, const struct gpu_name *d)
{
    struct metric_writer *w = &e->w;
    char file[24] = "";
    if (d->minor >= 0)
        snprintf(file, sizeof file, "nvidia%d", d->minor);
    metric_label_number(w, "gpu", d->index);
    metric_label(w, "UUID", d->uuid);
    metric_label(w, "pci_bus_id", d->bus);
    metric_label(w, "device", file);
    metric_label_number(w, "minor_number", d->minor);
    metric_label(w, "modelName", d->model);
    metric_label(w, "GPU_I_PROFILE", d->profile);
    metric_label_number(w, "GPU_I_ID", d->instance);
    metric_label(w, "Hostname", e->s->host);
    metric_label(w, "DCGM_FI_DRIVER_VERSION", d->driver);
}

static bool is_scheduled(const struct gpu_holder *h)
{
    return h->kind == HOLDER_POD || h->kind == HOLDER_JOB;
}

/* As dcgm-exporter does. */
static void label_scheduled(struct metric_writer *w, const struct gpu_holder *h)
{
    if (h->kind == HOLDER_JOB) {
        metric_label(w, "hpc_job", h->id);
        metric_label(w, "hpc_user", h->user);
        return;
    }
    metric_label(w, "namespace", h->namespace);
    metric_label(w, "pod", h->name);
    metric_label(w, "pod_uid", h->id);
}

static void label_holder(struct metric_writer *w, const struct gpu_holder *h)
{
    metric_label(w, AGENT_LABEL_KIND, kind_labels[h->kind]);
    if (is_scheduled(h)) {
        label_scheduled(w, h);
        return;
    }
    metric_label(w, AGENT_LABEL_NAME, h->name);
    metric_label(w, AGENT_LABEL_ID, h->id);
    metric_label_number(w, AGENT_LABEL_STARTED, h->started_ms ? h->started_ms / SECOND_MS : -1);
    metric_label(w, "user", h->user);
}

/* The workload that has the seat, if that is on the device; else NULL. */
static const struct gpu_holder *workload_at(const struct snapshot *s, size_t seat,
                                            const struct gpu_name *d)
{
    const struct census_seat *at = &s->roll.seats.items[seat];
    const struct gpu_holder *h =
        at->holder == CENSUS_NOBODY ? NULL : &s->roll.holders.items[at->holder];
    return h && h->kind != HOLDER_SYSTEM && census_seat_is_on(at, d) ? h : NULL;
}

/* Each pod or job gets a copy, as from dcgm-exporter. Processes get none, so that a dashboard's
 * sums over a shared server stay right. */
static void put_reading(struct exposing *e, const struct device_metric *m,
                        const struct gpu_look *look)
{
    double value = look->readings.of[m->reading] * m->scale;
    bool is_copied = false;
    for (size_t i = 0; m->name.name[0] == 'D' && i < e->s->roll.seats.count; i++) {
        const struct gpu_holder *h = workload_at(e->s, i, &look->name);
        if (!h || !is_scheduled(h))
            continue;
        label_device(e, &look->name);
        label_scheduled(&e->w, h);
        metric_put(&e->w, &m->name, value);
        is_copied = true;
    }
    if (!is_copied && !isnan(value)) {
        label_device(e, &look->name);
        metric_put(&e->w, &m->name, value);
    }
}

struct company {
    bool is_known, has_stranger;
    int workloads;
    const struct gpu_holder *system; /* If only such programs are there: one of them. */
};

static struct company find_company(const struct snapshot *s, const struct device_state *d)
{
    struct company c = {.is_known = s->knows_holders && d->look.knows_processes};
    int64_t system_bytes = 0;
    for (size_t i = 0; i < s->roll.seats.count; i++) {
        const struct census_seat *seat = &s->roll.seats.items[i];
        if (!census_seat_is_on(seat, &d->look.name))
            continue;
        if (seat->holder == CENSUS_NOBODY) {
            c.has_stranger = true;
        } else if (workload_at(s, i, &d->look.name)) {
            c.workloads++;
        } else {
            c.system = c.system ? c.system : &s->roll.holders.items[seat->holder];
            system_bytes += MAX(seat->bytes, 0);
        }
    }
    if (c.workloads || c.has_stranger || system_bytes > MOST_SYSTEM_BYTES)
        c.system = NULL;
    return c;
}

static void put_health(struct exposing *e, const struct device_state *d)
{
    if (d->look.name.instance >= 0 || d->health == GPU_STARTING)
        return;
    label_device(e, &d->look.name);
    metric_label(&e->w, "health", gpu_health_names[d->health]);
    metric_put(&e->w, &up, d->health == GPU_WELL);
}

static void put_idleness(struct exposing *e, const struct device_state *d)
{
    label_device(e, &d->look.name);
    metric_put(&e->w, &idle_since,
               d->idle_since_ms == TIME_NONE ? NAN : floor((double)d->idle_since_ms / SECOND_MS));
}

static void put_count(struct exposing *e, const struct device_state *d)
{
    struct company c = find_company(e->s, d);
    label_device(e, &d->look.name);
    metric_put(&e->w, &holders, c.is_known ? (double)c.workloads : NAN);
}

static void put_strangers(struct exposing *e, const struct device_state *d)
{
    struct company c = find_company(e->s, d);
    label_device(e, &d->look.name);
    metric_put(&e->w, &strangers, c.is_known ? (double)c.has_stranger : NAN);
}

static void put_seats(struct exposing *e, const struct device_state *d, const struct metric_name *m)
{
    for (size_t i = 0; d->look.knows_processes && i < e->s->roll.seats.count; i++) {
        const struct gpu_holder *h = workload_at(e->s, i, &d->look.name);
        const struct census_seat *seat = &e->s->roll.seats.items[i];
        if (!h)
            continue;
        label_device(e, &d->look.name);
        label_holder(&e->w, h);
        metric_put(&e->w, m,
                   m == &holder_info                  ? 1
                   : seat->bytes < 0 || seat->left_ms ? NAN
                                                      : (double)seat->bytes);
    }
}

static void put_holders(struct exposing *e, const struct device_state *d)
{
    struct company c = find_company(e->s, d);
    put_seats(e, d, &holder_info);
    if (c.is_known && c.system) {
        label_device(e, &d->look.name);
        label_holder(&e->w, c.system);
        metric_put(&e->w, &holder_info, 1);
    }
}

static void put_memory(struct exposing *e, const struct device_state *d)
{
    put_seats(e, d, &holder_memory);
}

static void put_life(struct exposing *e, size_t metric, size_t holder)
{
    const struct gpu_holder *h = &e->s->roll.holders.items[holder];
    const struct life *l = &h->life;
    const double values[COUNT_OF(life_metrics)] = {
        l->cpu_seconds, l->knows_io ? l->io_bytes : NAN,
        l->last.typed_ms ? (double)l->last.typed_ms / SECOND_MS : NAN, l->lively_seconds};
    bool is_seated = false;
    for (size_t i = 0; i < e->s->roll.seats.count; i++)
        is_seated |= e->s->roll.seats.items[i].holder == holder;
    if (!is_seated || h->kind == HOLDER_SYSTEM)
        return;
    metric_label(&e->w, "Hostname", e->s->host);
    label_holder(&e->w, h);
    metric_put(&e->w, &life_metrics[metric], values[metric]);
}

void exposition_write(const struct snapshot *s, enum exposition_form form, struct buffer *out)
{
    static void (*const others[])(struct exposing *, const struct device_state *) = {
        put_health, put_idleness, put_count, put_strangers, put_holders, put_memory};
    struct exposing e = {{.form = form, .time_ms = s->time_ms, .out = out}, s};
    for (size_t m = 0; m < COUNT_OF(device_metrics); m++)
        for (size_t i = 0; i < s->devices.count; i++)
            put_reading(&e, &device_metrics[m], &s->devices.items[i].look);
    for (size_t m = 0; m < COUNT_OF(others); m++)
        for (size_t i = 0; i < s->devices.count; i++)
            others[m](&e, &s->devices.items[i]);
    for (size_t m = 0; m < COUNT_OF(life_metrics); m++)
        for (size_t i = 0; i < s->roll.holders.count; i++)
            put_life(&e, m, i);
    metric_label(&e.w, "Hostname", s->host);
    metric_put(&e.w, &troubles, (double)s->troubles.count);
    metric_writer_finish(&e.w);
}
