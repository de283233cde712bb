#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ssize_t file_read_at(int fd, void *into, size_t length, int64_t offset)
{
    size_t done = 0;
    while (done < length) {
        ssize_t got = pread(fd, (char *)into + done, length - done, offset + (int64_t)done);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        done += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)done;
}

int file_write_at(int fd, const void *bytes, size_t length, int64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t put = pwrite(fd, (const char *)bytes + done, length - done, offset + (int64_t)done);
        if (put < 0 && errno != EINTR)
            return -1;
        done += put > 0 ? (size_t)put : 0;
    }
    return 0;
}

int file_open_temporary(struct error *err)
{
    /* /tmp is often held in memory, which is what a temporary file is meant to spare. */
    const char *folder = getenv("TMPDIR");
    if (!folder || !folder[0])
        folder = access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";

    char path[4096];
    snprintf(path, sizeof path, "%s/gpureap-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return error_set(err,
                         "cannot make a temporary file in %s: %s; set TMPDIR to a folder with room",
                         folder, strerror(errno));
    unlink(path);
    return fd;
}

int file_load(const char *path, size_t most_bytes, struct buffer *into, struct error *err)
{
    enum { STEP_BYTES = 64 << 10 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, "%s: %s", path, strerror(errno));
    size_t start = into->length;
    while (into->length - start <= most_bytes && !feof(file) && !ferror(file))
        into->length += fread(buffer_reserve(into, STEP_BYTES), 1, STEP_BYTES, file);
    int rc = ferror(file) ? error_set(err, "%s: %s", path, strerror(errno)) : 0;
    fclose(file);
    if (rc == 0 && into->length - start > most_bytes)
        return error_set(err, "%s: larger than the limit of %zu %s", path,
                         most_bytes >> (most_bytes >= 1 << 20 ? 20 : 10),
                         most_bytes >= 1 << 20 ? "MiB" : "KiB");
    return rc;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
