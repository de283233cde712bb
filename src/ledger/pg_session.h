/* pg_session.h - transactions on PostgreSQL that behave as SQLite's do: writers take turns, and a
 * commit that fails has changed nothing. A lost connection is made anew between transactions. */
#ifndef GPUREAP_LEDGER_PG_SESSION_H
#define GPUREAP_LEDGER_PG_SESSION_H

#include "ledger/pg_link.h"

/* The first half of each advisory lock's key, so that schemas stand apart. All of an instance's
 * connections share a lock whose second half is its id. */
#define PG_SCHEMA "(SELECT oid::int FROM pg_namespace WHERE nspname = current_schema())"

enum { PG_RECEIPT_DAYS = 30 }; /* For which each connection's last is kept. */

struct pg_session {
    struct pg_link link;
    char *address;
    bool only_reads;
    enum { PG_BETWEEN, PG_READING, PG_APART, PG_WRITING } state;
    int64_t id, commits; /* As in gpureap_receipts. */
};

struct pg_session pg_session_make(struct db *db, const char *address, enum db_mode mode);
void pg_session_release(struct pg_session *s);

/* Whether a statement can be sent. If not, the failure is set. */
bool pg_session_is_ready(struct pg_session *s);
void pg_session_begin(struct pg_session *s, enum db_mode mode);
void pg_session_take_turn(struct pg_session *s);
void pg_session_commit(struct pg_session *s);
void pg_session_undo(struct pg_session *s);
/* As db_claim. */
void pg_session_claim(struct pg_session *s, int64_t instance, db_loss_fn *on_lost);

#endif
