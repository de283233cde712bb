#include "agent/lineage.h"

#include <stdio.h>
#include <unistd.h>

/* Parents are read at different times, so they might form a ring. */
enum { MOST_ANCESTORS = 64 };

static enum process_role role_of(const struct procs *procs, struct proc *p)
{
    return procs_facts(procs, p)->program.role;
}

static struct proc *parent_of(const struct procs *procs, const struct proc *p)
{
    struct proc *parent = procs_fresh(procs, p->stat.parent);
    return parent && parent->stat.start <= p->stat.start ? parent : NULL;
}

static bool computes_on_gpu(const struct lineage *l, pid_t pid)
{
    for (size_t i = 0; i < l->devices->count; i++) {
        const gpu_process_list *list = &l->devices->items[i].look.processes;
        for (size_t k = 0; k < list->count; k++)
            if (list->items[k].pid == pid && list->items[k].contexts != CONTEXT_GRAPHICS)
                return true;
    }
    return false;
}

/* A child that was forked, and ran no other program, has its parent's command line. */
static bool works_for(const struct proc_facts *child, const struct proc_facts *parent)
{
    return child->program.role == PROCESS_WORKER ||
           (child->line_hash && child->line_hash == parent->line_hash);
}

/* The topmost ancestor that is part of the same work. A script that merely runs it is not: stopping
 * one run of a loop must not stop the loop. */
static struct proc *find_head(const struct lineage *l, struct proc *p)
{
    struct proc *head = p;
    for (int i = 0; i < MOST_ANCESTORS && role_of(l->procs, p) != PROCESS_KERNEL; i++) {
        struct proc *parent = parent_of(l->procs, p);
        const struct proc_facts *own = procs_facts(l->procs, p),
                                *above = parent ? procs_facts(l->procs, parent) : NULL;
        if (!above || above->program.role >= PROCESS_SHELL || above->uid != own->uid ||
            !cgroup_is_same(&above->group, &own->group) || parent->pid == 1)
            break;
        if (above->program.role >= PROCESS_LAUNCHER || computes_on_gpu(l, parent->pid) ||
            (p == head && works_for(own, above)))
            head = parent;
        p = parent;
    }
    return head;
}

/* Slurm without cgroups, or with groups that do not give the number, still has this ancestor. */
static void find_job(const struct lineage *l, struct descent *d)
{
    struct proc *p = d->chief;
    for (int i = 0; i < MOST_ANCESTORS && (p = parent_of(l->procs, p)); i++) {
        const struct proc_facts *f = procs_facts(l->procs, p);
        if (f->program.job[0] && (f->uid == 0 || f->uid == getuid())) {
            d->head = p;
            d->group = (struct cgroup){.kind = GROUP_JOB};
            snprintf(d->group.id, sizeof d->group.id, "%s", f->program.job);
            return;
        }
    }
}

static bool is_lived_in(const struct lineage *l, const struct cgroup *group)
{
    for (size_t i = 0; i < l->procs->all.count; i++) {
        struct proc *p = &l->procs->all.items[i];
        if (p->is_alive && !proc_is_kernels(p) && role_of(l->procs, p) >= PROCESS_KERNEL &&
            cgroup_is_same(&procs_facts(l->procs, p)->group, group))
            return true;
    }
    return false;
}

/* The container's first process, if the container exists to run this one. NULL if it is a place
 * where people work. */
static struct proc *find_init(const struct lineage *l, struct proc *p, const struct cgroup *group)
{
    for (int i = 0; p && i < MOST_ANCESTORS; i++, p = parent_of(l->procs, p)) {
        const struct proc_facts *f = procs_facts(l->procs, p);
        if (f->program.role >= PROCESS_KERNEL || !cgroup_is_same(&f->group, group))
            return NULL;
        if (f->is_init)
            return is_lived_in(l, group) ? NULL : p;
    }
    return NULL;
}

static bool is_ours(const struct lineage *l, struct proc *p)
{
    for (int i = 0; l->command && p && i < MOST_ANCESTORS; i++, p = parent_of(l->procs, p))
        if (p->stat.parent == getpid())
            return true;
    return false;
}

struct descent lineage_find(const struct lineage *l, struct proc *p)
{
    struct descent d = {HOLDER_PROCESS, p, p, procs_facts(l->procs, p)->group, false};
    struct proc *command = is_ours(l, p) ? procs_fresh(l->procs, l->command) : NULL;
    if (command) {
        d.head = d.chief = command;
        return d;
    }
    if (role_of(l->procs, p) >= PROCESS_SHELL) {
        d.kind = HOLDER_SYSTEM;
        return d;
    }
    if (d.group.kind != GROUP_JOB || !d.group.id[0])
        find_job(l, &d);
    d.is_contained = (d.group.kind == GROUP_POD || d.group.kind == GROUP_CONTAINER) &&
                     !cgroup_is_same(&d.group, &l->own_group);
    if (d.group.kind == GROUP_JOB || (d.group.kind == GROUP_POD && d.is_contained)) {
        d.kind = d.group.kind == GROUP_JOB ? HOLDER_JOB : HOLDER_POD;
        return d;
    }
    struct proc *init = d.is_contained ? find_init(l, p, &d.group) : NULL;
    d.kind = init ? HOLDER_CONTAINER : HOLDER_PROCESS;
    d.chief = find_head(l, p);
    d.head = init ? init : d.chief;
    return d;
}

static bool descends(const struct procs *procs, const struct proc *p, pid_t head)
{
    for (int i = 0; p && i < MOST_ANCESTORS; i++, p = procs_find(procs, p->stat.parent))
        if (p->pid == head)
            return true;
    return false;
}

/* Most processes are ruled out by what is known already, with no file read. */
bool lineage_leads_to(const struct procs *procs, struct proc *p, pid_t head)
{
    if (!descends(procs, p, head))
        return false;
    p = procs_fresh(procs, p->pid);
    for (int i = 0; p && i < MOST_ANCESTORS; i++, p = parent_of(procs, p)) {
        if (p->pid == head)
            return true;
        if (role_of(procs, p) >= PROCESS_KERNEL)
            return false;
    }
    return false;
}
