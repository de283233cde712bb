/* The portable steps and their twins in AVX2, each against plain arithmetic. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "engine/fold_cells.h"
#include "model/signal.h"

static bool take_decimal(bool by_vector, const char **at, double *value)
{
    return by_vector && scan_has_avx2() ? scan_decimal_avx2(at, '.', value)
                                        : scan_decimal(at, '.', value);
}

TEST(decimals_of_every_width)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[2 * SCAN_SLACK] = "";
        int whole = (int)random_between(&seed, 0, 15),
            places = (int)random_between(&seed, 0, 7) - 1, length = 0;
        uint64_t digits = 0;
        for (int i = 0; i < whole + 1 + places; i++) {
            uint64_t digit = (uint64_t)random_between(&seed, 0, 9);
            text[length++] = (char)(i == whole ? '.' : '0' + digit);
            digits = i == whole ? digits : digits * 10 + digit;
        }
        snprintf(text + length, SCAN_SLACK, "%c1767571200.5", " /:e\n\xB0"[round % 6]);
        for (int way = 0; way < 2; way++) {
            const char *at = text;
            double value = -1;
            bool is_plain = whole && places && whole + places <= 17;
            assert_int_equal(take_decimal(way, &at, &value), is_plain);
            assert_true(!is_plain || at == text + length);
            assert_true(!is_plain || value == (double)digits * number_tenths[MAX(places, 0)]);
        }
    }
}

TEST(one_differing_byte_is_seen_within_the_length_and_not_after)
{
    char a[130] = "", b[130] = "";
    for (size_t length = 0; length < sizeof a; length++) {
        for (size_t at = 0; at < sizeof a; b[at++] = 0) {
            b[at] = 1;
            assert_int_equal((scan_has_avx2() ? scan_same_avx2 : scan_same)(a, b, length),
                             at >= length);
        }
    }
}

static void check_cells(size_t count, struct fold_steps steps, uint64_t *seed)
{
    int64_t *memory = alloc_zeroed(1, fold_cells_bytes(count)), rows[3][SIGNAL_COUNT];
    struct fold_cells c = fold_cells_at(memory, count, fold_cells_padded(count));
    int32_t lasts[3 * FOLD_LANES];
    for (size_t i = 0; i < 3 * (size_t)SIGNAL_COUNT; i++)
        rows[i % 3][i / 3] = 1000000000 * (int64_t)random_between(seed, 0, 2);
    steps.start(c, rows[0]);
    steps.extend(c, rows[1], 20000);
    steps.extend(c, rows[2], 39999);
    uint32_t varied = steps.close(c, 59999, (char *)lasts);
    assert_int_equal(varied >> count, 0);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(c.first[i], rows[0][i]);
        assert_int_equal(lasts[i], rows[2][i]);
        assert_int_equal(c.peak[i], MAX(MAX(rows[0][i], rows[1][i]), rows[2][i]));
        assert_int_equal(c.area[i], rows[0][i] * 20000 + rows[1][i] * 39999);
        assert_int_equal(varied >> i & 1, rows[0][i] != rows[1][i] || rows[1][i] != rows[2][i]);
    }
    free(memory);
}

TEST(cells_of_every_count)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        size_t count = round % SIGNAL_COUNT;
        check_cells(count, FOLD_STEPS, &seed);
        if (scan_has_avx2() && count >= FOLD_LEAST_PADDED)
            check_cells(count, FOLD_STEPS_AVX2, &seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_of_every_width),
        cmocka_unit_test(one_differing_byte_is_seen_within_the_length_and_not_after),
        cmocka_unit_test(cells_of_every_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
