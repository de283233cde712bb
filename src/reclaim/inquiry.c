#include "reclaim/inquiry.h"

#include "ledger/quotas.h"
#include "reclaim/sites.h"

/* An order for one part of a job holds for all. */
#define OF_ITS_JOB "workload IN (SELECT $1 UNION ALL SELECT id FROM workloads WHERE whole_id = $2)"

summons_list inquiry_summon(struct ladder *l)
{
    summons_list all = {0};
    struct db_rows *rows = db_query(
        l->db,
        "SELECT w.id, w.tenant, (SELECT max(id) FROM actions WHERE workload = w.id AND "
        "rung <> 'ended' AND rung <> 'stopped'), w.stream FROM workloads w WHERE w.id IN ("
        "SELECT workload FROM findings WHERE open = 1 AND verdict = 'zombie' UNION ALL "
        "SELECT workload FROM actions WHERE rung <> 'ended' AND rung <> 'stopped' UNION ALL "
        "SELECT id FROM workloads WHERE $1 = 1 AND live = 1 AND declared = 1) ORDER BY w.id",
        DB_VALUES(db_integer(l->settings->policy.limits.is_enabled)));
    while (db_next(rows))
        if (!db_is_null(rows, 2) || dossier_mode(l->settings, db_text_at(rows, 1)) == MODE_ENFORCE)
            ARRAY_PUSH(all, (struct summons){db_integer_at(rows, 0), db_integer_at(rows, 2),
                                             db_integer_at(rows, 3)});
    return all;
}

static bool is_past_quota(struct ladder *l, const struct climb *c)
{
    quota_use_list uses = quotas_read(l->db, l->settings, ladder_now_ms(l));
    bool is_past = false;
    for (size_t i = 0; c->team && i < uses.count; i++)
        is_past |= uses.items[i].level == QUOTA_PAST && strcmp(uses.items[i].team, c->team) == 0;
    free(uses.items);
    return is_past;
}

/* The bound counts from the first that it declared, so that moving the date gains nothing. */
void inquiry_take_exemption(struct ladder *l, const struct climb *c)
{
    struct db_value values[] = {db_integer(c->workload), db_integer(ladder_now_ms(l)),
                                db_integer(l->settings->policy.most_exempt_ms)};
    if (!db_number(
            l->db,
            "SELECT count(*) FROM workloads w WHERE id = $1 AND exempt_until_ms > $2 AND "
            "NOT EXISTS (SELECT 1 FROM orders WHERE workload = $1 AND asked_by = 'workload' "
            "AND until_ms = w.exempt_until_ms AND (reason IS NOT NULL OR w.exempt_reason IS NULL))",
            values, 2))
        return;
    if (is_past_quota(l, c))
        values[2] = db_integer(0);
    db_begin(l->db, DB_WRITE);
    db_run(l->db,
           "UPDATE orders SET state = 'withdrawn', decided_by = 'workload', decided_ms = $2 WHERE "
           "workload = $1 AND asked_by = 'workload' AND state || '' = 'requested'",
           values, 2);
    db_run(
        l->db,
        "INSERT INTO orders (kind, state, workload, tenant, owner, team, until_ms, reason, "
        "asked_by, asked_ms) SELECT 'exempt', CASE WHEN exempt_reason IS NOT NULL AND "
        "exempt_until_ms <= $3 + coalesce((SELECT min(asked_ms) FROM orders WHERE workload = $1 "
        "AND asked_by = 'workload'), $2) THEN 'granted' ELSE 'requested' END, id, tenant, owner, "
        "team, exempt_until_ms, exempt_reason, 'workload', $2 FROM workloads WHERE id = $1",
        values, 3);
    db_run(l->db,
           "INSERT INTO events (at_ms, actor, action, tenant, owner, workload, text) SELECT $2, "
           "'workload', 'exempt.' || state, tenant, owner, workload, reason FROM orders WHERE id = "
           "(SELECT max(id) FROM orders WHERE workload = $1)",
           values, 2);
    climb_commit(l);
}

static bool column_is(struct db_rows *rows, int column, const char *word)
{
    return text_equal(text_of(db_text_at(rows, column)), text_of(word));
}

#define FINDING_COLUMNS                                                                            \
    "SELECT id, whole, spare_units, ongoing, cause, since_ms, until_ms, seen_ms, interval_ms, "    \
    "corroborated, ceased FROM findings "

static void read_finding(struct climb *c, struct db_rows *rows, struct dossier *d)
{
    d->finding = db_integer_at(rows, 0);
    d->spare_units = climb_keep(c, db_text_at(rows, 2));
    d->is_current &= db_integer_at(rows, 3) != 0;
    for (enum cause cause = CAUSE_IDLE; cause < CAUSE_COUNT; cause++)
        d->cause = column_is(rows, 4, cause_names[cause]) ? cause : d->cause;
    d->since_ms = db_integer_at(rows, 5);
    d->until_ms = db_integer_at(rows, 6);
    d->seen_ms = db_integer_at(rows, 7);
    d->interval_ms = db_integer_at(rows, 8);
    d->is_corroborated = db_integer_at(rows, 9);
    d->has_ceased = db_integer_at(rows, 10);
}

/* Of several, the oldest. */
static void find_zombies(struct ladder *l, struct climb *c, struct grounds *g, bool is_zombie)
{
    struct db_rows *rows =
        db_query(l->db,
                 FINDING_COLUMNS
                 "WHERE workload = $1 AND open = 1 AND verdict = 'zombie' AND "
                 "(whole = 1 OR spare_units IS NOT NULL) ORDER BY ongoing DESC, since_ms, id",
                 DB_VALUES(db_integer(c->workload)));
    while (db_next(rows)) {
        enum reason reason = db_integer_at(rows, 1) ? REASON_ZOMBIE : REASON_SPARE_REPLICAS;
        if (g->holds[reason])
            continue;
        g->holds[reason] = true;
        read_finding(c, rows, &g->of[reason]);
    }
    g->of[REASON_ZOMBIE].is_current &= is_zombie;
}

bool inquiry_recall_finding(struct ladder *l, struct climb *c, struct dossier *d)
{
    bool is_current = d->is_current;
    struct db_rows *rows = db_query(
        l->db,
        FINDING_COLUMNS
        "WHERE workload = $1 AND since_ms = $2 AND whole = 1 AND verdict = 'zombie' ORDER BY id",
        DB_VALUES(db_integer(c->workload), db_integer(c->since_ms)));
    while (db_next(rows))
        read_finding(c, rows, d);
    d->is_current = is_current;
    return d->finding != 0;
}

enum {
    W_CLASS,
    W_VERDICT,
    W_FRESH_UNTIL,
    W_CERTAIN,
    W_IS_LIMITED,
    W_ESTIMATE,
    W_IDLE_SINCE,
    W_IDLE,
    W_EXEMPT_UNTIL
};

/* An owner is warned one grace period before the limit. One with no estimate is only reported. */
static void find_limit(struct ladder *l, struct climb *c, struct db_rows *w, struct grounds *g)
{
    const struct time_limits *limits = &l->settings->policy.limits;
    struct dossier *d = &g->of[REASON_TIME_LIMIT];
    int64_t extension_ms =
        db_number(l->db,
                  "SELECT sum(amount) FROM orders WHERE " OF_ITS_JOB " AND kind = "
                  "'extend' AND state || '' = 'granted'",
                  DB_VALUES(db_integer(c->workload), db_integer(c->whole)));
    if (d->class == CLASS_SERVING) {
        d->since_ms = db_integer_at(w, W_IDLE_SINCE);
        d->seen_ms = db_integer_at(w, W_IDLE);
        d->limit_ms = d->now_ms + limits->serving_ms + extension_ms - d->seen_ms;
        g->holds[REASON_TIME_LIMIT] = d->seen_ms >= limits->serving_notice_ms + extension_ms;
        return;
    }
    d->since_ms = c->present.started_ms;
    d->limit_ms = dossier_age_limit_ms(limits, d->class, d->since_ms, d->estimate_ms);
    if (d->limit_ms && d->limit_ms != TIME_NEVER)
        d->limit_ms += extension_ms;
    g->holds[REASON_TIME_LIMIT] =
        d->limit_ms == TIME_NEVER ||
        (d->limit_ms && d->now_ms >= d->limit_ms - settings_grace_ms(l->settings, d->class));
}

void inquiry_for_orders(struct ladder *l, const struct climb *c, struct dossier *d)
{
    d->now_ms = ladder_now_ms(l);
    d->is_paused =
        db_number(l->db,
                  "SELECT count(*) FROM orders WHERE state = 'granted' AND kind = 'pause' "
                  "AND (until_ms IS NULL OR until_ms > $1)",
                  DB_VALUES(db_integer(d->now_ms)));
    d->is_exempt = db_number(
        l->db,
        "SELECT count(*) FROM orders WHERE " OF_ITS_JOB " AND state || '' = 'granted' AND "
        "kind IN ('snooze', 'exempt') AND (until_ms IS NULL OR until_ms > $3)",
        DB_VALUES(db_integer(c->workload), db_integer(c->whole), db_integer(d->now_ms)));
}

void inquiry_find_grounds(struct ladder *l, struct climb *c, struct grounds *g)
{
    *g = (struct grounds){
        .common = {.settings = l->settings,
                   .is_enforced = dossier_mode(l->settings, c->tenant) == MODE_ENFORCE}};
    struct dossier *d = &g->common;
    inquiry_for_orders(l, c, d);
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        g->of[reason] = *d;
    struct db_rows *w = db_query(
        l->db,
        "SELECT class, verdict, fresh_until_ms, certain, declared = 1 AND since_ms >= "
        "limits_since_ms AND started_ms >= limits_since_ms, estimate_ms, idle_since_ms, idle_ms, "
        "exempt_until_ms FROM workloads w JOIN streams s ON s.id = w.stream, reclaiming WHERE w.id "
        "= $1",
        DB_VALUES(db_integer(c->workload)));
    while (db_next(w)) {
        for (enum workload_class class = 0; class < CLASS_COUNT; class ++)
            d->class = column_is(w, W_CLASS, class_names[class]) ? class : d->class;
        g->is_seen = d->is_current = db_integer_at(w, W_FRESH_UNTIL) >= d->now_ms &&
                                     !column_is(w, W_VERDICT, verdict_names[VERDICT_UNKNOWN]);
        d->is_certain = db_integer_at(w, W_CERTAIN);
        d->exempt_until_ms = db_integer_at(w, W_EXEMPT_UNTIL);
        d->estimate_ms = db_integer_at(w, W_ESTIMATE);
        for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
            g->of[reason] = *d;
            g->of[reason].reason = reason;
        }
        if (c->is_live)
            find_zombies(l, c, g, column_is(w, W_VERDICT, verdict_names[VERDICT_ZOMBIE]));
        if (c->is_live && db_integer_at(w, W_IS_LIMITED))
            find_limit(l, c, w, g);
    }
}

/* The ledger lags, so it goes on showing a workload that was stopped. */
bool inquiry_is_barred(struct ladder *l, const struct climb *c, const struct dossier *d)
{
    return db_number(l->db,
                     "SELECT count(*) FROM actions WHERE workload = $1 AND (outcome = 'undone' OR "
                     "(rung = 'stopped' AND (is_partial = 0 OR stopped_ms + $6 > "
                     "(SELECT judged_until_ms FROM streams WHERE id = $5))) OR "
                     "(outcome = 'resumed' AND rung_ms > $4) OR (reason = $2 AND since_ms = $3 AND "
                     "outcome IN ('refused', 'checkpoint-failed', 'freed')))",
                     DB_VALUES(db_integer(c->workload), db_text(reason_names[d->reason]),
                               db_integer(d->since_ms),
                               db_integer(d->now_ms - l->settings->policy.most_snooze_ms),
                               db_integer(c->stream), db_integer(5 * l->settings->slot_ms))) > 0;
}

/* The metric is asked last, and only where nothing cheaper refuses. */
static void find_successor(struct ladder *l, struct climb *c, struct dossier *d)
{
    const char *names[3] = {0};
    struct db_rows *rows = db_query(
        l->db,
        "SELECT w.cluster, w.namespace, w.name FROM findings f LEFT JOIN workloads w ON w.key = "
        "f.successor AND w.stream = f.stream AND w.live = 1 AND w.verdict IN ('working', "
        "'starved', 'quiet') WHERE f.workload = $1 AND (f.id = $2 OR ($2 = 0 AND f.open = 1)) AND "
        "f.successor IS NOT NULL ORDER BY f.id, w.id",
        DB_VALUES(db_integer(c->workload), db_integer(d->finding)));
    while (db_next(rows)) {
        d->is_superseded = true;
        for (int i = 0; i < (int)COUNT_OF(names); i++)
            names[i] = climb_keep(c, db_text_at(rows, i));
    }
    d->is_relieved = names[2] != NULL;
    if (d->is_relieved && l->settings->policy.quality.query &&
        !guards_check(l->guards, GATE_WARN, d).guard)
        d->is_relieved = l->world.is_good(l->world.context, names[0], names[1], names[2]);
}

/* Two sums, of which `sql` is asked only if `memory` lacks the key. */
static const double *recall_sums(struct ladder *l, struct map *memory, struct text key,
                                 const char *sql, const struct db_value *values, size_t count)
{
    struct map_entry *entry = map_put(memory, key);
    if (entry->value)
        return entry->value;
    double *sums = entry->value = alloc_zeroed(2, sizeof *sums);
    for (struct db_rows *rows = db_query(l->db, sql, values, count); db_next(rows);)
        for (int i = 0; i < 2; i++)
            sums[i] = db_real_at(rows, i);
    return sums;
}

/* A server has no history when it is first watched, so all that is idle on it seems to have gone
 * idle at that moment. */
#define WAS_FOUND_IDLE                                                                             \
    "(hold IN ('process', 'container') AND idle_since_ms <= since_ms AND "                         \
    "coalesce(started_ms, since_ms) < $2)"

void inquiry_for_warning(struct ladder *l, struct climb *c, struct dossier *d)
{
    int64_t near_ms = dossier_together_ms(l->settings), key[] = {c->stream, d->since_ms};
    const double *fellows =
        recall_sums(l, &l->fellows, (struct text){(const char *)key, sizeof key},
                    "SELECT count(*), sum(gpus) FROM workloads WHERE stream = $1 AND live = 1 AND "
                    "idle_since_ms BETWEEN $2 AND $3 AND verdict IN ('quiet', 'suspect', 'zombie') "
                    "AND NOT " WAS_FOUND_IDLE,
                    DB_VALUES(db_integer(c->stream), db_integer(d->since_ms - near_ms),
                              db_integer(d->since_ms + near_ms)));
    const double *held =
        recall_sums(l, &l->held_gpus, (struct text){(const char *)key, sizeof *key},
                    "SELECT count(*), sum(gpus) FROM workloads WHERE stream = $1 AND live = 1 AND "
                    "verdict <> 'unknown'",
                    DB_VALUES(db_integer(c->stream)));
    d->fellows.workloads = (int64_t)fellows[0];
    d->fellows.gpus = fellows[1];
    d->fellows.held_gpus = held[1];
    d->sites = sites_ask(l, c, d);
    find_successor(l, c, d);
}

/* Work that would fit, less what is being freed for it already: the queue is known only as of the
 * latest window. A workload that some other guard holds is not ready to be freed. */
static double find_wanted_gpus(struct ladder *l, const struct climb *c, int64_t now_ms)
{
    const struct db_value values[] = {db_integer(c->stream), db_text(c->present.cluster),
                                      db_integer(dossier_least_wait_ms(l->settings)),
                                      db_integer(now_ms)};
    struct buffer key = {0};
    buffer_format(&key, "%lld %s", (long long)c->stream,
                  c->present.cluster ? c->present.cluster : "");
    const double *supply = recall_sums(
        l, &l->supplies, (struct text){key.data, key.length},
        "SELECT sum(CASE WHEN rung IN ('checkpoint', 'stopping') OR coalesce(stopped_ms, 0) + $3 > "
        "(SELECT judged_until_ms FROM streams WHERE id = $1) THEN a.gpus ELSE 0 END), "
        "sum(CASE WHEN rung = 'grace' AND due_ms <= $4 AND coalesce(guard, 'cap') IN ('grace', "
        "'limit', 'demand', 'cap') THEN a.gpus ELSE 0 END) + "
        "(SELECT count(*) FROM devices WHERE stream = $1 AND live = 1 AND verdict = 'free') "
        "FROM actions a JOIN workloads w ON w.id = a.workload WHERE a.rung <> 'ended' AND "
        "w.stream = $1 AND coalesce(w.cluster = $2, TRUE)",
        values, COUNT_OF(values));
    buffer_release(&key);
    double freeing = supply[0] - (c->rung == RUNG_CHECKPOINT ? c->freed_gpus : 0),
           room = MAX(supply[0] + supply[1], freeing + c->freed_gpus);
    return (double)db_number(l->db,
                             "SELECT sum(gpus) FROM waits WHERE stream = $1 AND "
                             "coalesce(cluster = $2, TRUE) AND since_ms <= $3 AND gpus <= $4",
                             DB_VALUES(values[0], values[1], db_integer(now_ms - values[2].integer),
                                       db_real(room))) -
           freeing;
}

const char *inquiry_answer(struct ladder *l, struct climb *c, const char *kind)
{
    const char *state = "";
    struct db_rows *rows = db_query(l->db,
                                    "SELECT state FROM orders WHERE action = $1 AND kind = $2 AND "
                                    "state IN ('granted', 'refused')",
                                    DB_VALUES(db_integer(c->id), db_text(kind)));
    while (db_next(rows))
        state = climb_keep(c, db_text_at(rows, 0));
    return state;
}

void inquiry_for_cap(struct ladder *l, const struct climb *c, struct dossier *d)
{
    d->recent_actions = db_number(
        l->db,
        "SELECT count(DISTINCT coalesce(w.whole_id, -a.id)) FROM actions a LEFT JOIN workloads w "
        "ON w.id = a.workload WHERE acted_steady_ms > $1 AND a.id <> $2 AND coalesce(w.whole_id, "
        "-1) <> $3",
        DB_VALUES(db_integer(l->steady_ms - HOUR_MS), db_integer(c->id), db_integer(c->whole)));
}

void inquiry_for_acting(struct ladder *l, const struct climb *c, struct dossier *d)
{
    d->is_delivered = c->is_delivered;
    d->graced_ms = c->rung > RUNG_GRACE    ? TIME_NEVER
                   : c->rung == RUNG_GRACE ? l->steady_ms - c->rung_steady_ms
                                           : 0;
    if (c->needs_approval || dossier_needs_approval(l->settings, c->tenant))
        d->approval = db_number(l->db,
                                "SELECT count(*) FROM orders WHERE action = $1 AND kind = 'action' "
                                "AND state = 'granted'",
                                DB_VALUES(db_integer(c->id)))
                          ? APPROVAL_GIVEN
                          : APPROVAL_LACKING;
    inquiry_for_cap(l, c, d);
    /* A queue that cannot be seen is the tenant's to weigh. */
    d->wanted_gpus = 1;
    if (l->settings->policy.only_on_demand && c->scheduler &&
        !guards_check(l->guards, GATE_ACT, d).guard)
        d->wanted_gpus = find_wanted_gpus(l, c, d->now_ms);
}

int64_t inquiry_team_losses(struct ladder *l, const char *team)
{
    return db_number(l->db,
                     "SELECT count(*) FROM actions WHERE acted_steady_ms > $1 AND "
                     "coalesce(team, tenant, '') = $2",
                     DB_VALUES(db_integer(l->steady_ms - DAY_MS), db_text(team)));
}
