/* pg_link.h - one connection to PostgreSQL, which no call waits on for ever.
 *
 * A call that fails sets the failure of `db` and gives NULL or false. If no answer came, it also
 * drops the connection. The caller clears each result. */
#ifndef GPUREAP_LEDGER_PG_LINK_H
#define GPUREAP_LEDGER_PG_LINK_H

#include <libpq-fe.h>

#include "ledger/db_driver.h"

struct pg_link {
    struct db *db;
    PGconn *handle;      /* NULL while it is down. */
    struct map prepared; /* The names of statements, by their text and types. */
    int queued;          /* Statements whose answers have not been read. */
};

bool pg_link_is_address(const char *address);
bool pg_link_connect(struct pg_link *l, const char *address);
void pg_link_drop(struct pg_link *l);
/* For one that is idle: whether the server still has it. */
bool pg_link_is_up(struct pg_link *l);

/* These give the last statement's result. With `takes_turn`, it waits only as long as a writer does
 * for another. */
PGresult *pg_link_script(struct pg_link *l, const char *sql, bool takes_turn);
PGresult *pg_link_run(struct pg_link *l, const char *sql, const struct db_value *values,
                      size_t count);
/* Sends a statement, whose failure shows once the link is settled. Every other call settles it. */
void pg_link_queue(struct pg_link *l, const char *sql, const struct db_value *values, size_t count);
bool pg_link_settle(struct pg_link *l);
/* Adds lines of COPY to a table. */
void pg_link_copy(struct pg_link *l, const char *table, struct text lines);

#endif
