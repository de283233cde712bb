#include "ledger/pg_link.h"

#include <endian.h>
#include <poll.h>

#include "ledger/pg_dialect.h"

enum { LEAST_VERSION = 140000, MOST_PREPARED = 1000, MOST_VALUES = 64, LOOK_MS = 100 };
enum { MOST_QUEUED = 1000 };
/* A statement may work for this many times as long as a writer waits for its turn. */
enum { WORK_PER_TURN = 5 };

/* The server is to notice a client that is gone, since that may hold the writers' turn. A plan that
 * was made while a table was small is to suit it once it is large. */
static const char session[] =
    "SET client_min_messages = error; SET jit = off; SET extra_float_digits = 3;"
    "SET bytea_output = hex; SET default_transaction_isolation = 'read committed';"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    "SET tcp_user_timeout = 25000; SET client_connection_check_interval = 1000;"
    "SET idle_session_timeout = 0; SET enable_seqscan = off;"
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off';"
    "SELECT current_schema(), pg_is_in_recovery()";

/* libpq's messages have more lines, of advice. */
static void fail(struct pg_link *l, const char *message)
{
    error_write(&l->db->failure, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

void pg_link_drop(struct pg_link *l)
{
    PQfinish(l->handle);
    map_release(&l->prepared, free);
    *l = (struct pg_link){.db = l->db};
}

static PGresult *give_up(struct pg_link *l, const char *message)
{
    fail(l, message ? message : PQerrorMessage(l->handle));
    pg_link_drop(l);
    return NULL;
}

static bool is_readable(struct pg_link *l, int patience_ms)
{
    return poll(&(struct pollfd){PQsocket(l->handle), POLLIN, 0}, 1, patience_ms) > 0;
}

bool pg_link_is_up(struct pg_link *l)
{
    while (l->handle && is_readable(l, 0))
        if (!PQconsumeInput(l->handle))
            pg_link_drop(l);
    return l->handle;
}

static bool await_result(struct pg_link *l, bool takes_turn)
{
    for (int64_t began_ms = instant_monotonic(); l->handle && PQisBusy(l->handle);) {
        int64_t most_ms = db_is_hurried(l->db) ? DB_HURRY_MS : DB_PATIENCE_MS;
        if (instant_monotonic() - began_ms > most_ms * (takes_turn ? 1 : WORK_PER_TURN))
            give_up(l, takes_turn ? "the database is locked, or does not answer"
                                  : "the database did not answer in time");
        else if (is_readable(l, LOOK_MS) && !PQconsumeInput(l->handle))
            give_up(l, NULL);
    }
    return l->handle;
}

static void note_failure(struct pg_link *l, const PGresult *result)
{
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
        fail(l, message ? message : PQresultErrorMessage(result));
}

static PGresult *collect(struct pg_link *l, int was_sent, bool takes_turn)
{
    if (!was_sent)
        return give_up(l, NULL);
    PGresult *last = NULL;
    for (PGresult *next; PQresultStatus(last) != PGRES_COPY_IN && await_result(l, takes_turn) &&
                         (next = PQgetResult(l->handle));) {
        note_failure(l, next);
        PQclear(last);
        last = next;
    }
    if (l->handle && PQstatus(l->handle) != CONNECTION_OK)
        give_up(l, NULL);
    if (!db_has_failed(l->db))
        return last;
    PQclear(last);
    return NULL;
}

bool pg_link_settle(struct pg_link *l)
{
    if (l->queued && !PQpipelineSync(l->handle))
        give_up(l, NULL);
    while (l->queued && await_result(l, false)) {
        PGresult *result = PQgetResult(l->handle);
        if (result)
            note_failure(l, result);
        l->queued = PQresultStatus(result) != PGRES_PIPELINE_SYNC;
        PQclear(result);
        if (PQstatus(l->handle) != CONNECTION_OK || (!l->queued && !PQexitPipelineMode(l->handle)))
            give_up(l, NULL);
    }
    return !db_has_failed(l->db);
}

PGresult *pg_link_script(struct pg_link *l, const char *sql, bool takes_turn)
{
    return pg_link_settle(l) ? collect(l, PQsendQuery(l->handle, sql), takes_turn) : NULL;
}

static const char *find_unfitness(struct pg_link *l)
{
    if (PQserverVersion(l->handle) < LEAST_VERSION)
        return "version 14 or later is needed";
    if (strcmp(PQparameterStatus(l->handle, "server_encoding"), "UTF8") != 0)
        return "the database's encoding must be UTF8";
    PGresult *r = pg_link_script(l, session, true);
    const char *problem = !r                            ? "it refused the session's settings"
                          : PQgetisnull(r, 0, 0)        ? "no schema of the search_path exists"
                          : *PQgetvalue(r, 0, 1) == 't' ? "this server is a standby"
                                                        : NULL;
    PQclear(r);
    return problem;
}

/* A "/" or "@" in a URL's password puts some of it in another part, which errors would quote. */
static bool is_misplaced(const PQconninfoOption *o)
{
    struct text key = text_of(o->keyword);
    return text_is(key, "port")
               ? o->val[strspn(o->val, "0123456789,")]
               : text_is_any(key, "host|dbname") && o->val[0] && strchr(o->val + 1, '@');
}

bool pg_link_is_address(const char *address)
{
    PQconninfoOption *options = address[0] ? PQconninfoParse(address, NULL) : NULL;
    bool is_address = options;
    for (const PQconninfoOption *o = options; is_address && o->keyword; o++)
        is_address = !o->val || !is_misplaced(o);
    PQconninfoFree(options);
    return is_address;
}

static void ignore_notice(void *context, const char *message)
{
    (void)context, (void)message;
}

/* The address overrides what precedes it. */
bool pg_link_connect(struct pg_link *l, const char *address)
{
    static const char *const keys[] = {
        "connect_timeout", "keepalives_idle",           "keepalives_interval", "tcp_user_timeout",
        "dbname",          "fallback_application_name", "client_encoding",     NULL};
    const char *values[] = {"5", "10", "5", "25000", address, "gpureap", "UTF8", NULL};
    l->handle = PQconnectdbParams(keys, values, true);
    if (PQstatus(l->handle) != CONNECTION_OK)
        return give_up(l, NULL);
    PQsetNoticeProcessor(l->handle, ignore_notice, NULL);
    const char *problem = find_unfitness(l);
    if (problem)
        give_up(l, problem);
    return !problem;
}

/* All in binary. */
struct parameters {
    Oid types[MOST_VALUES];
    const char *values[MOST_VALUES];
    int lengths[MOST_VALUES], formats[MOST_VALUES];
    uint64_t numbers[MOST_VALUES];
    struct buffer texts[MOST_VALUES];
};

static void set_parameter(struct parameters *p, size_t i, const struct db_value *v)
{
    static const Oid types[] = {
        [DB_NULL] = 16, [DB_INTEGER] = 20, [DB_REAL] = 701, [DB_TEXT] = 25, [DB_BYTES] = 17};
    enum db_type type = pg_dialect_type(v);
    struct text bytes = {v->text.at ? v->text.at : "", v->text.length};
    p->texts[i] = (struct buffer){0};
    if (type == DB_TEXT) {
        char *whole = alloc_string(bytes.at, bytes.length);
        pg_dialect_add_text(&p->texts[i], whole);
        free(whole);
        bytes = text_of(buffer_string(&p->texts[i]));
    } else if (type != DB_BYTES) {
        memcpy(&p->numbers[i], type == DB_REAL ? (const void *)&v->real : &v->integer, 8);
        p->numbers[i] = htobe64(p->numbers[i]);
        bytes = (struct text){(const char *)&p->numbers[i], 8};
    }
    p->types[i] = types[type];
    p->values[i] = type == DB_NULL ? NULL : bytes.at;
    p->lengths[i] = (int)bytes.length;
    p->formats[i] = 1;
}

static char *prepare(struct pg_link *l, const char *sql, const struct db_value *values,
                     const Oid *types, size_t count)
{
    struct buffer name = {0}, own = {0};
    if (!pg_link_settle(l))
        return NULL;
    if (l->prepared.count >= MOST_PREPARED) {
        PQclear(pg_link_script(l, "DEALLOCATE ALL", false));
        if (db_has_failed(l->db))
            return NULL;
        map_release(&l->prepared, free);
        l->prepared = (struct map){0};
    }
    buffer_format(&name, "s%zu", l->prepared.count);
    pg_dialect_statement(&own, sql, values, count);
    PQclear(collect(l, PQsendPrepare(l->handle, name.data, buffer_string(&own), (int)count, types),
                    false));
    buffer_release(&own);
    if (db_has_failed(l->db))
        buffer_release(&name);
    return db_has_failed(l->db) ? NULL : buffer_take(&name);
}

static const char *find_prepared(struct pg_link *l, const char *sql, const struct db_value *values,
                                 const Oid *types, size_t count)
{
    struct buffer key = {0};
    buffer_add(&key, sql, strlen(sql) + 1);
    buffer_add(&key, types, count * sizeof *types);
    char *name = map_get(&l->prepared, (struct text){key.data, key.length});
    if (!name && (name = prepare(l, sql, values, types, count)))
        map_put(&l->prepared, (struct text){key.data, key.length})->value = name;
    buffer_release(&key);
    return name;
}

/* A statement that is not queued waits for those that are. */
static bool send_statement(struct pg_link *l, const char *sql, const struct db_value *values,
                           size_t count, bool is_queued)
{
    struct parameters p;
    if (count > MOST_VALUES)
        return give_up(l, "a statement has too many parameters");
    for (size_t i = 0; i < count; i++)
        set_parameter(&p, i, &values[i]);
    const char *name = find_prepared(l, sql, values, p.types, count);
    if (name && (is_queued || pg_link_settle(l)) &&
        ((is_queued && !PQenterPipelineMode(l->handle)) ||
         !PQsendQueryPrepared(l->handle, name, (int)count, p.values, p.lengths, p.formats, 0)))
        give_up(l, NULL);
    for (size_t i = 0; i < count; i++)
        buffer_release(&p.texts[i]);
    return !db_has_failed(l->db);
}

PGresult *pg_link_run(struct pg_link *l, const char *sql, const struct db_value *values,
                      size_t count)
{
    return send_statement(l, sql, values, count, false) ? collect(l, true, false) : NULL;
}

void pg_link_queue(struct pg_link *l, const char *sql, const struct db_value *values, size_t count)
{
    if (send_statement(l, sql, values, count, true) && ++l->queued >= MOST_QUEUED)
        pg_link_settle(l);
}

void pg_link_copy(struct pg_link *l, const char *table, struct text lines)
{
    struct buffer sql = {0};
    buffer_format(&sql, "COPY %s FROM STDIN", table);
    PGresult *ready = pg_link_script(l, sql.data, false);
    if (ready)
        PQclear(collect(l,
                        PQputCopyData(l->handle, lines.at, (int)lines.length) == 1 &&
                            PQputCopyEnd(l->handle, NULL) == 1,
                        false));
    PQclear(ready);
    buffer_release(&sql);
}
