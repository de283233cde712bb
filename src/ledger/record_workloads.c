/* record_workloads.c - the workloads of a window, and their holds. */
#include "cost/efficiency.h"
#include "judge/starve.h"
#include "ledger/recorder.h"

struct hold_row {
    int64_t workload, device;
    struct span time;
    double share;
    int64_t open;
};

static int by_hold(const void *left, const void *right)
{
    const struct hold_row *a = left, *b = right;
    if (a->workload != b->workload)
        return ORDER(a->workload, b->workload);
    return a->device != b->device ? ORDER(a->device, b->device)
                                  : ORDER(a->time.from_ms, b->time.from_ms);
}

static void write_hold(struct db *db, const struct hold_row *h)
{
    db_run(db,
           "INSERT INTO holds (workload, device, since_ms, until_ms, share) "
           "VALUES ($1, $2, $3, $4, $5) "
           "ON CONFLICT (workload, device, since_ms) DO UPDATE SET until_ms = $4, share = $5",
           DB_VALUES(db_integer(h->workload), db_integer(h->device), db_integer(h->time.from_ms),
                     db_known(!h->open, h->time.to_ms), db_real(h->share)));
}

/* Those that have ended come last. */
static int by_place(const void *left, const void *right)
{
    const struct docket_hold *a = left, *b = right;
    if (a->open != b->open)
        return ORDER(b->open, a->open);
    return a->workload != b->workload ? ORDER(a->workload, b->workload)
                                      : ORDER(a->device, b->device);
}

double recorder_held_share(const struct recorder *r, size_t workload, size_t device)
{
    struct docket_hold key = {(uint32_t)workload, (uint32_t)device, .open = true};
    const struct docket_hold *found =
        r->docket->holds.count
            ? bsearch(&key, r->docket->holds.items, r->docket->holds.count, sizeof key, by_place)
            : NULL;
    return found ? found->share : 0;
}

/* Only a hold that begins, changes or ends is written. */
void record_holds(struct recorder *r)
{
    ARRAY(struct hold_row) now = {0};
    struct hold_row old;
    ARRAY_SORT(r->docket->holds, by_place);
    for (size_t i = 0; i < r->docket->holds.count; i++) {
        const struct docket_hold *h = &r->docket->holds.items[i];
        r->changes[h->workload].held_gpus += h->open ? h->share : 0;
        ARRAY_PUSH(now, (struct hold_row){r->audit->workloads.items[h->workload].standing.id,
                                          r->device_ids[h->device], h->time, h->share, h->open});
    }
    ARRAY_SORT(now, by_hold);
    unpack_bytes(&r->before, &old, sizeof old);
    for (size_t i = 0; i < now.count || old.open;) {
        int order = i == now.count ? 1 : old.open ? by_hold(&now.items[i], &old) : -1;
        const struct hold_row *h = order <= 0 ? &now.items[i++] : &old;
        old.open &= order <= 0;
        if (order || !h->open || h->share != old.share)
            write_hold(r->db, h);
        if (h->open)
            pack_bytes(&r->after, h, sizeof *h);
        if (order >= 0)
            unpack_bytes(&r->before, &old, sizeof old);
    }
    pack_bytes(&r->after, &(struct hold_row){0}, sizeof old);
    free(now.items);
}

/* A window after its end knows nothing of its work. */
static void describe_work(struct db *db, const struct workload *w)
{
    struct efficiency e = efficiency_of(w);
    struct vitals means = moments_means(&w->work);
    bool tells = moments_ms(&w->work) > 0 && starve_tells_memory_bound(&means);
    if (e.basis || tells)
        db_run(db,
               "UPDATE workloads SET mfu_pct = coalesce($2, mfu_pct), mfu_basis = coalesce($3, "
               "mfu_basis), memory_bound = coalesce($4, memory_bound) WHERE id = $1",
               DB_VALUES(db_integer(w->standing.id), e.basis ? db_real(e.mfu_pct) : db_text(NULL),
                         db_text(mfu_basis_names[e.basis]),
                         db_known(tells, starve_is_memory_bound(&means))));
}

static void describe(struct recorder *r, const struct workload *w, struct db_value *values,
                     size_t count)
{
    char *detail = r->job->describe_workload(r->audit, w);
    values[count - 1] = db_text(detail);
    db_run(
        r->db,
        "INSERT INTO workloads (id, stamp, stream, key, name, cluster, namespace, tenant, owner, "
        "team, project, cost_centre, class, hold, certain, contact, live, since_ms, detail, gpus, "
        "verdict, until_ms, idle_ms, working_ms, starved_ms, quiet_ms, suspect_ms, zombie_ms, "
        "unknown_ms, waste_opportunity) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, "
        "$12, $13, $14, $15, $16, $17, $30, $31, 0, 'unknown', 0, 0, 0, 0, 0, 0, 0, 0, 0) "
        "ON CONFLICT (id) DO UPDATE SET stamp = $2, key = $4, name = $5, cluster = $6, "
        "namespace = $7, tenant = $8, owner = $9, team = $10, project = $11, cost_centre = $12, "
        "class = $13, hold = $14, certain = $15, contact = $16, live = $17, detail = $31",
        values, count);
    db_run(r->db,
           "UPDATE workloads SET leased = $20, declared = $21, owner_kind = $22, unit = $23, "
           "unit_uid = $24, started_ms = $25, estimate_ms = $26, exempt_until_ms = $27, "
           "exempt_reason = $28, expires_ms = $29 WHERE id = $1",
           values, count - 2);
    describe_work(r->db, w);
    free(detail);
}

static void update(struct recorder *r, size_t place)
{
    const struct workload *w = &r->audit->workloads.items[place];
    const struct workload_change *c = &r->changes[place];
    db_run(
        r->db,
        "UPDATE workloads SET judged_ms = $3, gpus = CASE WHEN gpus > $4 THEN gpus ELSE $4 END, "
        "verdict = $5, until_ms = $6, idle_since_ms = $7, idle_ms = $8, "
        "working_ms = working_ms + $9, starved_ms = starved_ms + $10, quiet_ms = quiet_ms + $11, "
        "suspect_ms = suspect_ms + $12, zombie_ms = zombie_ms + $13, unknown_ms = unknown_ms + "
        "$14, "
        "waste_opportunity = waste_opportunity + $15, held_gpus = $2 WHERE id = $1",
        DB_VALUES(
            db_integer(w->standing.id), db_real(recorder_round_gpus(c->held_gpus)),
            db_integer(r->docket->time.to_ms), db_real(w->gpus), db_text(verdict_names[w->verdict]),
            db_integer(w->until_ms), db_known(w->standing.idle_ms, w->standing.idle_since_ms),
            db_integer(w->standing.idle_ms), db_integer(c->verdict_ms[VERDICT_WORKING]),
            db_integer(c->verdict_ms[VERDICT_STARVED]), db_integer(c->verdict_ms[VERDICT_QUIET]),
            db_integer(c->verdict_ms[VERDICT_SUSPECT]), db_integer(c->verdict_ms[VERDICT_ZOMBIE]),
            db_integer(c->verdict_ms[VERDICT_UNKNOWN]), db_integer(c->waste_opportunity)));
}

struct stamp {
    int64_t id, stamp;
};

typedef ARRAY(struct stamp) stamp_list;

static int by_id(const void *a, const void *b)
{
    return ORDER(((const struct stamp *)a)->id, ((const struct stamp *)b)->id);
}

static stamp_list load_live(struct recorder *r)
{
    stamp_list live = {0};
    struct db_rows *rows =
        db_query(r->db, "SELECT id, stamp FROM workloads WHERE stream = $1 AND live = 1",
                 DB_VALUES(db_integer(r->job->stream)));
    while (db_next(rows))
        ARRAY_PUSH(live, (struct stamp){db_integer_at(rows, 0), db_integer_at(rows, 1)});
    ARRAY_SORT(live, by_id);
    return live;
}

static int64_t find_stamp(struct recorder *r, int64_t id, const stamp_list *live)
{
    struct stamp key = {.id = id};
    const struct stamp *found =
        live->count ? bsearch(&key, live->items, live->count, sizeof key, by_id) : NULL;
    return found ? found->stamp
                 : db_number(r->db, "SELECT stamp FROM workloads WHERE id = $1",
                             DB_VALUES(db_integer(id)));
}

/* Its detail is worded anew when its verdict changes, and otherwise once an hour. */
static void write_workload(struct recorder *r, size_t place, const stamp_list *live)
{
    const struct workload *w = &r->audit->workloads.items[place];
    const struct terms *t = &w->terms;
    int64_t hour = (r->docket->time.to_ms + w->standing.id * MINUTE_MS) / HOUR_MS;
    struct db_value values[] = {db_integer(w->standing.id),
                                db_integer(0),
                                db_integer(r->job->stream),
                                db_text(w->id),
                                db_text(w->name),
                                db_text(w->cluster),
                                db_text(w->namespace),
                                db_text(recorder_tenant(r, w)),
                                db_text(w->owner),
                                db_text(w->team),
                                db_text(w->project),
                                db_text(w->cost_centre),
                                db_text(class_names[w->class]),
                                db_text(hold_names[w->hold]),
                                db_integer(link_is_certain(w->link)),
                                db_text(w->standing.contact),
                                db_integer(w->standing.live),
                                db_integer(w->verdict),
                                db_integer(hour),
                                db_integer(w->leased),
                                db_integer(class_is_declared(w->class_source)),
                                db_text(w->owner_kind),
                                db_text(t->unit),
                                db_text(t->unit_uid),
                                db_known(t->started_ms, t->started_ms),
                                db_known(t->estimate_ms, t->estimate_ms),
                                db_known(t->exempt_until_ms, t->exempt_until_ms),
                                db_text(t->exempt_reason),
                                db_known(t->expires_ms, t->expires_ms),
                                db_integer(w->since_ms),
                                db_text(NULL)};
    int64_t stamp = values[1].integer = recorder_stamp(values + 2, COUNT_OF(values) - 4);
    if (stamp != find_stamp(r, w->standing.id, live))
        describe(r, w, values, COUNT_OF(values));
    update(r, place);
}

void record_workloads(struct recorder *r)
{
    stamp_list live = load_live(r);
    for (size_t i = 0; i < r->audit->workloads.count; i++)
        if (r->audit->workloads.items[i].standing.id)
            write_workload(r, i, &live);
    free(live.items);
    db_run(r->db,
           "UPDATE workloads SET live = 0, stamp = 0, idle_since_ms = NULL, idle_ms = 0 "
           "WHERE stream = $1 AND live = 1 AND judged_ms < $2",
           DB_VALUES(db_integer(r->job->stream), db_integer(r->docket->time.to_ms)));
}
