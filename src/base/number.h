/* number.h - reads numbers as programs and spreadsheets write them, whatever the locale. */
#ifndef GPUREAP_BASE_NUMBER_H
#define GPUREAP_BASE_NUMBER_H

#include <stdint.h>

#include "base/text.h"

/* How to read a lone mark before three digits, as in 1,234 or 1.234. */
enum decimal_mark {
    MARK_POINT,     /* 1.234 is a fraction, 1,234 a thousand. */
    MARK_COMMA,     /* The reverse. */
    MARK_FRACTIONS, /* Both are fractions. */
    MARK_THOUSANDS, /* Both are thousands. */
};

/* digits × 10^exponent. Digits past the eighteenth are dropped. */
struct number {
    uint64_t digits;
    int exponent;
    bool negative;
    char proven_mark; /* '.' or ',' if the spelling leaves no doubt of the decimal mark. */
};

/* Takes a number off the front of *t. False, with *t unchanged, if there is none. */
bool number_take(struct text *t, enum decimal_mark mark, struct number *out);
/* The whole of t as a number with a decimal point and no grouping. */
bool number_parse(struct text t, struct number *out);
/* The whole of t as a whole number from 0 to `most`. A failure leaves *out alone. */
bool number_parse_whole(struct text t, int64_t most, int64_t *out);

enum { NUMBER_POWERS = 19 };
extern const double number_tenths[NUMBER_POWERS]; /* 10^-i */

double number_value(struct number n);
/* n × 10^places, rounded half up with no binary error. False if that does not fit. */
bool number_fixed(struct number n, int places, int64_t *out);

#endif
