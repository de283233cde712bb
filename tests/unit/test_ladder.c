/* The real ladder and ledger, on a simulated site where everything goes wrong. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ladder_world.h"
#include "ledger/streams.h"
#include "reclaim/sites.h"
#include "reclaim/strike.h"

#ifdef __SANITIZE_ADDRESS__
#define WORKLOADS 2500
#else
#define WORKLOADS (getenv("GPUREAP_POSTGRESQL") ? 1000 : 10000)
#endif

static int64_t count(struct site *s, const char *sql)
{
    return db_number(s->db, sql, NULL, 0);
}

static void no_action_breaks_a_guard_or_is_taken_twice(void **state)
{
    struct site s;
    (void)state;
    site_open(&s, 1, guards);
    while (s.jobs.count < WORKLOADS && !s.violation)
        site_step(&s);
    s.is_calm = true;
    for (int i = 0; i < 2 * LIFE_STEPS; i++)
        site_step(&s);
    if (s.violation)
        fail_msg("a workload was acted on though %s", s.violation);
    print_message(
        "%zu workloads, %lld stops, %lld after a checkpoint, %lld resumes, %lld crashes\n",
        s.jobs.count, (long long)s.stops, (long long)s.saves, (long long)s.resumes,
        (long long)s.crashes);
    assert_true(s.stops > WORKLOADS / 10);
    assert_true(MIN(s.saves, MIN(s.resumes, s.crashes)) > WORKLOADS / 100);
    assert_int_equal(count(&s, "SELECT count(*) FROM actions WHERE rung <> 'ended'"), 0);
    assert_int_equal(count(&s, "SELECT count(*) FROM orders WHERE state = 'requested' OR (state = "
                               "'granted' AND kind = 'resume')"),
                     0);
    assert_true(count(&s, "SELECT count(*) FROM actions WHERE outcome = 'undone'") >
                WORKLOADS / 200);
    for (size_t i = 0; i < s.jobs.count; i++)
        assert_true(db_number(s.db, "SELECT count(stopped_ms) FROM actions WHERE workload = $1",
                              DB_VALUES(db_integer((int64_t)i + 1))) <= s.jobs.items[i].stops);
    for (const struct guard *g = guards; g->name; g++)
        if (g->gate != GATE_STOP && !db_number(s.db,
                                               "SELECT count(*) FROM events WHERE action = "
                                               "'action.guarded' AND text LIKE $1 || ':%'",
                                               DB_VALUES(db_text(g->name))))
            fail_msg("no refusal by the guard \"%s\" was recorded", g->name);
    site_close(&s);
}

static void without_any_one_guard_harm_is_done(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* It runs no code that the simulation above does not. */
#endif
    if (getenv("GPUREAP_POSTGRESQL"))
        skip();
    for (const struct guard *missing = guards; missing->name; missing++) {
        ARRAY(struct guard) rest = {0};
        struct site s;
        for (const struct guard *g = guards; g->name; g++)
            if (g != missing)
                ARRAY_PUSH(rest, *g);
        ARRAY_PUSH(rest, (struct guard){0});
        site_open(&s, 1, rest.items);
        while (s.jobs.count < WORKLOADS && !s.violation)
            site_step(&s);
        if (!s.violation)
            fail_msg("nothing went wrong without the guard \"%s\"", missing->name);
        print_message("without %s, at workload %zu: %s\n", missing->name, s.jobs.count,
                      s.violation);
        site_close(&s);
        free(rest.items);
    }
}

/* A site with no faults, and workloads of one sort. */
static void open_calm(struct site *s, enum sort sort, int jobs)
{
    site_open(s, 1, guards);
    s->is_calm = true;
    db_begin(s->db, DB_WRITE);
    for (int i = 0; i < jobs; i++) {
        add_job(s, sort);
        s->jobs.items[i].is_approved = true;
    }
    assert_int_equal(db_commit(s->db, &(struct error){""}), 0);
    s->settings.notices.tenants.items[APPROVING_TENANT].needs_approval = false;
}

/* One pass, that much later. Every notice has arrived. */
static void climb_after(struct site *s, int64_t ms)
{
    s->true_ms += ms;
    for (size_t i = 0; i < s->jobs.count; i++)
        s->jobs.items[i].told_true_ms = 1;
    db_script(s->db, "UPDATE actions SET delivered_ms = 1 WHERE rung = 'notice'");
    change(s, "UPDATE streams SET judged_until_ms = $1, fresh_until_ms = $1 + 86400000",
           wall_ms(s));
    run_pass(s, s->ladders, ladder_climb);
    assert_null(s->violation);
}

static void begin_grace(struct site *s)
{
    climb_after(s, 0);
    climb_after(s, 0);
}

static void another_of_its_name_gets_a_notice_and_a_checkpoint_of_its_own(void **state)
{
    (void)state;
    for (int asks = 0; asks < 2; asks++) {
        struct site s;
        open_calm(&s, SORT_SAVER, 1);
        begin_grace(&s);
        if (asks)
            climb_after(&s, GRACE_MS);
        s.jobs.items[0].is_remade = true;
        climb_after(&s, asks ? 0 : GRACE_MS);
        /* A crash now must not leave the new plan with the old notice. */
        assert_int_equal(count(&s, "SELECT count(identity) FROM actions"), 0);
        begin_grace(&s);
        assert_int_equal(count(&s, "SELECT count(*) FROM events WHERE action = 'action.notice'"),
                         2);
        climb_after(&s, GRACE_MS);
        assert_int_equal(s.stops, 0);
        climb_after(&s, 0);
        assert_true(s.stops == 1 && s.jobs.items[0].asks == asks + 1);
        site_close(&s);
    }
}

static void work_after_a_checkpoint_is_not_taken_for_saving(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_SAVER, 2);
    begin_grace(&s);
    climb_after(&s, GRACE_MS);
    s.jobs.items[0].works = s.jobs.items[1].works = true;
    climb_after(&s, 0);
    s.jobs.items[0].works = s.jobs.items[1].works = false;
    s.jobs.items[0].worked_until_ms = wall_ms(&s) + MINUTE_MS;
    s.jobs.items[1].worked_until_ms = wall_ms(&s) + 14 * MINUTE_MS;
    climb_after(&s, 15 * MINUTE_MS);
    assert_true(s.jobs.items[0].is_stopped && !s.jobs.items[1].is_stopped);
    site_close(&s);
}

static void slow_hooks_do_not_make_each_other_stale(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_SAVER, 5);
    for (int i = 0; i < 5; i++)
        s.jobs.items[i].hook_ms = s.settings.policy.checkpoint_timeout_ms - MINUTE_MS;
    begin_grace(&s);
    for (int i = 0; i < 6; i++)
        climb_after(&s, i ? 0 : GRACE_MS);
    assert_true(s.stops == 5 && count(&s, "SELECT count(*) FROM actions") == 5);
    site_close(&s);
}

static void a_long_pass_shortens_no_grace(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 2);
    s.jobs.items[0].is_protected = true;
    climb_after(&s, 0);
    s.jobs.items[0].planning_ms = GRACE_MS;
    climb_after(&s, strike_rest_ms(&s.settings));
    climb_after(&s, GRACE_MS - 1);
    assert_int_equal(s.stops, 0);
    climb_after(&s, 1);
    assert_int_equal(s.stops, 1);
    site_close(&s);
}

static void no_site_is_stopped_before_all_have_saved(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_SAVER, 2);
    span_sites(&s, 1);
    s.settings.policy.actions_per_hour = 1;
    begin_grace(&s);
    climb_after(&s, GRACE_MS);
    assert_int_equal(s.jobs.items[0].asks + s.jobs.items[1].asks, 1);
    climb_after(&s, 1);
    assert_int_equal(s.stops, 0);
    for (int i = 0; i < 4; i++) {
        climb_after(&s, sites_rest_ms(&s.settings));
        assert_true(!s.stops || (s.jobs.items[0].asks && s.jobs.items[1].asks));
    }
    assert_int_equal(s.stops, 2);
    site_close(&s);
}

static void a_job_is_left_alone_while_a_site_may_be_out_of_sight(void **state)
{
    static const char *const doubts[] = {"UPDATE workloads SET stream = 1",
                                         "UPDATE workloads SET tenant = id - 1",
                                         "INSERT INTO streams VALUES (3, 'dark', '', 0, 0)"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        struct site s;
        open_calm(&s, SORT_AT_TWO_SITES, 1);
        db_script(s.db, doubts[i]);
        change(&s, "UPDATE streams SET fresh_until_ms = $1 - id / 3", wall_ms(&s));
        run_pass(&s, s.ladders, ladder_climb);
        assert_int_equal(count(&s, "SELECT count(*) FROM actions WHERE guard = 'sites'"), 2);
        site_close(&s);
    }
}

static void want_gpus(struct site *s, int64_t gpus)
{
    s->settings.policy.only_on_demand = s->has_queue = true;
    change(s, "INSERT INTO waits VALUES (1, NULL, $1, 0)", gpus);
}

static void a_checkpoint_that_is_no_longer_wanted_ends(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_SAVER, 1);
    want_gpus(&s, 1);
    begin_grace(&s);
    climb_after(&s, GRACE_MS);
    db_script(s.db, "DELETE FROM waits");
    climb_after(&s, 2 * s.settings.policy.checkpoint_timeout_ms + 1);
    assert_int_equal(count(&s, "SELECT count(*) FROM actions WHERE outcome = 'withdrawn'"), 1);
    site_close(&s);
}

static void gpus_that_a_guard_holds_make_no_room(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 2);
    want_gpus(&s, 2);
    begin_grace(&s);
    db_script(s.db, "UPDATE workloads SET certain = 0 WHERE id = 1");
    climb_after(&s, GRACE_MS);
    assert_int_equal(s.stops, 0);
    db_script(s.db, "UPDATE workloads SET certain = 1");
    climb_after(&s, 0);
    climb_after(&s, 0);
    assert_int_equal(s.stops, 2);
    site_close(&s);
}

static void an_exemption_counts_though_it_comes_late_and_in_parts(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 1);
    begin_grace(&s);
    s.jobs.items[0].declared_until_ms = wall_ms(&s) + DAY_MS;
    climb_after(&s, GRACE_MS);
    change(&s, "UPDATE workloads SET exempt_until_ms = $1", s.jobs.items[0].declared_until_ms);
    climb_after(&s, 0);
    db_script(s.db, "UPDATE workloads SET exempt_reason = 'a demo'");
    climb_after(&s, HOUR_MS);
    assert_int_equal(s.stops, 0);
    assert_int_equal(count(&s, "SELECT count(*) FROM orders WHERE state = 'requested'"), 0);
    site_close(&s);
}

static void a_stop_that_keeps_failing_is_given_up(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 1);
    s.jobs.items[0].declines_stop = true;
    for (int i = 0; i < 12; i++)
        climb_after(&s, HOUR_MS);
    assert_int_equal(count(&s, "SELECT sum(attempts) FROM actions"), 3);
    assert_int_equal(count(&s, "SELECT count(*) FROM actions WHERE outcome = 'refused'"), 1);
    site_close(&s);
}

static void a_stop_keeps_when_the_job_would_have_ended(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 1);
    db_script(s.db, "UPDATE workloads SET expires_ms = 4711");
    begin_grace(&s);
    climb_after(&s, GRACE_MS);
    assert_int_equal(s.stops, 1);
    assert_int_equal(count(&s, "SELECT expires_ms FROM actions"), 4711);
    site_close(&s);
}

static void work_that_cannot_use_what_was_freed_causes_no_more_stops(void **state)
{
    struct site s;
    struct roster queue = {0};
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 3);
    want_gpus(&s, 1);
    roster_add_wait(&queue, (struct wait){.name = "a", .count = 1, .time = {0, TIME_NEVER}});
    db_script(s.db, "INSERT INTO devices (stream, key, name, live, verdict, since_ms, until_ms) "
                    "VALUES (1, 'a', 'a', 1, 'free', 0, 0)");
    for (int i = 0; i < 8; i++) {
        streams_save_waits(s.db, 1, &queue);
        climb_after(&s, GRACE_MS);
    }
    assert_int_equal(s.stops, 1);
    roster_release(&queue);
    site_close(&s);
}

static void thousands_wait_for_demand(void **state)
{
    struct site s;
    (void)state;
    open_calm(&s, SORT_ZOMBIE, 5000);
    want_gpus(&s, 3);
    begin_grace(&s);
    climb_after(&s, GRACE_MS);
    climb_after(&s, 0);
    assert_int_equal(s.stops, 3);
    site_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_of_its_name_gets_a_notice_and_a_checkpoint_of_its_own),
        cmocka_unit_test(work_after_a_checkpoint_is_not_taken_for_saving),
        cmocka_unit_test(slow_hooks_do_not_make_each_other_stale),
        cmocka_unit_test(a_long_pass_shortens_no_grace),
        cmocka_unit_test(no_site_is_stopped_before_all_have_saved),
        cmocka_unit_test(a_job_is_left_alone_while_a_site_may_be_out_of_sight),
        cmocka_unit_test(a_checkpoint_that_is_no_longer_wanted_ends),
        cmocka_unit_test(gpus_that_a_guard_holds_make_no_room),
        cmocka_unit_test(an_exemption_counts_though_it_comes_late_and_in_parts),
        cmocka_unit_test(a_stop_that_keeps_failing_is_given_up),
        cmocka_unit_test(a_stop_keeps_when_the_job_would_have_ended),
        cmocka_unit_test(work_that_cannot_use_what_was_freed_causes_no_more_stops),
        cmocka_unit_test(thousands_wait_for_demand),
        cmocka_unit_test(no_action_breaks_a_guard_or_is_taken_twice),
        cmocka_unit_test(without_any_one_guard_harm_is_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
