#include "base/inflow.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/escape.h"

enum { BLOCK_BYTES = 1 << 16, MOST_WRAPPINGS = 2, MOST_BARREN_BYTES = 16 << 20 };

/* A stream is a stack of layers. Each turns its inner layer's bytes into its own. */
struct inflow {
    /* Adds some bytes to `ready`, or sets `ended`. */
    int (*produce)(struct inflow *s, struct error *err);
    struct inflow *inner;
    struct buffer ready;
    size_t taken, barren; /* The latter: inner bytes used since any was made. */
    bool ended, compressed, cut;

    int fd;
    int64_t consumed;
    bool mid_frame, big_endian;
    z_stream *gzip;
    ZSTD_DCtx *zstd;
};

int inflow_peek(struct inflow *s, size_t length, struct text *out, struct error *err)
{
    if (s->ready.length - s->taken < length && s->taken) {
        memmove(s->ready.data, s->ready.data + s->taken, s->ready.length - s->taken);
        s->ready.length -= s->taken;
        s->taken = 0;
    }
    *out = text_of("");
    while (!s->ended && s->ready.length - s->taken < length)
        if (s->barren > MOST_BARREN_BYTES)
            return error_set(err, "it has padding past the limit of 16 MiB");
        else if (s->produce(s, err) < 0)
            return -1;
    *out =
        (struct text){buffer_string(&s->ready) + s->taken, MIN(length, s->ready.length - s->taken)};
    return 0;
}

/* Whatever is ready, and at least `least` bytes unless the stream ends first. */
static int peek_ready(struct inflow *s, size_t least, struct text *out, struct error *err)
{
    if (inflow_peek(s, least, out, err) < 0)
        return -1;
    out->length = s->ready.length - s->taken;
    return 0;
}

static ssize_t read_file(struct inflow *s, char *into, size_t length, struct error *err)
{
    ssize_t got = read(s->fd, into, length);
    if (got < 0)
        return errno == EINTR ? 0 : error_set(err, "%s", strerror(errno));
    s->consumed += got;
    s->ended = got == 0;
    return got;
}

ssize_t inflow_read(struct inflow *s, char *into, size_t length, struct error *err)
{
    size_t done = 0;
    for (struct text some; done < length; done += some.length) {
        if (!s->inner && !s->ended && s->taken == s->ready.length) {
            ssize_t got = read_file(s, into + done, length - done, err);
            if (got < 0)
                return -1;
            some.length = (size_t)got;
            continue;
        }
        if (peek_ready(s, 1, &some, err) < 0)
            return -1;
        if (!some.length)
            break;
        some.length = MIN(some.length, length - done);
        memcpy(into + done, some.at, some.length);
        s->taken += some.length;
    }
    return (ssize_t)done;
}

static int produce_file(struct inflow *s, struct error *err)
{
    ssize_t got = read_file(s, buffer_reserve(&s->ready, BLOCK_BYTES), BLOCK_BYTES, err);
    s->ready.length += (size_t)MAX(got, 0);
    return got < 0 ? -1 : 0;
}

static void note_progress(struct inflow *s, size_t used, size_t made, bool frame_ended)
{
    s->inner->taken += used;
    s->ready.length += made;
    s->barren = made ? 0 : s->barren + used;
    if (used || made)
        s->mid_frame = !frame_ended;
    s->ended = !used && !made;
    s->cut = s->ended && s->mid_frame;
}

static int produce_gzip(struct inflow *s, struct error *err)
{
    struct text in;
    if (peek_ready(s->inner, 1, &in, err) < 0)
        return -1;
    if (!s->mid_frame && in.length && !in.at[0]) {
        s->inner->taken++; /* Padding after a member. */
        s->barren++;
        return 0;
    }
    z_stream *z = s->gzip;
    z->next_in = (const Bytef *)in.at;
    z->avail_in = (uInt)in.length;
    z->next_out = (Bytef *)buffer_reserve(&s->ready, BLOCK_BYTES);
    z->avail_out = BLOCK_BYTES;
    int rc = inflate(z, Z_NO_FLUSH);
    if (rc != Z_OK && rc != Z_STREAM_END && rc != Z_BUF_ERROR)
        return error_set(err, "the gzip data is damaged (%s)", z->msg ? z->msg : "unreadable");
    note_progress(s, in.length - z->avail_in, BLOCK_BYTES - z->avail_out, rc == Z_STREAM_END);
    if (rc == Z_STREAM_END)
        inflateReset(z);
    return 0;
}

static int produce_zstd(struct inflow *s, struct error *err)
{
    struct text in;
    if (peek_ready(s->inner, 1, &in, err) < 0)
        return -1;
    ZSTD_inBuffer from = {in.at, in.length, 0};
    ZSTD_outBuffer to = {buffer_reserve(&s->ready, BLOCK_BYTES), BLOCK_BYTES, 0};
    size_t rc = ZSTD_decompressStream(s->zstd, &to, &from);
    if (ZSTD_isError(rc))
        return error_set(err, "the zstd data cannot be read (%s)", ZSTD_getErrorName(rc));
    note_progress(s, from.pos, to.pos, rc == 0);
    return 0;
}

static uint32_t utf16_unit(const struct inflow *s, const char *at)
{
    return (uint32_t)(unsigned char)at[!s->big_endian] << 8 | (unsigned char)at[s->big_endian];
}

static int produce_utf16(struct inflow *s, struct error *err)
{
    struct text in;
    if (peek_ready(s->inner, 4, &in, err) < 0)
        return -1;
    s->ended = in.length < 2;
    size_t at = 0, spare = in.length < 4 ? 2 : 4;
    for (; at + spare <= in.length; at += 2) {
        uint32_t code = utf16_unit(s, in.at + at),
                 low = spare == 4 ? utf16_unit(s, in.at + at + 2) : 0;
        if ((code & 0xFC00) == 0xD800 && (low & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
            at += 2;
        }
        s->barren = code == 0xFEFF ? s->barren + 2 : 0;
        if (code != 0xFEFF)
            utf8_add(&s->ready, (code & 0x1FF800) == 0xD800 ? 0xFFFD : code);
    }
    s->inner->taken += at;
    return 0;
}

static int produce_line_feeds(struct inflow *s, struct error *err)
{
    char *to = buffer_reserve(&s->ready, BLOCK_BYTES);
    ssize_t got = inflow_read(s->inner, to, BLOCK_BYTES, err);
    if (got < 0)
        return -1;
    for (ssize_t i = 0; i < got; i++)
        if (to[i] == '\r')
            to[i] = '\n';
    s->ready.length += (size_t)got;
    s->ended = got == 0;
    return 0;
}

static struct inflow *wrap(struct inflow *inner, int (*produce)(struct inflow *, struct error *))
{
    struct inflow *s = alloc_zeroed(1, sizeof *s);
    s->inner = inner;
    s->produce = produce;
    s->compressed =
        produce == produce_gzip || produce == produce_zstd || (inner && inner->compressed);
    return s;
}

static bool has_magic(struct text start, size_t offset, const char *magic)
{
    size_t length = strlen(magic);
    return start.length >= offset + length && memcmp(start.at + offset, magic, length) == 0;
}

static int refuse_containers(struct text start, struct error *err)
{
    if (has_magic(start, 0, "PK\3\4") || has_magic(start, 0, "\xD0\xCF\x11\xE0"))
        return error_set(
            err, "this is a zip archive or a spreadsheet; unpack it, or save the sheet as CSV");
    if (has_magic(start, 257, "ustar"))
        return error_set(err, "this is a tar archive; unpack it and give the folder");
    if (has_magic(start, 0, "BZh9") || has_magic(start, 1, "7zXZ"))
        return error_set(err, "only gzip and zstd are unpacked here; pipe this file through bzcat "
                              "or xzcat to \"gpureap audit -\"");
    return 0;
}

static int add_decompression(struct inflow **s, struct error *err)
{
    for (int depth = 0;; depth++) {
        struct text start;
        if (inflow_peek(*s, 512, &start, err) < 0)
            return -1;
        bool gzip = has_magic(start, 0, "\x1F\x8B");
        if (!gzip && !has_magic(start, 0, "\x28\xB5\x2F\xFD") &&
            !has_magic(start, 1, "\x2A\x4D\x18"))
            return refuse_containers(start, err);
        if (depth == MOST_WRAPPINGS)
            return error_set(err, "compressed more than %d times over; unpack it first",
                             MOST_WRAPPINGS);

        *s = wrap(*s, gzip ? produce_gzip : produce_zstd);
        if (gzip)
            (*s)->gzip = alloc_zeroed(1, sizeof(z_stream));
        else
            (*s)->zstd = ZSTD_createDCtx();
        if (gzip ? inflateInit2((*s)->gzip, 16 + MAX_WBITS) != Z_OK : !(*s)->zstd)
            return error_set(err, "out of memory");
    }
}

/* Whether the bytes at every other place from `first` are NUL, and the rest are not. */
static bool alternates_with_nul(struct text start, size_t first)
{
    for (size_t i = 0; i < 16; i++)
        if (start.length < 16 || (start.at[i] == '\0') != (i % 2 == first))
            return false;
    return true;
}

static int add_decoding(struct inflow **s, struct error *err)
{
    struct text start;
    if (inflow_peek(*s, 16, &start, err) < 0)
        return -1;
    bool big = has_magic(start, 0, "\xFE\xFF") || alternates_with_nul(start, 0);
    if (big || has_magic(start, 0, "\xFF\xFE") || alternates_with_nul(start, 1)) {
        *s = wrap(*s, produce_utf16);
        (*s)->big_endian = big;
    }
    if (inflow_peek(*s, BLOCK_BYTES, &start, err) < 0)
        return -1;
    if (start.length > 1 && !memchr(start.at, '\n', start.length - 1) &&
        memchr(start.at, '\r', start.length - 1))
        *s = wrap(*s, produce_line_feeds);
    return 0;
}

struct inflow *inflow_open(int fd, struct error *err)
{
    struct inflow *s = wrap(NULL, produce_file);
    s->fd = fd;
    /* A wider pipe wakes its writer less often. For anything else this fails, harmlessly. */
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);
    if (add_decompression(&s, err) == 0 && add_decoding(&s, err) == 0)
        return s;
    inflow_close(s);
    return NULL;
}

void inflow_close(struct inflow *s)
{
    while (s) {
        struct inflow *inner = s->inner;
        if (s->gzip)
            inflateEnd(s->gzip);
        free(s->gzip);
        ZSTD_freeDCtx(s->zstd);
        buffer_release(&s->ready);
        free(s);
        s = inner;
    }
}

bool inflow_is_plain(const struct inflow *s)
{
    return !s->inner;
}

bool inflow_is_compressed(const struct inflow *s)
{
    return s->compressed;
}

bool inflow_was_cut(const struct inflow *s)
{
    while (s && !s->cut)
        s = s->inner;
    return s != NULL;
}

int64_t inflow_consumed(const struct inflow *s)
{
    while (s->inner)
        s = s->inner;
    return s->consumed;
}

int inflow_read_all(struct inflow *s, size_t most_bytes, struct buffer *into, struct error *err)
{
    for (ssize_t got = BLOCK_BYTES; got == BLOCK_BYTES; into->length += (size_t)got) {
        got = inflow_read(s, buffer_reserve(into, BLOCK_BYTES), BLOCK_BYTES, err);
        if (got < 0)
            return -1;
        if (into->length + (size_t)got > most_bytes)
            return error_set(err, "larger than the limit of %zu MiB", most_bytes >> 20);
    }
    return inflow_was_cut(s) ? error_set(err, "the compressed data is cut short") : 0;
}

int inflow_load(const char *path, size_t most_bytes, struct buffer *into, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, "%s", strerror(errno));
    struct inflow *s = inflow_open(fd, err);
    int rc = s ? inflow_read_all(s, most_bytes, into, err) : -1;
    inflow_close(s);
    close(fd);
    return rc;
}
