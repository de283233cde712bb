#include "base/scan.h"

#include <stdlib.h>

size_t scan_lines_portable(struct text t, uint32_t *ends)
{
    size_t count = 0;
    const char *end = t.at + t.length;
    for (const char *at = t.at; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        ends[count++] = (uint32_t)(at - t.at);
    return count;
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2,bmi,popcnt"))) static size_t scan_lines_avx2(struct text t,
                                                                         uint32_t *ends)
{
    const __m256i newline = _mm256_set1_epi8('\n');
    size_t count = 0;
    for (uint32_t at = 0; at < t.length; at += 64) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(t.at + at));
        __m256i high = _mm256_loadu_si256((const __m256i *)(t.at + at + 32));
        uint64_t found = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, newline)) |
                         (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, newline))
                             << 32;
        /* The first is stored whether it exists or not: a branch here would be mispredicted. */
        ends[count] = at + (uint32_t)_tzcnt_u64(found);
        count += found != 0;
        while ((found = _blsr_u64(found)))
            ends[count++] = at + (uint32_t)_tzcnt_u64(found);
    }
    while (count > 0 && ends[count - 1] >= t.length)
        count--;
    return count;
}

bool scan_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && !getenv("GPUREAP_NO_SIMD");
}

scan_lines_fn *scan_lines_choose(void)
{
    return scan_has_avx2() ? scan_lines_avx2 : scan_lines_portable;
}
#else
bool scan_has_avx2(void)
{
    return false;
}

scan_lines_fn *scan_lines_choose(void)
{
    return scan_lines_portable;
}
#endif
