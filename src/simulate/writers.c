#include "simulate/writers.h"

#include "base/buffer.h"
#include "model/signal.h"

typedef void line_writer(struct buffer *out, const struct world *w, const struct world_reading *r,
                         const void *context);

/* Time by time, and at each time GPU by GPU, `passes` times over. */
static void write_sweeps(FILE *file, const struct world *w, int first, int count,
                         line_writer *write, const char *contexts, size_t context_size,
                         size_t passes)
{
    struct world_reading *readings = alloc_zeroed((size_t)count, sizeof *readings);
    struct buffer out = {0};
    for (int i = 0; i < count; i++)
        readings[i].gpu = first + i;
    for (bool more = true; more && !ferror(file);) {
        for (int i = 0; i < count; i++)
            more = world_next(w, &readings[i]);
        out.length = 0;
        for (size_t pass = 0; more && pass < passes; pass++)
            for (int i = 0; i < count; i++)
                write(&out, w, &readings[i], contexts ? contexts + pass * context_size : NULL);
        fwrite(buffer_string(&out), 1, out.length, file);
    }
    buffer_release(&out);
    free(readings);
}

static void write_csv_line(struct buffer *out, const struct world *w, const struct world_reading *r,
                           const void *context)
{
    const struct world_gpu *g = &w->gpus[r->gpu];
    (void)context;
    buffer_format(out, "%s.%03d, %d, %s, %s, %d %%, %d %%, %lld MiB, %d MiB, %d.%02d W, %d.00 W\n",
                  instant_format(r->time_ms, "%Y/%m/%d %H:%M:%S").text,
                  (int)(r->time_ms % SECOND_MS), g->index, g->uuid, g->model->name,
                  r->load.util / PERCENT, r->load.dram / PERCENT, (long long)r->memory_mib,
                  g->model->memory_mib, (int)(r->power_mw / WATT), (int)(r->power_mw % WATT / 10),
                  g->model->limit_watts);
}

static void write_csv(FILE *file, const struct world *w, int first, int count)
{
    fputs("timestamp, index, uuid, name, utilization.gpu [%], utilization.memory [%], memory.used "
          "[MiB], memory.total [MiB], power.draw [W], power.limit [W]\n",
          file);
    write_sweeps(file, w, first, count, write_csv_line, NULL, 0, 1);
}

static void write_dmon_line(struct buffer *out, const struct world *w,
                            const struct world_reading *r, const void *context)
{
    (void)context;
    buffer_format(out, " %s %6d %6lld %6d %6d %6lld %6lld\n",
                  instant_format(r->time_ms, "%Y%m%d   %H:%M:%S").text, w->gpus[r->gpu].index,
                  (long long)(r->power_mw / WATT), r->load.util / PERCENT, r->load.dram / PERCENT,
                  (long long)r->memory_mib, (long long)(r->load.link_kb / 1000));
}

static void write_dmon(FILE *file, const struct world *w, int first, int count)
{
    fputs("#Date       Time        gpu    pwr     sm    mem     fb  txpci\n#YYYYMMDD   HH:MM:SS    "
          "Idx      W      %      %     MB   MB/s\n",
          file);
    write_sweeps(file, w, first, count, write_dmon_line, NULL, 0, 1);
}

struct metric {
    const char *name;
    enum signal signal;
    double scale;
    int places;
    bool in_seconds;
};

static const struct metric dcgm_metrics[] = {
    {"DCGM_FI_DEV_POWER_USAGE", SIGNAL_POWER, 1e-3, 6, false},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", SIGNAL_ENERGY, 1, 0, false},
    {"DCGM_FI_DEV_GPU_UTIL", SIGNAL_UTIL, 1e-2, 0, false},
    {"DCGM_FI_DEV_FB_USED", SIGNAL_MEMORY_USED, 1, 0, false},
    {"DCGM_FI_PROF_SM_ACTIVE", SIGNAL_SM, 1e-4, 6, false},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", SIGNAL_TENSOR, 1e-4, 6, false},
    {"DCGM_FI_PROF_DRAM_ACTIVE", SIGNAL_DRAM, 1e-4, 6, false},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", SIGNAL_PCIE_TX, 1e3, 0, false},
};

static const struct metric amd_metrics[] = {
    {"gpu_power_usage", SIGNAL_POWER, 1e-3, 0, false},
    {"gpu_energy_consumed", SIGNAL_ENERGY, 1e3, 0, false},
    {"gpu_gfx_activity", SIGNAL_UTIL, 1e-2, 0, false},
    {"gpu_umc_activity", SIGNAL_DRAM, 1e-2, 0, false},
    {"gpu_used_vram", SIGNAL_MEMORY_USED, 1, 0, false},
};

static void write_metric_line(struct buffer *out, const struct world *w,
                              const struct world_reading *r, const void *context)
{
    const struct metric *m = context;
    const struct world_gpu *g = &w->gpus[r->gpu];
    if (w->options.amd)
        buffer_format(out, "%s{card_series=\"%s\",gpu_id=\"%d\",gpu_uuid=\"%s\",hostname=\"%s\"",
                      m->name, g->model->name, g->index, g->uuid, g->host);
    else
        buffer_format(
            out, "%s{gpu=\"%d\",UUID=\"%s\",device=\"nvidia%d\",modelName=\"%s\",Hostname=\"%s\"",
            m->name, g->index, g->uuid, g->index, g->model->name, g->host);
    if (r->job && !r->job->tenant)
        buffer_format(out, ",container=\"main\",namespace=\"%s\",pod=\"%s\"",
                      r->job->behaviour->namespace, r->job->pod);
    buffer_format(out, "} %.*f %lld", m->places, (double)world_value(r, m->signal) * m->scale,
                  (long long)(r->time_ms / (m->in_seconds ? SECOND_MS : 1)));
    if (m->in_seconds && r->time_ms % SECOND_MS)
        buffer_format(out, ".%03d", (int)(r->time_ms % SECOND_MS));
    buffer_add_char(out, '\n');
}

static void write_prometheus(FILE *file, const struct world *w, int first, int count)
{
    fputs("# Simulated by gpureap.\n", file);
    write_sweeps(file, w, first, count, write_metric_line,
                 (const char *)(w->options.amd ? amd_metrics : dcgm_metrics), sizeof(struct metric),
                 w->options.amd ? COUNT_OF(amd_metrics) : COUNT_OF(dcgm_metrics));
}

/* Metric by metric, and within each GPU by GPU. */
static void write_openmetrics(FILE *file, const struct world *w, int first, int count)
{
    for (size_t k = 0; k < COUNT_OF(dcgm_metrics); k++) {
        struct metric m = dcgm_metrics[k];
        m.in_seconds = true;
        fprintf(file, "# HELP %s Simulated by gpureap.\n# TYPE %s gauge\n", m.name, m.name);
        for (int i = 0; i < count; i++)
            write_sweeps(file, w, first + i, 1, write_metric_line, (const char *)&m, 0, 1);
    }
    fputs("# EOF\n", file);
}

const struct writer writers[WRITER_COUNT] = {
    {"dcgm", "prom", false, false, write_prometheus},
    {"openmetrics", "om", false, false, write_openmetrics},
    {"nvidia-smi", "csv", false, false, write_csv},
    {"dmon", "log", false, true, write_dmon},
    {"amd", "prom", true, false, write_prometheus},
};

void writers_truth(FILE *file, const struct world *w)
{
    int64_t end_ms = w->options.start_ms + w->options.duration_ms;
    fputs("namespace,pod,host,first_gpu,gpus,from,to,simulated_behaviour,cause,wrong_since\n",
          file);
    for (const struct world_job *j = w->jobs.items; j && j < w->jobs.items + w->jobs.count; j++) {
        const struct behaviour *b = j->behaviour;
        const struct world_gpu *g = &w->gpus[j->first_gpu];
        bool goes_wrong = b->cause && j->turn_ms < end_ms;
        if (j->from_ms == TIME_NEVER)
            continue;
        fprintf(file, "%s,%s,%s,%d,%d,%s,%s,%s,%s,%s\n", j->tenant ? j->tenant : b->namespace,
                j->pod, g->host, g->index, j->gpus, instant_rfc3339(j->from_ms).text,
                instant_rfc3339(MIN(j->to_ms, end_ms)).text, b->name, goes_wrong ? b->cause : "",
                goes_wrong ? instant_rfc3339(j->turn_ms).text : "");
    }
}
