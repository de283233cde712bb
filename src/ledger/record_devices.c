/* record_devices.c - the devices of a window, and their latest readings. */
#include "ledger/recorder.h"

struct known_device {
    int64_t id, stamp;
};

struct latest_verdict {
    int64_t until_ms;
    enum verdict verdict;
};

static void load_live(struct recorder *r, struct map *known)
{
    struct db_rows *rows =
        db_query(r->db, "SELECT key, id, stamp FROM devices WHERE stream = $1 AND live = 1",
                 DB_VALUES(db_integer(r->job->stream)));
    while (db_next(rows)) {
        struct known_device *d = alloc_zeroed(1, sizeof *d);
        *d = (struct known_device){db_integer_at(rows, 1), db_integer_at(rows, 2)};
        map_put(known, text_of(db_text_at(rows, 0)))->value = d;
    }
}

static bool is_worse(enum verdict a, enum verdict b)
{
    return a <= VERDICT_ZOMBIE && (a > b || b > VERDICT_ZOMBIE);
}

/* A sliced GPU has the worst of its slices'. */
static struct latest_verdict *find_verdicts(const struct recorder *r)
{
    struct latest_verdict *all = alloc_zeroed(r->audit->devices.count, sizeof *all);
    for (size_t i = 0; i < r->docket->bookings.count; i++) {
        const struct booking *b = &r->docket->bookings.items[i];
        const size_t places[] = {b->device, r->audit->devices.items[b->device].gpu};
        for (size_t k = 0; b->usage.gpu_ms && k < COUNT_OF(places); k++) {
            struct latest_verdict *v = &all[places[k]];
            if (b->time.to_ms > v->until_ms ||
                (b->time.to_ms == v->until_ms && is_worse(b->verdict, v->verdict)))
                *v = (struct latest_verdict){b->time.to_ms, b->verdict};
        }
    }
    return all;
}

static int64_t describe(struct recorder *r, const struct device *d,
                        const struct known_device *known)
{
    struct db_value values[] = {db_integer(0),
                                db_integer(0),
                                db_integer(r->job->stream),
                                db_text(d->id),
                                db_text(d->name),
                                db_text(d->cluster),
                                db_text(d->host),
                                db_known(d->index != NOT_KNOWN, d->index),
                                db_text(d->model),
                                db_text(d->profile),
                                db_known(d->instance, d->instance ? r->device_ids[d->gpu] : 0),
                                db_integer(d->seen.from_ms)};
    values[1].integer = recorder_stamp(values + 2, COUNT_OF(values) - 3);
    if (known && known->stamp == values[1].integer)
        return known->id;
    values[0].integer = docket_take_ids(r->docket, 1);
    return db_number(
        r->db,
        "INSERT INTO devices (id, stamp, stream, key, name, cluster, host, gpu_index, model, "
        "profile, gpu, since_ms, until_ms, live, verdict) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $12, 1, 'unknown') "
        "ON CONFLICT (stream, key) DO UPDATE SET stamp = $2, name = $5, cluster = $6, host = $7, "
        "gpu_index = $8, model = $9, profile = $10, gpu = $11, live = 1 RETURNING id",
        values, COUNT_OF(values));
}

static void write_latest(struct recorder *r, size_t place, struct latest_verdict v)
{
    const struct device *d = &r->audit->devices.items[place];
    int64_t end_ms = r->docket->time.to_ms;
    bool is_seen = v.until_ms + r->audit->settings->slot_ms >= end_ms;
    is_seen &= v.verdict != VERDICT_UNKNOWN || d->seen.to_ms + MINUTE_MS >= end_ms;
    db_run(r->db,
           "UPDATE devices SET verdict = $2, util = $3, memory_mib = $4, power_mw = $5, "
           "memory_total_mib = coalesce($6, memory_total_mib), until_ms = coalesce($7, until_ms) "
           "WHERE id = $1",
           DB_VALUES(db_integer(r->device_ids[place]),
                     db_text(verdict_names[is_seen ? v.verdict : VERDICT_UNKNOWN]),
                     db_known(is_seen && d->latest.util >= 0, d->latest.util),
                     db_known(is_seen && d->latest.memory_mib >= 0, d->latest.memory_mib),
                     db_known(is_seen && d->latest.power >= 0, d->latest.power),
                     db_known(d->memory_total_mib >= 0, d->memory_total_mib),
                     db_time(MIN(d->seen.to_ms, end_ms))));
}

void record_devices(struct recorder *r)
{
    struct map known = {0};
    struct latest_verdict *verdicts = find_verdicts(r);
    load_live(r, &known);
    for (size_t i = 0; i < r->audit->devices.count; i++) {
        struct device d = r->audit->devices.items[i];
        struct known_device *old = map_remove(&known, text_of(d.id));
        d.seen.from_ms = MIN(d.seen.from_ms, r->docket->time.to_ms);
        r->device_ids[i] = describe(r, &d, old);
        write_latest(r, i, verdicts[i]);
        free(old);
    }
    EACH_ENTRY (gone, &known)
        db_run(r->db, "UPDATE devices SET live = 0, verdict = 'unknown' WHERE id = $1",
               DB_VALUES(db_integer(((struct known_device *)gone->value)->id)));
    map_release(&known, free);
    free(verdicts);
}
