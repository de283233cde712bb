#include "ledger/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "ledger/inbox_transfer.h"
#include "ledger/ledger.h"
#include "ledger/transfer.h"

static int sync_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), rc = fd < 0 ? -1 : fsync(fd);
    if (fd >= 0)
        close(fd);
    return rc;
}

/* A backup is a file of SQLite, wherever the ledger is. */
static int write_file(struct db *db, const char *file, struct error *err)
{
    struct db *copy = db_open_sqlite(file, DB_CREATE, err);
    if (!copy)
        return -1;
    if (!db_is_sqlite(db))
        db_begin(db, DB_READ);
    int rc = db_is_sqlite(db) ? db_copy_sqlite(db, copy, err)
                              : transfer_ledger(db, copy, &(struct transfer){0}, err);
    db_close(copy);
    return rc;
}

static int fill(struct db *db, const char *draft, const char *file, const char *to,
                struct error *err)
{
    if (mknod(file, S_IFREG | 0600, 0) < 0)
        return error_set(err, "%s", strerror(errno));
    if (write_file(db, file, err) < 0 || (!db_is_sqlite(db) && inbox_download(db, draft, err) < 0))
        return -1;
    return sync_folder(draft) < 0 || rename(draft, to) < 0 ? error_set(err, "%s", strerror(errno))
                                                           : 0;
}

static int copy(struct db *db, const char *to, struct error *err)
{
    struct buffer draft = {0}, file = {0};
    size_t length = strlen(to);
    while (length > 1 && to[length - 1] == '/')
        length--;
    buffer_format(&draft, "%s%.*s.part-XXXXXX", to[0] == '/' ? "" : "./", (int)length, to);
    int rc = mkdtemp(draft.data) ? 0 : error_set(err, "%s", strerror(errno));
    buffer_format(&file, "%s/" LEDGER_FILE, draft.data);
    if (rc == 0 && (rc = fill(db, draft.data, file.data, to, err)) < 0)
        file_remove_tree(draft.data);
    buffer_release(&draft);
    buffer_release(&file);
    return rc;
}

int backup_write(const char *folder, const char *to, struct error *err)
{
    if (access(to, F_OK) == 0)
        return error_set(err, "%s exists, and was left alone; name a new folder", to);
    struct db *db = ledger_open(folder, DB_READ, err);
    int rc = !db ? -1 : copy(db, to, err) < 0 ? error_prefix(err, "cannot write %s", to) : 0;
    db_close(db);
    return rc;
}
