/* chunk.h - cuts a file into chunks of whole lines, which threads can read at the same time. */
#ifndef GPUREAP_TELEMETRY_CHUNK_H
#define GPUREAP_TELEMETRY_CHUNK_H

#include "base/inflow.h"
#include "base/scan.h"
#include "telemetry/reader.h"

/* Not thread-safe: claim chunks under a lock. */
struct chunk_source {
    struct inflow *stream;
    int fd;       /* Of a plain file, whose chunks each thread reads for itself; else -1. */
    int64_t size; /* Of that file when it was opened. */
    int64_t offset;
    struct buffer carry; /* The start of a line that the last chunk did not finish. */
    bool ended;
};

/* One thread's chunk, and its buffers. All zeros to begin with. */
struct chunk {
    int64_t from, to; /* The chunk has the lines that start in this range. */
    int64_t input_bytes;
    char *bytes;
    uint32_t *ends;
    scan_lines_fn *scan;
};

/* 1, or 0 at the end of the file, or -1. */
int chunk_claim(struct chunk_source *source, struct chunk *c, const struct format *format,
                struct error *err);
/* Gives each line to the format. Can be repeated. On failure r->err is set. */
int chunk_read(const struct chunk_source *source, struct chunk *c, const struct format *format,
               struct reader *r);
/* Sets the error for a line past the limit, given its last byte so far. */
int chunk_refuse_long_line(const char *last, struct error *err);
void chunk_release(struct chunk *c);

#endif
