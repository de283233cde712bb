/* fold_cells.h - the running sums of an open fragment: one cell for each signal but energy.
 * Inline, because they take every sample. Each step has a twin that does eight cells at once. */
#ifndef GPUREAP_ENGINE_FOLD_CELLS_H
#define GPUREAP_ENGINE_FOLD_CELLS_H

#include "base/alloc.h"
#include "base/scan_avx2.h"

/* Fewer cells than the second are not worth padding to the first. */
enum { FOLD_LANES = 8, FOLD_LEAST_PADDED = 3 };

/* A view of four arrays. Their padding stays 0. */
struct fold_cells {
    int64_t *area; /* As in struct fragment_cell. */
    int32_t *last, *peak, *first;
    size_t count;
};

static inline size_t fold_cells_padded(size_t count)
{
    return count < FOLD_LEAST_PADDED ? count : (count + FOLD_LANES - 1) / FOLD_LANES * FOLD_LANES;
}

static inline size_t fold_cells_bytes(size_t count)
{
    return fold_cells_padded(count) * (sizeof(int64_t) + 3 * sizeof(int32_t));
}

static inline struct fold_cells fold_cells_at(int64_t *memory, size_t count, size_t padded)
{
    int32_t *last = (int32_t *)(memory + padded);
    return (struct fold_cells){memory, last, last + padded, last + 2 * padded, count};
}

struct fold_steps {
    void (*start)(struct fold_cells c, const int64_t *values);
    void (*extend)(struct fold_cells c, const int64_t *values, int64_t step_ms);
    /* Copies the last values out, with their padding. Returns a bit for each cell that varied. */
    uint32_t (*close)(struct fold_cells c, int64_t span_ms, char *lasts);
};

static inline void fold_cells_start(struct fold_cells c, const int64_t *values)
{
    for (size_t i = 0; i < c.count; i++) {
        c.area[i] = 0;
        c.last[i] = c.peak[i] = c.first[i] = (int32_t)values[i];
    }
}

static inline void fold_cells_extend(struct fold_cells c, const int64_t *values, int64_t step_ms)
{
    for (size_t i = 0; i < c.count; i++) {
        int32_t value = (int32_t)values[i];
        c.area[i] += c.last[i] * step_ms;
        c.last[i] = value;
        c.peak[i] = MAX(c.peak[i], value);
    }
}

static inline uint32_t fold_cells_close(struct fold_cells c, int64_t span_ms, char *lasts)
{
    uint32_t varied = 0;
    for (size_t i = 0; i < c.count; i++) {
        memcpy(lasts + i * sizeof *c.last, &c.last[i], sizeof *c.last);
        varied |= (uint32_t)((c.last[i] != c.peak[i]) | (c.area[i] != c.peak[i] * span_ms)) << i;
    }
    return varied;
}

#define FOLD_STEPS ((struct fold_steps){fold_cells_start, fold_cells_extend, fold_cells_close})

#ifdef __x86_64__
/* Up to eight values, of which `left` are there, in 32 bits each. */
SCAN_AVX2 static inline __m256i fold_load_values(const int64_t *values, size_t left)
{
    const long long *from = (const long long *)values;
    __m256i there = _mm256_set1_epi64x((int64_t)left);
    __m256i low = _mm256_maskload_epi64(from, _mm256_cmpgt_epi64(there, (__m256i){0, 1, 2, 3})),
            high =
                _mm256_maskload_epi64(from + 4, _mm256_cmpgt_epi64(there, (__m256i){4, 5, 6, 7}));
    __m256 halves = _mm256_shuffle_ps(_mm256_castsi256_ps(low), _mm256_castsi256_ps(high), 0x88);
    return _mm256_permute4x64_epi64(_mm256_castps_si256(halves), 0xD8);
}

/* Four levels times a time. */
SCAN_AVX2 static inline __m256i fold_areas(const int32_t *levels, int64_t ms)
{
    return _mm256_mul_epi32(_mm256_cvtepi32_epi64(_mm_loadu_si128((const void *)levels)),
                            _mm256_set1_epi64x(ms));
}

SCAN_AVX2 static inline void fold_cells_start_avx2(struct fold_cells c, const int64_t *values)
{
    size_t i = 0;
    do {
        __m256i v = fold_load_values(values + i, c.count - i);
        scan_store(c.area + i, _mm256_setzero_si256());
        scan_store(c.area + i + 4, _mm256_setzero_si256());
        scan_store(c.last + i, v);
        scan_store(c.peak + i, v);
        scan_store(c.first + i, v);
    } while ((i += FOLD_LANES) < c.count);
}

SCAN_AVX2 static inline void fold_cells_extend_avx2(struct fold_cells c, const int64_t *values,
                                                    int64_t step_ms)
{
    size_t i = 0;
    do {
        __m256i v = fold_load_values(values + i, c.count - i);
        scan_store(c.area + i, scan_vector(c.area + i) + fold_areas(c.last + i, step_ms));
        scan_store(c.area + i + 4,
                   scan_vector(c.area + i + 4) + fold_areas(c.last + i + 4, step_ms));
        scan_store(c.last + i, v);
        scan_store(c.peak + i, _mm256_max_epi32(scan_vector(c.peak + i), v));
    } while ((i += FOLD_LANES) < c.count);
}

/* A bit for each of four cells whose area is that of its peak. */
SCAN_AVX2 static inline int fold_find_level(struct fold_cells c, size_t i, int64_t span_ms)
{
    return _mm256_movemask_pd(_mm256_castsi256_pd(
        _mm256_cmpeq_epi64(scan_vector(c.area + i), fold_areas(c.peak + i, span_ms))));
}

SCAN_AVX2 static inline uint32_t fold_cells_close_avx2(struct fold_cells c, int64_t span_ms,
                                                       char *lasts)
{
    uint32_t varied = 0;
    size_t i = 0;
    do {
        __m256i last = scan_vector(c.last + i);
        int ends_at_peak = _mm256_movemask_ps(
                _mm256_castsi256_ps(_mm256_cmpeq_epi32(last, scan_vector(c.peak + i)))),
            level = fold_find_level(c, i, span_ms) | fold_find_level(c, i + 4, span_ms) << 4;
        scan_store(lasts + i * sizeof *c.last, last);
        varied |= (uint32_t)((ends_at_peak & level) ^ 0xFF) << i;
    } while ((i += FOLD_LANES) < c.count);
    return varied;
}

/* Only for cells that are padded. */
#define FOLD_STEPS_AVX2                                                                            \
    ((struct fold_steps){fold_cells_start_avx2, fold_cells_extend_avx2, fold_cells_close_avx2})
#else
#define FOLD_STEPS_AVX2 FOLD_STEPS
#endif

#endif
