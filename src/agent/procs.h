/* procs.h - the machine's processes. A server has thousands, so a scan reads only those that are
 * new, and the rest of each is read when it is asked for. */
#ifndef GPUREAP_AGENT_PROCS_H
#define GPUREAP_AGENT_PROCS_H

#include <stdint.h>
#include <sys/types.h>

#include "agent/cgroup.h"
#include "agent/role.h"
#include "base/alloc.h"
#include "base/host.h"

/* From /proc/PID/stat. Times are in clock ticks, and counts include children that have ended. */
struct proc_stat {
    pid_t parent;
    char name[16], state;
    unsigned terminal;
    int64_t start, cpu, faults;
};

/* False if it has ended, even if its parent has yet to collect it. */
bool proc_read_stat(struct host_path path, struct proc_stat *stat);

struct proc_facts {
    struct program program;
    struct cgroup group;
    uint64_t line_hash;
    int64_t uid;  /* The real one; -1 if not known. */
    bool is_init; /* Of a PID namespace. */
    int reads;
};

struct proc {
    pid_t pid;
    ino_t inode;
    struct proc_stat stat;
    unsigned stat_scan, facts_scan; /* In which they were read. */
    bool is_alive;
    struct proc_facts *facts;
};

/* All zeros is empty. Not thread-safe. */
struct procs {
    ARRAY(struct proc) all; /* By PID. Pointers last until the next scan. */
    unsigned scan;
};

void procs_scan(struct procs *t);
void procs_release(struct procs *t);

/* As it was when it was last read; and as it is in this scan. NULL if it has ended. */
struct proc *procs_find(const struct procs *t, pid_t pid);
struct proc *procs_fresh(const struct procs *t, pid_t pid);
/* Never NULL. */
const struct proc_facts *procs_facts(const struct procs *t, struct proc *p);

static inline bool proc_is_kernels(const struct proc *p)
{
    return p->pid == 2 || p->stat.parent == 2;
}

/* What a process has mapped of the GPU drivers'. */
struct proc_maps {
    bool has_driver;   /* A library or a device file. False too if this user may not look. */
    bool has_ipc;      /* Memory that it shares with other GPU processes. */
    int64_t uvm_bytes; /* Of NVIDIA's unified memory. */
};

struct proc_maps proc_read_maps(pid_t pid);

#endif
