/* relay.h - reads one file's chunks on several threads, with the result of reading them in order.
 *
 * Each thread reads its chunk at once, as if nothing before it mattered, then waits its turn to
 * commit. If something did matter (a new header, the clock going back), it reads the chunk again.
 */
#ifndef GPUREAP_TELEMETRY_RELAY_H
#define GPUREAP_TELEMETRY_RELAY_H

#include "telemetry/chunk.h"

/* Compressed input may run this far ahead of the rows found in it, and no further. */
#define LIMIT_BYTES_WITHOUT_ROW (16 << 20)
#define LIMIT_BYTES_PER_ROW (512 << 10)

/* What one thread reads with. */
struct lane {
    struct sink *sink;
    struct chunk chunk;
};

struct relay_job {
    struct chunk_source *source;
    const struct format *format;
    const struct reader *model; /* Copied for each thread, which adds its sink and state. */
    struct lane *lanes;
    int lane_count;
    void (*progress)(void *context, int64_t input_bytes);
    void *context;
};

struct relay_result {
    struct tally tally;
    int64_t clock_shift_ms;
};

/* An error names the line. */
int relay_run(const struct relay_job *job, struct relay_result *result, struct error *err);

#endif
