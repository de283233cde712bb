/* Spans, host lists and the chronicle, against plain ways of working the same things out. */
#include "unit.h"

#include "base/hostlist.h"
#include "base/random.h"
#include "model/chronicle.h"

static uint64_t draw_spans(span_list *list, uint64_t *seed)
{
    uint64_t bits = 0;
    for (int64_t n = random_between(seed, 0, 6); n > 0; n--) {
        int64_t from = random_between(seed, 0, 50), length = random_between(seed, 0, 12);
        spans_add(list, (struct span){from, from + length});
        bits |= ((UINT64_C(1) << length) - 1) << from;
    }
    spans_tidy(list);
    return bits;
}

TEST(spans_behave_as_sets_of_moments)
{
    for (uint64_t seed = 1, round = 0; round < 3000; round++) {
        span_list a = {0}, b = {0};
        uint64_t bits = draw_spans(&a, &seed);
        bits &= ~draw_spans(&b, &seed);
        spans_subtract(&a, &b);
        assert_int_equal(spans_overlap_ms(&a, (struct span){0, 64}), __builtin_popcountll(bits));
        for (int64_t t = 0; t < 64; t++)
            assert_int_equal(spans_overlap(&a, (struct span){t, t + 1}), bits >> t & 1);
        free(a.items);
        free(b.items);
    }
}

TEST(a_long_name_is_refused_whatever_its_brackets)
{
    for (int parts = 51; parts <= 52; parts++) {
        string_list hosts = {0};
        struct buffer list = {0};
        for (int i = 0; i < parts; i++)
            buffer_add_string(&list, "node[1]");
        assert_int_equal(
            hostlist_expand(text_of(buffer_string(&list)), &hosts, &(struct error){""}),
            parts * 5 > LIMIT_HOST_BYTES ? -1 : 0);
        string_list_release(&hosts);
        buffer_release(&list);
    }
}

TEST(host_lists_expand_and_names_match)
{
    static const char *const cases[][2] = {{"n[08-10,3],x", "n08 n09 n10 n3 x "},
                                           {"r[1-2]n[1-2]-ib", "r1n1-ib r1n2-ib r2n1-ib r2n2-ib "},
                                           {"n[3-1]", NULL},
                                           {"n[1", NULL},
                                           {"n[]", NULL},
                                           {"n[1-]", NULL},
                                           {"a[1-999]b[1-999]", NULL}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        string_list hosts = {0};
        struct buffer joined = {0};
        assert_int_equal(hostlist_expand(text_of(cases[i][0]), &hosts, &(struct error){""}),
                         cases[i][1] ? 0 : -1);
        for (size_t k = 0; k < hosts.count; k++)
            buffer_format(&joined, "%s ", hosts.items[k]);
        assert_string_equal(buffer_string(&joined), cases[i][1] ? cases[i][1] : "");
        string_list_release(&hosts);
        buffer_release(&joined);
    }
    assert_true(host_matches("n1", "N1.a.org") && host_matches("n1.a", "n1.a.org"));
    assert_false(host_matches("n1", "n10") || host_matches("n1.a.org", "n1.b.org") ||
                 host_matches("10.0.0.1", "10.0.0.1.5"));
}

enum { SAMPLES = 200, BATCH = 10, BATCHES = SAMPLES / BATCH };

TEST(a_counter_rises_the_same_in_any_order)
{
    for (uint64_t seed = 1, round = 0; round < 300; round++) {
        double values[SAMPLES] = {0}, rise = 0, counted = 0;
        int64_t still_ms = 0, counted_still_ms = 0;
        for (int i = 1; i < SAMPLES; i++) {
            int64_t step = random_between(&seed, -6, 3);
            values[i] = step == -6 ? 1 : values[i - 1] + (double)MAX(step, 0);
            rise += values[i] >= values[i - 1] ? values[i] - values[i - 1] : values[i];
            still_ms += values[i] == values[i - 1] ? MINUTE_MS : 0;
        }
        struct chronicle c = {0};
        struct chronicle_series *s = chronicle_series(&c, (struct text){"m\0pod\0p", 8});
        int first = (int)random_between(&seed, 0, BATCHES - 1);
        for (int n = 0; n < BATCHES + 3; n++) /* Three come twice. */
            for (int k = 0, i = (first + 7 * n) % BATCHES * BATCH; k < BATCH; k++, i++)
                chronicle_add(s, i * MINUTE_MS, values[i]);
        chronicle_seal(&c);
        for (size_t i = 0; i < s->stretches.count; i++) {
            const struct stretch *part = &s->stretches.items[i];
            counted += part->rise;
            counted_still_ms += part->changes ? 0 : part->last_ms - part->first_ms;
        }
        assert_true(counted == rise);
        assert_int_equal(counted_still_ms, still_ms);
        assert_string_equal(chronicle_label(s, "x|pod"), "p");
        chronicle_release(&c);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_behave_as_sets_of_moments),
        cmocka_unit_test(a_long_name_is_refused_whatever_its_brackets),
        cmocka_unit_test(host_lists_expand_and_names_match),
        cmocka_unit_test(a_counter_rises_the_same_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
