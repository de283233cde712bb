/* holder.h - whoever holds a GPU on this machine, by name. */
#ifndef GPUREAP_AGENT_HOLDER_H
#define GPUREAP_AGENT_HOLDER_H

#include "agent/life.h"
#include "agent/lineage.h"

/* What is not known is empty. */
struct gpu_holder {
    enum holder_kind kind;
    /* Tells it from all others, also after a reboot. A pod's UID, or a job's number. */
    char id[80];
    char name[256], namespace[64], user[64];
    struct cgroup group;
    bool is_contained;
    pid_t head;
    int64_t started_ms;
    struct life life;
};

/* All but its names, which take longer to find. */
struct gpu_holder holder_identify(const struct descent *d);
void holder_name(struct gpu_holder *h, const struct procs *procs, const struct descent *d);

/* Whether the process is part of it. */
bool holder_has(const struct gpu_holder *h, const struct procs *procs, struct proc *p);

/* Of this start of the machine. */
struct phrase holder_boot_id(void);

#endif
