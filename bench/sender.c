/* Sends a simulated fleet by remote write as Prometheus would: twelve of dcgm-exporter's metrics
 * with its usual labels, dealt among shards by series, 2,000 samples to a request. Each request
 * goes to every URL in turn, as fast as they take it.
 *
 * Usage: sender GPUS START-MS INTERVAL-MS POD-LIFE-MS URL... For each number on standard input it
 * sends that many scrapes, and prints the samples so far. With a pod life of 0, pods last as long
 * as their jobs; otherwise each also has a request counter. TOKEN is the bearer token. With
 * BALANCED set, each request goes to just the next URL, as through a balancer. The fleet depends on
 * when it ends: at UNTIL_MS, or in an hour. */
#include <stdio.h>

#include "net/http.h"
#include "net/protobuf.h"
#include "net/remote_write.h"
#include "simulate/world.h"

enum { SHARDS = 4, SAMPLES_A_REQUEST = 2000, MOST_URLS = 4 };

/* The fleet has been running for this long, so that its jobs are of all ages. */
#define AGE_MS (3 * DAY_MS)

static const struct metric {
    const char *name;
    enum signal like;
    double scale;
} metrics[] = {
    {"DCGM_FI_DEV_SM_CLOCK", SIGNAL_CLOCK, 1},
    {"DCGM_FI_DEV_POWER_USAGE", SIGNAL_POWER, 1e-3},
    {"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", SIGNAL_ENERGY, 1},
    {"DCGM_FI_DEV_GPU_UTIL", SIGNAL_UTIL, 1e-2},
    {"DCGM_FI_DEV_MEM_COPY_UTIL", SIGNAL_DRAM, 1e-2},
    {"DCGM_FI_DEV_FB_USED", SIGNAL_MEMORY_USED, 1},
    {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", SIGNAL_UTIL, 1e-4},
    {"DCGM_FI_PROF_SM_ACTIVE", SIGNAL_SM, 1e-4},
    {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", SIGNAL_TENSOR, 1e-4},
    {"DCGM_FI_PROF_DRAM_ACTIVE", SIGNAL_DRAM, 1e-4},
    {"DCGM_FI_PROF_PCIE_TX_BYTES", SIGNAL_PCIE_TX, 1e3},
    {"DCGM_FI_PROF_PCIE_RX_BYTES", SIGNAL_PCIE_TX, 0.9e3},
};

/* A GPU's labels as fields of a TimeSeries: those that sort before the name, and those after. */
struct gpu {
    struct world_reading reading;
    char pod[64];
    struct buffer before, after;
};

struct sender {
    struct world world;
    struct gpu *gpus;
    int64_t pod_life_ms, samples, requests;
    int urls;
    bool is_balanced;
    struct http *receivers[MOST_URLS];
    struct shard {
        struct buffer unpacked;
        int samples;
    } shards[SHARDS];
    struct buffer body, series, part;
    struct http_reply reply;
};

static void flush(struct sender *s, struct shard *shard)
{
    static const char *const headers[] = {"Content-Type: application/x-protobuf",
                                          "Content-Encoding: snappy",
                                          "X-Prometheus-Remote-Write-Version: 0.1.0", NULL};
    remote_write_pack(&shard->unpacked, &s->body);
    struct http_request request = {
        .path = "/api/v1/write", .headers = headers, .body = {s->body.data, s->body.length}};
    for (int i = 0; shard->samples && i < (s->is_balanced ? 1 : s->urls); i++) {
        struct error err = {""};
        if (http_fetch(s->receivers[s->requests++ % s->urls], &request, &s->reply, &err) < 0) {
            fprintf(stderr, "sender: %s\n", err.text);
            exit(1);
        }
    }
    s->samples += shard->samples;
    shard->unpacked.length = 0;
    shard->samples = 0;
}

static void add_label(struct sender *s, struct buffer *to, const char *name, const char *value)
{
    protobuf_add_bytes(&s->part, 1, text_of(name));
    protobuf_add_bytes(&s->part, 2, text_of(value));
    protobuf_add_message(to, 1, &s->part);
}

static void write_labels(struct sender *s, struct gpu *g)
{
    const struct world_gpu *card = &s->world.gpus[g->reading.gpu];
    char index[8], device[16], instance[32], bus[32];
    snprintf(index, sizeof index, "%d", card->index);
    snprintf(device, sizeof device, "nvidia%d", card->index);
    snprintf(instance, sizeof instance, "%s:9400", card->host);
    snprintf(bus, sizeof bus, "00000000:%02X:00.0", 0x18 + 0x12 * card->index);
    const char *const after[][2] = {
        {"container", g->pod[0] ? "main" : NULL},
        {"device", device},
        {"gpu", index},
        {"instance", instance},
        {"job", "dcgm"},
        {"modelName", card->model->name},
        {"namespace", g->reading.job ? g->reading.job->behaviour->namespace : NULL},
        {"pci_bus_id", bus},
        {"pod", g->pod[0] ? g->pod : NULL}};
    g->before.length = g->after.length = 0;
    add_label(s, &g->before, "DCGM_FI_DRIVER_VERSION", "570.124.06");
    add_label(s, &g->before, "Hostname", card->host);
    add_label(s, &g->before, "UUID", card->uuid);
    for (size_t i = 0; i < COUNT_OF(after); i++)
        if (after[i][1])
            add_label(s, &g->after, after[i][0], after[i][1]);
}

static void advance(struct sender *s, struct gpu *g)
{
    char pod[sizeof g->pod] = "";
    world_next(&s->world, &g->reading);
    if (g->reading.job)
        snprintf(pod, sizeof pod, "%s-%lld", g->reading.job->pod,
                 (long long)(s->pod_life_ms ? g->reading.time_ms / s->pod_life_ms : 0));
    if (strcmp(pod, g->pod) != 0 || !g->before.length) {
        memcpy(g->pod, pod, sizeof pod);
        write_labels(s, g);
    }
}

static void add_sample(struct sender *s, const struct gpu *g, size_t metric, const char *name,
                       double value)
{
    struct shard *shard =
        &s->shards[((size_t)g->reading.gpu * 16 + metric) * 0x9E3779B97F4A7C15U >> 62];
    buffer_add(&s->series, g->before.data, g->before.length);
    add_label(s, &s->series, "__name__", name);
    buffer_add(&s->series, g->after.data, g->after.length);
    buffer_add_char(&s->part, 0x09);
    buffer_add(&s->part, &value, sizeof value);
    protobuf_add_number(&s->part, 2, (uint64_t)g->reading.time_ms);
    protobuf_add_message(&s->series, 2, &s->part);
    protobuf_add_message(&shard->unpacked, 1, &s->series);
    if (++shard->samples == SAMPLES_A_REQUEST)
        flush(s, shard);
}

static void scrape_host(struct sender *s, struct gpu *first, struct gpu *end)
{
    for (struct gpu *g = first; g < end; g++)
        advance(s, g);
    for (size_t m = 0; m < COUNT_OF(metrics); m++)
        for (const struct gpu *g = first; g < end; g++)
            add_sample(s, g, m, metrics[m].name,
                       metrics[m].like == SIGNAL_CLOCK
                           ? 1980
                           : (double)world_value(&g->reading, metrics[m].like) * metrics[m].scale);
    for (const struct gpu *g = first; s->pod_life_ms && g < end; g++)
        if (g->pod[0] && g->reading.job->first_gpu == g->reading.gpu)
            add_sample(s, g, COUNT_OF(metrics), "vllm:request_success_total",
                       g->reading.load.util ? (double)(g->reading.time_ms % s->pod_life_ms) : 0);
}

static void scrape_fleet(struct sender *s)
{
    int64_t count = s->world.options.gpus;
    for (int64_t i = 0; i < count; i += WORLD_HOST_GPUS)
        scrape_host(s, s->gpus + i, s->gpus + MIN(i + WORLD_HOST_GPUS, count));
}

int main(int argc, char **argv)
{
    static struct sender s;
    static struct http_server servers[MOST_URLS];
    if (argc < 6 || argc > 5 + MOST_URLS || !getenv("TOKEN"))
        return fputs("usage: TOKEN=... sender GPUS START-MS INTERVAL-MS POD-LIFE-MS URL...\n",
                     stderr),
               2;
    struct world_options options = {.seed = 1,
                                    .gpus = strtoll(argv[1], NULL, 10),
                                    .start_ms = strtoll(argv[2], NULL, 10) - AGE_MS,
                                    .interval_ms = strtoll(argv[3], NULL, 10)};
    const char *until = getenv("UNTIL_MS");
    options.duration_ms =
        (until ? strtoll(until, NULL, 10) : instant_now() + HOUR_MS) - options.start_ms;
    s.pod_life_ms = strtoll(argv[4], NULL, 10);
    world_create(&s.world, &options);
    s.gpus = alloc_zeroed((size_t)options.gpus, sizeof *s.gpus);
    for (int i = 0; i < options.gpus; i++)
        s.gpus[i].reading = (struct world_reading){.gpu = i, .steps = AGE_MS / options.interval_ms};
    s.urls = argc - 5;
    s.is_balanced = getenv("BALANCED");
    for (int i = 0; i < s.urls; i++) {
        servers[i] = (struct http_server){.url = argv[5 + i]};
        http_set_token(&servers[i], NULL, getenv("TOKEN"));
        s.receivers[i] = http_open(&servers[i]);
    }
    for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (long scrapes = strtol(line, NULL, 10); scrapes > 0; scrapes--)
            scrape_fleet(&s);
        for (int i = 0; i < SHARDS; i++)
            flush(&s, &s.shards[i]);
        printf("%lld\n", (long long)s.samples);
    }
    return 0;
}
