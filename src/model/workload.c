#include "model/workload.h"

const char *const hold_names[HOLD_COUNT] = {"inferred",    "declared", "pod",     "job",
                                            "reservation", "lease",    "process", "container"};
const char *const link_names[LINK_COUNT] = {NULL,    "label",  "device",    "whole-node",
                                            "index", "memory", "candidates"};
const char *const class_source_names[CLASS_SOURCE_COUNT] = {"default", "label", "comment",
                                                            "rule",    "flag",  "guess"};

void workload_release(struct workload *w)
{
    free(w->candidates.items);
    free(w->may_be.items);
    free(w->stakes.items);
    free(w->trainings.items);
    trace_destroy(w->trace);
}
