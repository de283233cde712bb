#include "server/demo.h"

#include "ledger/ledger.h"
#include "simulate/campus.h"

struct demo {
    pthread_mutex_t lock;
    struct db *db;
    struct world world;
    struct world_reading *readings;
    struct campus_counter *counters; /* NULL for the colo, which has no scheduler and no jobs. */
    int64_t now_ms;
};

/* On the hour, the colo's samples fall in its long slots alike at every start. */
static int64_t find_start_ms(struct db *db, bool is_colo)
{
    int64_t start_ms = db_number(db, "SELECT min(since_ms) FROM devices", NULL, 0);
    return instant_floor(start_ms ? start_ms : instant_now() - (is_colo ? 1 : 7) * DAY_MS,
                         is_colo ? HOUR_MS : MINUTE_MS);
}

static void recall_stops(struct demo *d)
{
    struct db_rows *rows = db_query(d->db,
                                    "SELECT unit, stopped_ms, CASE WHEN outcome = 'resumed' THEN "
                                    "rung_ms ELSE $1 END FROM actions WHERE stopped_ms IS NOT NULL "
                                    "ORDER BY id",
                                    DB_VALUES(db_integer(TIME_NEVER)));
    while (db_next(rows)) {
        struct world_job *job = campus_find_job(&d->world, db_text_at(rows, 0));
        if (job)
            job->stopped = (struct span){db_integer_at(rows, 1) + 1, db_integer_at(rows, 2)};
    }
}

struct demo *demo_open(const struct service_options *options, struct error *err)
{
    struct db *db = ledger_open(options->folder, DB_WRITE, err);
    if (!db)
        return NULL;
    int64_t gpus = db_number(db, "SELECT count(*) FROM devices", NULL, 0);
    if (gpus && gpus != options->fleet.gpus) {
        error_write(err,
                    "%s: this demo has %lld GPUs; give its --gpus and --fleet, or another folder",
                    options->folder, (long long)gpus);
        db_close(db);
        return NULL;
    }
    struct demo *d = alloc_zeroed(1, sizeof *d);
    struct world_options fleet = options->fleet;
    fleet.start_ms = find_start_ms(db, fleet.fleet == FLEET_COLO);
    fleet.duration_ms = YEAR_MS;
    pthread_mutex_init(&d->lock, NULL);
    d->db = db;
    world_create(&d->world, &fleet);
    d->readings = alloc_zeroed((size_t)fleet.gpus, sizeof *d->readings);
    if (fleet.fleet == FLEET_MIXED)
        d->counters = alloc_zeroed((size_t)fleet.gpus, sizeof *d->counters);
    for (int i = 0; i < fleet.gpus; i++) {
        d->readings[i].gpu = i;
        if (d->counters)
            d->counters[i].reading.gpu = i;
    }
    recall_stops(d);
    d->now_ms = instant_now();
    if (db_check(db, err) == 0)
        return d;
    demo_close(d);
    return NULL;
}

void demo_close(struct demo *d)
{
    if (!d)
        return;
    db_close(d->db);
    world_release(&d->world);
    pthread_mutex_destroy(&d->lock);
    free(d->readings);
    free(d->counters);
    free(d);
}

int64_t demo_start_ms(const struct demo *d)
{
    return d->world.options.start_ms;
}

struct head_tally demo_feed(struct demo *d, struct stream *s, const struct settings *settings,
                            int64_t now_ms)
{
    struct head_rules rules = {.settings = settings, .now_ms = now_ms};
    struct head_tally tally = head_tally();
    int64_t closed_ms = head_status(s->head).closed_ms;
    pthread_mutex_lock(&d->lock);
    struct sink *sink = head_open_sink(s->head, &rules, &tally);
    d->now_ms = now_ms;
    for (int i = 0; i < d->world.options.gpus; i++) {
        world_feed(&d->world, &d->readings[i], closed_ms, now_ms, sink);
        if (d->counters)
            campus_feed(&d->world, &d->counters[i], closed_ms, now_ms, sink);
    }
    head_close_sink(sink);
    pthread_mutex_unlock(&d->lock);
    return tally;
}

void demo_fill_roster(struct demo *d, struct span time, struct roster *roster)
{
    if (!d || !d->counters)
        return;
    pthread_mutex_lock(&d->lock);
    campus_add_claims(&d->world, time, d->now_ms, roster);
    pthread_mutex_unlock(&d->lock);
}

int demo_deliver_warnings(struct demo *d, int64_t now_ms)
{
    pthread_mutex_lock(&d->lock);
    int64_t count =
        d->counters
            ? db_change(d->db,
                        "UPDATE actions SET delivered_ms = $1 WHERE rung <> 'ended' AND rung "
                        "= 'notice' AND delivered_ms IS NULL",
                        DB_VALUES(db_integer(now_ms)))
            : 0;
    db_undo(d->db); /* After a failure, the next call tries again. */
    pthread_mutex_unlock(&d->lock);
    return (int)count;
}

enum errand { LOOK, STOP, RESUME };

/* Carries out the errand, and says how the job is then. */
static enum aftermath ask(struct demo *d, const struct action *a, enum errand errand)
{
    pthread_mutex_lock(&d->lock);
    struct world_job *job = campus_find_job(&d->world, a->target->unit);
    bool is_there = job && job->to_ms > d->now_ms,
         is_stopped = is_there && job->stopped.to_ms == TIME_NEVER;
    if (is_there && errand == STOP && !is_stopped)
        job->stopped = (struct span){d->now_ms + 1, TIME_NEVER};
    if (is_stopped && errand == RESUME)
        job->stopped.to_ms = d->now_ms + 2;
    is_stopped = is_there && job->stopped.to_ms == TIME_NEVER;
    pthread_mutex_unlock(&d->lock);
    return !is_there ? AFTERMATH_GONE : is_stopped ? AFTERMATH_STOPPED : AFTERMATH_UNTOUCHED;
}

static enum outcome outcome_of(enum aftermath aftermath, struct error *err)
{
    if (aftermath != AFTERMATH_GONE)
        return OUTCOME_DONE;
    error_write(err, "its time in the simulation is over");
    return OUTCOME_GONE;
}

static enum outcome plan(void *demo, const struct action *a, struct plan *plan, struct error *err)
{
    struct buffer words = {0};
    if (a->target->spare_units) {
        error_write(err, "the simulated scheduler stops only whole workloads");
        return OUTCOME_DECLINED;
    }
    buffer_format(&words, "suspend the simulated %s %s/%s", a->target->owner_kind,
                  a->target->namespace, a->target->name);
    *plan = (struct plan){.share = 1, .words = buffer_take(&words), .undo = alloc_string("{}", 2)};
    return outcome_of(ask(demo, a, LOOK), err);
}

static enum outcome stop(void *demo, const struct action *a, struct error *err)
{
    return outcome_of(ask(demo, a, STOP), err);
}

static enum outcome resume(void *demo, const struct action *a, struct error *err)
{
    return outcome_of(ask(demo, a, RESUME), err);
}

static enum aftermath look(void *demo, const struct action *a, struct error *err)
{
    enum aftermath found = ask(demo, a, LOOK);
    outcome_of(found, err);
    return found;
}

/* The service closes the demo itself. */
static void let_go(void *demo)
{
    (void)demo;
}

struct lever demo_lever(struct demo *d)
{
    /* No plan of its has a checkpoint. */
    static const struct actor_ops ops = {
        .close = let_go, .plan = plan, .stop = stop, .look = look, .resume = resume};
    return (struct lever){&ops, d, SCHEDULER_KUBERNETES,
                          .name = alloc_string("simulated", strlen("simulated"))};
}
