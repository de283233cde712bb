#include "cost/price.h"
#include "ledger/recorder.h"
#include "model/facet.h"

const char *recorder_tenant(struct recorder *r, const struct workload *w)
{
    return r->job->tenant || !w ? r->job->tenant : price_tenant(w, &r->tenant);
}

static int64_t read_account(struct recorder *r, const struct db_value *names, size_t count)
{
    return db_number(r->db,
                     "SELECT id FROM accounts WHERE cluster = $1 AND tenant = $2 AND team = $3 "
                     "AND project = $4 AND cost_centre = $5 AND owner = $6 AND class = $7 AND "
                     "model = $8",
                     names, count);
}

/* Another stream may add the same while this one waits for its turn. */
static int64_t find_account(struct recorder *r, const struct db_value *names, size_t count)
{
    int64_t id = read_account(r, names, count);
    if (id)
        return id;
    db_take_turn(r->db);
    id = read_account(r, names, count);
    return id ? id
              : db_number(
                    r->db,
                    "INSERT INTO accounts (cluster, tenant, team, project, cost_centre, owner, "
                    "class, model) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING id",
                    names, count);
}

int64_t recorder_account(struct recorder *r, const struct workload *w, const char *tenant,
                         const struct device *d)
{
    const struct workload *billed = w && facet_attributes(w, FACET_TENANT) ? w : NULL;
    const char *const names[] = {d->cluster || !w ? d->cluster : w->cluster,
                                 tenant,
                                 billed ? billed->team : NULL,
                                 billed ? billed->project : NULL,
                                 billed ? billed->cost_centre : NULL,
                                 billed ? billed->owner : NULL,
                                 w ? class_names[w->class] : NULL,
                                 d->model};
    struct db_value values[COUNT_OF(names)];
    r->key.length = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        values[i] = db_text(names[i] ? names[i] : "");
        buffer_add(&r->key, values[i].text.at, values[i].text.length + 1);
    }
    struct map_entry *entry = map_put(&r->accounts, (struct text){r->key.data, r->key.length});
    if (!entry->value) {
        entry->value = alloc_zeroed(1, sizeof(int64_t));
        *(int64_t *)entry->value = find_account(r, values, COUNT_OF(values));
    }
    return *(int64_t *)entry->value;
}

int64_t recorder_stamp(const struct db_value *values, size_t count)
{
    uint64_t stamp = 0;
    for (const struct db_value *v = values; v < values + count; v++)
        stamp = (stamp ^ map_hash(v->text) ^ (uint64_t)v->integer) * 0x9E3779B97F4A7C15U + v->type;
    return (int64_t)(stamp >> 1);
}

int record_window(struct recording_job *job, struct error *err)
{
    if (job->open_before.length && !unpack_is_whole(job->open_before))
        return error_set(err, "the saved state is damaged");
    const struct audit *audit = job->audit;
    struct recorder r = {
        .db = job->db,
        .job = job,
        .audit = audit,
        .docket = audit->docket,
        .postings = {job->db, &audit->settings->zone, .skips_quarters = audit->docket->is_whole},
        .before.packed = job->open_before,
        .device_ids = alloc_zeroed(audit->devices.count, sizeof *r.device_ids),
        .changes = alloc_zeroed(audit->workloads.count, sizeof *r.changes)};
    record_devices(&r);
    if (r.docket->is_whole)
        record_whole_usage(&r);
    else
        record_usage(&r);
    record_draws(&r);
    record_signals(&r);
    record_holds(&r);
    record_workloads(&r);
    db_take_turn(r.db);
    postings_finish(&r.postings);
    record_wholes(&r);
    record_findings(&r);
    db_run(r.db, "UPDATE gpureap SET next_id = $1 WHERE next_id < $1",
           DB_VALUES(db_integer(r.docket->next_id)));

    job->open_after = pack_finish(&r.after);
    bool is_whole = unpack_finish(&r.before) || !job->open_before.length;
    free(r.device_ids);
    free(r.changes);
    free(r.episodes.items);
    buffer_release(&r.tenant);
    buffer_release(&r.key);
    map_release(&r.accounts, free);
    return is_whole ? 0 : error_set(err, "the saved state is damaged");
}
