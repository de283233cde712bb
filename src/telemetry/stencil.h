/* stencil.h - a line's exact layout: which bytes are digits, and what the others are.
 *
 * A GPU's numbers mostly keep their widths from row to row. A line that fits the stencil of an
 * earlier one is checked, and its numbers read four at a time, in a few vector steps. */
#ifndef GPUREAP_TELEMETRY_STENCIL_H
#define GPUREAP_TELEMETRY_STENCIL_H

#include "base/scan_avx2.h"

enum { STENCIL_MOST_BYTES = 1024, STENCIL_MOST_NUMBERS = 32 };

/* At most seven digits, with or without a decimal mark among them. */
struct stencil_number {
    int64_t factor, least, most; /* The factor is under 2^32, and applies before the bounds. */
    uint16_t at;
    uint8_t digits, whole_digits, place;
};

/* What varies in a line, as found by reading it another way. */
struct stencil_draft {
    uint32_t span_count, number_count;
    struct text spans[2 * STENCIL_MOST_NUMBERS]; /* Any digit in these may be another. */
    struct stencil_number numbers[STENCIL_MOST_NUMBERS];
};

enum { STENCIL_VECTOR_BYTES = 32, STENCIL_LANES = 4 };

/* Four numbers. A group that lacks some repeats its last. */
struct stencil_group {
    uint8_t
        shuffle[STENCIL_VECTOR_BYTES]; /* Where each of a number's eight digits is, in its half. */
    int64_t factor[STENCIL_LANES], least[STENCIL_LANES], most[STENCIL_LANES];
    uint16_t at[STENCIL_LANES], place[STENCIL_LANES];
};

/* The groups are followed by each byte's lowest value, and then by how much higher each may be. */
struct stencil {
    size_t padded_length, group_count;
    struct stencil_group groups[];
};

static inline const unsigned char *stencil_bounds(const struct stencil *s)
{
    return (const unsigned char *)(s->groups + s->group_count);
}

/* Reuses the memory of `old`, which may be NULL. The result is released with free. */
struct stencil *stencil_cut(struct stencil *old, struct text line,
                            const struct stencil_draft *draft);

/* Whether the line, which is as long as the stencil's and has SCAN_SLACK behind it, fits and has
 * its numbers in range. Either way it may store them, each at its place in `words`. */
typedef bool stencil_read_fn(const struct stencil *s, const char *line, int64_t *words);

stencil_read_fn stencil_read_portable;

#ifdef __x86_64__
SCAN_AVX2 static inline __m256i stencil_read_group(const struct stencil_group *g, const char *line)
{
    __m256i v =
        _mm256_set_epi64x((int64_t)scan_word(line + g->at[3]), (int64_t)scan_word(line + g->at[2]),
                          (int64_t)scan_word(line + g->at[1]), (int64_t)scan_word(line + g->at[0]));
    v = _mm256_and_si256(_mm256_shuffle_epi8(v, scan_vector(g->shuffle)), _mm256_set1_epi8(0x0F));
    /* Digits to pairs, pairs to fours, and fours to the whole. */
    v = _mm256_maddubs_epi16(v, _mm256_set1_epi16(1 << 8 | 10));
    v = _mm256_madd_epi16(v, _mm256_set1_epi32(1 << 16 | 100));
    v = _mm256_add_epi64(_mm256_mul_epu32(v, _mm256_set1_epi64x(10000)), _mm256_srli_epi64(v, 32));
    return _mm256_mul_epu32(v, scan_vector(g->factor));
}

SCAN_AVX2 static inline bool stencil_read_avx2(const struct stencil *s, const char *line,
                                               int64_t *words)
{
    const unsigned char *lowest = stencil_bounds(s), *leeway = lowest + s->padded_length;
    __m256i outside = _mm256_setzero_si256();
    for (size_t i = 0; i < s->padded_length; i += STENCIL_VECTOR_BYTES)
        outside = _mm256_or_si256(
            outside,
            _mm256_subs_epu8(_mm256_sub_epi8(scan_vector(line + i), scan_vector(lowest + i)),
                             scan_vector(leeway + i)));

    for (const struct stencil_group *g = s->groups, *end = g + s->group_count; g < end; g++) {
        int64_t values[STENCIL_LANES];
        __m256i v = stencil_read_group(g, line);
        outside = _mm256_or_si256(outside, _mm256_cmpgt_epi64(v, scan_vector(g->most)));
        outside = _mm256_or_si256(outside, _mm256_cmpgt_epi64(scan_vector(g->least), v));
        _mm256_storeu_si256((__m256i *)values, v);
        for (size_t lane = 0; lane < STENCIL_LANES; lane++)
            words[g->place[lane]] = values[lane];
    }
    return _mm256_testz_si256(outside, outside);
}

#else
#define stencil_read_avx2 stencil_read_portable
#endif

#endif
