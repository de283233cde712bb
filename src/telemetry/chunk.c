#include "telemetry/chunk.h"

#include <errno.h>

#include "base/file.h"

enum {
    /* Large, so that few of a series' minutes are cut between chunks. */
    FILE_CHUNK_BYTES = 8 << 20,
    STREAM_CHUNK_BYTES = 1 << 20,
    MOST_MOMENT_BYTES = 1 << 20,
    /* Small, so that what was just copied in is still in the core's own cache when parsed. */
    PIECE_BYTES = 256 << 10,
    PAGE_BYTES = 4096,
    BUFFER_BYTES = LIMIT_LINE_BYTES + STREAM_CHUNK_BYTES + 2 * SCAN_SLACK,
};

static int claim_from_stream(struct chunk_source *source, struct chunk *c, struct error *err)
{
    size_t length = source->carry.length;
    int64_t consumed = inflow_consumed(source->stream);
    memcpy(c->bytes, buffer_string(&source->carry), length);
    ssize_t got = inflow_read(source->stream, c->bytes + length, STREAM_CHUNK_BYTES, err);
    if (got < 0)
        return -1;
    length += (size_t)got;

    const char *last = memrchr(c->bytes, '\n', length);
    size_t whole = last ? (size_t)(last + 1 - c->bytes) : 0;
    /* A line past the limit stays in the chunk, whose reader refuses it by its number. */
    source->ended = got < STREAM_CHUNK_BYTES || length - whole > LIMIT_LINE_BYTES;
    if (source->ended)
        whole = length;
    source->carry.length = 0;
    buffer_add(&source->carry, c->bytes + whole, length - whole);
    c->from = 0;
    c->to = (int64_t)whole;
    c->input_bytes = inflow_consumed(source->stream) - consumed;
    return 1;
}

/* A hash of the moment of the first line that starts at the offset or soon after; else 0. */
static uint64_t moment_at(const struct chunk_source *source, const struct format *format,
                          int64_t offset)
{
    char bytes[PAGE_BYTES];
    ssize_t got = file_read_at(source->fd, bytes, sizeof bytes, offset - 1);
    struct text rest = {bytes, (size_t)MAX(got, 0)};
    text_cut(&rest, '\n');
    struct text line = text_cut(&rest, '\n');
    return rest.length ? map_hash(format->moment(line)) : 0;
}

/* Moves a chunk's end on to a change of moment, if one is near. No line is lost by any end. */
static int64_t find_end(const struct chunk_source *source, const struct format *format, int64_t end)
{
    int64_t later = end + MOST_MOMENT_BYTES;
    if (!format->moment || later >= source->size)
        return MIN(end, source->size);
    uint64_t moment = moment_at(source, format, end);
    if (moment_at(source, format, later) == moment)
        return end;
    while (later - end > 1) {
        int64_t middle = end + (later - end) / 2;
        if (moment_at(source, format, middle) == moment)
            end = middle;
        else
            later = middle;
    }
    return later;
}

int chunk_claim(struct chunk_source *source, struct chunk *c, const struct format *format,
                struct error *err)
{
    if (source->ended)
        return 0;
    if (!c->bytes) {
        c->bytes = alloc_zeroed(BUFFER_BYTES, 1);
        c->ends = alloc_zeroed(PIECE_BYTES + SCAN_SLACK, sizeof *c->ends);
        c->scan = scan_lines_choose();
    }
    if (source->fd < 0)
        return claim_from_stream(source, c, err);
    c->from = source->offset;
    c->to = source->offset = find_end(source, format, c->from + FILE_CHUNK_BYTES);
    c->input_bytes = c->to - c->from;
    source->ended = c->to == source->size;
    return 1;
}

int chunk_refuse_long_line(const char *last, struct error *err)
{
    return error_set(err, "the line is longer than the limit of 1 MiB%s",
                     *last ? ""
                           : "; for a run of NULs, as a crash or log rotation leaves, pipe the "
                             "file through tr -d '\\0'");
}

static int refuse_long_line(struct reader *r, const char *start)
{
    r->line++;
    return chunk_refuse_long_line(start + LIMIT_LINE_BYTES - 1, &r->err);
}

static inline int give_line(const struct format *format, struct reader *r, struct text line)
{
    if (line.length > LIMIT_LINE_BYTES)
        return refuse_long_line(r, line.at);
    r->line++;
    line.length -= line.length && line.at[line.length - 1] == '\r';
    return format->line(r, line);
}

static int give_last_line(const struct format *format, struct reader *r, struct text line)
{
    r->unterminated = true;
    int rc = line.length ? give_line(format, r, line) : 0;
    r->unterminated = false;
    return rc;
}

static int give_unexpected_lines(const char **start, const char *stop, const char *end,
                                 const struct format *format, struct reader *r)
{
    for (;;) {
        const char *at = *start = format->expected_lines(r, *start, stop, end);
        const char *line_end = at < stop ? memchr(at, '\n', (size_t)(end - at)) : NULL;
        if (!line_end)
            return 0;
        if (give_line(format, r, text_between(at, line_end)) < 0)
            return -1;
        *start = line_end + 1;
    }
}

/* Gives the lines that end in `piece` and start before `stop`; *start moves past them. */
static int give_lines(struct chunk *c, struct text piece, const char **start, const char *stop,
                      const struct format *format, struct reader *r)
{
    if (format->expected_lines)
        return give_unexpected_lines(start, stop, piece.at + piece.length, format, r);
    size_t count = c->scan(piece, c->ends);
    const char *at = *start;
    for (size_t i = 0; i < count && at < stop; i++) {
        const char *end = piece.at + c->ends[i];
        if (give_line(format, r, text_between(at, end)) < 0)
            return -1;
        at = end + 1;
    }
    *start = at;
    return 0;
}

static int read_buffered(struct chunk *c, const struct format *format, struct reader *r)
{
    const char *start = c->bytes, *end = c->bytes + c->to;
    for (size_t done = 0; done < (size_t)c->to; done += PIECE_BYTES) {
        struct text piece = {c->bytes + done, MIN((size_t)c->to - done, PIECE_BYTES)};
        if (give_lines(c, piece, &start, end, format, r) < 0)
            return -1;
    }
    return give_last_line(format, r, text_between(start, end));
}

static ssize_t read_piece(const struct chunk_source *source, char *into, int64_t offset,
                          int64_t length, struct error *err)
{
    ssize_t got =
        file_read_at(source->fd, into, (size_t)MIN(length, source->size - offset), offset);
    return got < 0 ? error_set(err, "%s", strerror(errno)) : got;
}

/* Where the chunk's first line starts, which is past its end if it has none; or -1. */
static int64_t find_first_line(const struct chunk_source *source, struct chunk *c,
                               struct error *err)
{
    if (c->from == 0)
        return 0;
    for (int64_t offset = c->from - 1; offset < c->to;) {
        ssize_t got = read_piece(source, c->bytes, offset, PAGE_BYTES, err);
        if (got <= 0)
            return got < 0 ? -1 : c->to;
        const char *found = memchr(c->bytes, '\n', (size_t)got);
        if (found)
            return offset + (found - c->bytes) + 1;
        offset += got;
    }
    return c->to;
}

/* Reads whole pages into whole pages, which the kernel copies fastest. The start of an unfinished
 * line is moved to just before them. */
static int read_range(const struct chunk_source *source, struct chunk *c,
                      const struct format *format, struct reader *r)
{
    char *pages = c->bytes + LIMIT_LINE_BYTES + PAGE_BYTES - (uintptr_t)c->bytes % PAGE_BYTES;
    int64_t line = find_first_line(source, c, &r->err); /* The offset of the next line to give. */
    for (int64_t offset = line - line % PAGE_BYTES; line >= 0 && line < c->to;) {
        const char *start = pages + (line - offset);
        ssize_t got =
            read_piece(source, pages, offset, offset < c->to ? PIECE_BYTES : PAGE_BYTES, &r->err);
        if (got <= 0 || start > pages + got)
            return got < 0 ? -1 : give_last_line(format, r, text_between(MIN(start, pages), pages));

        const char *end = pages + got, *stop = start + MIN(c->to - line, end - start);
        if (give_lines(c, text_between(MAX(start, pages), end), &start, stop, format, r) < 0)
            return -1;
        line = offset + (start - pages);
        offset += got;
        if (line >= c->to)
            break;
        if (end - start > LIMIT_LINE_BYTES)
            return refuse_long_line(r, start);
        memmove(pages - (end - start), start, (size_t)(end - start));
    }
    return line < 0 ? -1 : 0;
}

int chunk_read(const struct chunk_source *source, struct chunk *c, const struct format *format,
               struct reader *r)
{
    int rc = source->fd < 0 ? read_buffered(c, format, r) : read_range(source, c, format, r);
    if (format->end_chunk)
        format->end_chunk(r);
    return rc;
}

void chunk_release(struct chunk *c)
{
    free(c->bytes);
    free(c->ends);
    *c = (struct chunk){0};
}
