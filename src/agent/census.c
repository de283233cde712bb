#include "agent/census.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"

/* The kernel gives the first PID namespace this inode. */
#define HOST_PID_NAMESPACE 0xEFFFFFFCU
#define MOST_WINDOW_BYTES (INT64_C(256) << 20)

static bool sees_host_pids(void)
{
    struct stat status;
    return stat(host_path("/proc/self/ns/pid").text, &status) == 0 &&
           status.st_ino == HOST_PID_NAMESPACE;
}

static const struct census_use *find_use(const struct census *c, pid_t pid)
{
    for (size_t i = 0; i < c->uses.count; i++)
        if (c->uses.items[i].process.pid == pid)
            return &c->uses.items[i];
    return NULL;
}

/* In a container the driver may give the host's numbers, which here are other processes'. */
static struct proc *find_process(const struct census *before, const struct procs *procs, pid_t pid)
{
    struct proc *p = procs_fresh(procs, pid);
    const struct census_use *old = find_use(before, pid);
    /* One that is stuck in its driver may hold up whoever reads its command line. */
    if (p && !p->facts && p->stat.state == 'D')
        return NULL;
    bool was_believed = p && old && old->start == p->stat.start;
    return p && (was_believed || sees_host_pids() || proc_read_maps(pid).has_driver) ? p : NULL;
}

/* There, all that can be said of a command is that it came to the GPU after it was started. */
static struct proc *guess_command(struct census *c, const struct census *before, pid_t pid)
{
    const struct census_use *old = find_use(before, pid);
    bool is_guess =
        c->command && !sees_host_pids() && (!old || (old->holder != CENSUS_NOBODY && !old->start));
    c->roll.has_guessed |= is_guess;
    return is_guess ? procs_fresh(&c->procs, c->command) : NULL;
}

/* Toolkits that draw through Vulkan have a compute context too. */
static bool is_window(const struct gpu_name *device, const struct gpu_process *p)
{
    bool only_draws = p->contexts == CONTEXT_GRAPHICS, is_shown = device->display == 1,
         is_small = p->bytes < MOST_WINDOW_BYTES;
    return p->contexts & CONTEXT_GRAPHICS && only_draws + is_shown + is_small >= 2;
}

static size_t find_holder(struct census *c, const struct descent *d)
{
    struct gpu_holder h = holder_identify(d);
    if (!h.id[0])
        return CENSUS_NOBODY;
    for (size_t i = 0; i < c->roll.holders.count; i++) {
        struct gpu_holder *known = &c->roll.holders.items[i];
        if (known->kind == h.kind && strcmp(known->id, h.id) == 0) {
            known->head = h.head;
            return i;
        }
    }
    holder_name(&h, &c->procs, d);
    ARRAY_PUSH(c->roll.holders, h);
    return c->roll.holders.count - 1;
}

static void seat(struct census_roll *roll, const struct gpu_name *device,
                 const struct census_use *use)
{
    size_t i = 0;
    while (i < roll->seats.count && (roll->seats.items[i].holder != use->holder ||
                                     !census_seat_is_on(&roll->seats.items[i], device)))
        i++;
    if (i == roll->seats.count) {
        ARRAY_PUSH(roll->seats,
                   (struct census_seat){.instance = device->instance, .holder = use->holder});
        memcpy(roll->seats.items[i].uuid, device->uuid, sizeof device->uuid);
    }
    struct census_seat *s = &roll->seats.items[i];
    int64_t others = s->left_ms ? 0 : s->bytes;
    s->bytes = others < 0 || use->process.bytes < 0 ? -1 : others + use->process.bytes;
    s->left_ms = 0;
}

/* Beside each use. Its head is NULL if the process cannot be seen. */
typedef ARRAY(struct descent) descent_list;

static void find_uses(struct census *c, const struct census *before, const struct lineage *l,
                      descent_list *descents)
{
    for (size_t device = 0; device < l->devices->count; device++) {
        const gpu_process_list *list = &l->devices->items[device].look.processes;
        for (size_t i = 0; i < list->count; i++) {
            struct proc *p = find_process(before, &c->procs, list->items[i].pid);
            ARRAY_PUSH(c->uses, (struct census_use){device, CENSUS_NOBODY, list->items[i],
                                                    p ? p->stat.start : 0});
            p = p ? p : guess_command(c, before, list->items[i].pid);
            ARRAY_PUSH(*descents, p ? lineage_find(l, p) : (struct descent){0});
        }
    }
}

/* Only if all that it has, on every device, is windows. */
static bool is_desktops(const struct census *c, const struct lineage *l,
                        const descent_list *descents, const struct descent *d)
{
    bool is = d->kind == HOLDER_PROCESS && d->head->pid != l->command;
    for (size_t i = 0; is && i < descents->count; i++)
        is = descents->items[i].head != d->head ||
             is_window(&l->devices->items[c->uses.items[i].device].look.name,
                       &c->uses.items[i].process);
    return is;
}

static void count_uses(struct census *c, const struct census *before, const struct lineage *l)
{
    descent_list descents = {0};
    find_uses(c, before, l, &descents);
    for (size_t i = 0; i < descents.count; i++) {
        struct census_use *use = &c->uses.items[i];
        struct descent d = descents.items[i];
        if (d.head) {
            d.kind = is_desktops(c, l, &descents, &d) ? HOLDER_SYSTEM : d.kind;
            use->holder = find_holder(c, &d);
        }
        seat(&c->roll, &l->devices->items[use->device].look.name, use);
    }
    free(descents.items);
}

/* Empties every seat, and forgets those that have long been empty. */
static void forget_departed(struct census_roll *roll)
{
    struct census_roll kept = {.taken_ms = roll->taken_ms, .has_guessed = roll->has_guessed};
    size_t *places = alloc_zeroed(roll->holders.count, sizeof *places); /* Each plus one. */
    for (size_t i = 0; i < roll->seats.count; i++) {
        struct census_seat s = roll->seats.items[i];
        s.left_ms = s.left_ms ? s.left_ms : roll->taken_ms;
        if (roll->taken_ms - s.left_ms > ARCHIVE_SPAN_MS)
            continue;
        if (s.holder != CENSUS_NOBODY && !places[s.holder]) {
            ARRAY_PUSH(kept.holders, roll->holders.items[s.holder]);
            places[s.holder] = kept.holders.count;
        }
        s.holder = s.holder == CENSUS_NOBODY ? s.holder : places[s.holder] - 1;
        ARRAY_PUSH(kept.seats, s);
    }
    free(places);
    census_release_roll(roll);
    *roll = kept;
}

static void take_pulse(struct census *c, struct gpu_holder *h)
{
    struct host_pulse pulse = life_no_pulse();
    for (size_t i = 0; i < c->procs.all.count; i++)
        if (holder_has(h, &c->procs, &c->procs.all.items[i]))
            life_add_process(&pulse, &c->procs.all.items[i], h->is_contained);
    life_note(&h->life, pulse, c->roll.taken_ms);
}

static void take_pulses(struct census *c)
{
    for (size_t i = 0; i < c->roll.holders.count; i++) {
        struct gpu_holder *h = &c->roll.holders.items[i];
        bool is_here = false;
        for (size_t k = 0; k < c->uses.count; k++)
            is_here |= c->uses.items[k].holder == i;
        if (is_here && h->kind != HOLDER_SYSTEM)
            take_pulse(c, h);
    }
}

static bool has_processes(const device_state_list *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        if (devices->items[i].look.processes.count)
            return true;
    return false;
}

void census_take(struct census *c, const device_state_list *devices)
{
    char bytes[4096];
    struct census before = {.uses = c->uses};
    struct lineage l = {
        &c->procs, devices,
        cgroup_parse(host_read(host_path("/proc/self/cgroup"), bytes, sizeof bytes)), c->command};
    c->uses.items = NULL;
    c->uses.count = c->uses.capacity = 0;
    c->roll.taken_ms = instant_monotonic();
    forget_departed(&c->roll);
    if (has_processes(devices))
        procs_scan(&c->procs);
    count_uses(c, &before, &l);
    take_pulses(c);
    free(before.uses.items);
}

void census_release(struct census *c)
{
    census_release_roll(&c->roll);
    free(c->uses.items);
    procs_release(&c->procs);
}

struct census_roll census_copy_roll(const struct census_roll *roll)
{
    struct census_roll copy = {.taken_ms = roll->taken_ms, .has_guessed = roll->has_guessed};
    for (size_t i = 0; i < roll->holders.count; i++)
        ARRAY_PUSH(copy.holders, roll->holders.items[i]);
    for (size_t i = 0; i < roll->seats.count; i++)
        ARRAY_PUSH(copy.seats, roll->seats.items[i]);
    return copy;
}

void census_release_roll(struct census_roll *roll)
{
    free(roll->holders.items);
    free(roll->seats.items);
    *roll = (struct census_roll){0};
}
