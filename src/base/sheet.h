/* sheet.h - reads a small table that people keep by hand, as a spreadsheet saves it. */
#ifndef GPUREAP_BASE_SHEET_H
#define GPUREAP_BASE_SHEET_H

#include "base/cells.h"
#include "base/error.h"
#include "base/inflow.h"

#define LIMIT_SHEET_BYTES (64 << 20)
#define NO_COLUMN SIZE_MAX

struct sheet {
    struct cells cells; /* Of the latest row. */
    int64_t line;

    struct buffer text;
    struct text rest;
    struct text unclosed; /* A quote stays open all through it, so each of its lines is a row. */
    char delimiter;
};

/* After either, close it even after a failure. The error does not name the file. */
int sheet_open(struct sheet *s, const char *path, struct error *err);
int sheet_read(struct sheet *s, struct inflow *stream, size_t most_bytes, struct error *err);
void sheet_close(struct sheet *s);

/* Moves past the header: the first row that names one of the columns whose bits are in `needed`.
 * `names` lists each column's spellings in letters alone, parted by '|'. With no header, it stays
 * at the top, and every column is NO_COLUMN. */
bool sheet_find_header(struct sheet *s, const char *const *names, size_t count, unsigned needed,
                       size_t *columns);
/* Moves to the next row that is not empty or a comment. False at the end. */
bool sheet_next(struct sheet *s);

#endif
