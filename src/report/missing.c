#include "report/missing.h"

enum { NEEDS_BASICS = 1, NEEDS_PROFILING = 2 };

static const struct {
    const char *name, *title;
    signal_set any_of;
    unsigned need;
    const char *dcgm_line;
} wanted[] = {
    {"util", "utilisation", SIGNALS_ACTIVITY, NEEDS_BASICS,
     "DCGM_FI_DEV_GPU_UTIL, gauge, Utilisation"},
    {"memory", "memory use", SIGNALS_MEMORY, NEEDS_BASICS,
     "DCGM_FI_DEV_FB_USED, gauge, Memory used"},
    {"power", "power", SIGNALS_POWER, NEEDS_BASICS, "DCGM_FI_DEV_POWER_USAGE, gauge, Power"},
    {"sm-activity", "SM activity", SIGNAL_BIT(SM), NEEDS_PROFILING,
     "DCGM_FI_PROF_SM_ACTIVE, gauge, SM activity"},
    {"tensor", "tensor activity", SIGNAL_BIT(TENSOR), NEEDS_PROFILING,
     "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE, gauge, Tensor activity"},
    {"dram", "DRAM activity", SIGNAL_BIT(DRAM), NEEDS_PROFILING,
     "DCGM_FI_PROF_DRAM_ACTIVE, gauge, DRAM activity"},
};

static bool read_format(const struct audit *a, const char *word)
{
    for (size_t i = 0; i < a->input.files.count; i++)
        if (text_starts(text_of(a->input.files.items[i].format), word))
            return true;
    return false;
}

static void add_step(struct missing *m, const char *sentence, const char *command)
{
    string_list_format(&m->steps, "%s", sentence);
    string_list_format(&m->steps, "%s", command);
}

static void add_nvidia_steps(struct missing *m, const struct audit *a, unsigned needs,
                             struct buffer *counters)
{
    if (read_format(a, "Prometheus") || read_format(a, "Grafana")) {
        buffer_add_string(counters, " >> /etc/dcgm-exporter/default-counters.csv");
        add_step(m,
                 "Add them to dcgm-exporter's counters, then restart it:", buffer_string(counters));
        return;
    }
    if (needs & NEEDS_BASICS)
        add_step(m, "For utilisation, memory and power on NVIDIA:",
                 "nvidia-smi "
                 "--query-gpu=timestamp,index,uuid,name,utilization.gpu,utilization.memory,memory."
                 "used,power.draw,power.limit --format=csv -l 10 > gpu.csv");
    if (needs & NEEDS_PROFILING)
        add_step(m, "For SM, tensor and DRAM activity too, on NVIDIA data-centre GPUs:",
                 "dcgmi dmon -e 203,252,155,1002,1004,1005 -d 10000 | while IFS= read -r line; do "
                 "echo \"$(date +%s) $line\"; done > dcgm.log");
}

static void add_amd_steps(struct missing *m, unsigned needs)
{
    if (needs & NEEDS_BASICS)
        add_step(m, "For utilisation, memory and power on AMD:",
                 "amd-smi monitor -p -u -m -v --csv -w 10 > gpu.csv");
    if (needs & NEEDS_PROFILING)
        add_step(m,
                 "On AMD, turn on ProfilerMetrics, GPU_PROF_SM_ACTIVE and "
                 "GPU_PROF_TENSOR_ACTIVE_PERCENT in device-metrics-exporter's config.json, then:",
                 "while sleep 30; do date +%s; curl -s localhost:5000/metrics; done > amd.prom");
}

/* The signals of a GPU and its slices together. AMD reports no DRAM activity of this kind. */
static signal_set signals_of(const struct device *gpu)
{
    signal_set signals = gpu->is_amd ? SIGNAL_BIT(DRAM) : 0;
    for (size_t i = 0; i <= gpu->slice_count; i++)
        signals |= gpu[i].signals;
    return signals;
}

struct missing missing_find(const struct audit *a)
{
    struct missing m = {0};
    struct buffer counters = {0};
    unsigned nvidia_needs = 0, amd_needs = 0;
    bool read_amd = read_format(a, "AMD");
    buffer_add_string(&counters, "printf '%s\\n'");
    for (size_t k = 0; k < COUNT_OF(wanted); k++) {
        size_t gpus = 0;
        for (const struct device *d = a->devices.items;
             d && d < a->devices.items + a->devices.count; d += 1 + d->slice_count) {
            if (signals_of(d) & wanted[k].any_of)
                continue;
            gpus++;
            /* A GPU of no known make gets both makers' commands, unless the file tells. */
            nvidia_needs |= d->is_nvidia || (!d->is_amd && !read_amd) ? wanted[k].need : 0;
            amd_needs |=
                d->is_amd || (!d->is_nvidia && (read_amd || !(d->signals & SIGNALS_ACTIVITY)))
                    ? wanted[k].need
                    : 0;
        }
        if (gpus) {
            ARRAY_PUSH(m.signals, (struct missing_signal){wanted[k].name, wanted[k].title, gpus});
            buffer_format(&counters, " '%s'", wanted[k].dcgm_line);
        }
    }
    if (nvidia_needs)
        add_nvidia_steps(&m, a, nvidia_needs, &counters);
    add_amd_steps(&m, amd_needs);
    buffer_release(&counters);
    return m;
}

char *missing_sentence(const struct missing *m, const struct audit *a)
{
    struct buffer out = {0};
    buffer_add_string(&out, "The input has no ");
    for (size_t i = 0; i < m->signals.count; i++) {
        const struct missing_signal *s = &m->signals.items[i];
        buffer_format(&out, "%s%s",
                      i == 0                     ? ""
                      : i + 1 < m->signals.count ? ", "
                                                 : " or ",
                      s->title);
        if (s->gpus < a->gpus)
            buffer_format(&out, " (for %zu of %zu GPUs)", s->gpus, a->gpus);
    }
    buffer_add_string(&out, ". Utilisation only says that some kernel ran; SM, tensor and DRAM "
                            "activity and power tell real work from mere activity.");
    return buffer_take(&out);
}

void missing_release(struct missing *m)
{
    free(m->signals.items);
    string_list_release(&m->steps);
}
