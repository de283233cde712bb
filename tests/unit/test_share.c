/* How posts are divided among instances. */
#include "unit.h"

#include "base/random.h"
#include "server/share.h"

static struct crew make_crew(int instances, int streams, uint64_t *chance)
{
    struct crew c = {0};
    for (int i = 1; i <= instances; i++)
        ARRAY_PUSH(c.instances, (struct instance){.id = i});
    for (int i = 0; i <= streams; i++)
        ARRAY_PUSH(c.posts, (struct post){i, 1, chance ? random_between(chance, 0, 50000) : 1000,
                                          .cluster = alloc_string("east", 4)});
    return c;
}

/* Returns how many posts moved before all were content. */
static int settle(struct crew *c)
{
    int moves = 0;
    for (size_t i = 0, content = 0; content < c->instances.count; i++) {
        struct post *p =
            (struct post *)share_find_surplus(c, c->instances.items[i % c->instances.count].id);
        content = p ? 0 : content + 1;
        if (!p)
            continue;
        int64_t from = p->instance;
        p->instance = 0;
        share_fill_vacancies(c);
        assert_true(p->stream != POST_CHAIR && p->instance && p->instance != from && ++moves < 200);
    }
    return moves;
}

static int count_posts(const struct crew *c, int64_t instance)
{
    int count = 0;
    for (size_t i = 1; i < c->posts.count; i++)
        count += c->posts.items[i].instance == instance;
    return count;
}

static void equal_streams_are_divided_equally(void **state)
{
    struct crew c = make_crew(4, 8, NULL);
    (void)state;
    settle(&c);
    for (int i = 1; i <= 4; i++)
        assert_int_equal(count_posts(&c, i), 2);
    crew_release(&c);
}

static void any_division_settles_and_a_few_gpus_more_move_little(void **state)
{
    int moves = 0;
    (void)state;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t chance = seed;
        struct crew c = make_crew((int)(2 + seed % 5), (int)(1 + seed % 23), &chance);
        settle(&c);
        c.posts.items[1].gpus += 8;
        moves += settle(&c);
        crew_release(&c);
    }
    assert_true(moves <= 2);
}

static void none_goes_to_one_that_is_silent_or_may_not_lead_it(void **state)
{
    struct crew c = make_crew(3, 4, NULL);
    (void)state;
    c.instances.items[1].is_silent = true;
    c.instances.items[2].clusters = alloc_string("west,ea", 7);
    assert_int_equal(settle(&c), 0);
    assert_true(share_may_lead("west, e*", "east") && share_may_lead("default", ""));
    crew_release(&c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_streams_are_divided_equally),
        cmocka_unit_test(any_division_settles_and_a_few_gpus_more_move_little),
        cmocka_unit_test(none_goes_to_one_that_is_silent_or_may_not_lead_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
