/* table_fast.h - reads a table's rows by the pattern of earlier ones.
 *
 * A GPU's rows differ only in their time and their numbers, and GPUs come round in the same order.
 * So each row that was read the careful way leaves a pattern, and names the pattern that came
 * next. A row that fits is read with no splitting, look-up or allocation; any other is left to
 * the careful way, which gives the same result. */
#ifndef GPUREAP_TELEMETRY_TABLE_FAST_H
#define GPUREAP_TELEMETRY_TABLE_FAST_H

#include "telemetry/layout.h"
#include "telemetry/stencil.h"

struct pattern;

/* All zeros is empty. */
struct table_fast {
    struct map patterns;
    struct pattern *latest;
    bool has_avx2;
    struct buffer key;
    char minute[16]; /* The last time read, up to its minutes, and its value. */
    int64_t minute_ms;
};

/* Reads the line and hands it to the sink, or does nothing and returns false. `time_ms` is set to
 * its time. */
bool table_fast_read(struct table_fast *f, const struct layout *l, struct reader *r,
                     struct text line, int64_t *time_ms);

/* As a format's `expected_lines`: reads those that fit one of their GPU's stencils. */
const char *table_fast_read_run(struct table_fast *f, const struct layout *l, struct reader *r,
                                const char *at, const char *stop, const char *end);

/* Learns from a good line, which the sink took under `handle`. */
void table_fast_learn(struct table_fast *f, const struct layout *l, struct text line,
                      const struct table_line *read, int handle, uint64_t series);

void table_fast_release(struct table_fast *f);

#endif
