/* db_postgres.c - the driver for PostgreSQL. A query's rows are all fetched when it starts. */
#include <sodium.h>

#include "ledger/pg_dialect.h"
#include "ledger/pg_session.h"

extern const char schema_postgres_sql[];

enum { OID_BOOL = 16, OID_BYTEA = 17, OID_INT8 = 20, OID_INT4 = 23, OID_FLOAT8 = 701 };
enum { LOAD_BYTES = 1 << 20 };

struct connection {
    struct db db;
    struct pg_session session;
    int64_t changes;
    struct buffer loading;
};

struct statement {
    struct db_rows rows;
    PGresult *result;
    int row;
    string_list decoded; /* Of this row. */
};

static struct pg_session *session_of(struct db *db)
{
    return &((struct connection *)db)->session;
}

static void close_connection(struct db *db)
{
    pg_session_release(session_of(db));
    buffer_release(&((struct connection *)db)->loading);
}

static void begin(struct db *db, enum db_mode mode)
{
    pg_session_begin(session_of(db), mode);
}

static void take_turn(struct db *db)
{
    pg_session_take_turn(session_of(db));
}

static void commit(struct db *db)
{
    pg_session_commit(session_of(db));
}

static void undo(struct db *db)
{
    pg_session_undo(session_of(db));
}

static void script(struct db *db, const char *sql)
{
    if (pg_session_is_ready(session_of(db)))
        PQclear(pg_link_script(&session_of(db)->link, sql, false));
}

static void define(struct db *db, const char *sql)
{
    char *own = pg_dialect_schema(sql);
    string_list tables = db_tables(db);
    if (!tables.count)
        db_script(db, schema_postgres_sql);
    db_script(db, own);
    string_list_release(&tables);
    free(own);
}

static void scan(struct db *db, const char *table, db_visitor *visit, void *context)
{
    struct buffer sql = {0};
    buffer_format(&sql, "DECLARE of_%s NO SCROLL CURSOR FOR SELECT * FROM %s", table, table);
    db_script(db, sql.data);
    sql.length = 0;
    buffer_format(&sql, "FETCH 5000 FROM of_%s", table);
    while (db_visit(db, sql.data, visit, context))
        continue;
    sql.length = 0;
    buffer_format(&sql, "CLOSE of_%s", table);
    db_script(db, sql.data);
    buffer_release(&sql);
}

static void load(struct db *db, const char *table, const struct db_value *row, size_t count)
{
    struct buffer *lines = &((struct connection *)db)->loading;
    pg_dialect_add_row(lines, row, count);
    if (lines->length < (count ? LOAD_BYTES : 1))
        return;
    if (pg_session_is_ready(session_of(db)))
        pg_link_copy(&session_of(db)->link, table, (struct text){lines->data, lines->length});
    lines->length = 0;
}

static int64_t changes(struct db *db)
{
    return ((struct connection *)db)->changes;
}

static bool queue(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    struct pg_session *s = session_of(db);
    if (s->state != PG_BETWEEN && pg_session_is_ready(s))
        pg_link_queue(&s->link, sql, values, count);
    return s->state != PG_BETWEEN;
}

static void settle(struct db *db)
{
    pg_link_settle(&session_of(db)->link);
}

/* A change that is in no transaction gets its own, and so waits for its turn. */
static void start(struct db_rows *rows, const char *sql, const struct db_value *values,
                  size_t count)
{
    struct connection *c = (struct connection *)rows->db;
    struct statement *s = (struct statement *)rows;
    bool is_alone = c->session.state == PG_BETWEEN && !text_starts(text_of(sql), "SELECT");
    if (is_alone)
        pg_session_begin(&c->session, DB_WRITE);
    if (!db_has_failed(&c->db) && pg_session_is_ready(&c->session))
        s->result = pg_link_run(&c->session.link, sql, values, count);
    s->row = -1;
    c->changes = s->result ? strtoll(PQcmdTuples(s->result), NULL, 10) : 0;
    if (is_alone)
        (db_has_failed(&c->db) ? pg_session_undo : pg_session_commit)(&c->session);
}

static void forget_row(struct statement *s)
{
    string_list_release(&s->decoded);
    s->decoded = (string_list){0};
}

static bool next(struct db_rows *rows)
{
    struct statement *s = (struct statement *)rows;
    forget_row(s);
    return ++s->row < PQntuples(s->result);
}

static void end(struct db_rows *rows)
{
    struct statement *s = (struct statement *)rows;
    forget_row(s);
    PQclear(s->result);
    s->result = NULL;
}

static int width(struct db_rows *rows)
{
    return PQnfields(((struct statement *)rows)->result);
}

/* NULL for NULL. */
static const char *cell_at(struct db_rows *rows, int column)
{
    const struct statement *s = (struct statement *)rows;
    if (PQgetisnull(s->result, s->row, column))
        return NULL;
    const char *cell = PQgetvalue(s->result, s->row, column);
    return PQftype(s->result, column) != OID_BOOL ? cell : cell[0] == 't' ? "1" : "0";
}

static enum db_type type_at(struct db_rows *rows, int column)
{
    Oid type = PQftype(((struct statement *)rows)->result, column);
    return !cell_at(rows, column)                                     ? DB_NULL
           : type == OID_INT8 || type == OID_INT4 || type == OID_BOOL ? DB_INTEGER
           : type == OID_FLOAT8                                       ? DB_REAL
           : type == OID_BYTEA                                        ? DB_BYTES
                                                                      : DB_TEXT;
}

static double real_at(struct db_rows *rows, int column)
{
    const char *cell = cell_at(rows, column);
    return cell ? strtod(cell, NULL) : 0;
}

static int64_t integer_at(struct db_rows *rows, int column)
{
    enum db_type type = type_at(rows, column);
    if (type != DB_REAL)
        return type == DB_NULL ? 0 : strtoll(cell_at(rows, column), NULL, 10);
    double real = real_at(rows, column);
    return real >= 0x1p63 ? INT64_MAX : real > -0x1p63 ? (int64_t)real : INT64_MIN;
}

static char *keep_for_row(struct db_rows *rows, char *own)
{
    ARRAY_PUSH(((struct statement *)rows)->decoded, own);
    return own;
}

static int digit_value(char digit)
{
    return (digit & 15) + 9 * (digit >> 6);
}

/* The cell is "\x" and two digits for each byte. libsodium's decoder is slow on purpose. */
static struct text decode_bytes(struct db_rows *rows, const char *cell)
{
    size_t length = strlen(cell) / 2 - 1;
    char *bytes = keep_for_row(rows, alloc_zeroed(length + 1, 1));
    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)(16 * digit_value(cell[2 * i + 2]) + digit_value(cell[2 * i + 3]));
    return (struct text){bytes, length};
}

static const char *text_at(struct db_rows *rows, int column)
{
    const char *cell = cell_at(rows, column);
    if (cell && type_at(rows, column) == DB_BYTES)
        return decode_bytes(rows, cell).at;
    if (!cell || !strchr(cell, '\xF4'))
        return cell;
    char *own = keep_for_row(rows, alloc_string(cell, strlen(cell)));
    pg_dialect_restore_text(own);
    return own;
}

static struct text bytes_at(struct db_rows *rows, int column)
{
    const char *cell = cell_at(rows, column);
    return cell && type_at(rows, column) == DB_BYTES ? decode_bytes(rows, cell)
                                                     : text_of(text_at(rows, column));
}

static const struct db_driver driver = {
    .rows_size = sizeof(struct statement),
    .tables_sql = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1",
    .close = close_connection,
    .begin = begin,
    .commit = commit,
    .undo = undo,
    .script = script,
    .define = define,
    .scan = scan,
    .load = load,
    .changes = changes,
    .take_turn = take_turn,
    .queue = queue,
    .settle = settle,
    .start = start,
    .next = next,
    .end = end,
    .release = end,
    .width = width,
    .type_at = type_at,
    .integer_at = integer_at,
    .real_at = real_at,
    .text_at = text_at,
    .bytes_at = bytes_at,
};

struct db *db_open_postgres(const char *address, enum db_mode mode, struct error *err)
{
    if (!pg_link_is_address(address) || sodium_init() < 0) {
        error_write(err,
                    "expected an address, such as postgresql://gpureap@db.example.org/gpureap; "
                    "in a password, write / as %%2F and @ as %%40");
        return NULL;
    }
    struct connection *c = alloc_zeroed(1, sizeof *c);
    c->db.driver = &driver;
    c->session = pg_session_make(&c->db, address, mode);
    pg_session_is_ready(&c->session);
    if (db_check(&c->db, err) == 0)
        return &c->db;
    db_close(&c->db);
    return NULL;
}

void db_claim(struct db *db, int64_t instance, db_loss_fn *on_lost)
{
    pg_session_claim(session_of(db), instance, on_lost);
}
