/* cell.h - one value of a report, with the type that says how each format writes it. */
#ifndef GPUREAP_REPORT_CELL_H
#define GPUREAP_REPORT_CELL_H

#include <stdbool.h>
#include <stdint.h>

enum cell_type {
    CELL_UNKNOWN, /* null in JSON, an empty cell in CSV, and a dash for people. */
    CELL_TEXT,
    CELL_FLAG,
    CELL_COUNT,
    CELL_NUMBER,
    CELL_PERCENT,
    CELL_EXACT, /* These three are millionths, and programs get every digit. */
    CELL_MONEY,
    CELL_PRICE,
    CELL_TIME, /* UTC for programs, and the site's time for people. */
    CELL_DAY,  /* The site's date, for both. */
};

struct cell {
    enum cell_type type;
    int64_t whole;
    double real;
    const char *text;
    int places; /* The decimals that people see of a figure that is not money; 0 for the usual. */
};

#define CELL_NONE ((struct cell){0})

/* NULL, empty text, NaN, TIME_NONE and TIME_NEVER are unknown. */
struct cell cell_text(const char *text);
struct cell cell_flag(bool value);
struct cell cell_count(int64_t count);
struct cell cell_number(double value);
struct cell cell_percent(double percent);
struct cell cell_exact(int64_t millionths);
struct cell cell_hours(int64_t time_ms);
struct cell cell_money(int64_t millionths); /* It may be negative. */
struct cell cell_price(int64_t millionths);
struct cell cell_time(int64_t time_ms);
struct cell cell_day(int64_t time_ms);
struct cell cell_if(bool is_known, struct cell cell);

/* NaN unless it is a number. */
double cell_value(struct cell cell);

#endif
