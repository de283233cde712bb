#include "ledger/move.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "ledger/inbox_transfer.h"
#include "ledger/ledger.h"

/* It may hold a password, and is for the service's user even if root moves the ledger. */
static int write_address(int folder, const char *address)
{
    struct stat owner;
    struct text line = text_of(address);
    unlinkat(folder, LEDGER_ADDRESS_FILE, 0);
    int fd = openat(folder, LEDGER_ADDRESS_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = fd >= 0 && fstat(folder, &owner) == 0 &&
                      (geteuid() != 0 || fchown(fd, owner.st_uid, owner.st_gid) == 0) &&
                      file_write_at(fd, line.at, line.length, 0) == 0 &&
                      file_write_at(fd, "\n", 1, (int64_t)line.length) == 0 && fsync(fd) == 0;
    if (fd >= 0)
        close(fd);
    return is_written ? fsync(folder) : -1;
}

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
    if (rc == 0)
        rc = transfer_ledger(from, to, found, err);
    /* A command that waits for the file must then find that it is no longer the ledger. */
    if (rc == 0 && write_address(folder_fd, address) < 0)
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
