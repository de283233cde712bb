#include "engine/tenancy.h"

#include "engine/enrol.h"
#include "engine/successor.h"
#include "engine/trainings.h"

/* A rollout or a retry may leave a workload without a pod for this long, and it is no fresh start.
 */
#define LINGER_MS (30 * MINUTE_MS)

void tenancies_open(struct tenancies *t, struct cast *cast, struct audit *audit)
{
    size_t count = cast->groups.count + 1;
    *t = (struct tenancies){.cast = cast,
                            .audit = audit,
                            .runs = alloc_zeroed(count, sizeof *t->runs),
                            .workloads = alloc_zeroed(count, sizeof *t->workloads)};
    for (size_t i = 0; i < count; i++)
        t->workloads[i] = NO_WORKLOAD;
}

/* The counters that a holder of the device takes for its own. `m` may be NULL. */
static const struct traffic *traffic_of(const struct tenancies *t, const struct member *m,
                                        size_t device)
{
    const struct cast_device *d = &t->cast->devices[device];
    if (m && m->traffic)
        return m->traffic;
    bool is_named = m && (!m->claim || m->claim->kind <= CLAIM_POD);
    return d->traffic || is_named ? d->traffic : d->nearby;
}

/* Of the holds on a host, those that began while a server was up, or was loading, may be it. */
static bool may_be_server(const struct traffic *traffic, int64_t from_ms)
{
    if (!traffic || !traffic->is_proxy || from_ms == TIME_NONE)
        return traffic != NULL;
    return traffic_demand(traffic, (struct span){from_ms, from_ms + DEMAND_WARM_UP_MS}).known;
}

static size_t enrol_nameless(struct tenancies *t, uint32_t member, const struct arrival *a)
{
    const struct device *d = &t->audit->devices.items[a->device];
    struct group g = {.workload = {.id = "held", .name = "held", .hold = HOLD_DECLARED},
                      .counts_requests = may_be_server(traffic_of(t, NULL, a->device), a->from_ms)};
    if (member == MEMBER_INFERRED) {
        t->text.length = 0;
        buffer_format(&t->text, "%s@%s", d->id,
                      a->from_ms == TIME_NONE ? "now" : instant_rfc3339(a->from_ms).text);
        g.workload = (struct workload){.id = audit_keep(t->audit, buffer_string(&t->text)),
                                       .name = d->name,
                                       .cluster = d->cluster,
                                       .hold = HOLD_INFERRED};
        for (size_t i = 0; i < a->active->count; i++)
            if (a->active->items[i].kind == TENURE_DOUBTED)
                ARRAY_PUSH(g.workload.may_be,
                           cast_group_of(t->cast, a->active->items[i].member)->workload.id);
    }
    g.workload.since_ms = a->from_ms;
    trainings_tie_nameless(t->cast, t->audit, &g.workload);
    return enrol_group(t->audit, t->cast, &g, d->host, a->from_ms);
}

/* A person who restarts a notebook means to use it, and a requeued job starts again. */
static bool lingers(const struct tenancies *t, const struct run *r)
{
    const struct workload *w = &t->audit->workloads.items[r->workload];
    return w->owner_kind && w->class != CLASS_DEV;
}

static bool goes_on(const struct tenancies *t, const struct run *r, const struct member *m,
                    int64_t from_ms)
{
    const struct workload *w = &t->audit->workloads.items[r->workload];
    if (w->hold == HOLD_RESERVATION || from_ms - w->until_ms > HOLD_LAPSES_MS)
        return false;
    return !m || m == r->latest || w->hold == HOLD_LEASE || lingers(t, r) ||
           m->time.from_ms < r->members_until_ms - MINUTE_MS;
}

static size_t place_of(const struct tenancies *t, uint32_t member)
{
    return member < MEMBER_DECLARED ? t->cast->members.items[member].group : t->cast->groups.count;
}

struct run *tenancies_start_run(struct tenancies *t, uint32_t member, const struct arrival *a,
                                int64_t id)
{
    size_t place = place_of(t, member), lone = NO_WORKLOAD;
    struct group *g = member < MEMBER_DECLARED ? &t->cast->groups.items[place] : NULL;
    size_t *workload = member == MEMBER_INFERRED ? &lone : &t->workloads[place];
    if (*workload == NO_WORKLOAD)
        *workload = g ? enrol_group(t->audit, t->cast, g, t->audit->devices.items[a->device].host,
                                    a->from_ms)
                      : enrol_nameless(t, member, a);
    struct run *r = run_create(t->audit, *workload, g);
    r->id = id || !t->audit->docket ? id : docket_take_ids(t->audit->docket, DOCKET_IDS_PER_RUN);
    r->strays = &t->cast->strays;
    r->model = t->audit->devices.items[a->device].model;
    r->peers = r->model
                   ? norms_find(&t->norms, r->model, t->audit->workloads.items[*workload].class)
                   : NULL;
    r->place = member == MEMBER_INFERRED ? NULL : &t->runs[place];
    return r;
}

struct hold *tenancies_add_hold(struct tenancies *t, struct run *r, const struct member *m,
                                size_t device)
{
    r->latest = m ? m : r->latest;
    r->members_until_ms = MAX(r->members_until_ms, m ? m->time.to_ms : TIME_NONE);
    return run_join(r, device, m, traffic_of(t, m, device));
}

/* A holder that comes back, after leaving every device or after a long silence, starts a new run
 * with fresh clocks. */
static struct hold *join(struct tenancies *t, uint32_t member, const struct arrival *a)
{
    const struct member *m = member < MEMBER_DECLARED ? &t->cast->members.items[member] : NULL;
    struct run *r = member == MEMBER_INFERRED ? NULL : t->runs[place_of(t, member)];
    if (!r || !goes_on(t, r, m, a->from_ms))
        r = tenancies_start_run(t, member, a, 0);
    if (r->place)
        *r->place = r;
    r->seats++;
    struct workload *w = &t->audit->workloads.items[r->workload];
    w->until_ms = MAX(w->until_ms, a->from_ms);
    struct hold *h = tenancies_add_hold(t, r, m, a->device);
    h->since_ms = a->from_ms;
    return h;
}

static void finish_run(struct run *r, bool at_end_of_data)
{
    if (r->place && *r->place == r)
        *r->place = NULL;
    run_finish(r, at_end_of_data);
}

/* Ends the tenancies whose holders are not among those arriving. */
static void evict(struct tenancies *t, tenancy_list *list, const struct arrival *a)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct tenancy tenancy = list->items[i];
        bool stays = false;
        for (size_t k = 0; k < a->count; k++)
            stays |= a->holders[k].member == tenancy.member;
        if (stays && tenancy.hold->present) {
            list->items[kept++] = tenancy;
            continue;
        }
        struct run *r = tenancy.hold->run;
        run_leave(tenancy.hold);
        tenancies_mark_heard(t, r, a->slot);
        r->seats--;
    }
    list->count = kept;
}

static int by_member(const void *a, const void *b)
{
    return ORDER(((const struct tenancy *)a)->member, ((const struct tenancy *)b)->member);
}

void tenancies_insert(tenancy_list *list, struct tenancy tenancy)
{
    ARRAY_PUSH(*list, tenancy);
    ARRAY_SORT(*list, by_member);
}

void tenancies_reseat(struct tenancies *t, tenancy_list *list, struct arrival a)
{
    evict(t, list, &a);
    size_t staying = list->count;
    for (size_t k = 0; k < a.count; k++) {
        size_t i = 0;
        while (i < staying && list->items[i].member != a.holders[k].member)
            i++;
        if (i < staying) {
            list->items[i].share = a.holders[k].share;
            continue;
        }
        struct hold *hold = join(t, a.holders[k].member, &a);
        ARRAY_PUSH(*list, (struct tenancy){a.holders[k].member, a.holders[k].share, hold});
    }
    ARRAY_SORT(*list, by_member);
}

/* Drops those that are back, and ends those that have been away for too long. */
static void review_lingering(struct tenancies *t, int64_t slot)
{
    size_t kept = 0;
    for (size_t i = 0; i < t->lingering.count; i++) {
        struct run *r = t->lingering.items[i];
        if (r->seats || r->heard)
            continue;
        if (slot > r->slot + LINGER_MS / t->audit->settings->slot_ms)
            finish_run(r, false);
        else
            t->lingering.items[kept++] = r;
    }
    t->lingering.count = kept;
}

void tenancies_let_go(struct tenancies *t, struct run *r)
{
    if (lingers(t, r))
        ARRAY_PUSH(t->lingering, r);
    else
        finish_run(r, false);
}

void tenancies_rule(struct tenancies *t, int64_t slot)
{
    review_lingering(t, slot);
    for (size_t i = 0; i < t->heard.count; i++) {
        struct run *r = t->heard.items[i];
        r->heard = false;
        if (r->seats)
            run_step(r, slot);
        else
            tenancies_let_go(t, r);
    }
    t->heard.count = 0;
}

void tenancies_end(tenancy_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct run *r = list->items[i].hold->run;
        if (--r->seats == 0)
            finish_run(r,
                       r->members_until_ms >= r->audit->to_ms || !r->latest || !r->latest->claim);
    }
    free(list->items);
}

/* Their requests are their devices', and only now is it known for how long they had those. */
static void count_nameless_requests(struct tenancies *t)
{
    for (size_t i = 0; i < t->audit->workloads.count; i++) {
        struct workload *w = &t->audit->workloads.items[i];
        if (w->hold > HOLD_DECLARED || !w->has_requests)
            continue;
        w->requests = traffic_requests_in(traffic_of(t, NULL, w->stakes.items[0].device),
                                          (struct span){w->since_ms, w->until_ms});
    }
}

void tenancies_close(struct tenancies *t)
{
    review_lingering(t, TIME_NEVER);
    count_nameless_requests(t);
    successors_find(t->cast, t->workloads, t->audit);
    for (size_t i = 0; i < t->cast->groups.count && !t->audit->settings->held; i++)
        if (t->workloads[i] == NO_WORKLOAD)
            enrol_unseen(t->audit, t->cast, &t->cast->groups.items[i]);
    free(t->runs);
    free(t->workloads);
    free(t->heard.items);
    free(t->lingering.items);
    trainings_warn(t->audit);
    norms_release(&t->norms);
    buffer_release(&t->text);
}
