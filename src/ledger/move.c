#include "ledger/move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "ledger/inbox_transfer.h"
#include "ledger/ledger.h"

/* Only the last to close the file leaves it whole by itself, so nobody else may have it open. */
static int copy(const char *folder, int folder_fd, const char *address, struct transfer *found,
                struct error *err)
{
    struct db *from = ledger_open_file(folder, DB_WRITE, err),
              *to = from ? db_open_postgres(address, DB_CREATE, err) : NULL;
    int rc = to ? 0 : -1;
    if (rc == 0) {
        db_hurry(from);
        db_script(from, "PRAGMA locking_mode = EXCLUSIVE");
        db_begin(from, DB_WRITE);
        if (db_check(from, err) < 0)
            rc = error_prefix(err, "another command is using the ledger");
    }
    /* Never committed, so the file keeps its format. */
    if (rc == 0 && ledger_lay_out(from, err) < 0)
        rc = -1;
    if (rc == 0)
        rc = transfer_ledger(from, to, found, err);
    /* A command that waits for the file must then find that it is no longer the ledger. */
    if (rc == 0 && address_write(folder_fd, address) < 0)
        rc = error_set(err, "%s: %s; run this again", folder, strerror(errno));
    if (rc == 0)
        rc = inbox_upload(folder, to, err);
    db_close(to);
    db_close(from);
    return rc;
}

int move_ledger(const char *folder, const char *address, struct transfer *found, struct error *err)
{
    if (access(folder, F_OK) < 0)
        return error_set(err, "%s: %s", folder, strerror(errno));
    int lock = ledger_lock(folder, err), rc = lock < 0 ? -1 : 0;
    if (rc == 0 && faccessat(lock, LEDGER_FILE, F_OK, 0) < 0 &&
        faccessat(lock, LEDGER_ADDRESS_FILE, F_OK, 0) == 0)
        rc = error_set(err, "%s: this ledger is on PostgreSQL already", folder);
    if (rc == 0 && faccessat(lock, MOVED_FILE, F_OK, 0) == 0)
        rc = error_set(err, "%s/" MOVED_FILE " exists, and was left alone", folder);
    if (rc == 0)
        rc = copy(folder, lock, address, found, err);
    if (rc == 0 && (renameat(lock, LEDGER_FILE, lock, MOVED_FILE) < 0 || fsync(lock) < 0))
        rc = error_set(err, "%s: %s; run this again", folder, strerror(errno));
    if (lock >= 0)
        close(lock);
    return rc;
}
