/* agent.c - gpureap agent: exports this machine's GPUs, and who holds them. */
#include <malloc.h>

#include "agent/endpoint.h"
#include "agent/pusher.h"
#include "base/number.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/signals.h"
#include "model/role.h"

#define TOKEN_VARIABLE "GPUREAP_TOKEN"
enum { USUAL_BUFFER_MIB = 4, MOST_BUFFER_MIB = 1024 };

static const char usage[] =
    "Usage: gpureap agent [FLAG...]\n"
    "\n"
    "Reads this machine's NVIDIA and AMD GPUs each second, and finds the user, job, pod or "
    "container\n"
    "on each. It serves /metrics under dcgm-exporter's names, or pushes to \"gpureap serve\". It\n"
    "needs no root, and changes nothing.\n";

struct agent {
    const char *listen;
    int64_t interval_ms;
    struct push_options push;
};

static int parse_buffer(const char *text, void *into, struct error *err)
{
    struct number n;
    double mib = number_parse(text_of(text), &n) ? number_value(n) : 0;
    if (mib < 0.01 || mib > MOST_BUFFER_MIB)
        return error_set(err, "expected MiB from 0.01 to %d, not \"%.80s\"", MOST_BUFFER_MIB, text);
    *(int64_t *)into = (int64_t)(mib * (1 << 20));
    return 0;
}

#define AT(member) offsetof(struct agent, member)

static const struct flag flags[] = {
    {"--listen", "ADDR", options_text, AT(listen),
     "for /metrics (default " ENDPOINT_USUAL_ADDRESS ", or none with --push)"},
    {"--interval", "TIME", monitor_parse_interval, AT(interval_ms), "between pushes (default 10s)"},
    {"--push", "URL", value_copy, AT(push.access.url), "the service to send to"},
    {"--token-file", "FILE", value_copy, AT(push.access.token_file),
     "holds an ingest token; by default it is in " TOKEN_VARIABLE},
    {"--ca-file", "FILE", value_copy, AT(push.access.ca_file), "trust these certificates, in PEM"},
    {"--cluster", "NAME", options_text, AT(push.cluster), "the cluster to push into"},
    {"--buffer", "MIB", parse_buffer, AT(push.buffer_bytes),
     "for reports while the service is away (default 4)"},
    {0},
};

static int settle(struct agent *a, struct error *err)
{
    struct access *access = &a->push.access;
    char cluster[LIMIT_GRANT_NAME_BYTES + 1];
    if (!access->url) {
        a->listen = a->listen ? a->listen : ENDPOINT_USUAL_ADDRESS;
        return access->token_file || access->ca_file || a->push.cluster || a->push.buffer_bytes
                   ? error_set(err,
                               "--token-file, --ca-file, --cluster and --buffer are for --push")
                   : 0;
    }
    if (!access->token_file && !getenv(TOKEN_VARIABLE))
        return error_set(err, "give --token-file FILE, or set " TOKEN_VARIABLE
                              "; \"gpureap token create --role ingest\" makes a token");
    if (a->push.cluster && grant_parse_name(a->push.cluster, cluster, err) < 0)
        return error_prefix(err, "--cluster");
    access->token_env = alloc_string(TOKEN_VARIABLE, strlen(TOKEN_VARIABLE));
    access->timeout_ms = 10 * SECOND_MS;
    a->push.buffer_bytes = a->push.buffer_bytes ? a->push.buffer_bytes : USUAL_BUFFER_MIB << 20;
    return 0;
}

static int run(const struct agent *a, struct error *err)
{
    sigset_t signals = signals_block();
    mallopt(M_ARENA_MAX, 1);
    struct endpoint *endpoint = NULL;
    struct pusher *pusher = NULL;
    struct monitor *m = monitor_start((struct monitor_options){.interval_ms = a->interval_ms}, err);
    bool runs = m &&
                (!a->listen || (endpoint = endpoint_start(m, a->listen, a->interval_ms, err))) &&
                (!a->push.access.url || (pusher = pusher_start(m, &a->push, err)));
    for (int caught = 0; runs && (!caught || caught == SIGHUP);)
        caught = signals_await(&signals, DAY_MS);
    pusher_stop(pusher);
    endpoint_stop(endpoint);
    monitor_stop(m);
    return runs ? 0 : -1;
}

int command_agent(int argc, char **argv, struct error *err)
{
    struct agent a = {.interval_ms = MONITOR_USUAL_INTERVAL_MS};
    const struct flag_group groups[] = {{"Flags", flags, &a}, {0}};
    int rc = options_parse(groups, usage, argc, argv, NULL, err);
    if (rc > 0)
        rc = settle(&a, err) < 0 ? -1 : run(&a, err);
    access_release(&a.push.access);
    return rc;
}
