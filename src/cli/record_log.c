#include "cli/record_log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "agent/exposition.h"
#include "base/file.h"

#define FIRST_LINE "# Written by gpureap record. \"gpureap audit\" reads it.\n"
enum { GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY_LEVEL = 8, ZSTD_LEVEL = 3 };

static void pack_gzip(struct text text, struct buffer *out)
{
    z_stream z = {.next_in = (const Bytef *)text.at, .avail_in = (uInt)text.length};
    deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    z.avail_out = (uInt)deflateBound(&z, text.length);
    z.next_out = (Bytef *)buffer_reserve(out, z.avail_out);
    out->length = deflate(&z, Z_FINISH) == Z_STREAM_END ? z.total_out : 0;
    deflateEnd(&z);
}

static struct buffer pack(const struct record_log *log, struct text text)
{
    struct buffer out = {0};
    size_t room = ZSTD_compressBound(text.length);
    if (log->packing == PACKING_GZIP) {
        pack_gzip(text, &out);
    } else if (log->packing == PACKING_ZSTD) {
        size_t length =
            ZSTD_compress(buffer_reserve(&out, room), room, text.at, text.length, ZSTD_LEVEL);
        out.length = ZSTD_isError(length) ? 0 : length;
    } else {
        buffer_add(&out, text.at, text.length);
    }
    return out;
}

static int append(const struct record_log *log, struct text text, struct error *err)
{
    struct buffer packed = pack(log, text);
    struct stat before;
    bool is_own_file =
        log->fd != STDOUT_FILENO && fstat(log->fd, &before) == 0 && S_ISREG(before.st_mode);
    size_t done = 0;
    for (ssize_t wrote = 1; done < packed.length && wrote > 0; done += (size_t)MAX(wrote, 0))
        wrote = write(log->fd, packed.data + done, packed.length - done);
    int rc = done < packed.length
                 ? error_set(err, "cannot write %s: %s", log->path, strerror(errno))
                 : 0;
    if (rc < 0 && is_own_file && ftruncate(log->fd, before.st_size) < 0)
        error_write_prefix(err, "its last report is cut short");
    buffer_release(&packed);
    return rc;
}

static int start_file(const struct record_log *log, struct error *err)
{
    struct stat status;
    if (fstat(log->fd, &status) < 0 || !S_ISREG(status.st_mode))
        return append(log, text_of(FIRST_LINE), err);
    if (flock(log->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return error_set(err, "another \"gpureap record\" is writing %s", log->path);
    if (!status.st_size)
        return append(log, text_of(FIRST_LINE), err);
    struct buffer first = pack(log, text_of(FIRST_LINE));
    char start[sizeof FIRST_LINE + 64];
    size_t length = MIN(first.length, sizeof start);
    bool is_ours = file_read_at(log->fd, start, length, 0) == (ssize_t)length &&
                   memcmp(start, first.data, length) == 0;
    buffer_release(&first);
    return is_ours
               ? 0
               : error_set(err,
                           "%s exists and is no log of \"gpureap record\", so it was left alone",
                           log->path);
}

int record_log_open(struct record_log *log, const char *path, struct error *err)
{
    struct text ending = text_of(strrchr(path, '.'));
    *log = (struct record_log){path, STDOUT_FILENO,
                               text_is(ending, ".gz")    ? PACKING_GZIP
                               : text_is(ending, ".zst") ? PACKING_ZSTD
                                                         : PACKING_NONE};
    if (strcmp(path, "-") == 0) {
        log->path = "standard output";
        return append(log, text_of(FIRST_LINE), err);
    }
    log->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log->fd < 0)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (start_file(log, err) == 0)
        return 0;
    close(log->fd);
    return -1;
}

int record_log_add(const struct record_log *log, const struct snapshot *s, struct error *err)
{
    struct buffer text = {0};
    exposition_write(s, EXPOSE_LOG, &text);
    int rc = append(log, (struct text){text.data, text.length}, err);
    buffer_release(&text);
    return rc;
}

void record_log_close(const struct record_log *log)
{
    if (log->fd != STDOUT_FILENO)
        close(log->fd);
}
