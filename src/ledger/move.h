/* move.h - moves a folder's ledger from SQLite to PostgreSQL. */
#ifndef GPUREAP_LEDGER_MOVE_H
#define GPUREAP_LEDGER_MOVE_H

#include "ledger/transfer.h"

#define MOVED_FILE "ledger.db.moved"

/* On success the folder names the database, and its old ledger is MOVED_FILE. If it is cut short,
 * it can be run again. */
int move_ledger(const char *folder, const char *address, struct transfer *found, struct error *err);

#endif
