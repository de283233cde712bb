/* record_log.h - the file that "gpureap record" writes: Prometheus text with times. */
#ifndef GPUREAP_CLI_RECORD_LOG_H
#define GPUREAP_CLI_RECORD_LOG_H

#include "agent/monitor.h"

struct record_log {
    const char *path;
    int fd;
    enum { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD } packing;
};

/* "-" is standard output. A name that ends in .gz or .zst is packed so. An earlier log is added
 * to, and any other file is refused. */
int record_log_open(struct record_log *log, const char *path, struct error *err);
/* Each report is written whole or not at all, so the log can be read at any time. */
int record_log_add(const struct record_log *log, const struct snapshot *s, struct error *err);
void record_log_close(const struct record_log *log);

#endif
