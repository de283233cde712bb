/* input.h - the account of what was read, and of what was not. */
#ifndef GPUREAP_MODEL_INPUT_H
#define GPUREAP_MODEL_INPUT_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/span.h"

struct damage {
    int64_t line;
    const char *why;
};

enum { DAMAGE_EXAMPLES = 20 };

/* A file with this many, and ten times fewer good ones, is not worth reading on. */
#define LIMIT_DAMAGED_ROWS 100000

struct input_counts {
    int64_t rows, skipped_rows, dropped_values;
    int64_t first_dropped_line;
    struct damage examples[DAMAGE_EXAMPLES]; /* The first of the skipped rows. */
};

struct input_file {
    char *path;
    const char *format; /* NULL for a file in a folder that holds no telemetry. */
    struct input_counts counts;
};

struct input_report {
    ARRAY(struct input_file) files;
    struct input_counts total; /* Without examples. */
    string_list warnings;
    /* From servers. */
    span_list failed;        /* Time that could not be read. */
    span_list partly_read;   /* Time whose GPUs were read, but not its requests or pods. */
    int64_t coarse_until_ms; /* Samples before this are downsampled. 0 if none is. */
    struct error lack;       /* Why there may be no telemetry at all. */
};

void input_counts_skip(struct input_counts *c, struct damage damage);
/* Fails once the damage is past that limit. */
int input_counts_check(const struct input_counts *c, struct error *err);
/* Adds the counts of a later part of the file, which starts after `lines_before` lines. */
void input_counts_add(struct input_counts *c, const struct input_counts *part,
                      int64_t lines_before);
int input_counts_examples(const struct input_counts *c);

void input_report_release(struct input_report *report);

#endif
