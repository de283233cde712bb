/* cgroup.h - what a process's control groups say that it belongs to, in versions 1 and 2. */
#ifndef GPUREAP_AGENT_CGROUP_H
#define GPUREAP_AGENT_CGROUP_H

#include <stdint.h>

#include "base/text.h"

enum group_kind { GROUP_NONE, GROUP_CONTAINER, GROUP_POD, GROUP_JOB };

struct cgroup {
    enum group_kind kind;
    /* A container's id, a pod's UID, or a job's number. The last is empty where Slurm names its
     * groups otherwise. */
    char id[68];
    int64_t user; /* Whose rootless container it is; or 0. */
};

/* From the text of /proc/PID/cgroup. A pod outranks its containers, and a job outranks both. */
struct cgroup cgroup_parse(struct text lines);

static inline bool cgroup_is_same(const struct cgroup *a, const struct cgroup *b)
{
    return a->kind == b->kind && strcmp(a->id, b->id) == 0;
}

#endif
