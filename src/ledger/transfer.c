#include "ledger/transfer.h"

#include <xxhash.h>

#include "ledger/ledger.h"

struct loading {
    struct db *db;
    const char *table;
};

/* Of a table's rows, in any order. */
struct digest {
    int64_t rows;
    uint64_t sum;
};

static void load_row(void *loading, const struct db_value *row, size_t count)
{
    const struct loading *l = loading;
    db_load(l->db, l->table, row, count);
}

/* A new ledger has a row in some tables. */
static void copy_table(struct db *from, struct db *to, const char *table)
{
    struct buffer sql = {0};
    buffer_format(&sql, "DELETE FROM %s", table);
    db_script(to, sql.data);
    buffer_release(&sql);
    db_scan(from, table, load_row, &(struct loading){to, table});
    db_load(to, table, NULL, 0);
}

static void digest_row(void *digest, const struct db_value *row, size_t count)
{
    struct digest *d = digest;
    uint64_t hash = 0;
    for (const struct db_value *v = row; v < row + count; v++) {
        double real = v->real + 0.0; /* SQLite keeps no negative zero. */
        hash = v->type == DB_INTEGER ? XXH64(&v->integer, sizeof v->integer, hash)
               : v->type == DB_REAL  ? XXH64(&real, sizeof real, hash)
                                     : XXH64(v->text.at, v->text.length, hash + v->type);
    }
    d->sum += hash;
    d->rows++;
}

static int check_both(struct db *from, struct db *to, const char *table, struct error *err)
{
    return db_check(from, err) < 0 || db_check(to, err) < 0 ? error_prefix(err, "%s", table) : 0;
}

static int compare_table(struct db *from, struct db *to, const char *table, struct transfer *found,
                         struct error *err)
{
    struct digest own = {0}, copy = {0};
    db_scan(from, table, digest_row, &own);
    db_scan(to, table, digest_row, &copy);
    if (check_both(from, to, table, err) < 0)
        return -1;
    found->tables++;
    found->rows += own.rows;
    return own.rows == copy.rows && own.sum == copy.sum
               ? 0
               : error_set(err, "the table %s differs, with %lld rows here and %lld there", table,
                           (long long)own.rows, (long long)copy.rows);
}

static void read_totals(struct db *db, struct transfer *found)
{
    for (struct db_rows *rows = db_query(db,
                                         "SELECT sum(gpu_ms), sum(energy_mj), "
                                         "sum(opportunity_cost) FROM totals WHERE period = 'all'",
                                         NULL, 0);
         db_next(rows);) {
        found->gpu_ms = db_integer_at(rows, 0);
        found->energy_mj = db_integer_at(rows, 1);
        found->opportunity_cost = db_integer_at(rows, 2);
    }
}

static int transfer_tables(struct db *from, struct db *to, bool is_new, struct transfer *found,
                           struct error *err)
{
    /* The ledger's own, and none that someone has added beside them. */
    struct db *blank = ledger_open_temporary(err);
    string_list tables = blank ? db_tables(blank) : (string_list){0};
    int rc = blank ? db_check(blank, err) : -1;
    for (size_t i = 0; rc == 0 && i < tables.count; i++) {
        if (is_new)
            copy_table(from, to, tables.items[i]);
        rc = compare_table(from, to, tables.items[i], found, err);
    }
    string_list_release(&tables);
    db_close(blank);
    return rc < 0 && !is_new ? error_prefix(err, "that database holds another ledger") : rc;
}

int transfer_ledger(struct db *from, struct db *to, struct transfer *found, struct error *err)
{
    *found = (struct transfer){0};
    if (db_number(from, "SELECT format < $1 FROM gpureap", DB_VALUES(db_integer(LEDGER_FORMAT))))
        return error_set(err, "start \"gpureap serve\" once, to bring the ledger up to date");
    db_begin(to, DB_CREATE);
    int format = ledger_lay_out(to, err);
    if (format < 0 || transfer_tables(from, to, format == 0, found, err) < 0) {
        db_undo(to);
        return -1;
    }
    read_totals(to, found);
    return db_commit(to, err);
}
