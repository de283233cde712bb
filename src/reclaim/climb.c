#include "reclaim/climb.h"

#include <sodium.h>

#include "ledger/ledger.h"

static const char *const rung_names[RUNG_COUNT] = {"held",     "notice",  "grace",  "checkpoint",
                                                   "stopping", "stopped", "handed", "ended"};

const char *climb_keep(struct climb *c, const char *text)
{
    return text ? map_put(&c->strings, text_of(text))->key : NULL;
}

static int find_name(const char *name, const char *const *names, int count)
{
    int i = 0;
    while (i < count - 1 && !text_equal(text_of(name), text_of(names[i])))
        i++;
    return i;
}

static enum claim_kind kind_of(enum hold_kind hold)
{
    return hold == HOLD_JOB           ? CLAIM_JOB
           : hold == HOLD_POD         ? CLAIM_POD
           : hold == HOLD_RESERVATION ? CLAIM_RESERVATION
           : hold_is_on_host(hold)    ? CLAIM_PROCESS
                                      : CLAIM_LEASE;
}

static void load_workload(struct ladder *l, struct climb *c)
{
    struct db_rows *rows = db_query(
        l->db,
        "SELECT w.stream, w.tenant, w.team, w.hold, w.cluster, w.namespace, w.name, w.owner_kind, "
        "w.unit, w.unit_uid, w.started_ms, w.live, w.leased = 1 OR s.tenant <> '', w.gpus, "
        "w.whole_id FROM workloads w JOIN streams s ON s.id = w.stream WHERE w.id = $1",
        DB_VALUES(db_integer(c->workload)));
    while (db_next(rows)) {
        const char *texts[10];
        for (int i = 1; i < (int)COUNT_OF(texts); i++)
            texts[i] = climb_keep(c, db_text_at(rows, i));
        int hold = find_name(texts[3], hold_names, HOLD_COUNT);
        c->stream = db_integer_at(rows, 0);
        c->tenant = texts[1];
        c->team = texts[2];
        c->present = (struct target){.kind = kind_of((enum hold_kind)hold),
                                     .cluster = texts[4],
                                     .namespace = texts[5],
                                     .name = texts[6],
                                     .owner_kind = texts[7],
                                     .unit = texts[8],
                                     .unit_uid = texts[9],
                                     .started_ms = db_integer_at(rows, 10)};
        c->is_live = db_integer_at(rows, 11);
        c->is_leased = db_integer_at(rows, 12);
        c->gpus = db_real_at(rows, 13);
        c->whole = db_integer_at(rows, 14);
        /* What runs on a leased GPU is for its tenant to stop. */
        if (c->is_leased && c->present.kind == CLAIM_PROCESS)
            c->present.unit = NULL;
    }
    c->target = c->present;
}

static void load_action(struct ladder *l, struct climb *c, int64_t action)
{
    struct db_rows *rows = db_query(
        l->db,
        "SELECT key, guard, words, undo, scheduler, unit, unit_uid, spare_units, started_ms, "
        "reason, rung, since_ms, rung_steady_ms, stopped_ms, delivered_ms IS NOT NULL, is_final, "
        "is_partial, checkpoints, needs_approval, is_saved, saved_ms, identity, gpus FROM actions "
        "WHERE id = $1",
        DB_VALUES(db_integer(action)));
    while (db_next(rows)) {
        const char **texts[] = {
            &c->key,       &c->guard,       &c->words,           &c->undo,
            &c->scheduler, &c->target.unit, &c->target.unit_uid, &c->target.spare_units};
        bool *flags[] = {&c->is_delivered, &c->is_final,       &c->is_partial,
                         &c->checkpoints,  &c->needs_approval, &c->is_saved};
        for (int i = 0; i < (int)COUNT_OF(texts); i++)
            *texts[i] = climb_keep(c, db_text_at(rows, i));
        for (int i = 0; i < (int)COUNT_OF(flags); i++)
            *flags[i] = db_integer_at(rows, 14 + i);
        c->id = action;
        c->target.started_ms = db_integer_at(rows, 8);
        c->reason = (enum reason)find_name(db_text_at(rows, 9), reason_names, REASON_COUNT);
        c->rung = (enum rung)find_name(db_text_at(rows, 10), rung_names, RUNG_COUNT);
        c->since_ms = db_integer_at(rows, 11);
        c->rung_steady_ms = db_integer_at(rows, 12);
        c->stopped_ms = db_integer_at(rows, 13);
        c->saved_ms = db_integer_at(rows, 20);
        c->freed_gpus = db_real_at(rows, 22);
        c->identity = climb_keep(c, db_text_at(rows, 21));
    }
}

void climb_load(struct ladder *l, struct climb *c, int64_t workload, int64_t action)
{
    *c = (struct climb){.workload = workload};
    load_workload(l, c);
    if (action)
        load_action(l, c, action);
}

void climb_release(struct climb *c)
{
    map_release(&c->strings, NULL);
}

/* A read that failed may have hidden an exemption, so nothing is written after one. */
bool climb_begin(struct ladder *l)
{
    if (db_check(l->db, &l->failure) < 0 || l->failure.text[0])
        return false;
    db_begin(l->db, DB_WRITE);
    return true;
}

bool climb_commit(struct ladder *l)
{
    return db_commit(l->db, &l->failure) == 0;
}

static void tell(struct ladder *l, const struct climb *c, const char *what, const char *lead,
                 const char *text)
{
    db_run(l->db,
           "INSERT INTO events (at_ms, actor, action, tenant, owner, workload, finding, text) "
           "SELECT $2, 'gpureap', 'action.' || $3, tenant, owner, workload, finding, "
           "coalesce($4 || ': ' || $5, $4, $5) FROM actions WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_integer(ladder_now_ms(l)), db_text(what), db_text(lead),
                     db_text(text)));
}

static void insert(struct ladder *l, struct climb *c)
{
    unsigned char random[16];
    char key[2 * sizeof random + 1];
    randombytes_buf(random, sizeof random);
    c->key = climb_keep(c, sodium_bin2hex(key, sizeof key, random, sizeof random));
    db_run(l->db,
           "INSERT INTO actions (key, workload, reason, since_ms, rung, rung_ms, rung_steady_ms, "
           "opened_ms) VALUES ($1, $2, '', 0, 'held', $3, $4, $3)",
           DB_VALUES(db_text(c->key), db_integer(c->workload), db_integer(ladder_now_ms(l)),
                     db_integer(l->steady_ms)));
    c->id = db_number(l->db, "SELECT max(id) FROM actions", NULL, 0);
}

bool climb_open(struct ladder *l, struct climb *c, const struct dossier *d)
{
    if (c->id && c->reason == d->reason && c->since_ms == d->since_ms)
        return true;
    if (!climb_begin(l))
        return false;
    if (!c->id)
        insert(l, c);
    c->reason = d->reason;
    c->since_ms = d->since_ms;
    db_run(l->db,
           "UPDATE actions SET reason = $2, since_ms = $3, finding = $4, (tenant, owner, team) = "
           "(SELECT tenant, owner, team FROM workloads WHERE id = workload) WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_text(reason_names[d->reason]), db_integer(d->since_ms),
                     db_known(d->finding, d->finding)));
    return climb_commit(l);
}

bool climb_hold(struct ladder *l, struct climb *c, const char *guard, const char *why)
{
    if (c->guard && strcmp(c->guard, guard) == 0)
        return true;
    if (!climb_begin(l))
        return false;
    c->guard = climb_keep(c, guard);
    db_run(l->db, "UPDATE actions SET guard = $2, problem = $3 WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_text(guard), db_text(why)));
    tell(l, c, "guarded", guard, why);
    return climb_commit(l);
}

bool climb_note_ready(struct ladder *l, const struct climb *c)
{
    if (!climb_begin(l))
        return false;
    db_run(l->db, "UPDATE actions SET ready_ms = $2 WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_integer(ladder_now_ms(l))));
    return climb_commit(l);
}

static void withdraw_requests(struct ladder *l, const struct climb *c)
{
    db_run(l->db,
           "UPDATE orders SET state = 'withdrawn', decided_by = 'gpureap', decided_ms = $2 "
           "WHERE action = $1 AND state = 'requested'",
           DB_VALUES(db_integer(c->id), db_integer(ladder_now_ms(l))));
}

static void write_rung(struct ladder *l, struct climb *c, enum rung rung, int64_t due_ms)
{
    int64_t now_ms = ladder_now_ms(l);
    bool acts = rung == RUNG_CHECKPOINT || rung == RUNG_STOPPING || rung == RUNG_HANDED;
    db_run(
        l->db,
        "UPDATE actions SET rung = $2, rung_ms = $3, rung_steady_ms = $4, guard = NULL, "
        "problem = NULL, due_ms = coalesce($5, due_ms), "
        "acted_steady_ms = coalesce($6, acted_steady_ms), stopped_ms = coalesce($7, stopped_ms), "
        "attempts = attempts + CASE WHEN $2 = 'stopping' THEN 1 ELSE 0 END WHERE id = $1",
        DB_VALUES(db_integer(c->id), db_text(rung_names[rung]), db_integer(now_ms),
                  db_integer(l->steady_ms), db_known(due_ms, due_ms), db_known(acts, l->steady_ms),
                  db_known(rung == RUNG_STOPPED, now_ms)));
    if (rung == RUNG_STOPPING)
        db_run(l->db,
               "UPDATE actions SET expires_ms = coalesce((SELECT w.expires_ms FROM workloads w "
               "WHERE w.id = actions.workload), expires_ms) WHERE id = $1",
               DB_VALUES(db_integer(c->id)));
    if (rung <= RUNG_NOTICE)
        db_run(l->db,
               "UPDATE actions SET delivered_ms = NULL, due_ms = $3, warned_ms = CASE WHEN rung = "
               "'held' THEN warned_ms WHEN warned_ms >= $2 THEN warned_ms + 1 ELSE $2 END WHERE id "
               "= $1",
               DB_VALUES(db_integer(c->id), db_integer(now_ms), db_known(due_ms, due_ms)));
    /* An approval is of the plan that was told of. */
    if (rung <= RUNG_NOTICE)
        db_run(l->db, "UPDATE orders SET state = 'done' WHERE action = $1 AND state = 'granted'",
               DB_VALUES(db_integer(c->id)));
    if (rung <= RUNG_NOTICE || rung == RUNG_ENDED)
        withdraw_requests(l, c);
    c->is_delivered &= rung > RUNG_NOTICE;
    c->rung = rung;
    c->rung_steady_ms = l->steady_ms;
    c->guard = NULL;
    l->has_moved = true;
    ladder_forget(&l->supplies);
}

bool climb_finish_move(struct ladder *l, struct climb *c, enum rung rung, int64_t due_ms,
                       const char *text)
{
    write_rung(l, c, rung, due_ms);
    tell(l, c, rung_names[rung], NULL, text);
    return climb_commit(l);
}

bool climb_move(struct ladder *l, struct climb *c, enum rung rung, int64_t due_ms, const char *text)
{
    return climb_begin(l) && climb_finish_move(l, c, rung, due_ms, text);
}

bool climb_end(struct ladder *l, struct climb *c, const char *outcome, const char *why)
{
    if (!climb_begin(l))
        return false;
    write_rung(l, c, RUNG_ENDED, 0);
    db_run(l->db, "UPDATE actions SET outcome = $2, problem = $3 WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_text(outcome), db_text(why)));
    tell(l, c, "ended", outcome, why);
    free(map_remove(&l->rests, (struct text){(const char *)&c->id, sizeof c->id}));
    return climb_commit(l);
}

bool climb_keep_plan(struct ladder *l, struct climb *c, const struct lever *lever,
                     const struct plan *p)
{
    const struct target *t = &c->target;
    c->scheduler = climb_keep(c, lever ? lever->name : NULL);
    c->words = climb_keep(c, p->words);
    c->undo = climb_keep(c, p->undo);
    c->identity = climb_keep(c, p->identity);
    c->is_final = p->is_final;
    c->is_partial = p->is_partial;
    c->checkpoints = p->checkpoints;
    c->needs_approval = p->needs_approval;
    if (!climb_begin(l))
        return false;
    db_run(l->db,
           "UPDATE actions SET scheduler = $2, words = $3, undo = $4, is_final = $5, "
           "is_partial = $6, checkpoints = $7, needs_approval = $8, gpus = $9, unit = $10, "
           "unit_uid = $11, started_ms = $12, spare_units = $13, identity = $14 WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_text(c->scheduler), db_text(c->words), db_text(c->undo),
                     db_integer(c->is_final), db_integer(c->is_partial), db_integer(c->checkpoints),
                     db_integer(c->needs_approval), db_real(c->gpus * p->share), db_text(t->unit),
                     db_text(t->unit_uid), db_integer(t->started_ms), db_text(t->spare_units),
                     db_text(c->identity)));
    return climb_commit(l);
}

bool climb_note_saved(struct ladder *l, struct climb *c, const char *text)
{
    if (!climb_begin(l))
        return false;
    c->is_saved = true;
    c->saved_ms = ladder_now_ms(l);
    db_run(l->db, "UPDATE actions SET is_saved = 1, saved_ms = $2 WHERE id = $1",
           DB_VALUES(db_integer(c->id), db_integer(c->saved_ms)));
    tell(l, c, text ? "unsaved" : "saved", NULL, text);
    return climb_commit(l);
}

bool climb_request(struct ladder *l, struct climb *c, const char *kind)
{
    const struct db_value values[] = {db_integer(c->id), db_text(kind),
                                      db_integer(ladder_now_ms(l))};
    if (db_number(l->db,
                  "SELECT count(*) FROM orders WHERE action = $1 AND kind = $2 AND state IN "
                  "('requested', 'granted', 'refused')",
                  values, 2))
        return true;
    if (!climb_begin(l))
        return false;
    db_run(l->db,
           "INSERT INTO orders (kind, state, workload, action, tenant, owner, team, reason, "
           "asked_by, asked_ms) SELECT $2, 'requested', workload, id, tenant, owner, team, words, "
           "'gpureap', $3 FROM actions WHERE id = $1",
           values, 3);
    tell(l, c, "requested", kind, c->words);
    l->has_moved = true;
    return climb_commit(l);
}

const struct lever *climb_lever(const struct ladder *l, const struct climb *c)
{
    for (size_t i = 0; c->scheduler && i < l->levers.count; i++)
        if (strcmp(l->levers.items[i].name, c->scheduler) == 0)
            return &l->levers.items[i];
    return NULL;
}

struct action climb_action(const struct ladder *l, const struct climb *c, const char *reason)
{
    return (struct action){.target = &c->target,
                           .policy = &l->settings->policy,
                           .key = c->key,
                           .undo = c->undo,
                           .reason = reason};
}

/* An instance that has lost its place cannot commit, and must leave the scheduler alone. */
enum outcome climb_resume(struct ladder *l, const struct climb *c, const char *reason,
                          struct error *why)
{
    const struct lever *lever = climb_lever(l, c);
    struct action a = climb_action(l, c, reason);
    return climb_begin(l) && climb_commit(l) ? lever->ops->resume(lever->actor, &a, why)
                                             : OUTCOME_UNSURE;
}

bool climb_tidy_up(struct ladder *l, const struct climb *c)
{
    return c->is_final || !climb_lever(l, c) ||
           climb_resume(l, c, "gpureap: its stop does not stand", &(struct error){""}) !=
               OUTCOME_UNSURE;
}

void climb_rest(struct ladder *l, const struct climb *c, int64_t rest_ms)
{
    struct map_entry *entry = map_put(&l->rests, (struct text){(const char *)&c->id, sizeof c->id});
    entry->value = entry->value ? entry->value : alloc_zeroed(1, sizeof(int64_t));
    *(int64_t *)entry->value = l->world.monotonic_ms(l->world.context) + rest_ms;
}

bool climb_is_resting(struct ladder *l, const struct climb *c)
{
    struct text key = {(const char *)&c->id, sizeof c->id};
    const int64_t *until_ms = map_get(&l->rests, key);
    if (until_ms && *until_ms > l->world.monotonic_ms(l->world.context))
        return true;
    free(map_remove(&l->rests, key));
    return false;
}

void ladder_forget(struct map *memory)
{
    map_release(memory, free);
    *memory = (struct map){0};
}

void ladder_release(struct ladder *l)
{
    ladder_forget(&l->supplies);
    map_release(&l->rests, free);
}
