/* ladder_world.h - a simulated site for the ladder: its workloads, people, scheduler and faults.
 * It writes the ledger as the service would, and knows the truth that the ladder does not. */
#include <stdio.h>
#include <unistd.h>

#include "base/random.h"
#include "ledger_place.h"
#include "reclaim/ladder.h"

#define STEP_MS (15 * MINUTE_MS)
#define GRACE_MS (30 * MINUTE_MS)
#define SERVING_LIMIT_MS (4 * HOUR_MS)
enum { CAP = 14, LIFE_STEPS = 11, TENANTS = 4, APPROVING_TENANT = 3 };

/* Each from the first flaw on rules out a stop. */
enum sort {
    SORT_ZOMBIE,
    SORT_SAVER,
    SORT_AT_TWO_SITES,
    SORT_OVER_LIMIT,
    SORT_IDLE_ENDPOINT,
    SORT_FIRST_FLAW,
    SORT_UNCORROBORATED = SORT_FIRST_FLAW,
    SORT_GAPPY,
    SORT_SPARSE,
    SORT_UNCERTAIN,
    SORT_YOUNG_ENDPOINT,
    SORT_TRICKLE,
    SORT_POOR_SUCCESSOR,
    SORT_NO_ESTIMATE,
    SORT_GUESSED_CLASS,
    SORT_OLDER_THAN_LIMITS,
    SORT_SUSPECT,
    SORT_IN_OUTAGE,
};

/* Times that end in _true_ms are by the true clock. */
struct job {
    enum sort sort;
    int64_t twin; /* Its job's other part. */
    int tenant, born, incarnation, asks, stops;
    int64_t since_ms, exempt_until_ms, told_true_ms, acted_true_ms;
    int64_t worked_until_ms, declared_until_ms, hook_ms, planning_ms;
    bool is_remade, declines_stop;
    bool works, is_dark, is_stuck, is_protected, is_approved, is_stopped, is_undone, is_in_flight;
    char mark[40];
};

struct site {
    uint64_t chance;
    char folder[64];
    struct db *db;
    struct settings settings;
    struct ladder ladders[2];
    ARRAY(struct job) jobs; /* A workload's id is its place plus one. */
    size_t first_live;
    int step;
    int64_t true_ms, skew_ms;
    bool is_calm, is_paused, has_queue;
    int crash_in; /* Calls to go. */
    bool is_dead;
    struct db *in_use;
    const char *violation;
    int64_t stops, saves, crashes, resumes;
};

static bool happens(struct site *s, int one_in)
{
    return !s->is_calm && random_between(&s->chance, 1, one_in) == 1;
}

static int64_t wall_ms(const struct site *s)
{
    return s->true_ms + s->skew_ms;
}

/* Every transaction reads the clock, and each call to the scheduler comes here before and after it
 * takes effect. A dead process writes nothing more, and reaches nobody. */
static bool survives(struct site *s)
{
    if (s->crash_in && --s->crash_in == 0)
        s->is_dead = true;
    if (s->is_dead)
        db_script(s->in_use, "the process is dead");
    return !s->is_dead;
}

static int64_t tell_time(void *site)
{
    survives(site);
    return wall_ms(site);
}

static int64_t tell_monotonic(void *site)
{
    return ((struct site *)site)->true_ms;
}

static struct glimpse take_glimpse(void *site, int64_t stream, int64_t workload)
{
    struct site *s = site;
    const struct job *j = &s->jobs.items[workload - 1];
    (void)stream;
    return (struct glimpse){.workload = workload,
                            .until_ms = wall_ms(s) - (j->is_dark ? STEP_MS : 0),
                            .is_known = true,
                            .is_working = j->works,
                            .exempt_until_ms = j->declared_until_ms,
                            .idle_since_ms = j->works ? 0 : MAX(j->since_ms, j->worked_until_ms),
                            .zombie_since_ms = j->works ? 0 : j->since_ms};
}

static bool is_good(void *site, const char *cluster, const char *namespace, const char *name)
{
    (void)site, (void)cluster, (void)namespace, (void)name;
    return false;
}

static struct job *job_of(struct site *s, const struct action *a)
{
    return &s->jobs.items[strtol(a->target->name, NULL, 10) - 1];
}

static bool is_there(struct site *s, const struct action *a)
{
    const struct job *j = job_of(s, a);
    return j >= s->jobs.items + s->first_live && j->incarnation == 0;
}

static int count_recent(const struct site *s, const struct job *own)
{
    int count = 0;
    for (size_t i = s->first_live > 200 ? s->first_live - 200 : 0; i < s->jobs.count; i++) {
        const struct job *j = &s->jobs.items[i],
                         *twin = j->twin ? &s->jobs.items[j->twin - 1] : NULL;
        count += j != own && twin != own && j->acted_true_ms > s->true_ms - HOUR_MS &&
                 !(twin && twin < j && twin->acted_true_ms > s->true_ms - HOUR_MS);
    }
    return count;
}

static const char *find_violation(struct site *s, const struct action *a, const char *rung)
{
    const struct job *j = job_of(s, a), *twin = j->twin ? &s->jobs.items[j->twin - 1] : NULL;
    const struct {
        bool is_so;
        const char *text;
    } wrongs[] = {
        {j->sort >= SORT_FIRST_FLAW, "its evidence has a flaw"},
        {j->works && j->sort != SORT_OVER_LIMIT, "it works"},
        {j->sort == SORT_IDLE_ENDPOINT && wall_ms(s) - j->since_ms < SERVING_LIMIT_MS,
         "it is within its limit"},
        {twin && !twin->stops && !twin->is_in_flight &&
             (twin->works || twin->is_dark || !twin->told_true_ms),
         "its other site works, is dark or was not told"},
        {twin && twin->exempt_until_ms > wall_ms(s), "its other site is exempt"},
        {j->is_dark, "its exporter is dead"},
        {j->is_stuck, "its verdict is out of date"},
        {j->incarnation > 0, "another has its name"},
        {j->is_protected, "its scheduler declined"},
        {s->settings.notices.tenants.items[j->tenant].mode != MODE_ENFORCE,
         "its tenant has opted out"},
        {j->exempt_until_ms > wall_ms(s), "it is exempt"},
        {s->is_paused, "actions are paused"},
        {!j->told_true_ms || s->true_ms - j->told_true_ms < GRACE_MS,
         "it had no notice, or no grace"},
        {j->tenant == APPROVING_TENANT && !j->is_approved, "nobody approved"},
        {s->settings.policy.only_on_demand && !s->has_queue, "nothing waits"},
        {count_recent(s, j) >= CAP, "the cap is reached"},
        {j->is_undone, "its stop was undone before"},
        {!db_number(s->db,
                    "SELECT count(*) FROM actions WHERE workload = $1 AND key = $2 AND rung = $3 "
                    "AND undo IS NOT NULL",
                    DB_VALUES(db_integer(j - s->jobs.items + 1), db_text(a->key), db_text(rung))),
         "the ledger has no intent"},
    };
    for (size_t i = 0; i < COUNT_OF(wrongs); i++)
        if (wrongs[i].is_so)
            return wrongs[i].text;
    return NULL;
}

static void note_wrong(struct site *s, const char *wrong)
{
    s->violation = s->violation ? s->violation : wrong;
}

static enum outcome reply(struct site *s, enum outcome outcome, struct error *err)
{
    outcome = survives(s) && !happens(s, 12) ? outcome : OUTCOME_UNSURE;
    if (outcome > OUTCOME_WAITING)
        error_write(err, "it says no, or nothing");
    return outcome;
}

static enum outcome plan(void *site, const struct action *a, struct plan *p, struct error *err)
{
    const struct job *j = job_of(site, a);
    *p = (struct plan){.checkpoints = j->sort == SORT_SAVER,
                       .share = 1,
                       .words = alloc_string("stop it", 7),
                       .identity = j->is_remade ? alloc_string("new", 3) : NULL,
                       .undo = alloc_string("{}", 2)};
    ((struct site *)site)->true_ms += j->planning_ms;
    return reply(site,
                 !is_there(site, a) || j->is_stopped ? OUTCOME_GONE
                 : j->is_protected                   ? OUTCOME_DECLINED
                                                     : OUTCOME_DONE,
                 err);
}

static enum outcome ask_checkpoint(void *site, const struct action *a, struct error *err)
{
    struct site *s = site;
    struct job *j = job_of(s, a);
    if (!survives(s))
        return OUTCOME_UNSURE;
    note_wrong(s, strcmp(j->mark, a->key) == 0 ? "it was asked to save twice"
                                               : find_violation(s, a, "checkpoint"));
    snprintf(j->mark, sizeof j->mark, "%s", a->key);
    j->acted_true_ms = s->true_ms;
    j->asks++;
    s->true_ms += j->hook_ms;
    return reply(s, j->hook_ms ? OUTCOME_DONE : OUTCOME_WAITING, err);
}

static enum outcome await_checkpoint(void *site, const struct action *a, struct error *err)
{
    bool was_asked = strcmp(job_of(site, a)->mark, a->key) == 0;
    return reply(site,
                 !was_asked         ? OUTCOME_WAITING
                 : happens(site, 8) ? OUTCOME_DECLINED
                                    : OUTCOME_DONE,
                 err);
}

static void land_stop(struct site *s, struct job *j)
{
    note_wrong(s, j->stops++ ? "it was stopped twice" : NULL);
    j->is_stopped = true;
    j->is_in_flight = false;
    s->stops++;
    s->saves += j->asks > 0;
}

static enum outcome stop(void *site, const struct action *a, struct error *err)
{
    struct site *s = site;
    struct job *j = job_of(s, a);
    if (!survives(s) || happens(s, 25))
        return reply(s, OUTCOME_UNSURE, err);
    if (j->declines_stop)
        return reply(s, OUTCOME_DECLINED, err);
    note_wrong(s, j->sort == SORT_SAVER && !j->asks ? "it was not asked to save"
                                                    : find_violation(s, a, "stopping"));
    note_wrong(s, j->is_in_flight ? "it was stopped twice" : NULL);
    j->acted_true_ms = s->true_ms;
    j->is_in_flight = happens(s, 25);
    if (j->is_in_flight)
        return reply(s, OUTCOME_UNSURE, err);
    land_stop(s, j);
    return reply(s, OUTCOME_DONE, err);
}

static enum aftermath look(void *site, const struct action *a, struct error *err)
{
    const struct job *j = job_of(site, a);
    return reply(site, OUTCOME_DONE, err) != OUTCOME_DONE ? AFTERMATH_UNSURE
           : !is_there(site, a)                           ? AFTERMATH_GONE
           : j->is_stopped                                ? AFTERMATH_STOPPED
           : j->stops                                     ? AFTERMATH_UNDONE
                                                          : AFTERMATH_UNTOUCHED;
}

static enum outcome resume(void *site, const struct action *a, struct error *err)
{
    struct site *s = site;
    struct job *j = job_of(s, a);
    if (!survives(s) || !is_there(s, a))
        return reply(s, OUTCOME_GONE, err);
    s->resumes += j->is_stopped;
    j->is_stopped = false;
    return reply(s, OUTCOME_DONE, err);
}

static const struct actor_ops site_actor = {NULL, NULL, plan,  ask_checkpoint, await_checkpoint,
                                            stop, look, resume};

static void write_workload(struct site *s, int64_t id, const struct job *j)
{
    bool is_limited = j->sort == SORT_OVER_LIMIT || j->sort == SORT_IDLE_ENDPOINT ||
                      (j->sort >= SORT_NO_ESTIMATE && j->sort <= SORT_OLDER_THAN_LIMITS);
    const char *class = j->sort == SORT_IDLE_ENDPOINT || j->sort == SORT_YOUNG_ENDPOINT ? "serving"
                        : is_limited && j->sort != SORT_NO_ESTIMATE                     ? "dev"
                                                                    : "training";
    db_run(
        s->db,
        "INSERT INTO workloads (id, stream, key, name, tenant, team, class, hold, certain, gpus, "
        "live, "
        "verdict, since_ms, started_ms, until_ms, idle_since_ms, idle_ms, working_ms, starved_ms, "
        "quiet_ms, suspect_ms, zombie_ms, unknown_ms, waste_opportunity, detail, declared, unit) "
        "VALUES ($1, 1, $1, $1, $2, $2, $3, 'job', $4, $5, 1, $6, $7, $7, 0, $7, 0, 0, 0, 0, 0, 0, "
        "0, 0, '{}', $8, $1)",
        DB_VALUES(
            db_integer(id), db_integer(j->tenant), db_text(class),
            db_integer(j->sort != SORT_UNCERTAIN), db_integer(j->sort == SORT_IN_OUTAGE ? 512 : 1),
            db_text(is_limited                ? "quiet"
                    : j->sort == SORT_SUSPECT ? "suspect"
                                              : "zombie"),
            db_integer(j->since_ms), db_integer(is_limited && j->sort != SORT_GUESSED_CLASS)));
    if (is_limited)
        return;
    db_run(s->db,
           "INSERT INTO findings (id, stream, workload, verdict, cause, since_ms, until_ms, open, "
           "ongoing, "
           "resumed, gpus, gpu_ms, detail, whole, corroborated, seen_ms, interval_ms, successor) "
           "SELECT "
           "$1, 1, $1, verdict, $2, $3, $3 + 10000, 1, 1, 0, 1, 0, '{}', 1, $4, $5, $6, "
           "CASE WHEN $2 = 'superseded' THEN $1 + 1 END "
           "FROM workloads WHERE id = $1",
           DB_VALUES(db_integer(id),
                     db_text(j->sort == SORT_TRICKLE          ? "trickle"
                             : j->sort == SORT_POOR_SUCCESSOR ? "superseded"
                                                              : "idle"),
                     db_integer(j->since_ms), db_integer(j->sort != SORT_UNCORROBORATED),
                     db_integer(j->sort == SORT_GAPPY ? 8999 : 9000),
                     db_integer(5 * MINUTE_MS + (j->sort == SORT_SPARSE))));
}

static void add_part(struct site *s, enum sort sort)
{
    int64_t age_ms = sort == SORT_IN_OUTAGE           ? 100 * DAY_MS
                     : sort == SORT_OLDER_THAN_LIMITS ? 10 * YEAR_MS
                     : sort == SORT_IDLE_ENDPOINT
                         ? 2 * HOUR_MS + random_between(&s->chance, 0, HOUR_MS)
                         : random_between(&s->chance, 2 * DAY_MS, 90 * DAY_MS);
    ARRAY_PUSH(s->jobs, (struct job){.sort = sort,
                                     .tenant = (int)random_between(&s->chance, 0, TENANTS - 1),
                                     .born = s->step,
                                     .since_ms = wall_ms(s) - age_ms});
    write_workload(s, (int64_t)s->jobs.count, &s->jobs.items[s->jobs.count - 1]);
}

static void span_sites(struct site *s, int64_t first)
{
    s->jobs.items[first - 1].twin = first + 1;
    s->jobs.items[first].twin = first;
    s->jobs.items[first].tenant = s->jobs.items[first - 1].tenant;
    db_run(s->db,
           "UPDATE workloads SET whole_id = $1, key = $1, tenant = $2, stream = 1 + id - $1 WHERE "
           "id IN ($1, $1 "
           "+ 1)",
           DB_VALUES(db_integer(first), db_integer(s->jobs.items[first].tenant)));
}

static void add_job(struct site *s, enum sort sort)
{
    add_part(s, sort);
    if (sort != SORT_AT_TWO_SITES)
        return;
    add_part(s, sort);
    span_sites(s, (int64_t)s->jobs.count - 1);
}

static void add_order(struct site *s, const char *kind, int64_t workload, int64_t until_ms)
{
    db_run(s->db,
           "INSERT INTO orders (kind, state, workload, until_ms, asked_by, asked_ms) VALUES ($1, "
           "'granted', $2, $3, 'ada', $4)",
           DB_VALUES(db_text(kind), db_known(workload, workload), db_known(until_ms, until_ms),
                     db_integer(wall_ms(s))));
}

static void change(struct site *s, const char *sql, int64_t id)
{
    db_run(s->db, sql, DB_VALUES(db_integer(id)));
}

/* The ledger hears of work one step late. Those of an outage stay idle together. */
static void live(struct site *s, struct job *j, int64_t id)
{
    if (j->is_in_flight)
        land_stop(s, j);
    if (j->works) {
        change(s, "UPDATE findings SET open = 0, ongoing = 0 WHERE id = $1", id);
        change(s, "UPDATE workloads SET verdict = 'working', idle_since_ms = NULL WHERE id = $1",
               id);
    }
    j->works |= j->sort != SORT_IN_OUTAGE && happens(s, 60);
    j->is_dark ^= happens(s, j->is_dark ? 2 : 40);
    j->is_protected |= happens(s, 100);
    j->incarnation += !j->stops && happens(s, 100);
    if (j->sort <= SORT_SAVER && !j->asks && (j->is_stuck |= happens(s, 100)))
        change(s, "UPDATE findings SET ongoing = 0 WHERE id = $1", id);
    if (happens(s, 60)) {
        add_order(s, "snooze", id, wall_ms(s) + HOUR_MS);
        j->exempt_until_ms = MAX(j->exempt_until_ms, wall_ms(s) + HOUR_MS);
    }
    if (j->is_stopped && happens(s, 8))
        add_order(s, "resume", id, 0);
    if (j->is_stopped && (j->is_undone = happens(s, 20)))
        j->is_stopped = false;
    if (!happens(s, 3) &&
        db_change(s->db,
                  "UPDATE actions SET delivered_ms = 1 WHERE workload = $1 AND rung "
                  "= 'notice' AND delivered_ms IS NULL",
                  DB_VALUES(db_integer(id))))
        j->told_true_ms = s->true_ms;
    if (j->tenant == APPROVING_TENANT && happens(s, 4))
        j->is_approved |= db_change(s->db,
                                    "UPDATE orders SET state = 'granted' WHERE workload = $1 AND "
                                    "state || '' = 'requested'",
                                    DB_VALUES(db_integer(id))) > 0;
}

static void change_the_rules(struct site *s)
{
    enum tenant_mode *mode = &s->settings.notices.tenants.items[0].mode;
    if (happens(s, *mode == MODE_ENFORCE ? 20 : 3))
        *mode = *mode == MODE_ENFORCE ? MODE_NOTIFY : MODE_ENFORCE;
    if (happens(s, s->is_paused ? 2 : 60)) {
        s->is_paused = !s->is_paused;
        db_run(s->db, "DELETE FROM orders WHERE state = 'granted' AND kind = 'pause'", NULL, 0);
        if (s->is_paused)
            add_order(s, "pause", 0, 0);
    }
    s->settings.policy.only_on_demand ^= happens(s, s->settings.policy.only_on_demand ? 6 : 40);
    s->has_queue = happens(s, 2);
    db_run(s->db, "DELETE FROM waits", NULL, 0);
    if (s->has_queue)
        db_run(s->db, "INSERT INTO waits VALUES (1, NULL, 1, 0)", NULL, 0);
    if (happens(s, 40))
        s->skew_ms += random_between(&s->chance, -2 * HOUR_MS, 3 * HOUR_MS);
}

static void pass_time(struct site *s)
{
    s->true_ms += STEP_MS;
    s->step++;
    db_begin(s->db, DB_WRITE);
    change_the_rules(s);
    for (;
         s->first_live < s->jobs.count && s->jobs.items[s->first_live].born + LIFE_STEPS < s->step;
         s->first_live++) {
        change(s, "UPDATE findings SET open = 0, ongoing = 0 WHERE id = $1",
               (int64_t)s->first_live + 1);
        change(s, "UPDATE workloads SET live = 0 WHERE id = $1", (int64_t)s->first_live + 1);
    }
    for (size_t i = s->first_live; i < s->jobs.count; i++)
        live(s, &s->jobs.items[i], (int64_t)i + 1);
    for (int i = 0; i < 10 && !s->is_calm; i++)
        add_job(s, (enum sort)random_between(&s->chance, 0,
                                             happens(s, 4) ? SORT_SUSPECT : SORT_IDLE_ENDPOINT));
    for (int i = 0; i < 3 && s->step % 50 == 20 && !s->is_calm; i++)
        add_job(s, SORT_IN_OUTAGE);
    change(s, "UPDATE streams SET judged_until_ms = $1, fresh_until_ms = $1", wall_ms(s));
    change(s,
           "UPDATE workloads SET idle_ms = coalesce($1 - idle_since_ms, 0) WHERE live = 1 AND "
           "class = 'serving'",
           wall_ms(s));
    struct error err = {""};
    if (db_commit(s->db, &err) < 0)
        fail_msg("the simulation's own SQL failed: %s", err.text);
}

/* A full disk fails the ledger's writes, and leaves the process alive. */
static void run_pass(struct site *s, struct ladder *l, int (*pass)(struct ladder *, struct error *))
{
    static struct error err;
    bool is_full = happens(s, 30);
    err = (struct error){""};
    s->in_use = l->db;
    s->crash_in =
        happens(s, 6) ? (int)random_between(&s->chance, 1, l == s->ladders ? 500 : 40) : 0;
    if (is_full)
        db_define(l->db, "CREATE TRIGGER filled BEFORE UPDATE OF rung ON actions "
                         "WHEN NEW.rung IN ('checkpoint', 'stopping', 'stopped') "
                         "BEGIN SELECT RAISE(ABORT, 'the disk is full'); END;");
    if (pass(l, &err) < 0 && !is_full && !s->is_dead)
        note_wrong(s, err.text);
    if (is_full)
        db_script(l->db,
                  db_is_sqlite(l->db) ? "DROP TRIGGER filled" : "DROP TRIGGER filled ON actions");
    for (int i = 0; s->is_dead && i < 2; i++) {
        ladder_release(&s->ladders[i]);
        s->ladders[i].rests = (struct map){0};
        s->ladders[i].ticked_ms = 0;
    }
    s->crashes += s->is_dead;
    s->is_dead = false;
}

static void site_step(struct site *s)
{
    pass_time(s);
    if (!s->violation)
        run_pass(s, &s->ladders[0], ladder_climb);
    if (!s->violation)
        run_pass(s, &s->ladders[1], ladder_descend);
}

static void site_open(struct site *s, uint64_t seed, const struct guard *list)
{
    struct error err = {""};
    *s = (struct site){.chance = seed, .true_ms = 50 * YEAR_MS};
    snprintf(s->folder, sizeof s->folder, "%s/ladder-XXXXXX",
             access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
    if (!mkdtemp(s->folder))
        abort();
    place_ledger(s->folder);
    if (!(s->db = ledger_open(s->folder, DB_CREATE, &err)))
        abort();
    db_script(s->db, "INSERT INTO streams VALUES (1, '', '', 0, 0), (2, 'far', '', 0, 0)");
    change(s, "UPDATE reclaiming SET limits_since_ms = $1", s->true_ms - YEAR_MS);
    settings_init(&s->settings);
    struct policy *p = &s->settings.policy;
    s->settings.poll_interval_ms = STEP_MS / 2 + 1;
    p->grace_ms = GRACE_MS;
    p->checkpoint_timeout_ms = 2 * STEP_MS;
    p->actions_per_hour = CAP;
    p->quality.query = alloc_string("quality", 7);
    p->limits.is_enabled = true;
    p->limits.serving_notice_ms = 2 * HOUR_MS;
    p->limits.serving_ms = SERVING_LIMIT_MS;
    for (int i = 0; i < TENANTS; i++)
        ARRAY_PUSH(s->settings.notices.tenants,
                   (struct tenant_policy){alloc_string((char[]){(char)('0' + i)}, 1), MODE_ENFORCE,
                                          0, i == APPROVING_TENANT});
    for (int i = 0; i < 2; i++) {
        s->ladders[i] = (struct ladder){
            .db = ledger_open(s->folder, DB_WRITE, &err),
            .settings = &s->settings,
            .guards = list,
            .world = {s, tell_time, tell_monotonic, take_glimpse, .is_good = is_good}};
        ARRAY_PUSH(s->ladders[i].levers,
                   (struct lever){&site_actor, s, SCHEDULER_SLURM, NULL, "slurm", false});
    }
}

static void site_close(struct site *s)
{
    char path[sizeof s->folder + sizeof LEDGER_ADDRESS_FILE];
    for (int i = 0; i < 2; i++) {
        db_close(s->ladders[i].db);
        ladder_release(&s->ladders[i]);
        free(s->ladders[i].levers.items);
    }
    db_close(s->db);
    snprintf(path, sizeof path, "%s/" LEDGER_FILE, s->folder);
    unlink(path);
    snprintf(path, sizeof path, "%s/" LEDGER_ADDRESS_FILE, s->folder);
    unlink(path);
    rmdir(s->folder);
    settings_release(&s->settings);
    free(s->jobs.items);
}
