/* link_places.c - links each claim's part of a host in the ways that leave no doubt. */
#include "engine/linker.h"

/* One placement of one claim. */
struct part {
    const struct claim_state *state;
    const struct placement *placement;
    const struct host *host; /* Or NULL. */
    uint32_t member;
    int count, turns;
    const char *profile;
    int slices; /* On its host. */
};

static int count_gpus(struct linker *l, const struct claim *c, const char *name)
{
    const struct host *host = hosts_find(l->hosts, c->cluster, name);
    return MAX(linker_node(l, c, name).gpus, host ? host->gpu_count : 0);
}

static double gpus_of(const struct part *p, int units)
{
    double size = p->profile && is_digit(p->profile[0]) ? (p->profile[0] - '0') / 7.0 : 1;
    return units * size / p->turns;
}

static int32_t share_of(const struct part *p)
{
    return p->turns > 1 ? WHOLE_SHARE / p->turns * MIN(MAX(p->count, 1), p->turns) : 0;
}

static void place(struct linker *l, const struct part *p, size_t device, int32_t share)
{
    const struct claim *c = p->state->claim;
    enum tenure_kind kind = c->kind == CLAIM_RESERVATION ? TENURE_RESERVED : TENURE_PLACED;
    ARRAY_PUSH(l->cast->devices[device].tenures,
               (struct tenure){c->time, kind, p->member, NO_HOLDER, share});
}

/* `wanted` devices should be seen; `units` are what the claim counts. */
static void settle(struct linker *l, const struct part *p, int wanted, int units, enum link link)
{
    const struct claim *c = p->state->claim;
    cast_add_need(l->cast, p->member, c->time, c->kind == CLAIM_RESERVATION ? 0 : wanted,
                  gpus_of(p, units));
    linker_count(l, p->member, c->time, gpus_of(p, units), link);
}

static bool is_labelled(const struct part *p, size_t device)
{
    for (size_t i = 0; i < p->state->labelled.count; i++)
        if (p->state->labelled.items[i].device == device)
            return true;
    return false;
}

/* A GPU of a host that a claim has whole is its own while any of its labels shows that it lasts. */
static void cover_lost_labels(struct linker *l, const struct part *p)
{
    const struct claim_state *state = p->state;
    struct span time = {state->claim->time.from_ms, TIME_NONE};
    for (size_t i = 0; i < state->labelled.count; i++)
        time.to_ms = MAX(time.to_ms, state->labelled.items[i].seen.to_ms);
    for (size_t i = 0; i < state->labelled.count; i++) {
        const struct labelled *at = &state->labelled.items[i];
        if (l->hosts->of_device[at->device] == p->host && span_ms(at->seen))
            ARRAY_PUSH(l->cast->devices[at->device].tenures,
                       (struct tenure){span_common(time, at->time), TENURE_PLACED, at->member,
                                       NO_HOLDER, 0});
    }
}

static void link_whole(struct linker *l, const struct part *p, int gpus, int labelled)
{
    for (size_t i = 0; i < p->host->gpus.count; i++) {
        size_t gpu = p->host->gpus.items[i];
        for (size_t d = gpu; d <= gpu + l->audit->devices.items[gpu].slice_count; d++)
            if (!is_labelled(p, d))
                place(l, p, d, gpus == 1 ? share_of(p) : 0);
    }
    settle(l, p, gpus - labelled, (gpus == 1 && p->count ? p->count : gpus * p->turns) - labelled,
           LINK_WHOLE_NODE);
}

static bool link_by_uuid(struct linker *l, const struct part *p)
{
    const struct device *gpu = hosts_find_gpu(l->hosts, p->placement->uuid), *found = gpu;
    size_t fitting = 0;
    for (size_t i = 1; gpu && p->profile && i <= gpu->slice_count; i++)
        if (text_is(text_of(gpu[i].profile), p->profile) && fitting++ == 0)
            found = &gpu[i];
    if (!gpu || (p->profile && fitting != 1))
        return false;
    place(l, p, (size_t)(found - l->audit->devices.items), share_of(p));
    settle(l, p, 1, 1, LINK_DEVICE);
    return true;
}

/* The GPUs with the placement's numbers in /dev, as bits by place; 0 unless all are known. Sets
 * *same if the driver gives them those numbers too. */
static uint64_t find_minors(const struct linker *l, const struct part *p, bool *same)
{
    uint64_t places = 0, indices = p->placement->indices, by_driver = 0;
    for (size_t i = 0; i < MIN(p->host->gpus.count, 64); i++) {
        const struct device *d = &l->audit->devices.items[p->host->gpus.items[i]];
        if (d->minor < 0 || d->minor >= 64 || !(indices >> d->minor & 1))
            continue;
        places |= UINT64_C(1) << i;
        by_driver |= d->index >= 0 && d->index < 64 ? UINT64_C(1) << d->index : 0;
    }
    *same = by_driver == indices;
    return __builtin_popcountll(places) == __builtin_popcountll(indices) && !p->profile ? places
                                                                                        : 0;
}

/* Schedulers number GPUs as /dev does, but Slurm with AutoDetect may do so as the driver does.
 * Where the two differ, memory must tell which it is. */
static bool link_by_minor(struct linker *l, const struct part *p)
{
    bool same;
    uint64_t places = find_minors(l, p, &same);
    if (!places || (!same && p->state->claim->kind == CLAIM_JOB))
        return false;
    for (size_t i = 0; i < MIN(p->host->gpus.count, 64); i++)
        if (places >> i & 1)
            place(l, p, p->host->gpus.items[i], share_of(p));
    int count = __builtin_popcountll(places);
    settle(l, p, count, p->turns > 1 ? MAX(p->count, count) : count, LINK_DEVICE);
    return true;
}

static void add_riddle(struct linker *l, const struct part *p, int labelled)
{
    const struct claim *c = p->state->claim;
    struct map_entry *entry =
        map_put(&l->riddles, (struct text){(const char *)&p->host, sizeof p->host});
    riddle_list *riddles = entry->value =
        entry->value ? entry->value : alloc_zeroed(1, sizeof *riddles);
    int count = MAX(p->count - labelled, 0);
    double gpus = p->count ? gpus_of(p, count) : (double)c->count / (double)c->placements.count;
    ARRAY_PUSH(*riddles, (struct riddle){.member = p->member,
                                         .time = c->time,
                                         .count = count,
                                         .indices = labelled ? 0 : p->placement->indices,
                                         .minors = labelled ? 0 : find_minors(l, p, &(bool){0}),
                                         .divided = p->turns > 1 || p->profile || p->slices,
                                         .hides_end = c->hides_end,
                                         .may_last = c->may_last_ms > c->time.to_ms,
                                         .gpus = gpus});
}

/* Settles the devices that labels found on the placement's host, and returns how many they are. */
static int settle_labelled(struct linker *l, const struct part *p)
{
    const struct claim *c = p->state->claim;
    int found = 0;
    for (size_t i = 0; i < p->state->labelled.count; i++) {
        const struct labelled *at = &p->state->labelled.items[i];
        bool is_here = p->placement->uuid
                           ? hosts_find_gpu(l->hosts, p->placement->uuid) ==
                                 &l->audit->devices.items[l->audit->devices.items[at->device].gpu]
                           : l->hosts->of_device[at->device] == p->host;
        if (c->placements.count > 1 && !is_here)
            continue;
        found += i == 0 || at[-1].device != at->device;
        cast_add_need(l->cast, at->member, at->time, 1, gpus_of(p, 1));
        linker_count(l, at->member, at->seen, gpus_of(p, 1), LINK_LABEL);
        if (p->turns > 1)
            ARRAY_PUSH(l->cast->devices[at->device].tenures,
                       (struct tenure){at->time, TENURE_PLACED, at->member, NO_HOLDER,
                                       p->state->labelled.count == 1 ? share_of(p)
                                                                     : WHOLE_SHARE / p->turns});
    }
    return found;
}

/* For a claim that does not say how its GPUs were spread. The parts add up to its count. */
static int spread_evenly(const struct claim *c, const struct placement *p)
{
    return (c->count + (int)(p - c->placements.items)) / (int)c->placements.count;
}

static void link_part(struct linker *l, const struct part *p, bool fills_hosts)
{
    const struct claim *c = p->state->claim;
    int labelled = settle_labelled(l, p), gpus = count_gpus(l, c, p->placement->host);
    /* Slurm may count a sliced GPU's slices as GPUs, and not say so. */
    bool is_whole = p->placement->whole_host || (fills_hosts && !p->slices) ||
                    (!p->profile &&
                     (p->count >= MAX(gpus, p->slices) * p->turns || (gpus == 1 && p->turns > 1)));
    if (labelled && is_whole && p->host && p->turns == 1)
        cover_lost_labels(l, p);
    /* Several turns may all be on one GPU. */
    if (labelled &&
        (labelled >= (is_whole ? gpus : p->count) || p->turns > 1 || p->placement->uuid))
        return;
    if (p->placement->uuid && !c->hides_end && link_by_uuid(l, p))
        return;
    if (!p->host || p->host->disputed || (!is_whole && c->time.from_ms > l->period.to_ms)) {
        int units = p->placement->whole_host ? gpus
                    : p->count               ? p->count
                                             : spread_evenly(c, p->placement);
        settle(l, p, MAX(units - labelled, 1), MAX(units - labelled, 0), LINK_NONE);
    } else if (is_whole && !c->hides_end) {
        link_whole(l, p, gpus, labelled);
    } else if ((labelled || c->hides_end || !link_by_minor(l, p)) && c->kind != CLAIM_RESERVATION) {
        add_riddle(l, p, labelled);
    }
}

static uint32_t find_member(struct linker *l, const struct claim_state *state)
{
    const struct claim *c = state->claim;
    if (state->labelled.count)
        return state->labelled.items[state->labelled.count - 1].member;
    const struct host *host =
        c->placements.count ? hosts_find(l->hosts, c->cluster, c->placements.items[0].host) : NULL;
    struct casting who = {.claim = c, .cluster = linker_cluster(l, c)};
    if (host && host->gpus.count)
        who.lease_tenant =
            linker_lease_scope(l, c, host->gpus.items[0], MAX(c->time.from_ms, l->period.from_ms));
    return cast_member(l->cast, who, l->audit);
}

static bool differ(const char *a, const char *b)
{
    return a && b && a != b;
}

/* Accounting begins a new row whenever a reservation is edited. It is the same hold, unless it went
 * to someone else. */
static uint32_t continue_reservation(struct linker *l, struct claim_state *state, uint32_t member)
{
    const struct claim *c = state->claim;
    uint32_t group = l->cast->members.items[member].group;
    struct map_entry *entry =
        map_put(&l->reservations, (struct text){(const char *)&group, sizeof group});
    const struct claim_state *before = entry->value;
    if (before && before->claim->time.to_ms >= c->time.from_ms - MINUTE_MS &&
        !differ(before->claim->user, c->user) && !differ(before->claim->account, c->account)) {
        member = before->member;
        cast_extend(l->cast, member, c->time);
    }
    entry->value = state;
    return state->member = member;
}

static void link_claim(struct linker *l, struct claim_state *state)
{
    const struct claim *c = state->claim;
    int all_gpus = 0;
    bool tells_gpus = c->count > 0, all_counted = true;
    for (size_t i = 0; i < c->placements.count; i++) {
        const struct placement *p = &c->placements.items[i];
        int gpus = count_gpus(l, c, p->host);
        all_gpus += gpus;
        all_counted &= gpus > 0 && !p->count;
        tells_gpus |= p->count || p->whole_host || p->indices || p->uuid;
    }
    /* A job that may have had no GPU at all serves only to give a label its owner. */
    if (!tells_gpus || (!state->labelled.count && !linker_concerns(l, c)))
        return;
    /* Most reservations are of hosts with no GPU. */
    if (c->kind == CLAIM_RESERVATION && !all_gpus && !c->count)
        return;
    uint32_t member = find_member(l, state);
    if (c->kind == CLAIM_RESERVATION)
        member = continue_reservation(l, state, member);
    for (size_t i = 0; i < c->placements.count; i++) {
        const struct placement *at = &c->placements.items[i];
        struct part p = {state,
                         at,
                         hosts_find(l->hosts, c->cluster, at->host),
                         member,
                         at->count ? at->count : __builtin_popcountll(at->indices),
                         linker_turns(l, c, at),
                         at->profile ? at->profile : linker_node(l, c, at->host).profile,
                         0};
        p.slices = p.host ? linker_count_slices(l, p.host) : 0;
        link_part(l, &p, all_counted && c->count >= all_gpus);
    }
    if (!c->placements.count && !state->labelled.count) {
        cast_add_need(l->cast, member, c->time, c->count, c->count);
        linker_count(l, member, c->time, c->count, LINK_NONE);
    }
}

void link_places(struct linker *l)
{
    for (size_t i = 0; i < l->roster->claims.count; i++)
        if (l->states[i].claim->kind != CLAIM_LEASE)
            link_claim(l, &l->states[i]);
}
