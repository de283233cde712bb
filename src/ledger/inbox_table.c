/* inbox_table.c - an inbox on PostgreSQL, which any instance adds to. A leader marks what it has
 * read with its term, and removes nothing else. So a former leader cannot hide a body from the
 * present one. To read a body twice does no harm. */
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/worker.h"
#include "ledger/inbox.h"

enum { BODIES_AT_ONCE = 100 };

struct table {
    struct inbox inbox;
    struct pool *pool;
    int64_t stream, term;
    /* A body is in the head before it gets its id, so all of this term up to that id are. */
    atomic_int_least64_t last_id;
    int64_t sealed_id;
};

static void note_id(struct table *t, int64_t id)
{
    for (int64_t last = t->last_id; last < id;)
        atomic_compare_exchange_weak(&t->last_id, &last, id);
}

static int append(struct inbox *inbox, struct text body, int64_t latest_ms, struct error *err)
{
    struct table *t = (struct table *)inbox;
    struct db *db = pool_take(t->pool, err);
    if (!db)
        return -1;
    db_begin(db, DB_APART);
    note_id(t, db_number(db,
                         "INSERT INTO gpureap_inbox (stream, term, latest_ms, body) "
                         "VALUES ($1, $2, $3, $4) RETURNING id",
                         DB_VALUES(db_integer(t->stream), db_integer(t->term),
                                   db_integer(latest_ms), db_bytes(body))));
    int rc = db_commit(db, err);
    pool_give(t->pool, db);
    return rc < 0 ? error_prefix(err, "cannot keep the samples") : 0;
}

static void collect_body(struct table *t, struct db *db, int64_t id, inbox_reader *read,
                         void *context)
{
    struct db_rows *row = db_query(db, "SELECT body, term = 0 FROM gpureap_inbox WHERE id = $1",
                                   DB_VALUES(db_integer(id)));
    while (db_next(row)) {
        int64_t latest_ms = read(context, db_bytes_at(row, 0), db_integer_at(row, 1));
        db_run(db, "UPDATE gpureap_inbox SET term = $2, latest_ms = $3 WHERE id = $1 AND term < $2",
               DB_VALUES(db_integer(id), db_integer(t->term), db_integer(latest_ms)));
    }
    note_id(t, id);
}

/* Returns how many there were; or -1. */
static int collect_some(struct table *t, struct db *db, inbox_reader *read, void *context,
                        struct error *err)
{
    int64_t ids[BODIES_AT_ONCE];
    int count = 0;
    struct db_rows *rows = db_query(
        db,
        "SELECT id FROM gpureap_inbox WHERE stream = $1 AND term < $2 ORDER BY term, id LIMIT $3",
        DB_VALUES(db_integer(t->stream), db_integer(t->term), db_integer(BODIES_AT_ONCE)));
    while (db_next(rows))
        ids[count++] = db_integer_at(rows, 0);
    if (!count)
        return db_check(db, err);
    db_begin(db, DB_APART);
    for (int i = 0; i < count; i++)
        collect_body(t, db, ids[i], read, context);
    return db_commit(db, err) < 0 ? -1 : count;
}

static int collect(struct inbox *inbox, struct db *db, inbox_reader *read, void *context,
                   struct error *err)
{
    int count = BODIES_AT_ONCE;
    while (count == BODIES_AT_ONCE)
        count = worker_is_dismissed() ? error_set(err, "it was interrupted")
                                      : collect_some((struct table *)inbox, db, read, context, err);
    return count < 0 ? error_prefix(err, "cannot read the samples that wait") : 0;
}

static void seal(struct inbox *inbox)
{
    struct table *t = (struct table *)inbox;
    t->sealed_id = t->last_id;
}

/* After a failure, the next window removes them. */
static void discard(struct inbox *inbox, struct db *db, int64_t before_ms)
{
    const struct table *t = (struct table *)inbox;
    db_begin(db, DB_APART);
    db_run(db,
           "DELETE FROM gpureap_inbox WHERE stream = $1 AND term = $2 AND id <= $3 AND "
           "latest_ms < $4",
           DB_VALUES(db_integer(t->stream), db_integer(t->term), db_integer(t->sealed_id),
                     db_integer(before_ms)));
    db_commit(db, &(struct error){""});
}

static void close_table(struct inbox *inbox)
{
    free(inbox);
}

struct inbox *inbox_open_table(struct pool *pool, int64_t stream, int64_t term)
{
    static const struct inbox_ops ops = {append, collect, seal, discard, close_table};
    struct table *t = alloc_zeroed(1, sizeof *t);
    *t = (struct table){.inbox.ops = &ops, .pool = pool, .stream = stream, .term = term};
    return &t->inbox;
}

int inbox_relay(struct db *db, int64_t stream, struct text body, struct error *err)
{
    db_begin(db, DB_APART);
    bool has_room = db_change(
        db,
        "INSERT INTO gpureap_inbox (stream, term, latest_ms, body) SELECT $1, 0, 0, $2 FROM "
        "gpureap_inbox WHERE stream = $1 AND term = 0 HAVING count(*) < $3 AND "
        "coalesce(sum(length(body)), 0) < $4 AND NOT EXISTS (SELECT 1 FROM gpureap_posts WHERE "
        "stream = $1 AND is_full)",
        DB_VALUES(db_integer(stream), db_bytes(body), db_integer(LIMIT_RELAYED_BODIES),
                  db_integer(LIMIT_RELAYED_BYTES)));
    if (db_commit(db, err) < 0)
        return error_prefix(err, "cannot keep the samples");
    return has_room ? 0 : error_set(err, "its stream has no leader, or that has no room for more");
}
