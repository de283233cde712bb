#include "unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "telemetry/stencil.h"

enum { LENGTH = 44 };

struct fixture {
    char line[LENGTH + SCAN_SLACK];
    struct stencil *stencil;
    stencil_read_fn *readers[2];
};

static void write_line(struct fixture *f, int util, int centiwatts)
{
    snprintf(f->line, sizeof f->line, "GPU-00000007, NVIDIA H100, %03d %%, %03d.%02d W, x", util,
             centiwatts / 100, centiwatts % 100);
}

static struct fixture make_fixture(void)
{
    struct fixture f = {.readers = {stencil_read_portable,
                                    scan_has_avx2() ? stencil_read_avx2 : stencil_read_portable}};
    write_line(&f, 50, 12345);
    struct stencil_draft draft = {2,
                                  2,
                                  {{f.line + 27, 3}, {f.line + 34, 6}},
                                  {{100, 0, 10000, 27, 3, 3, 1}, {10, 1, 5000000, 34, 5, 3, 0}}};
    f.stencil = stencil_cut(NULL, (struct text){f.line, LENGTH}, &draft);
    return f;
}

TEST(numbers_are_read_and_held_to_their_range)
{
    struct fixture f = make_fixture();
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        int util = (int)random_between(&seed, 0, 120),
            centiwatts = round ? (int)random_between(&seed, 0, 99999) : 0;
        write_line(&f, util, centiwatts);
        for (int i = 0; i < 2; i++) {
            int64_t words[2] = {0};
            assert_int_equal(f.readers[i](f.stencil, f.line, words), util <= 100 && centiwatts > 0);
            assert_int_equal(words[0], centiwatts * 10);
            assert_int_equal(words[1], util * 100);
        }
    }
    free(f.stencil);
}

TEST(one_wrong_byte_is_seen_anywhere_in_the_line_and_nowhere_after)
{
    struct fixture f = make_fixture();
    for (size_t at = 0; at < LENGTH + 20; at++) {
        char right = f.line[at];
        for (int byte = 0; byte < 256; byte++) {
            int64_t words[2];
            f.line[at] = (char)byte;
            bool may_vary = is_digit(right) && is_digit((char)byte) && at > 27;
            for (int i = 0; i < 2; i++)
                assert_int_equal(f.readers[i](f.stencil, f.line, words),
                                 f.line[at] == right || may_vary || at >= LENGTH);
        }
        f.line[at] = right;
    }
    free(f.stencil);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_and_held_to_their_range),
        cmocka_unit_test(one_wrong_byte_is_seen_anywhere_in_the_line_and_nowhere_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
