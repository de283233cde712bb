/* db_driver.h - what db.c asks of each kind of database. db.h has the contracts. */
#ifndef GPUREAP_LEDGER_DB_DRIVER_H
#define GPUREAP_LEDGER_DB_DRIVER_H

#include "base/map.h"
#include "ledger/db.h"

/* How long a writer waits for its turn. */
enum { DB_PATIENCE_MS = 120000, DB_HURRY_MS = 2000 };

/* These two are the first members of the driver's own. */
struct db {
    const struct db_driver *driver;
    struct map statements;
    struct error failure;
    bool is_hurried;
};

struct db_rows {
    struct db *db;
};

/* After a failure, only close, undo, settle, end and release are called. */
struct db_driver {
    size_t rows_size;
    const char *tables_sql;
    void (*close)(struct db *db);
    void (*begin)(struct db *db, enum db_mode mode);
    void (*commit)(struct db *db);
    void (*undo)(struct db *db);
    void (*script)(struct db *db, const char *sql);
    void (*define)(struct db *db, const char *sql);
    void (*scan)(struct db *db, const char *table, db_visitor *visit, void *context);
    void (*load)(struct db *db, const char *table, const struct db_value *row, size_t count);
    int64_t (*changes)(struct db *db);

    /* Optional. `queue` is false if the statement must be started instead, and `settle` waits for
     * those that were queued. */
    void (*take_turn)(struct db *db);
    bool (*queue)(struct db *db, const char *sql, const struct db_value *values, size_t count);
    void (*settle)(struct db *db);

    void (*start)(struct db_rows *rows, const char *sql, const struct db_value *values,
                  size_t count);
    bool (*next)(struct db_rows *rows);
    void (*end)(struct db_rows *rows);
    void (*release)(struct db_rows *rows);
    int (*width)(struct db_rows *rows);
    enum db_type (*type_at)(struct db_rows *rows, int column);
    int64_t (*integer_at)(struct db_rows *rows, int column);
    double (*real_at)(struct db_rows *rows, int column);
    const char *(*text_at)(struct db_rows *rows, int column);
    struct text (*bytes_at)(struct db_rows *rows, int column);
};

static inline bool db_has_failed(const struct db *db)
{
    return db->failure.text[0];
}

bool db_is_hurried(const struct db *db);
/* Gives `visit` each row of a query, and returns how many there were. */
size_t db_visit(struct db *db, const char *sql, db_visitor *visit, void *context);

#endif
