/* fragment.h - a series' samples within one minute, summed so that fragments join exactly.
 *
 * A fragment is its head; the last value of each signal but energy, as an int32; a detail for each
 * of those that varied; and for energy its first and last int64. */
#ifndef GPUREAP_ENGINE_FRAGMENT_H
#define GPUREAP_ENGINE_FRAGMENT_H

#include <string.h>

#include "model/signal.h"

/* What a fragment's details hold. Each value is their length, in fours of bytes. */
enum fragment_detail {
    DETAIL_FIRST = 1, /* The first of two samples. */
    DETAIL_PACKED,    /* A peak of FRAGMENT_PEAK_BITS, under its area. */
    DETAIL_WHOLE,     /* The area, and then the peak. */
};

struct fragment_head {
    int64_t first_ms; /* TIME_NONE for a sample with no time. */
    uint32_t varied;  /* A bit for each of its signals, in their order. */
    uint32_t length;  /* In bytes, with the head. */
    int32_t span_ms, count;
    enum fragment_detail detail;
};

struct fragment_cell {
    int32_t last, peak;
    int64_t area; /* Each sample times the time until the next, from the first to the last. */
};

enum {
    FRAGMENT_HEAD_BYTES = 16,
    FRAGMENT_MOST_BYTES = FRAGMENT_HEAD_BYTES + SIGNAL_COUNT * sizeof(struct fragment_cell),
    FRAGMENT_LENGTH_BITS = 30 - SIGNAL_COUNT,
    FRAGMENT_PEAK_BITS = 24, /* A minute's milliseconds take 16 more, so an area takes 40. */
};

_Static_assert(FRAGMENT_MOST_BYTES < 1 << FRAGMENT_LENGTH_BITS, "a length must fit its bits");

static inline void fragment_put_head(char *at, struct fragment_head head)
{
    uint64_t packed = head.varied | (uint64_t)head.length << SIGNAL_COUNT |
                      (uint64_t)head.detail << 30 | (uint64_t)head.span_ms << 32 |
                      (uint64_t)head.count << 48;
    memcpy(at, &head.first_ms, 8);
    memcpy(at + 8, &packed, 8);
}

static inline struct fragment_head fragment_head_at(const char *at)
{
    int64_t first_ms;
    uint64_t packed;
    memcpy(&first_ms, at, 8);
    memcpy(&packed, at + 8, 8);
    return (struct fragment_head){first_ms,
                                  packed & ((1U << SIGNAL_COUNT) - 1),
                                  packed >> SIGNAL_COUNT & ((1U << FRAGMENT_LENGTH_BITS) - 1),
                                  (uint16_t)(packed >> 32),
                                  (uint16_t)(packed >> 48),
                                  (enum fragment_detail)((uint32_t)packed >> 30)};
}

/* Returns its end. */
static inline char *fragment_put_detail(char *at, enum fragment_detail detail, int32_t first,
                                        int32_t peak, int64_t area)
{
    uint64_t packed = (uint64_t)area << FRAGMENT_PEAK_BITS | (uint32_t)peak;
    if (detail == DETAIL_FIRST) {
        memcpy(at, &first, 4);
    } else if (detail == DETAIL_PACKED) {
        memcpy(at, &packed, 8);
    } else {
        memcpy(at, &area, 8);
        memcpy(at + 8, &peak, 4);
    }
    return at + sizeof(int32_t) * detail;
}

/* Earlier first; of two that start together, the longer. */
static inline bool fragment_precedes(const struct fragment_head *a, const struct fragment_head *b)
{
    return a->first_ms < b->first_ms || (a->first_ms == b->first_ms && a->span_ms > b->span_ms);
}

/* Those of a fragment's cells that are still to be taken. */
struct fragment_cells {
    const char *last, *detail;
    uint32_t varied;
};

/* `count` is that of its signals other than energy. */
static inline struct fragment_cells fragment_cells_at(const struct fragment_head *head,
                                                      const char *at, size_t count)
{
    at += FRAGMENT_HEAD_BYTES;
    return (struct fragment_cells){at, at + count * sizeof(int32_t), head->varied};
}

static inline size_t fragment_count_cells(signal_set signals)
{
    return (size_t)__builtin_popcount(signals & ~SIGNAL_BIT(ENERGY));
}

/* To spare a branch it may read four bytes past the fragment, which must be readable. */
static inline struct fragment_cell fragment_take_cell(const struct fragment_head *head,
                                                      struct fragment_cells *cells)
{
    int32_t last, other;
    int64_t area;
    uint32_t varied = cells->varied & 1;
    const char *detail = cells->detail;
    memcpy(&last, cells->last, 4);
    cells->last += 4;
    cells->detail += 4 * head->detail & -varied;
    cells->varied >>= 1;
    if (head->detail == DETAIL_FIRST) {
        memcpy(&other, detail, 4);
        other = varied ? other : last;
        return (struct fragment_cell){last, other > last ? other : last,
                                      (int64_t)other * head->span_ms};
    }
    if (!varied)
        return (struct fragment_cell){last, last, (int64_t)last * head->span_ms};
    memcpy(&area, detail, 8);
    if (head->detail == DETAIL_PACKED)
        return (struct fragment_cell){last, (int32_t)(area & ((1 << FRAGMENT_PEAK_BITS) - 1)),
                                      (int64_t)((uint64_t)area >> FRAGMENT_PEAK_BITS)};
    memcpy(&other, detail + 8, 4);
    return (struct fragment_cell){last, other, area};
}

/* The first and last readings of the energy counter, which end the fragment that starts at `at`. */
static inline void fragment_energy(const struct fragment_head *head, const char *at,
                                   int64_t readings[2])
{
    memcpy(readings, at + head->length - 2 * sizeof *readings, 2 * sizeof *readings);
}

#endif
