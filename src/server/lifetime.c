#include "server/lifetime.h"

#include "ledger/ledger.h"
#include "progress/pattern.h"
#include "server/demo.h"
#include "server/feeder.h"
#include "server/followed.h"
#include "server/keeper.h"
#include "server/leading.h"
#include "server/reclaimer.h"
#include "server/steward.h"

static int check_times(const struct settings *s, struct error *err)
{
    if (s->lateness_ms > HOUR_MS || s->poll_interval_ms > s->lateness_ms * 4)
        return error_set(err,
                         "lateness must be at most 1h, and at least a quarter of poll_interval");
    if (s->retention_ms < 21 * DAY_MS || s->retention_ms > 10 * YEAR_MS)
        return error_set(
            err, "retention must be from 21d, for which a verdict may still rise, to ten years");
    if (s->signal_retention_ms > MIN(s->retention_ms, 90 * DAY_MS))
        return error_set(err, "signal_retention must be at most retention, and at most 90d");
    if (s->history_ms > s->retention_ms)
        return error_set(err, "history (%s) is longer than retention (%s)",
                         duration_phrase(s->history_ms).text,
                         duration_phrase(s->retention_ms).text);
    return 0;
}

int service_check(const struct setup *setup, struct error *err)
{
    struct patterns *patterns = patterns_compile(&setup->settings, err);
    patterns_destroy(patterns);
    return !patterns || check_times(&setup->settings, err) < 0 ||
                   feeders_check(&setup->settings, err) < 0
               ? -1
               : 0;
}

static int check_slot(int64_t kept_ms, const struct setup *setup, struct error *err)
{
    if (kept_ms == setup->settings.slot_ms)
        return 0;
    return error_set(err, "this ledger is kept with a slot of %s, which cannot change",
                     duration_phrase(kept_ms).text);
}

/* The first start decides what kind of ledger it is. Its zone may change until it holds a day. */
static int adopt_ledger(struct service *s, struct db *db, struct error *err)
{
    if (!db_number(db, "SELECT slot_ms FROM gpureap", NULL, 0))
        db_run(db, "UPDATE gpureap SET slot_ms = $1, simulated = $2",
               DB_VALUES(db_integer(s->setup->settings.slot_ms), db_integer(s->options.is_demo)));
    db_run(db, "UPDATE gpureap SET timezone = $1 WHERE NOT EXISTS (SELECT 1 FROM totals)",
           DB_VALUES(db_text(zone_name(&s->setup->settings.zone))));
    struct zone zone = ledger_zone(db);
    int64_t slot_ms = db_number(db, "SELECT slot_ms FROM gpureap", NULL, 0);
    bool is_simulated = ledger_is_simulated(db);
    s->next_id = db_number(db, "SELECT next_id FROM gpureap", NULL, 0);
    if (db_check(db, err) < 0)
        return -1;
    if (is_simulated != s->options.is_demo)
        return error_set(err, "%s",
                         is_simulated
                             ? "this ledger is a demo's; give --demo, or another folder"
                             : "this ledger is a real fleet's; give the demo another folder");
    return check_slot(slot_ms, s->setup, err) < 0
               ? -1
               : ledger_check_zone(&zone, &s->setup->settings.zone, err);
}

static int open_streams(struct service *s, struct db *db, struct error *err)
{
    string_list names = {0};
    struct db_rows *rows = db_query(db, "SELECT cluster, tenant FROM streams ORDER BY id", NULL, 0);
    while (db_next(rows)) {
        string_list_format(&names, "%s", db_text_at(rows, 0));
        string_list_format(&names, "%s", db_text_at(rows, 1));
    }
    int rc = db_check(db, err), status;
    for (size_t i = 0; rc == 0 && i < names.count; i += 2)
        rc = service_stream(s, names.items[i], names.items[i + 1], &status, err) ? 0 : -1;
    string_list_release(&names);
    return rc;
}

static int read_ledger(struct service *s, struct error *err)
{
    struct db *db = ledger_open(s->options.folder, DB_WRITE, err);
    int rc = !db                            ? -1
             : adopt_ledger(s, db, err) < 0 ? error_prefix(err, "%s", s->options.folder)
                                            : 0;
    if (rc == 0 && s->options.is_demo && s->options.fleet.gpus &&
        !(s->demo = demo_open(&s->options, err)))
        rc = -1;
    if (rc == 0 && !s->options.member)
        rc = followed_update(s, err) < 0 || open_streams(s, db, err) < 0 ? -1 : 0;
    db_close(db);
    return rc;
}

static int start_work(struct service *s, struct error *err)
{
    if (!(s->reclaimer = reclaimer_start(s, err)))
        return -1;
    if (s->options.member)
        return (s->steward = steward_start(s, err)) ? 0 : -1;
    return feeders_update(s, err) < 0 ? -1 : leading_take_chair(s, err);
}

struct service *service_start(const struct service_options *options, struct setup *setup,
                              struct error *err)
{
    struct service *s = alloc_zeroed(1, sizeof *s);
    s->options = *options;
    s->setup = setup_hold(setup);
    pthread_mutex_init(&s->lock, NULL);
    pthread_mutex_init(&s->opening, NULL);
    pthread_mutex_init(&s->arranging, NULL);
    pthread_mutex_init(&s->refollowing, NULL);
    pthread_mutex_init(&s->board.lock, NULL);
    pthread_rwlock_init(&s->following, NULL);
    if (read_ledger(s, err) == 0 && (options->is_drill || start_work(s, err) == 0))
        return s;
    service_stop(s);
    return NULL;
}

static void swap_setup(struct service *s, struct setup *setup)
{
    pthread_mutex_lock(&s->lock);
    struct setup *old = s->setup;
    s->setup = setup_hold(setup);
    pthread_mutex_unlock(&s->lock);
    setup_release(old);
}

static int apply(struct service *s, struct setup *setup, struct error *err)
{
    pthread_mutex_lock(&s->arranging);
    feeders_stop(s, &setup->settings);
    swap_setup(s, setup);
    int rc = followed_update(s, err) < 0 ? -1 : feeders_update(s, err);
    pthread_mutex_unlock(&s->arranging);
    return rc;
}

int service_reload(struct service *s, struct setup *setup, struct error *err)
{
    struct setup *old = service_setup(s);
    int rc = check_slot(old->settings.slot_ms, setup, err);
    if (rc == 0)
        rc = ledger_check_zone(&old->settings.zone, &setup->settings.zone, err);
    if (rc == 0 && (rc = apply(s, setup, err)) < 0)
        apply(s, old, err);
    setup_release(old);
    return rc;
}

void service_stop(struct service *s)
{
    if (!s)
        return;
    steward_stop(s->steward);
    reclaimer_stop(s->reclaimer);
    feeders_stop(s, NULL);
    keeper_stop(s->keeper);
    for (size_t i = 0; i < s->streams.count; i++)
        worker_dismiss(s->streams.items[i]->worker);
    for (size_t i = 0; i < s->streams.count; i++)
        stream_unload(s->streams.items[i]);
    for (size_t i = 0; i < s->streams.count; i++)
        stream_destroy(s->streams.items[i]);
    followed_stop(s);
    demo_close(s->demo);
    board_release(&s->board);
    setup_release(s->setup);
    pthread_mutex_destroy(&s->lock);
    pthread_mutex_destroy(&s->opening);
    pthread_mutex_destroy(&s->arranging);
    pthread_mutex_destroy(&s->refollowing);
    instance_list_release(&s->instances);
    free(s->others_sources.items);
    pthread_rwlock_destroy(&s->following);
    free(s->streams.items);
    free(s->feeders.items);
    free(s);
}
