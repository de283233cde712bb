#include "base/alloc.h"
#include "base/worker.h"
#include "ledger/db_driver.h"

enum { MOST_STATEMENTS = 256 };

void db_hurry(struct db *db)
{
    db->is_hurried = true;
}

bool db_is_hurried(const struct db *db)
{
    return db->is_hurried || worker_is_dismissed();
}

static void release_statement(void *statement)
{
    struct db_rows *rows = statement;
    rows->db->driver->release(rows);
    free(rows);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    map_release(&db->statements, release_statement);
    db->driver->close(db);
    free(db);
}

static void end_queries(struct db *db)
{
    EACH_ENTRY (entry, &db->statements)
        db_end(entry->value);
    if (db->statements.count > MOST_STATEMENTS) {
        map_release(&db->statements, release_statement);
        db->statements = (struct map){0};
    }
}

int db_check(struct db *db, struct error *err)
{
    end_queries(db);
    if (db->driver->settle)
        db->driver->settle(db);
    if (!db_has_failed(db))
        return 0;
    error_write(err, "%s", db->failure.text);
    db->failure.text[0] = 0;
    return -1;
}

void db_script(struct db *db, const char *sql)
{
    if (!db_has_failed(db))
        db->driver->script(db, sql);
}

void db_define(struct db *db, const char *sql)
{
    if (!db_has_failed(db))
        db->driver->define(db, sql);
}

void db_begin(struct db *db, enum db_mode mode)
{
    if (!db_has_failed(db))
        db->driver->begin(db, mode);
}

void db_take_turn(struct db *db)
{
    if (!db_has_failed(db) && db->driver->take_turn)
        db->driver->take_turn(db);
}

void db_undo(struct db *db)
{
    db_check(db, &(struct error){""});
    db->driver->undo(db);
}

int db_commit(struct db *db, struct error *err)
{
    end_queries(db);
    if (!db_has_failed(db))
        db->driver->commit(db);
    int rc = db_check(db, err);
    if (rc < 0)
        db_undo(db);
    return rc;
}

struct db_rows *db_query(struct db *db, const char *sql, const struct db_value *values,
                         size_t count)
{
    struct map_entry *entry = map_put(&db->statements, text_of(sql));
    if (!entry->value)
        entry->value = alloc_zeroed(1, db->driver->rows_size);
    struct db_rows *rows = entry->value;
    rows->db = db;
    db_end(rows);
    if (!db_has_failed(db))
        db->driver->start(rows, sql, values, count);
    return rows;
}

bool db_next(struct db_rows *rows)
{
    if (!db_has_failed(rows->db) && rows->db->driver->next(rows))
        return true;
    db_end(rows);
    return false;
}

void db_end(struct db_rows *rows)
{
    rows->db->driver->end(rows);
}

int64_t db_change(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    for (struct db_rows *rows = db_query(db, sql, values, count); db_next(rows);)
        continue;
    return db_has_failed(db) ? 0 : db->driver->changes(db);
}

void db_run(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    if (!db_has_failed(db) && !(db->driver->queue && db->driver->queue(db, sql, values, count)))
        db_change(db, sql, values, count);
}

int64_t db_number(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    struct db_rows *rows = db_query(db, sql, values, count);
    int64_t number = db_next(rows) ? db_integer_at(rows, 0) : 0;
    db_end(rows);
    return number;
}

bool db_is_null(struct db_rows *rows, int column)
{
    return rows->db->driver->type_at(rows, column) == DB_NULL;
}

int64_t db_integer_at(struct db_rows *rows, int column)
{
    return rows->db->driver->integer_at(rows, column);
}

int64_t db_time_at(struct db_rows *rows, int column)
{
    return db_is_null(rows, column) ? TIME_NONE : db_integer_at(rows, column);
}

double db_real_at(struct db_rows *rows, int column)
{
    return rows->db->driver->real_at(rows, column);
}

const char *db_text_at(struct db_rows *rows, int column)
{
    return rows->db->driver->text_at(rows, column);
}

char *db_copy_at(struct db_rows *rows, int column)
{
    const char *text = db_text_at(rows, column);
    return text ? alloc_string(text, strlen(text)) : NULL;
}

struct text db_bytes_at(struct db_rows *rows, int column)
{
    return rows->db->driver->bytes_at(rows, column);
}

static struct db_value value_at(struct db_rows *rows, int column)
{
    switch (rows->db->driver->type_at(rows, column)) {
    case DB_INTEGER:
        return db_integer(db_integer_at(rows, column));
    case DB_REAL:
        return db_real(db_real_at(rows, column));
    case DB_TEXT:
        return db_text(db_text_at(rows, column));
    case DB_BYTES:
        return db_bytes(db_bytes_at(rows, column));
    default:
        return (struct db_value){0};
    }
}

size_t db_visit(struct db *db, const char *sql, db_visitor *visit, void *context)
{
    ARRAY(struct db_value) row = {0};
    size_t count = 0;
    for (struct db_rows *rows = db_query(db, sql, NULL, 0); db_next(rows); count++) {
        row.count = 0;
        for (int i = 0, width = db->driver->width(rows); i < width; i++)
            ARRAY_PUSH(row, value_at(rows, i));
        visit(context, row.items, row.count);
    }
    free(row.items);
    return count;
}

string_list db_tables(struct db *db)
{
    string_list names = {0};
    for (struct db_rows *rows = db_query(db, db->driver->tables_sql, NULL, 0); db_next(rows);)
        string_list_format(&names, "%s", db_text_at(rows, 0));
    return names;
}

void db_scan(struct db *db, const char *table, db_visitor *visit, void *context)
{
    if (!db_has_failed(db))
        db->driver->scan(db, table, visit, context);
}

void db_load(struct db *db, const char *table, const struct db_value *row, size_t count)
{
    if (!db_has_failed(db))
        db->driver->load(db, table, row, count);
}
