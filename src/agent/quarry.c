#include "agent/quarry.h"

#include <unistd.h>

struct search {
    const char *id;
    struct quarry *quarry;
    size_t holder; /* Its place in the roll. */
    struct error doubt;
};

static void add_mark(mark_list *list, struct process_mark mark)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == mark.pid)
            return;
    ARRAY_PUSH(*list, mark);
}

static void take_use(struct quarry *q, const struct census *c, const struct census_use *use,
                     const struct device_state *device)
{
    const struct proc *p = procs_find(&c->procs, use->process.pid);
    if (q->uses++ == 0) {
        q->holder = c->roll.holders.items[use->holder];
        q->device = *device;
        q->device.look.processes = (gpu_process_list){0};
        q->use = use->process;
    }
    q->is_halted |= p && lower(p->stat.state) == 't';
    add_mark(&q->on_gpus, (struct process_mark){use->process.pid, use->start});
}

static void check_member(struct search *s, const struct census *c, struct proc *p)
{
    if (p->pid == getpid())
        error_write(&s->doubt, "the service itself is among its processes");
    if (procs_facts(&c->procs, p)->program.role >= PROCESS_SHELL)
        error_write(&s->doubt, "its process %d is one that people work in", p->pid);
    for (size_t i = 0; i < c->uses.count; i++)
        if (c->uses.items[i].process.pid == p->pid && c->uses.items[i].holder != s->holder)
            error_write(&s->doubt, "its process %d is another workload", p->pid);
}

static void take_members(struct search *s, const struct census *c)
{
    struct quarry *q = s->quarry;
    const struct proc *head = procs_fresh(&c->procs, q->holder.head);
    if (head)
        add_mark(&q->members, (struct process_mark){head->pid, head->stat.start});
    for (size_t i = 0; i < c->procs.all.count; i++) {
        struct proc *p = &c->procs.all.items[i];
        if (holder_has(&q->holder, &c->procs, p)) {
            add_mark(&q->members, (struct process_mark){p->pid, p->stat.start});
            check_member(s, c, p);
        }
    }
}

/* The script or program that started the workload; NULL if a person did, or the machine. */
static const struct proc *starter_of(const struct census *c, const struct gpu_holder *h)
{
    const struct proc *head = h->kind == HOLDER_PROCESS ? procs_fresh(&c->procs, h->head) : NULL;
    struct proc *parent =
        head && head->stat.parent > 1 ? procs_fresh(&c->procs, head->stat.parent) : NULL;
    return parent && procs_facts(&c->procs, parent)->program.role < PROCESS_SHELL ? parent : NULL;
}

/* Ranks that a script starts one by one, and Ray's actors, are one job for all that we can tell. */
static void check_siblings(struct search *s, const struct census *c,
                           const device_state_list *devices)
{
    const struct proc *starter = starter_of(c, &s->quarry->holder);
    int64_t own_ms = s->quarry->device.idle_since_ms;
    for (size_t i = 0; starter && i < c->uses.count; i++) {
        const struct census_use *use = &c->uses.items[i];
        const struct gpu_holder *h =
            use->holder == CENSUS_NOBODY ? NULL : &c->roll.holders.items[use->holder];
        int64_t idle_ms = devices->items[use->device].idle_since_ms;
        bool has_worked = idle_ms == TIME_NONE ||
                          (idle_ms > own_ms + MINUTE_MS && instant_now() - idle_ms < HOUR_MS);
        if (h && use->holder != s->holder && has_worked && starter_of(c, h) == starter)
            error_write(&s->doubt,
                        "it may be one job with %s, which was started with it and is not idle",
                        h->name);
    }
}

/* A GPU that is lost does no work. One that is only out of sight may. */
static void check_sight(struct search *s, const device_state_list *devices)
{
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_state *d = &devices->items[i];
        if (d->look.name.is_amd == s->quarry->device.look.name.is_amd && !d->is_sliced &&
            !d->look.knows_processes && d->health != GPU_LOST)
            error_write(&s->doubt, "it is not known who is on GPU %d, where it may be at work",
                        d->look.name.index);
    }
}

static void search(void *context, const struct census *c, const device_state_list *devices)
{
    struct search *s = context;
    for (size_t i = 0; i < c->uses.count; i++) {
        const struct census_use *use = &c->uses.items[i];
        const struct gpu_holder *h =
            use->holder == CENSUS_NOBODY ? NULL : &c->roll.holders.items[use->holder];
        if (h && h->kind <= HOLDER_CONTAINER && strcmp(h->id, s->id) == 0) {
            s->holder = use->holder;
            take_use(s->quarry, c, use, &devices->items[use->device]);
        }
    }
    if (s->quarry->uses) {
        take_members(s, c);
        check_siblings(s, c, devices);
    }
    check_sight(s, devices);
}

/* So that no sender's word about a process of ours, under another name, is acted on. */
static bool is_of_host(const struct target *t, const char *host)
{
    size_t length = strlen(host);
    return !t->cluster && t->unit_uid && strncmp(t->unit, host, length) == 0 &&
           t->unit[length] == '/';
}

enum outcome quarry_find(struct monitor *m, const struct target *t, struct quarry *q,
                         struct error *err)
{
    struct search s = {.id = t->unit_uid, .quarry = q};
    if (!is_of_host(t, monitor_host(m))) {
        error_write(err, "it runs on another machine, where only \"serve --local\" could stop it");
        return OUTCOME_DECLINED;
    }
    if (!monitor_visit(m, search, &s))
        error_write(&s.doubt, "reading this machine's processes has hung");
    if (s.doubt.text[0]) {
        error_write(err, "%s", s.doubt.text);
        return OUTCOME_DECLINED;
    }
    if (q->uses && q->members.count && strcmp(q->holder.name, t->name) == 0 &&
        q->holder.started_ms == t->started_ms)
        return OUTCOME_DONE;
    error_write(err, "it no longer holds a GPU");
    return OUTCOME_GONE;
}

void quarry_release(struct quarry *q)
{
    free(q->members.items);
    free(q->on_gpus.items);
}
