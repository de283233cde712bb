#include "ledger/pg_session.h"

#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/worker.h"

#define TAKE_TURN "SELECT pg_advisory_xact_lock(" PG_SCHEMA ", 1735423346)"

enum { NAP_US = 200000 };

/* Of the process. Set once, before it has other connections. */
static struct {
    int64_t instance;
    db_loss_fn *on_lost;
} claim;

/* Of the process's latest commit. */
static struct receipt {
    int64_t connection, serial, at_ms;
} latest;
static pthread_mutex_t latest_lock = PTHREAD_MUTEX_INITIALIZER;

struct pg_session pg_session_make(struct db *db, const char *address, enum db_mode mode)
{
    struct pg_session s = {.link.db = db,
                           .address = alloc_string(address, strlen(address)),
                           .only_reads = mode == DB_READ};
    randombytes_buf(&s.id, sizeof s.id);
    s.id &= INT64_MAX;
    return s;
}

void pg_session_release(struct pg_session *s)
{
    pg_link_drop(&s->link);
    free(s->address);
}

/* The first value of the last statement; 0 if there is none. */
static int64_t run(struct pg_session *s, const char *sql, bool takes_turn)
{
    PGresult *r = db_has_failed(s->link.db) ? NULL : pg_link_script(&s->link, sql, takes_turn);
    int64_t number = PQntuples(r) ? strtoll(PQgetvalue(r, 0, 0), NULL, 10) : 0;
    PQclear(r);
    return number;
}

static void lose_claim(struct pg_session *s, const char *why)
{
    error_write(&s->link.db->failure, "%s", why);
    claim.on_lost(why);
}

/* The last of this connection's commits that the database has. */
static int64_t read_serial(struct pg_session *s, int64_t connection)
{
    char sql[100];
    snprintf(sql, sizeof sql, "SELECT serial FROM gpureap_receipts WHERE connection = %lld",
             (long long)connection);
    return run(s, sql, true);
}

static void show_instance(struct pg_session *s)
{
    char sql[200];
    snprintf(sql, sizeof sql, "SELECT pg_advisory_lock_shared(" PG_SCHEMA ", %lld)",
             (long long)claim.instance);
    run(s, sql, true);
}

/* A replica that lagged, or a backup, lacks what the service takes to be written. */
static void renew_claim(struct pg_session *s)
{
    pthread_mutex_lock(&latest_lock);
    struct receipt known = latest;
    pthread_mutex_unlock(&latest_lock);
    show_instance(s);
    if (instant_now() - known.at_ms < (PG_RECEIPT_DAYS - 1) * DAY_MS &&
        read_serial(s, known.connection) < known.serial && !db_has_failed(s->link.db))
        lose_claim(s, "the database has lost changes that it had committed");
}

bool pg_session_is_ready(struct pg_session *s)
{
    struct db *db = s->link.db;
    if (s->state != PG_BETWEEN && !s->link.handle)
        error_write(&db->failure, "PostgreSQL: the connection was lost");
    if (s->state != PG_BETWEEN || pg_link_is_up(&s->link) || !pg_link_connect(&s->link, s->address))
        return !db_has_failed(db);
    if (s->only_reads)
        run(s, "SET default_transaction_read_only = on", true);
    if (claim.instance)
        renew_claim(s);
    if (db_has_failed(db))
        pg_link_drop(&s->link);
    return !db_has_failed(db);
}

void pg_session_undo(struct pg_session *s)
{
    struct error *failure = &s->link.db->failure, before = *failure;
    s->state = PG_BETWEEN;
    pg_link_settle(&s->link);
    if (!s->link.handle || PQtransactionStatus(s->link.handle) == PQTRANS_IDLE)
        return;
    failure->text[0] = 0;
    run(s, "ROLLBACK", true);
    if (failure->text[0])
        pg_link_drop(&s->link);
    *failure = before;
}

/* The lock on its row keeps the instance from being struck off before this transaction ends. */
void pg_session_take_turn(struct pg_session *s)
{
    char sql[300] = TAKE_TURN;
    if (s->state != PG_APART || !pg_session_is_ready(s))
        return;
    if (claim.instance)
        snprintf(sql, sizeof sql,
                 TAKE_TURN "; SELECT id FROM gpureap_instances WHERE id = %lld FOR KEY SHARE",
                 (long long)claim.instance);
    s->state = PG_WRITING;
    if (pg_link_settle(&s->link) && run(s, sql, true) != claim.instance &&
        !db_has_failed(s->link.db))
        lose_claim(s, DB_STRUCK_OFF);
}

void pg_session_begin(struct pg_session *s, enum db_mode mode)
{
    if (s->state != PG_BETWEEN)
        error_write(&s->link.db->failure, "cannot start a transaction within a transaction");
    if (!pg_session_is_ready(s))
        return;
    run(s, mode == DB_READ ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" : "BEGIN", true);
    s->state = mode == DB_READ ? PG_READING : PG_APART;
    if (mode != DB_APART)
        pg_session_take_turn(s);
    if (db_has_failed(s->link.db))
        pg_session_undo(s);
}

/* With the writers' turn, the transaction in doubt has ended. False if it cannot be told yet. */
static bool read_receipt(struct pg_session *s, bool *was_committed)
{
    s->link.db->failure.text[0] = 0;
    if (pg_session_is_ready(s))
        run(s, "BEGIN; " TAKE_TURN, true);
    *was_committed = read_serial(s, s->id) == s->commits;
    pg_session_undo(s);
    return !db_has_failed(s->link.db);
}

/* A worker that took a commit for a failure would count its hours again, so it asks until it is
 * dismissed. Others have someone waiting, who is told of the doubt. */
static void settle_doubt(struct pg_session *s)
{
    struct error *failure = &s->link.db->failure, cause = *failure;
    bool was_committed, is_known;
    while (!(is_known = read_receipt(s, &was_committed)) && worker_current() &&
           !worker_is_dismissed())
        usleep(NAP_US);
    failure->text[0] = 0;
    if (!was_committed)
        error_write(failure, "%s%s", cause.text, is_known ? "" : "; the change may have been made");
}

void pg_session_commit(struct pg_session *s)
{
    char sql[300] = "COMMIT";
    bool writes = s->state == PG_WRITING;
    if (!pg_session_is_ready(s) || !pg_link_settle(&s->link))
        return;
    if (writes)
        snprintf(sql, sizeof sql,
                 "INSERT INTO gpureap_receipts VALUES (%lld, %lld, now()) ON CONFLICT (connection) "
                 "DO UPDATE SET serial = excluded.serial, at = excluded.at; COMMIT",
                 (long long)s->id, (long long)++s->commits);
    run(s, sql, false);
    pg_session_undo(s);
    if (writes && db_has_failed(s->link.db) && !s->link.handle)
        settle_doubt(s);
    if (!writes || db_has_failed(s->link.db))
        return;
    pthread_mutex_lock(&latest_lock);
    latest = (struct receipt){s->id, s->commits, instant_now()};
    pthread_mutex_unlock(&latest_lock);
}

void pg_session_claim(struct pg_session *s, int64_t instance, db_loss_fn *on_lost)
{
    claim.instance = instance;
    claim.on_lost = on_lost;
    show_instance(s);
}
