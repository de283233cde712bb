/* inbox_transfer.h - carries the samples that wait between a folder and PostgreSQL. */
#ifndef GPUREAP_LEDGER_INBOX_TRANSFER_H
#define GPUREAP_LEDGER_INBOX_TRANSFER_H

#include "ledger/db.h"

/* Moves the folder's into the table, which it makes if need be. If it is cut short, it can be done
 * again. */
int inbox_upload(const char *folder, struct db *db, struct error *err);
/* Copies the table's into the folder, as the caller's transaction sees them. */
int inbox_download(struct db *db, const char *folder, struct error *err);

#endif
