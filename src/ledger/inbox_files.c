/* inbox_files.c - an inbox in the data folder: for each stream, numbered files of records. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"
#include "ledger/inbox.h"

#define MAGIC UINT32_C(0x31425047) /* "GPB1", where the digit is the format. */
enum { MOST_BODY_BYTES = 1 << 30 };

struct record_head {
    uint32_t magic, length;
    uint64_t hash;
};

struct segment {
    int64_t number, latest_ms;
};

struct files {
    struct inbox inbox;
    char *path;
    bool is_collected;
    int folder;
    int64_t stream;
    /* Appends share the first, so that their syncs overlap. Sealing takes it for itself. */
    pthread_rwlock_t sealing;
    pthread_mutex_t lock;
    int fd; /* -1 until something is appended. */
    int64_t size;
    bool is_spoilt; /* A sync failed, so nothing more may rest on this file. */
    struct segment current;
    ARRAY(struct segment) sealed, spoilt;
};

static struct phrase name_of(const struct files *b, int64_t number)
{
    struct phrase name;
    snprintf(name.text, sizeof name.text, "%lld-%lld", (long long)b->stream, (long long)number);
    return name;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct segment *)a)->number, ((const struct segment *)b)->number);
}

static int list_segments(struct files *b, const char *path)
{
    DIR *dir = opendir(path);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        struct text name = text_of(entry->d_name);
        int64_t stream, number;
        if (number_parse_whole(text_cut(&name, '-'), INT64_MAX / 16, &stream) &&
            stream == b->stream && number_parse_whole(name, INT64_MAX / 16, &number))
            ARRAY_PUSH(b->sealed, (struct segment){number, TIME_NONE});
    }
    ARRAY_SORT(b->sealed, by_number);
    b->current.number = b->sealed.count ? b->sealed.items[b->sealed.count - 1].number + 1 : 1;
    return dir ? closedir(dir) : -1;
}

/* 1 for a whole record, 0 where they end, and -1 if the file cannot be read. */
static int read_record(int fd, int64_t offset, struct buffer *body)
{
    struct record_head head;
    ssize_t got = file_read_at(fd, &head, sizeof head, offset);
    if (got < (ssize_t)sizeof head || head.magic != MAGIC || head.length > MOST_BODY_BYTES)
        return got < 0 ? -1 : 0;
    body->length = 0;
    got = file_read_at(fd, buffer_reserve(body, head.length), head.length, offset + got);
    body->length = (size_t)MAX(got, 0);
    return got < 0
               ? -1
               : body->length == head.length && XXH3_64bits(body->data, body->length) == head.hash;
}

static int replay(struct files *b, struct segment *s, inbox_reader *read, void *context)
{
    struct buffer body = {0};
    struct stat status;
    int64_t offset = 0;
    int fd = openat(b->folder, name_of(b, s->number).text, O_RDONLY | O_CLOEXEC), rc = -1;
    while (fd >= 0 && (rc = read_record(fd, offset, &body)) > 0) {
        int64_t latest_ms = read(context, (struct text){body.data, body.length}, false);
        s->latest_ms = MAX(s->latest_ms, latest_ms);
        offset += (int64_t)(sizeof(struct record_head) + body.length);
    }
    if (rc == 0 && fstat(fd, &status) == 0 && status.st_size > offset)
        log_say("warning: the last %lld bytes of inbox/%s are no whole request, and were left out",
                (long long)(status.st_size - offset), name_of(b, s->number).text);
    if (fd >= 0)
        close(fd);
    buffer_release(&body);
    return rc;
}

static int open_folder(struct files *b, const char *parent, const char *path)
{
    if (mkdir(path, 0700) == 0) {
        int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0) {
            fsync(fd);
            close(fd);
        }
    } else if (errno != EEXIST) {
        return -1;
    }
    b->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return b->folder < 0 ? -1 : list_segments(b, path);
}

static int collect(struct inbox *inbox, struct db *db, inbox_reader *read, void *context,
                   struct error *err)
{
    struct files *b = (struct files *)inbox;
    (void)db;
    for (size_t i = 0; !b->is_collected && i < b->sealed.count; i++)
        if (replay(b, &b->sealed.items[i], read, context) < 0)
            return error_set(err, "%s: %s", b->path, strerror(errno));
    b->is_collected = true;
    return 0;
}

static void close_files(struct inbox *inbox)
{
    struct files *b = (struct files *)inbox;
    if (b->fd >= 0)
        close(b->fd);
    if (b->folder >= 0)
        close(b->folder);
    pthread_rwlock_destroy(&b->sealing);
    pthread_mutex_destroy(&b->lock);
    free(b->path);
    free(b->sealed.items);
    free(b->spoilt.items);
    free(b);
}

static int start_segment(struct files *b)
{
    int fd =
        openat(b->folder, name_of(b, b->current.number).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && fsync(b->folder) == 0)
        b->fd = fd;
    else if (fd >= 0)
        close(fd);
    b->size = 0;
    return b->fd;
}

/* The next record goes over whatever a failed one left. Returns the file, or -1. */
static int write_record(struct files *b, const struct record_head *head, struct text body,
                        int64_t latest_ms)
{
    if ((b->fd < 0 && start_segment(b) < 0) ||
        file_write_at(b->fd, head, sizeof *head, b->size) < 0 ||
        file_write_at(b->fd, body.at, body.length, b->size + (int64_t)sizeof *head) < 0)
        return -1;
    b->size += (int64_t)(sizeof *head + body.length);
    b->current.latest_ms = MAX(b->current.latest_ms, latest_ms);
    return b->fd;
}

/* With the file to itself. Returns whether there was one. */
static bool end_segment(struct files *b, struct segment *ended)
{
    if (b->fd < 0)
        return false;
    close(b->fd);
    *ended = b->current;
    b->fd = -1;
    b->is_spoilt = false;
    b->current = (struct segment){ended->number + 1, TIME_NONE};
    return true;
}

/* After a failed sync, a later one may succeed and still leave a hole before its record. */
static void leave_spoilt_segment(struct files *b)
{
    struct segment ended;
    pthread_rwlock_wrlock(&b->sealing);
    if (b->is_spoilt && end_segment(b, &ended))
        ARRAY_PUSH(b->spoilt, ended);
    pthread_rwlock_unlock(&b->sealing);
}

static int append(struct inbox *inbox, struct text body, int64_t latest_ms, struct error *err)
{
    struct files *b = (struct files *)inbox;
    struct record_head head = {MAGIC, (uint32_t)body.length, XXH3_64bits(body.at, body.length)};
    pthread_rwlock_rdlock(&b->sealing);
    pthread_mutex_lock(&b->lock);
    int fd = write_record(b, &head, body, latest_ms), cause = fd < 0 ? errno : 0;
    pthread_mutex_unlock(&b->lock);
    if (fd >= 0 && fdatasync(fd) < 0)
        cause = errno;
    pthread_mutex_lock(&b->lock);
    bool is_spoilt = b->is_spoilt |= fd >= 0 && cause;
    pthread_mutex_unlock(&b->lock);
    pthread_rwlock_unlock(&b->sealing);
    if (is_spoilt)
        leave_spoilt_segment(b);
    return cause || is_spoilt
               ? error_set(err, "cannot keep the samples: %s", strerror(cause ? cause : EIO))
               : 0;
}

static void seal(struct inbox *inbox)
{
    struct files *b = (struct files *)inbox;
    struct segment ended;
    pthread_rwlock_wrlock(&b->sealing);
    for (; b->spoilt.count; b->spoilt.count--)
        ARRAY_PUSH(b->sealed, b->spoilt.items[b->spoilt.count - 1]);
    if (end_segment(b, &ended))
        ARRAY_PUSH(b->sealed, ended);
    pthread_rwlock_unlock(&b->sealing);
}

/* Only the thread that seals touches the sealed list. */
static void discard(struct inbox *inbox, struct db *db, int64_t before_ms)
{
    struct files *b = (struct files *)inbox;
    size_t kept = 0;
    (void)db;
    for (size_t i = 0; i < b->sealed.count; i++) {
        const struct segment *s = &b->sealed.items[i];
        if (s->latest_ms >= before_ms ||
            (unlinkat(b->folder, name_of(b, s->number).text, 0) < 0 && errno != ENOENT))
            b->sealed.items[kept++] = *s;
    }
    b->sealed.count = kept;
}

struct inbox *inbox_open_files(const char *folder, int64_t stream, struct error *err)
{
    static const struct inbox_ops ops = {append, collect, seal, discard, close_files};
    struct files *b = alloc_zeroed(1, sizeof *b);
    struct buffer path = {0};
    pthread_rwlockattr_t fair;
    buffer_format(&path, "%s/inbox", folder);
    *b = (struct files){.inbox.ops = &ops,
                        .path = buffer_take(&path),
                        .folder = -1,
                        .stream = stream,
                        .fd = -1,
                        .current.latest_ms = TIME_NONE};
    pthread_rwlockattr_init(&fair);
    pthread_rwlockattr_setkind_np(&fair, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&b->sealing, &fair);
    pthread_mutex_init(&b->lock, NULL);
    if (open_folder(b, folder, b->path) == 0)
        return &b->inbox;
    error_write(err, "%s: %s", b->path, strerror(errno));
    close_files(&b->inbox);
    return NULL;
}
