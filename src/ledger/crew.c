#include "ledger/crew.h"

#include "ledger/pg_session.h"

extern const char schema_crew_sql[];

#define CONNECTIONS_OF_INSTANCE                                                                    \
    "FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid::int = " PG_SCHEMA     \
    " AND objid::bigint = $1 AND database = (SELECT oid FROM pg_database WHERE datname = "         \
    "current_database())"

/* One statement, in a transaction of its own. Returns its first value; or -1. */
static int64_t ask(struct db *db, const char *sql, const struct db_value *values, size_t count,
                   struct error *err)
{
    db_begin(db, DB_APART);
    int64_t number = db_number(db, sql, values, count);
    return db_commit(db, err) < 0 ? -1 : number;
}

/* The same, but that a failure sticks. */
static void tell(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    struct error err = {""};
    if (ask(db, sql, values, count, &err) < 0)
        db->failure = err;
}

bool crew_is_laid_out(struct db *db)
{
    return db_number(db,
                     "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND "
                     "tablename = 'gpureap_instances'",
                     NULL, 0);
}

int crew_lay_out(struct db *db, struct error *err)
{
    if (crew_is_laid_out(db))
        return 0;
    db_begin(db, DB_CREATE);
    if (!crew_is_laid_out(db))
        db_script(db, schema_crew_sql);
    return db_commit(db, err);
}

int crew_join(struct db *db, struct instance *own, db_loss_fn *on_lost, struct error *err)
{
    db_begin(db, DB_APART);
    db_run(db, "DELETE FROM gpureap_receipts WHERE at < now() - $1 * interval '1 day'",
           DB_VALUES(db_integer(PG_RECEIPT_DAYS)));
    own->id =
        db_number(db,
                  "INSERT INTO gpureap_instances (name, clusters, alone) VALUES ($1, $2, $3 = 1) "
                  "RETURNING id",
                  DB_VALUES(db_text(own->name), db_text(own->clusters), db_integer(own->is_alone)));
    if (own->id)
        db_claim(db, own->id, on_lost);
    return db_commit(db, err);
}

int crew_beat(struct db *db, int64_t instance, struct error *err)
{
    return (int)ask(
        db,
        "UPDATE gpureap_instances SET beat = beat + 1, beat_at = now() WHERE id = $1 RETURNING 1",
        DB_VALUES(db_integer(instance)), err);
}

bool crew_is_connected(struct db *db, int64_t instance)
{
    return !db_number(db, "SELECT count(*) = 0 " CONNECTIONS_OF_INSTANCE,
                      DB_VALUES(db_integer(instance)));
}

/* If it is paused in a transaction, that holds its row, and perhaps the writers' turn. */
int crew_strike_off(struct db *db, const struct instance *other, struct error *err)
{
    const struct db_value values[] = {db_integer(other->id), db_integer(other->beat)};
    if (ask(db, "SELECT count(pg_terminate_backend(pid)) " CONNECTIONS_OF_INSTANCE, values, 1,
            err) < 0)
        return -1;
    return (int)ask(db,
                    "DELETE FROM gpureap_instances WHERE id IN (SELECT id FROM gpureap_instances "
                    "WHERE id = $1 AND beat = $2 FOR UPDATE SKIP LOCKED) RETURNING 1",
                    values, 2, err);
}

void crew_leave(struct db *db, int64_t instance)
{
    ask(db, "DELETE FROM gpureap_instances WHERE id = $1", DB_VALUES(db_integer(instance)),
        &(struct error){""});
}

static void read_instances(struct db *db, struct crew *c, bool has_sources)
{
    struct db_rows *rows = db_query(
        db,
        "SELECT id, beat, orders, news, name, clusters, alone, beat_at < now() - interval '4 s', "
        "CASE WHEN $1 = 1 THEN sources END, failed_at > now() - interval '10 min' FROM "
        "gpureap_instances ORDER BY id",
        DB_VALUES(db_integer(has_sources)));
    while (db_next(rows)) {
        struct instance own = {.id = db_integer_at(rows, 0),
                               .beat = db_integer_at(rows, 1),
                               .orders = db_integer_at(rows, 2),
                               .news = db_integer_at(rows, 3),
                               .name = db_copy_at(rows, 4),
                               .clusters = db_copy_at(rows, 5),
                               .is_alone = db_integer_at(rows, 6),
                               .is_silent = db_integer_at(rows, 7),
                               .is_ailing = db_integer_at(rows, 9)};
        struct text sources = db_bytes_at(rows, 8);
        buffer_add(&own.sources, sources.at, sources.length);
        ARRAY_PUSH(c->instances, own);
    }
}

int crew_read_instances(struct db *db, struct crew *c, struct error *err)
{
    read_instances(db, c, false);
    return db_check(db, err);
}

int crew_read(struct db *db, struct crew *c, struct error *err)
{
    db_begin(db, DB_READ);
    read_instances(db, c, true);
    struct db_rows *rows =
        db_query(db,
                 "SELECT id, instance, gpus, cluster, tenant, is_full, term FROM (SELECT id, "
                 "cluster, tenant FROM streams UNION ALL SELECT 0, '', '') s LEFT JOIN "
                 "gpureap_posts ON stream = id ORDER BY id",
                 NULL, 0);
    while (db_next(rows))
        ARRAY_PUSH(c->posts,
                   (struct post){db_integer_at(rows, 0), db_integer_at(rows, 1),
                                 db_integer_at(rows, 2), db_copy_at(rows, 3), db_copy_at(rows, 4),
                                 db_integer_at(rows, 5), db_integer_at(rows, 6)});
    return db_commit(db, err);
}

const struct instance *crew_find(const struct crew *c, int64_t instance)
{
    for (size_t i = 0; i < c->instances.count; i++)
        if (c->instances.items[i].id == instance)
            return &c->instances.items[i];
    return NULL;
}

void crew_release(struct crew *c)
{
    for (size_t i = 0; i < c->instances.count; i++) {
        free(c->instances.items[i].name);
        free(c->instances.items[i].clusters);
        buffer_release(&c->instances.items[i].sources);
    }
    for (size_t i = 0; i < c->posts.count; i++) {
        free(c->posts.items[i].cluster);
        free(c->posts.items[i].tenant);
    }
    free(c->instances.items);
    free(c->posts.items);
    *c = (struct crew){0};
}

/* The time is in a term, so that a database which has lost one does not give it out again. */
int64_t crew_take_post(struct db *db, int64_t instance, int64_t stream, struct error *err)
{
    return ask(
        db,
        "INSERT INTO gpureap_posts AS p (stream, instance, term) VALUES ($1, $2, 1000 * "
        "extract(epoch FROM now())) ON CONFLICT (stream) DO UPDATE SET instance = $2, term = "
        "greatest(p.term + 1, excluded.term) WHERE coalesce(p.instance, $2) = $2 RETURNING term",
        DB_VALUES(db_integer(stream), db_integer(instance)), err);
}

void crew_give_up_post(struct db *db, int64_t stream, int64_t term)
{
    tell(db, "UPDATE gpureap_posts SET instance = NULL WHERE stream = $1 AND term = $2",
         DB_VALUES(db_integer(stream), db_integer(term)));
}

void crew_tell_of_post(struct db *db, int64_t stream, int64_t term, int64_t gpus, bool is_full)
{
    tell(db, "UPDATE gpureap_posts SET gpus = $3, is_full = $4 = 1 WHERE stream = $1 AND term = $2",
         DB_VALUES(db_integer(stream), db_integer(term), db_integer(gpus), db_integer(is_full)));
}

void crew_tell_of_failure(struct db *db, int64_t instance)
{
    tell(db, "UPDATE gpureap_instances SET failed_at = now() WHERE id = $1",
         DB_VALUES(db_integer(instance)));
}

void crew_tell_of_instance(struct db *db, const struct instance *own)
{
    tell(db, "UPDATE gpureap_instances SET orders = $2, news = $3, sources = $4 WHERE id = $1",
         DB_VALUES(db_integer(own->id), db_integer(own->orders), db_integer(own->news),
                   db_bytes((struct text){own->sources.data, own->sources.length})));
}

void crew_pass_time(struct db *db, int64_t elapsed_ms)
{
    tell(db, "UPDATE reclaiming SET steady_ms = steady_ms + $1", DB_VALUES(db_integer(elapsed_ms)));
}

int64_t crew_reserve_ids(struct db *db, int64_t count, struct error *err)
{
    return ask(db,
               "UPDATE gpureap_ids SET next_id = greatest(next_id, (SELECT next_id FROM gpureap)) "
               "+ $1 RETURNING next_id - $1",
               DB_VALUES(db_integer(count)), err);
}
