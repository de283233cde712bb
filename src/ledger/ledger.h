/* ledger.h - the service's memory: one database, which its data folder holds or names. schema.sql
 * has the tables. */
#ifndef GPUREAP_LEDGER_LEDGER_H
#define GPUREAP_LEDGER_LEDGER_H

#include "base/zone.h"
#include "ledger/address.h"
#include "ledger/db.h"

#define LEDGER_FILE "ledger.db"
enum { LEDGER_FORMAT = 2 };

/* DB_CREATE makes the folder and the ledger if need be. Every mode refuses a newer format, and what
 * is no ledger. Errors name the file. */
struct db *ledger_open(const char *folder, enum db_mode mode, struct error *err);
/* The same, but never a database that the folder names. */
struct db *ledger_open_file(const char *folder, enum db_mode mode, struct error *err);
/* To the newest format, which the service needs. */
int ledger_upgrade(struct db *db, struct error *err);
/* Within a transaction, brings the tables up to date. Returns the format that they had: 0 for none.
 */
int ledger_lay_out(struct db *db, struct error *err);

/* A new one, which is gone once it is closed. */
struct db *ledger_open_temporary(struct error *err);

/* The zone of its days and months. Only the name is set, for zone_open. */
struct zone ledger_zone(struct db *db);
/* Refuses another zone than the one that is kept. */
int ledger_check_zone(const struct zone *kept, const struct zone *asked, struct error *err);

/* Takes the folder for one service, until the descriptor is closed or the process ends. */
int ledger_lock(const char *folder, struct error *err);

/* One line of the append-only record. What does not apply is NULL or 0. */
struct event {
    int64_t at_ms;
    const char *actor;          /* "gpureap" for the service itself. */
    const char *action;         /* "finding.raised", "token.created". */
    const char *tenant, *owner; /* Who may see it, beside the operator. */
    int64_t workload, finding;
    const char *text;
};

void ledger_add_event(struct db *db, const struct event *event);

/* Whether it is a demo's. */
bool ledger_is_simulated(struct db *db);

#endif
