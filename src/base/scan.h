/* scan.h - the byte scanning that the readers' speed rests on. */
#ifndef GPUREAP_BASE_SCAN_H
#define GPUREAP_BASE_SCAN_H

#include <stdint.h>

#include "base/number.h"
#include "base/text.h"

/* Scanned text must have this many readable bytes behind it. Their values do not matter. */
enum { SCAN_SLACK = 64 };

/* Stores the offset of each '\n' in `ends`, which has room for t.length + SCAN_SLACK of them,
 * and returns how many there are. */
typedef size_t scan_lines_fn(struct text t, uint32_t *ends);

/* Whether this processor has AVX2 and BMI2, and GPUREAP_NO_SIMD is not set. */
bool scan_has_avx2(void);
/* The fastest that it allows. */
scan_lines_fn *scan_lines_choose(void);
scan_lines_fn scan_lines_portable;

/* A hot loop is written once, as SCAN_INLINE, and takes its steps as functions. One caller gives
 * it the portable steps. Another, marked SCAN_AVX2, gives it those named _avx2, and is called only
 * if scan_has_avx2. */
#define SCAN_INLINE __attribute__((always_inline)) static inline
#ifdef __x86_64__
#define SCAN_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#else
#define SCAN_AVX2
#endif

static inline bool scan_same(const char *a, const char *b, size_t length)
{
    return memcmp(a, b, length) == 0;
}

/* Eight bytes, the first in the lowest place. */
static inline uint64_t scan_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* How many digits the word starts with, from 0 to 8. */
static inline unsigned scan_digit_count(uint64_t word)
{
    uint64_t offset = word ^ 0x3030303030303030U;
    uint64_t others = ((offset + 0x7676767676767676U) | offset) & 0x8080808080808080U;
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the word's first `count` bytes, which are 1 to 8 digits. Has no branch to
 * mispredict when the widths of numbers vary. */
static inline uint64_t scan_digit_value(uint64_t word, unsigned count)
{
    word = (word << (64 - 8 * count)) & 0x0F0F0F0F0F0F0F0FU;
    word = (word * (10 * 256 + 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 * 65536 + 1) >> 16) & 0x0000FFFF0000FFFFU;
    return word * (10000 * (UINT64_C(1) << 32) + 1) >> 32;
}

/* Appends up to 16 digits at *at to *value, moves *at past them, and returns how many. */
SCAN_INLINE unsigned scan_digits(const char **at, uint64_t *value)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    unsigned total = 0, count;
    do {
        uint64_t word = scan_word(*at);
        count = scan_digit_count(word);
        if (count == 0)
            break;
        *value = *value * powers[count] + scan_digit_value(word, count);
        *at += count;
        total += count;
    } while (count == 8 && total < 16);
    return total;
}

/* Reads digits, with or without `point` and more digits, and moves *at past them. False for any
 * other spelling, or more than 17 digits. */
static inline bool scan_decimal(const char **at, char point, double *value)
{
    uint64_t digits = 0;
    unsigned whole = scan_digits(at, &digits), places = 0;
    if (**at == point) {
        ++*at;
        places = scan_digits(at, &digits);
        if (!places)
            return false;
    }
    if (!whole || whole + places > 17)
        return false;
    *value = (double)(int64_t)digits * number_tenths[places];
    return true;
}

#endif
