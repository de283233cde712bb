/* scan_avx2.h - steps of scan.h in vector instructions, with the same results. */
#ifndef GPUREAP_BASE_SCAN_AVX2_H
#define GPUREAP_BASE_SCAN_AVX2_H

#include "base/scan.h"

#ifdef __x86_64__
#include <immintrin.h>

SCAN_AVX2 static inline __m256i scan_vector(const void *at)
{
    return _mm256_loadu_si256(at);
}

SCAN_AVX2 static inline void scan_store(void *at, __m256i v)
{
    _mm256_storeu_si256(at, v);
}

SCAN_AVX2 static inline bool scan_same_avx2(const char *a, const char *b, size_t length)
{
    if (length < 32)
        return scan_same(a, b, length);
    size_t last = length - 32;
    __m256i differs = scan_vector(a + last) ^ scan_vector(b + last);
    for (size_t i = 0; i < last; i += 32)
        differs |= scan_vector(a + i) ^ scan_vector(b + i);
    return _mm256_testz_si256(differs, differs);
}

SCAN_AVX2 static inline bool scan_decimal_avx2(const char **at, char point, double *value)
{
    __m128i v = _mm_sub_epi8(_mm_loadu_si128((const void *)*at), _mm_set1_epi8('0'));
    uint32_t others =
        ~(uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(v, _mm_set1_epi8(9)), v));
    uint32_t whole = _tzcnt_u32(others), length = whole, places = 0;
    /* Where each of the last 16 digits is, counting back from the end. */
    __m128i from =
        _mm_setr_epi8(-16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6, -5, -4, -3, -2, -1);
    if ((*at)[whole] == point) {
        length = _tzcnt_u32(_blsr_u32(others));
        places = length - whole - 1;
        if (!places)
            return scan_decimal(at, point, value);
        from = _mm_add_epi8(from, _mm_cmpgt_epi8(_mm_set1_epi8((char)-places), from));
    }
    if (!whole || length >= 16)
        return scan_decimal(at, point, value);
    v = _mm_shuffle_epi8(v, _mm_add_epi8(from, _mm_set1_epi8((char)length)));
    /* Digits to pairs, pairs to fours, and fours to eights. */
    v = _mm_maddubs_epi16(v, _mm_set1_epi16(1 << 8 | 10));
    v = _mm_madd_epi16(v, _mm_set1_epi32(1 << 16 | 100));
    v = _mm_madd_epi16(_mm_packus_epi32(v, v), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t eights = (uint64_t)_mm_cvtsi128_si64(v);
    *value = (double)(int64_t)((eights & UINT32_MAX) * 100000000 + (eights >> 32)) *
             number_tenths[places];
    *at += length;
    return true;
}
#else
#define scan_same_avx2 scan_same
#define scan_decimal_avx2 scan_decimal
#endif

#endif
