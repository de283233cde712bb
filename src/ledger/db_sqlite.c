/* db_sqlite.c - the driver for SQLite. */
#include <pthread.h>
#include <sqlite3.h>

#include "base/alloc.h"
#include "ledger/db_driver.h"

enum { NAP_MS = 5 };

struct connection {
    struct db db;
    sqlite3 *handle;
};

struct statement {
    struct db_rows rows;
    sqlite3_stmt *compiled; /* NULL if it did not compile. */
};

static sqlite3 *handle_of(struct db *db)
{
    return ((struct connection *)db)->handle;
}

static sqlite3_stmt *compiled_of(struct db_rows *rows)
{
    return ((struct statement *)rows)->compiled;
}

static void fail(struct db *db)
{
    int cause = sqlite3_system_errno(handle_of(db)), code = sqlite3_errcode(handle_of(db)) & 0xff;
    bool has_cause = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    error_write(&db->failure, "%s%s%s", sqlite3_errmsg(handle_of(db)), has_cause ? ": " : "",
                has_cause ? strerror(cause) : "");
}

static void close_connection(struct db *db)
{
    sqlite3_close(handle_of(db));
}

static void script(struct db *db, const char *sql)
{
    if (sqlite3_exec(handle_of(db), sql, NULL, NULL, NULL) != SQLITE_OK)
        fail(db);
}

static void begin(struct db *db, enum db_mode mode)
{
    if (mode == DB_CREATE)
        db_script(db, "PRAGMA journal_mode = WAL");
    db_script(db, mode == DB_READ ? "BEGIN" : "BEGIN IMMEDIATE");
}

static void commit(struct db *db)
{
    script(db, "COMMIT");
}

static void undo(struct db *db)
{
    if (!sqlite3_get_autocommit(handle_of(db)))
        sqlite3_exec(handle_of(db), "ROLLBACK", NULL, NULL, NULL);
}

static void scan(struct db *db, const char *table, db_visitor *visit, void *context)
{
    struct buffer sql = {0};
    buffer_format(&sql, "SELECT * FROM %s", table);
    db_visit(db, sql.data, visit, context);
    buffer_release(&sql);
}

static void load(struct db *db, const char *table, const struct db_value *row, size_t count)
{
    struct buffer sql = {0};
    buffer_format(&sql, "INSERT INTO %s VALUES (", table);
    for (size_t i = 1; i <= count; i++)
        buffer_add_string(&sql, i < count ? "?," : "?)");
    if (count)
        db_run(db, buffer_string(&sql), row, count);
    buffer_release(&sql);
}

static int64_t changes(struct db *db)
{
    return sqlite3_changes(handle_of(db));
}

/* SQLite numbers $N in order of appearance, but ?N by N. No statement quotes a dollar sign. */
static void compile(struct statement *s, const char *sql)
{
    char *own = alloc_string(sql, strlen(sql));
    for (char *c = own; (c = strchr(c, '$'));)
        *c = '?';
    if (sqlite3_prepare_v3(handle_of(s->rows.db), own, -1, SQLITE_PREPARE_PERSISTENT, &s->compiled,
                           NULL) != SQLITE_OK)
        fail(s->rows.db);
    free(own);
}

static int bind_value(sqlite3_stmt *s, int place, const struct db_value *v)
{
    switch (v->type) {
    case DB_INTEGER:
        return sqlite3_bind_int64(s, place, v->integer);
    case DB_REAL:
        return sqlite3_bind_double(s, place, v->real);
    case DB_TEXT:
        return sqlite3_bind_text64(s, place, v->text.at, v->text.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case DB_BYTES:
        return sqlite3_bind_blob64(s, place, v->text.at ? v->text.at : "", v->text.length,
                                   SQLITE_STATIC);
    default:
        return sqlite3_bind_null(s, place);
    }
}

static void start(struct db_rows *rows, const char *sql, const struct db_value *values,
                  size_t count)
{
    if (!compiled_of(rows))
        compile((struct statement *)rows, sql);
    for (size_t i = 0; i < count && !db_has_failed(rows->db); i++)
        if (bind_value(compiled_of(rows), (int)i + 1, &values[i]) != SQLITE_OK)
            fail(rows->db);
}

static bool next(struct db_rows *rows)
{
    int rc = sqlite3_step(compiled_of(rows));
    if (rc != SQLITE_ROW && rc != SQLITE_DONE)
        fail(rows->db);
    return rc == SQLITE_ROW;
}

static void end(struct db_rows *rows)
{
    sqlite3_reset(compiled_of(rows));
}

static void release(struct db_rows *rows)
{
    sqlite3_finalize(compiled_of(rows));
}

static int width(struct db_rows *rows)
{
    return sqlite3_column_count(compiled_of(rows));
}

static enum db_type type_at(struct db_rows *rows, int column)
{
    static const enum db_type types[] = {[SQLITE_INTEGER] = DB_INTEGER,
                                         [SQLITE_FLOAT] = DB_REAL,
                                         [SQLITE_TEXT] = DB_TEXT,
                                         [SQLITE_BLOB] = DB_BYTES,
                                         [SQLITE_NULL] = DB_NULL};
    return types[sqlite3_column_type(compiled_of(rows), column)];
}

static int64_t integer_at(struct db_rows *rows, int column)
{
    return sqlite3_column_int64(compiled_of(rows), column);
}

static double real_at(struct db_rows *rows, int column)
{
    return sqlite3_column_double(compiled_of(rows), column);
}

static const char *text_at(struct db_rows *rows, int column)
{
    return (const char *)sqlite3_column_text(compiled_of(rows), column);
}

static struct text bytes_at(struct db_rows *rows, int column)
{
    const char *bytes = sqlite3_column_blob(compiled_of(rows), column);
    return (struct text){bytes, (size_t)sqlite3_column_bytes(compiled_of(rows), column)};
}

static const struct db_driver driver = {
    .rows_size = sizeof(struct statement),
    .tables_sql = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') "
                  "AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name",
    .close = close_connection,
    .begin = begin,
    .commit = commit,
    .undo = undo,
    .script = script,
    .define = script,
    .scan = scan,
    .load = load,
    .changes = changes,
    .start = start,
    .next = next,
    .end = end,
    .release = release,
    .width = width,
    .type_at = type_at,
    .integer_at = integer_at,
    .real_at = real_at,
    .text_at = text_at,
    .bytes_at = bytes_at,
};

/* Counting its memory would make all connections share one lock. */
static void configure(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int wait_for_writer(void *db, int naps)
{
    sqlite3_sleep(NAP_MS);
    return naps * NAP_MS < (db_is_hurried(db) ? DB_HURRY_MS : DB_PATIENCE_MS);
}

struct db *db_open_sqlite(const char *path, enum db_mode mode, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
    struct connection *c = alloc_zeroed(1, sizeof *c);
    struct db *db = &c->db;
    db->driver = &driver;
    int flags =
        SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | (mode == DB_CREATE ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path, &c->handle, flags, NULL) != SQLITE_OK)
        fail(db);
    sqlite3_busy_handler(c->handle, wait_for_writer, db);
    db_script(db, mode == DB_READ ? "PRAGMA query_only = 1"
                                  : "PRAGMA synchronous = FULL; PRAGMA cache_size = -8000;"
                                    "PRAGMA journal_size_limit = 67108864");
    if (db_check(db, err) == 0)
        return db;
    db_close(db);
    return NULL;
}

bool db_is_sqlite(const struct db *db)
{
    return db->driver == &driver;
}

int db_copy_sqlite(struct db *from, struct db *to, struct error *err)
{
    sqlite3_backup *backup = sqlite3_backup_init(handle_of(to), "main", handle_of(from), "main");
    int stepped = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    return stepped == SQLITE_DONE ? 0 : error_set(err, "%s", sqlite3_errstr(stepped));
}
