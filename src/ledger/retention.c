#include "ledger/retention.h"

#include "base/buffer.h"

enum { ROWS_AT_ONCE = 10000 };

/* Each of these returns whether there is more. The statement removes a table's oldest time, if that
 * is before $1. */
static bool prune_oldest(struct db *db, const char *sql, int64_t before_ms, int64_t *removed)
{
    int64_t rows = 0, more = 1;
    for (; more && rows < ROWS_AT_ONCE; rows += more)
        more = db_change(db, sql, DB_VALUES(db_integer(before_ms)));
    *removed += rows;
    return more > 0;
}

static bool prune_usage(struct db *db, struct pruning *p)
{
    return prune_oldest(
        db, "DELETE FROM usage WHERE from_ms = (SELECT min(from_ms) FROM usage) AND from_ms < $1",
        p->before_ms, &p->rows);
}

static bool prune_draws(struct db *db, struct pruning *p)
{
    return db_change(db,
                     "DELETE FROM draws WHERE from_ms < $1 AND "
                     "from_ms < (SELECT min(from_ms) FROM draws) + $2",
                     DB_VALUES(db_integer(p->before_ms), db_integer(6 * HOUR_MS))) > 0;
}

static bool prune_signals(struct db *db, struct pruning *p)
{
    return prune_oldest(
        db,
        "DELETE FROM signals WHERE from_ms = (SELECT min(from_ms) FROM signals) AND from_ms < $1",
        p->signals_before_ms, &(int64_t){0});
}

static bool prune_episodes(struct db *db, struct pruning *p)
{
    int64_t last = db_number(
        db, "SELECT max(id) FROM (SELECT id FROM episodes WHERE id > $1 ORDER BY id LIMIT $2) AS e",
        DB_VALUES(db_integer(p->last_id), db_integer(ROWS_AT_ONCE)));
    p->rows +=
        db_change(db,
                  "DELETE FROM episodes WHERE id > $1 AND id <= $2 AND until_ms < $3 AND "
                  "verdict NOT IN ('starved', 'suspect', 'zombie')",
                  DB_VALUES(db_integer(p->last_id), db_integer(last), db_integer(p->before_ms)));
    p->last_id = last;
    return last > 0;
}

/* The detail starts with the keys that say what the workload was, and those stay. */
static void shorten(struct db *db, int64_t id, const char *detail)
{
    const char *rest = strstr(detail, ",\"team\":");
    struct buffer shorter = {0};
    buffer_format(&shorter, "%.*s}", rest ? (int)(rest - detail) : 1, detail);
    db_run(db, "UPDATE workloads SET detail = $2, stamp = -1 WHERE id = $1",
           DB_VALUES(db_integer(id), db_text(buffer_string(&shorter))));
    buffer_release(&shorter);
}

static bool prune_workloads(struct db *db, struct pruning *p)
{
    int64_t last = db_number(
        db,
        "SELECT max(id) FROM (SELECT id FROM workloads WHERE id > $1 ORDER BY id LIMIT $2) AS w",
        DB_VALUES(db_integer(p->last_id), db_integer(ROWS_AT_ONCE)));
    ARRAY(int64_t) ids = {0};
    string_list details = {0};
    struct db_rows *rows =
        db_query(db,
                 "SELECT id, detail FROM workloads WHERE id > $1 AND id <= $2 AND until_ms < $3 "
                 "AND live = 0 "
                 "AND stamp <> -1 AND starved_ms + suspect_ms + zombie_ms = 0",
                 DB_VALUES(db_integer(p->last_id), db_integer(last), db_integer(p->before_ms)));
    while (db_next(rows)) {
        ARRAY_PUSH(ids, db_integer_at(rows, 0));
        string_list_format(&details, "%s", db_text_at(rows, 1));
    }
    for (size_t i = 0; i < ids.count; i++)
        shorten(db, ids.items[i], details.items[i]);
    free(ids.items);
    string_list_release(&details);
    p->last_id = last;
    return last > 0;
}

/* Time is the data's, so a clock that is far ahead removes nothing. */
int retention_prune(struct db *db, struct pruning *p, const struct settings *s, struct error *err)
{
    static bool (*const steps[])(struct db *, struct pruning *) = {
        prune_usage, prune_draws, prune_signals, prune_episodes, prune_workloads};
    db_begin(db, DB_WRITE);
    int64_t latest_ms = db_number(db, "SELECT max(judged_until_ms) FROM streams", NULL, 0);
    p->before_ms = instant_floor(latest_ms - s->retention_ms, DAY_MS);
    p->signals_before_ms = latest_ms - s->signal_retention_ms;
    if (!steps[p->step](db, p))
        p->step++;
    return db_commit(db, err);
}
