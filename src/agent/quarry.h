/* quarry.h - what a fresh count of this machine shows of one workload, before it is acted on. */
#ifndef GPUREAP_AGENT_QUARRY_H
#define GPUREAP_AGENT_QUARRY_H

#include "agent/monitor.h"
#include "agent/pidfd.h"
#include "scheduler/actor.h"

typedef ARRAY(struct process_mark) mark_list;

struct quarry {
    struct gpu_holder holder;
    mark_list members; /* The head first. */
    mark_list on_gpus;
    /* Of its first use of a device, of which it has so many. */
    struct device_state device; /* With no processes. */
    struct gpu_process use;
    size_t uses;
    bool is_halted; /* One on a GPU is stopped, as by Ctrl-Z. */
};

/* DONE, GONE if it no longer holds a GPU, or DECLINED. *q starts as zeros, and is to be released
 * in any case. */
enum outcome quarry_find(struct monitor *m, const struct target *t, struct quarry *q,
                         struct error *err);
void quarry_release(struct quarry *q);

#endif
