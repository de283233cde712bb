#include "ledger/streams.h"

int64_t streams_find(struct db *db, const char *cluster, const char *tenant)
{
    const struct db_value names[] = {db_text(cluster), db_text(tenant)};
    int64_t id =
        db_number(db, "SELECT id FROM streams WHERE cluster = $1 AND tenant = $2", names, 2);
    if (id)
        return id;
    db_run(db, "INSERT INTO streams (cluster, tenant) VALUES ($1, $2) ON CONFLICT DO NOTHING",
           names, 2);
    return db_number(db, "SELECT id FROM streams WHERE cluster = $1 AND tenant = $2", names, 2);
}

int64_t streams_judged_until_ms(struct db *db, int64_t stream)
{
    int64_t until_ms = db_number(db, "SELECT judged_until_ms FROM streams WHERE id = $1",
                                 DB_VALUES(db_integer(stream)));
    return until_ms ? until_ms : TIME_NONE;
}

int64_t streams_counted_until_ms(struct db *db, const char *device_key)
{
    int64_t until_ms =
        db_number(db,
                  "SELECT max(s.judged_until_ms) FROM streams s CROSS JOIN devices d "
                  "WHERE s.tenant = '' AND d.stream = s.id AND d.key = $1 AND d.live = 1",
                  DB_VALUES(db_text(device_key)));
    return until_ms ? until_ms : TIME_NONE;
}

bool streams_other_has_heard(struct db *db, int64_t stream, const char *tenant,
                             const char *device_key, int64_t since_ms)
{
    return db_number(
        db,
        "SELECT count(*) FROM streams s CROSS JOIN devices d WHERE s.id <> $1 AND "
        "s.tenant IN ('', $2) AND d.stream = s.id AND d.key = $3 AND d.until_ms > $4",
        DB_VALUES(db_integer(stream), db_text(tenant), db_text(device_key), db_integer(since_ms)));
}

int64_t streams_hold(struct db *db, int64_t stream)
{
    db_run(db, "UPDATE streams SET fresh_until_ms = fresh_until_ms WHERE id = $1",
           DB_VALUES(db_integer(stream)));
    return streams_judged_until_ms(db, stream);
}

void streams_advance(struct db *db, int64_t stream, int64_t judged_until_ms, int64_t fresh_until_ms)
{
    db_run(db, "UPDATE streams SET judged_until_ms = $2, fresh_until_ms = $3 WHERE id = $1",
           DB_VALUES(db_integer(stream), db_integer(judged_until_ms), db_integer(fresh_until_ms)));
}

struct buffer streams_load_state(struct db *db, int64_t stream, enum state_part part)
{
    struct buffer state = {0};
    struct db_rows *rows =
        db_query(db, "SELECT bytes FROM stream_states WHERE stream = $1 AND part = $2",
                 DB_VALUES(db_integer(stream), db_integer(part)));
    while (db_next(rows)) {
        struct text bytes = db_bytes_at(rows, 0);
        buffer_add(&state, bytes.at, bytes.length);
    }
    return state;
}

void streams_save_state(struct db *db, int64_t stream, enum state_part part,
                        const struct buffer *state)
{
    db_run(db,
           "INSERT INTO stream_states (stream, part, bytes) VALUES ($1, $2, $3) "
           "ON CONFLICT (stream, part) DO UPDATE SET bytes = excluded.bytes",
           DB_VALUES(db_integer(stream), db_integer(part),
                     db_bytes((struct text){state->data, state->length})));
}

/* Work that left the GPUs that were freed for it unused cannot use them, whatever the reason. */
static void drop_unhelped(struct db *db, int64_t stream)
{
    db_run(db,
           "DELETE FROM waits WHERE stream = $1 AND gpus <= (SELECT count(*) FROM devices WHERE "
           "stream = $1 AND live = 1 AND verdict = 'free') AND gpus <= (SELECT sum(a.gpus) FROM "
           "actions a JOIN workloads w ON w.id = a.workload WHERE w.stream = $1 AND "
           "a.stopped_ms >= waits.since_ms)",
           DB_VALUES(db_integer(stream)));
}

void streams_save_waits(struct db *db, int64_t stream, const struct roster *roster)
{
    db_run(db, "DELETE FROM waits WHERE stream = $1", DB_VALUES(db_integer(stream)));
    for (size_t i = 0; i < roster->waits.count; i++) {
        const struct wait *w = &roster->waits.items[i];
        if (w->time.to_ms == TIME_NEVER)
            db_run(db,
                   "INSERT INTO waits (stream, cluster, gpus, since_ms) VALUES ($1, $2, $3, $4)",
                   DB_VALUES(db_integer(stream), db_text(w->cluster), db_integer(MAX(w->count, 1)),
                             db_integer(w->time.from_ms)));
    }
    if (roster->waits.count)
        drop_unhelped(db, stream);
}
