#include "unit.h"

#include "base/figure.h"
#include "base/number.h"
#include "base/random.h"
#include "base/scan.h"

static int64_t thousandths(const char *spelling, enum decimal_mark mark)
{
    struct text t = text_of(spelling);
    struct number n;
    int64_t value;
    return number_take(&t, mark, &n) && !t.length && number_fixed(n, 3, &value) ? value : -1;
}

TEST(spellings_that_leave_no_doubt_read_the_same_under_any_mark)
{
    static const char *const same[] = {"1234.5",  "1234,5",  "1,234.50",   "1.234,50",
                                       "1 234,5", "1'234.5", "1.2345E+03", "1\302\240234,5"};
    for (size_t i = 0; i < sizeof same / sizeof *same; i++)
        for (enum decimal_mark mark = MARK_POINT; mark <= MARK_THOUSANDS; mark++)
            assert_int_equal(thousandths(same[i], mark), 1234500);
    assert_int_equal(thousandths("0,125", MARK_POINT), 125);
}

TEST(a_lone_mark_before_three_digits_follows_the_file)
{
    assert_int_equal(thousandths("1.234", MARK_POINT), 1234);
    assert_int_equal(thousandths("1,234", MARK_POINT), 1234000);
    assert_int_equal(thousandths("1.234", MARK_COMMA), 1234000);
    assert_int_equal(thousandths("1,234", MARK_COMMA), 1234);
}

TEST(what_is_no_number_is_refused)
{
    static const char *const bad[] = {"", "-", ".", "e5", "1.2.3", "1e999", "12abc"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(thousandths(bad[i], MARK_POINT), -1);
}

TEST(a_whole_number_past_its_limit_is_not_stored)
{
    int64_t whole = -1;
    assert_false(number_parse_whole(text_of("256"), 255, &whole));
    assert_int_equal(whole, -1);
    assert_true(number_parse_whole(text_of("255"), 255, &whole));
    assert_int_equal(whole, 255);
}

TEST(money_is_exact)
{
    int64_t price;
    assert_true(figure_parse_millionths(text_of("0.107"), &price));
    assert_int_equal(price, 107000);
    assert_false(figure_parse_millionths(text_of("-1"), &price));
    assert_int_equal(figure_scale(6570000 * HOUR_MS, 2500000, HOUR_MS), 16425000 * MILLION);

    struct phrase shown[] = {figure_money(16425000 * MILLION, "USD"), figure_money(97505000, "EUR"),
                             figure_price(107500, "USD"), figure_millionths(6 * MILLION)};
    assert_string_equal(shown[0].text, "$16,425,000");
    assert_string_equal(shown[1].text, "EUR 97.51");
    assert_string_equal(shown[2].text, "$0.1075");
    assert_string_equal(shown[3].text, "6");
}

TEST(word_wide_digits_agree_with_one_at_a_time)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char text[32];
        uint64_t expected = 0, value = 0;
        int count = (int)random_between(&seed, 0, 15);
        for (int i = 0; i < 32; i++)
            text[i] = (char)(i < count ? random_between(&seed, '0', '9')
                                       : random_between(&seed, '9' + 1, 255 + '0'));
        for (int i = 0; i < count; i++)
            expected = expected * 10 + (uint64_t)(text[i] - '0');
        const char *at = text;
        assert_int_equal(scan_digits(&at, &value), count);
        assert_int_equal(value, expected);
    }
}

TEST(the_vector_scanner_agrees_with_the_portable_one)
{
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        char text[300 + SCAN_SLACK];
        uint32_t fast[sizeof text], portable[sizeof text];
        int64_t rarity = random_between(&seed, 0, 90);
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = random_between(&seed, 0, rarity) ? 'x' : '\n';
        struct text t = {text, (size_t)random_between(&seed, 0, 300)};
        size_t count = scan_lines_portable(t, portable);
        assert_int_equal(scan_lines_choose()(t, fast), count);
        assert_memory_equal(fast, portable, count * sizeof *fast);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_that_leave_no_doubt_read_the_same_under_any_mark),
        cmocka_unit_test(a_lone_mark_before_three_digits_follows_the_file),
        cmocka_unit_test(what_is_no_number_is_refused),
        cmocka_unit_test(a_whole_number_past_its_limit_is_not_stored),
        cmocka_unit_test(money_is_exact),
        cmocka_unit_test(word_wide_digits_agree_with_one_at_a_time),
        cmocka_unit_test(the_vector_scanner_agrees_with_the_portable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
