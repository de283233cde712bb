/* Reloading a running notifier, whose webhook is a port of ours that refuses connections; and when
 * reports are due. */
#include "unit.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "ledger/ledger.h"
#include "model/config.h"
#include "notify/circular.h"
#include "notify/notifier.h"
#include "notify/outbox.h"

static const char zombie_sql[] =
    "INSERT INTO streams (id, cluster, tenant, fresh_until_ms) VALUES (1, '', '', 1e15);"
    "INSERT INTO workloads (id, stream, key, name, class, hold, certain, gpus, live, verdict, "
    "since_ms, until_ms, idle_ms, working_ms, starved_ms, quiet_ms, suspect_ms, zombie_ms, "
    "unknown_ms, waste_opportunity, detail) VALUES (7, 1, '7', '7', 'dev', 'job', 1, 1, 1, "
    "'zombie', 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '{}');"
    "INSERT INTO findings (id, stream, workload, verdict, since_ms, until_ms, open, ongoing, "
    "resumed, gpus, gpu_ms, detail) VALUES (8, 1, 7, 'zombie', 0, 0, 1, 1, 0, 1, 0, '{}')";

static struct setup *make_setup(const char *scheme, int port, const char *path)
{
    struct buffer yaml = {0};
    struct setup *setup = setup_create();
    buffer_format(&yaml, "notices: {gather: 0.01s, notify: [{webhook: '%s://127.0.0.1:%d/%s'}]}",
                  scheme, port, path);
    assert_int_equal(
        config_parse(&setup->settings, text_of(buffer_string(&yaml)), &(struct error){""}), 0);
    buffer_release(&yaml);
    return setup;
}

static void reload(struct notifier *n, struct setup *setup, int expected_check)
{
    assert_int_equal(notifier_check(setup, &(struct error){""}), expected_check);
    notifier_reload(n, setup);
    setup_release(setup);
}

static void wait_for(struct db *db, const char *sql)
{
    int64_t until_ms = instant_monotonic() + 2 * MINUTE_MS;
    while (!db_number(db, sql, NULL, 0)) {
        assert_true(instant_monotonic() < until_ms);
        poll(NULL, 0, 5);
    }
}

static void test_a_reload_readdresses_what_waits_unless_it_is_wrong(void **state)
{
    (void)state;
    char folder[] = "/tmp/gpureap-notifier-XXXXXX", path[64];
    struct error err = {""};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    int port = ntohs(address.sin_port);
    assert_non_null(mkdtemp(folder));
    struct db *db = ledger_open(folder, DB_CREATE, &err);
    struct setup *setup = make_setup("http", port, "old");
    struct notifier *n = notifier_start(folder, setup, &err);
    setup_release(setup);
    assert_non_null(n);
    notifier_turn_on(n);

    reload(n, make_setup("ftp", port, "wrong"), -1);
    db_script(db, zombie_sql);
    notifier_wake(n);
    wait_for(db, "SELECT count(*) FROM notices WHERE problem LIKE '%refused'");
    reload(n, make_setup("http", port, "new"), 0);
    wait_for(db, "SELECT count(*) FROM notices WHERE id = 1 AND state = 'withdrawn'");
    wait_for(db, "SELECT count(*) FROM notices WHERE id = 2 AND problem IS NOT NULL");
    notifier_stop(n);
    assert_int_equal(outbox_count(db, 0).waiting, 1);
    assert_int_equal(outbox_count(db, 0).failed, 0);

    db_close(db);
    close(fd);
    snprintf(path, sizeof path, "%s/" LEDGER_FILE, folder);
    unlink(path);
    rmdir(folder);
}

static struct phrase latest(const struct zone *z, enum calendar_unit unit, int64_t now_ms,
                            int64_t judged_ms)
{
    return calendar_name(z, unit, circular_latest(z, unit, 8 * HOUR_MS, now_ms, judged_ms).from_ms);
}

/* Berlin's clocks go back in the small hours of the 25th, so 08:00 on the 26th is 07:00 in UTC. */
TEST(test_a_report_is_due_by_the_sites_clocks_once_its_period_is_judged)
{
    struct zone z;
    assert_int_equal(zone_open(&z, "Europe/Berlin", &(struct error){""}), 0);
    int64_t monday_ms = instant_of_date(2026, 10, 26) + 7 * HOUR_MS,
            first_ms = instant_of_date(2026, 10, 1) + 6 * HOUR_MS;
    assert_string_equal(latest(&z, CALENDAR_WEEK, monday_ms - 1, monday_ms - 1).text, "2026-W42");
    assert_string_equal(latest(&z, CALENDAR_WEEK, monday_ms, monday_ms - 8 * HOUR_MS).text,
                        "2026-W43");
    assert_string_equal(latest(&z, CALENDAR_WEEK, monday_ms, monday_ms - 8 * HOUR_MS - 1).text,
                        "2026-W42");
    assert_string_equal(latest(&z, CALENDAR_MONTH, first_ms - 1, first_ms).text, "2026-08");
    assert_string_equal(latest(&z, CALENDAR_QUARTER, first_ms, first_ms).text, "2026-Q3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_reload_readdresses_what_waits_unless_it_is_wrong),
        cmocka_unit_test(test_a_report_is_due_by_the_sites_clocks_once_its_period_is_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
