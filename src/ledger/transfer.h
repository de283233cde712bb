/* transfer.h - copies a ledger between SQLite and PostgreSQL, and proves the copy. */
#ifndef GPUREAP_LEDGER_TRANSFER_H
#define GPUREAP_LEDGER_TRANSFER_H

#include "ledger/db.h"

/* What both ledgers were found to hold. */
struct transfer {
    size_t tables;
    int64_t rows, gpu_ms, energy_mj, opportunity_cost;
};

/* Copies `from`, which is in a transaction, reads every value back, and commits only if all are
 * equal. Where `to` is a ledger already, it only compares them. */
int transfer_ledger(struct db *from, struct db *to, struct transfer *found, struct error *err);

#endif
