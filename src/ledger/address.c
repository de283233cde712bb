#include "ledger/address.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/inflow.h"

enum { MOST_ADDRESS_BYTES = 16384 };

int address_read(const char *path, struct buffer *address, struct error *err)
{
    struct buffer saved = {0};
    int rc = inflow_load(path, MOST_ADDRESS_BYTES, &saved, err);
    for (struct text rest = {saved.data, saved.length}; rc == 0 && rest.length;) {
        struct text line = text_trim(text_cut(&rest, '\n'));
        if (line.length && line.at[0] != '#')
            buffer_format(address, "%s%.*s", address->length ? " " : "", TEXT_WHOLE(line));
    }
    buffer_release(&saved);
    return rc < 0 ? error_prefix(err, "%s", path) : 0;
}

/* It may hold a password, and is for the service's user even if root moves the ledger. */
int address_write(int folder, const char *address)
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
