/* policy.h - what the configuration says of getting GPUs back. The strings are owned. */
#ifndef GPUREAP_MODEL_POLICY_H
#define GPUREAP_MODEL_POLICY_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/instant.h"

enum on_failure { FAILURE_STOPS, FAILURE_GOES_ON_IF_HUNG, FAILURE_GOES_ON };

/* A program of the operator's that makes a workload save. A workload may only name it. */
struct hook {
    char *name;
    string_list arguments;
};

typedef ARRAY(struct hook) hook_list;

/* Each is 0 for none. */
struct quota {
    char *team;
    int64_t gpus, gpu_hours;     /* The latter in a month. */
    char *namespaces, *accounts; /* Where the schedulers hold it, parted by commas; or NULL. */
};

struct time_limits {
    int64_t is_enabled;
    int64_t dev_ms;
    int64_t training_margin;               /* Hundredths of a percent of its estimate. */
    int64_t serving_notice_ms, serving_ms; /* Without traffic. */
};

struct policy {
    int64_t grace_ms;
    int64_t serving_after_ms;
    int64_t actions_per_hour;
    int64_t outage_share; /* Hundredths of a percent of a cluster's held GPUs. */
    int64_t checkpoint_timeout_ms;
    enum on_failure on_checkpoint_failure;
    int64_t may_cancel; /* What cannot be resumed. */
    int64_t only_on_demand;
    int64_t needs_approval; /* Of every tenant's actions. */
    hook_list hooks;
    struct {
        char *query; /* NULL for none. */
        double least;
    } quality;
    struct time_limits limits;
    struct { /* On a machine that the service watches itself. */
        int64_t may_suspend;
        char *cuda_checkpoint; /* NULL to look on PATH. */
        int64_t signal;        /* For what cannot be suspended; 0 to leave that alone. */
    } processes;
    /* Past these, an owner's order is a request. */
    int64_t most_snooze_ms, most_exempt_ms, most_extend_ms;
    char *url; /* The service's, for links; or NULL. */
    ARRAY(struct quota) quotas;
};

struct policy policy_default(void);
void policy_release(struct policy *p);

/* Of the signals that may end a process: "TERM", with or without SIG. */
int policy_parse_signal(const char *text, void *into, struct error *err);
const char *policy_signal_name(int signal);

/* How much of its `url`, which must be set, goes before a path: all but a last slash. */
static inline int policy_url_length(const struct policy *p)
{
    size_t length = strlen(p->url);
    return (int)length - (p->url[length - 1] == '/');
}

#endif
