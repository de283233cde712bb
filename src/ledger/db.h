/* db.h - the thin driver under the ledger, for SQLite and PostgreSQL. The SQL above it runs on
 * both: parameters are $1, $2 and so on, times and money are integers, and a truth is no number. A
 * connection is for one thread at a time.
 *
 * A failure sticks: later statements do nothing and give no rows, until db_check or db_commit
 * reports it. */
#ifndef GPUREAP_LEDGER_DB_H
#define GPUREAP_LEDGER_DB_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/instant.h"
#include "base/text.h"

enum db_type { DB_NULL, DB_INTEGER, DB_REAL, DB_TEXT, DB_BYTES };

struct db_value {
    enum db_type type;
    int64_t integer;
    double real;
    struct text text; /* Borrowed until the statement ends. */
};

static inline struct db_value db_integer(int64_t value)
{
    return (struct db_value){.type = DB_INTEGER, .integer = value};
}

/* NULL unless it is known. */
static inline struct db_value db_known(bool known, int64_t value)
{
    return (struct db_value){.type = known ? DB_INTEGER : DB_NULL, .integer = value};
}

/* TIME_NONE and TIME_NEVER are NULL. */
static inline struct db_value db_time(int64_t time_ms)
{
    return db_known(time_ms > TIME_NONE && time_ms < TIME_NEVER, time_ms);
}

static inline struct db_value db_real(double value)
{
    return (struct db_value){.type = DB_REAL, .real = value};
}

static inline struct db_value db_text(const char *text)
{
    return (struct db_value){.type = text ? DB_TEXT : DB_NULL, .text = text_of(text)};
}

static inline struct db_value db_bytes(struct text bytes)
{
    return (struct db_value){.type = DB_BYTES, .text = bytes};
}

struct db;
struct db_rows;

enum db_mode { DB_READ, DB_WRITE, DB_CREATE, DB_APART };

struct db *db_open_sqlite(const char *path, enum db_mode mode, struct error *err);
/* The address is a URL or connection string of libpq. */
struct db *db_open_postgres(const char *address, enum db_mode mode, struct error *err);
bool db_is_sqlite(const struct db *db);
void db_close(struct db *db); /* Accepts NULL. */
/* From now on it waits seconds for another writer and not minutes, as a dismissed worker does. */
void db_hurry(struct db *db);

typedef void db_loss_fn(const char *why);
#define DB_STRUCK_OFF "this instance was out of touch for too long, and others have taken its place"
/* Ties this connection to PostgreSQL, and all that the process opens later, to an instance of
 * crew.h. Once that is struck off, or if the database comes back without all that was committed,
 * each writer's turn fails, and calls `on_lost` with a text that lasts. */
void db_claim(struct db *db, int64_t instance, db_loss_fn *on_lost);

/* Reports and clears the failure, if there was one. Ends every query. */
int db_check(struct db *db, struct error *err);
/* A transaction that writes waits for its turn. One that reads sees one state throughout.
 * DB_CREATE is for one that defines tables.
 *
 * On PostgreSQL, DB_APART runs beside other writers, and is for rows that none of them changes. If
 * it never takes its turn, a commit that fails may yet have been made. */
void db_begin(struct db *db, enum db_mode mode);
/* Makes a DB_APART a DB_WRITE from here on. It does nothing to one that is that already. */
void db_take_turn(struct db *db);
/* Once it returns 0, the changes are on the disk. After a failure it undoes them all. */
int db_commit(struct db *db, struct error *err);
void db_undo(struct db *db);

/* Several statements, with no parameters. */
void db_script(struct db *db, const char *sql);
/* The same, for a script of the schema, which is in SQLite's words. */
void db_define(struct db *db, const char *sql);
/* Statements are compiled once, by their text. One text cannot be in use twice at once. */
struct db_rows *db_query(struct db *db, const char *sql, const struct db_value *values,
                         size_t count);
/* In a transaction it does not wait for a server's answer, so many in a row cost one round trip. */
void db_run(struct db *db, const char *sql, const struct db_value *values, size_t count);
/* Waits, and returns the number of rows changed. */
int64_t db_change(struct db *db, const char *sql, const struct db_value *values, size_t count);
/* The first column of the first row; 0 if there is none. */
int64_t db_number(struct db *db, const char *sql, const struct db_value *values, size_t count);

#define DB_VALUES(...)                                                                             \
    (const struct db_value[]){__VA_ARGS__},                                                        \
        sizeof((const struct db_value[]){__VA_ARGS__}) / sizeof(struct db_value)

/* False at the end, which ends the query. To leave earlier, call db_end. */
bool db_next(struct db_rows *rows);
void db_end(struct db_rows *rows);

/* Columns count from 0. Text lasts until the next row. NULL reads as 0, NULL or TIME_NONE. */
bool db_is_null(struct db_rows *rows, int column);
int64_t db_integer_at(struct db_rows *rows, int column);
int64_t db_time_at(struct db_rows *rows, int column);
double db_real_at(struct db_rows *rows, int column);
const char *db_text_at(struct db_rows *rows, int column);
char *db_copy_at(struct db_rows *rows, int column); /* The caller frees it. */
struct text db_bytes_at(struct db_rows *rows, int column);

/* The caller releases the list. */
string_list db_tables(struct db *db);

/* These two are for a transaction, and take little memory however large the table is. A row of no
 * values ends a load. */
typedef void db_visitor(void *context, const struct db_value *row, size_t count);
void db_scan(struct db *db, const char *table, db_visitor *visit, void *context);
void db_load(struct db *db, const char *table, const struct db_value *row, size_t count);

/* Copies one state of a whole file to another, while others go on writing. */
int db_copy_sqlite(struct db *from, struct db *to, struct error *err);

#endif
