/* lineage.h - finds the workload that a GPU process is part of, by its ancestors and its cgroup. */
#ifndef GPUREAP_AGENT_LINEAGE_H
#define GPUREAP_AGENT_LINEAGE_H

#include "agent/archive.h"
#include "agent/procs.h"

enum holder_kind { HOLDER_PROCESS, HOLDER_CONTAINER, HOLDER_POD, HOLDER_JOB, HOLDER_SYSTEM };

/* What to go by. */
struct lineage {
    const struct procs *procs;
    const device_state_list *devices;
    struct cgroup own_group; /* A container that we are in too is the machine, and no workload. */
    pid_t command;           /* If not 0: all our descendants are one workload, with this head. */
};

struct descent {
    enum holder_kind kind;
    /* The first of its processes: for a pod, any; for a job, its slurmstepd if that is known. */
    struct proc *head;
    struct proc *chief; /* Whose command and user it goes by. */
    struct cgroup group;
    bool is_contained; /* In another pod or container than ours, with users and terminals of its
                          own. */
};

struct descent lineage_find(const struct lineage *l, struct proc *p);

/* Whether the process is the head, or descends from it by way of no kernel, shell or keeper. */
bool lineage_leads_to(const struct procs *procs, struct proc *p, pid_t head);

#endif
