/* document.h - a report as figures, tables and sentences, which each format writes in its own way.
 * Keys are JSON keys and CSV columns, so they are a promise. Nothing in it is escaped yet.
 *
 * Keys, labels and titles are borrowed, and all other text is copied. */
#ifndef GPUREAP_REPORT_DOCUMENT_H
#define GPUREAP_REPORT_DOCUMENT_H

#include "base/calendar.h"
#include "report/cell.h"
#include "report/report.h"

enum column_use {
    COLUMN_FOR_PROGRAMS = 1, /* Left out of the terminal and the page, which have little width. */
    COLUMN_CHARTED =
        2, /* A series of the chart. A key that starts with a verdict has its colour. */
    COLUMN_NOTE = 4 | COLUMN_FOR_PROGRAMS, /* Sentences, which people get beneath the table. */
};

/* A list of columns ends with an empty one. */
struct column {
    const char *key, *label;
    unsigned use;
};

/* Each has a mark for each row, named by the first column. */
enum chart_type {
    CHART_NONE,
    CHART_BARS,    /* Across, with the series stacked. */
    CHART_COLUMNS, /* Upright and stacked, for rows in order of time. */
    CHART_LINES,
};

/* In JSON, a list of objects under its key. */
struct grid {
    const char *key, *title; /* With no title, it is for programs alone. */
    ARRAY(struct column) columns;
    ARRAY(struct cell) cells;
    size_t totals; /* How many of its last rows are totals: for people only, and never charted. */
    /* For the maker to set. */
    enum chart_type chart;
    bool has_fixed_columns; /* Its CSV does not gain "currency" and "simulated". */
    const char *if_empty;   /* Said in place of a table with no rows. Without it, nothing is. */
};

/* In JSON, a member of "summary". */
struct fact {
    const char *key, *label; /* With no label, it is for programs alone. */
    struct cell value;
};

/* All zeros but for the first five, which are set before it is filled. */
struct document {
    const char *kind, *zone_name;
    char currency[4];
    const struct zone *zone;
    bool is_simulated;

    char *title;
    struct span period;
    string_list headlines; /* The answer, in a few sentences. */
    string_list warnings;  /* What makes the figures less sure. */
    string_list method;    /* How they were reached, and the prices that were assumed. */
    ARRAY(struct fact) facts;
    ARRAY(struct grid *) grids; /* The first is the one that CSV gives, unless another is named. */
};

void document_release(struct document *d);

void document_add_fact(struct document *d, const char *key, const char *label, struct cell value);
/* It lasts as long as the document. `columns` may be NULL, and added one by one. */
struct grid *document_add_grid(struct document *d, const char *key, const char *title,
                               const struct column *columns);
void grid_add_column(struct grid *g, struct column column);
/* Cells fill the rows in turn, so a row may come in several calls. */
void grid_add_cells(struct grid *g, const struct cell *cells, size_t count);
#define GRID_ADD(grid, ...)                                                                        \
    grid_add_cells(grid, (const struct cell[]){__VA_ARGS__},                                       \
                   sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell))

/* With the totals. */
size_t grid_rows(const struct grid *g);
const struct cell *grid_row(const struct grid *g, size_t row);

/* The row's note after its first cell, which the caller frees; or NULL. */
char *grid_note(const struct document *d, const struct grid *g, size_t row);

/* Whether the column is one of numbers, which line up on the right. */
bool grid_has_figures(const struct grid *g, size_t column);

/* As people read it, and as programs do. The latter leaves text as it is. */
void cell_show(struct buffer *out, const struct document *d, struct cell cell);
void cell_spell(struct buffer *out, const struct document *d, struct cell cell);
/* Its title's second line: the period, and the zone. The caller frees it. */
char *document_period(const struct document *d);

enum { DOCUMENT_USUAL_ROWS = 40 }; /* Of a table in the terminal. */

/* The caller checks the file for errors. */
void document_terminal(FILE *file, const struct document *d, struct terminal_style style);
void document_json(FILE *file, const struct document *d);
/* What the page shows, as JSON, with `top` rows of each table; or all, for 0. */
void document_view(FILE *file, const struct document *d, size_t top);
void document_html(FILE *file, const struct document *d);
/* The table of that key; "summary"; or with NULL, the first. Fails if there is no such table. */
int document_csv(FILE *file, const struct document *d, const char *table, struct error *err);

#endif
