/* ladder.c - one pass up the ladder: first each workload as far as its own guards let it, and then
 * those that are ready, in the fair order. */
#include "base/worker.h"
#include "reclaim/inquiry.h"
#include "reclaim/strike.h"

struct ready {
    struct summons who;
    struct dossier dossier; /* For the order alone. */
    char *team;
    int64_t team_losses;
    bool has_saved;
};

typedef ARRAY(struct ready) ready_list;

static void tick(struct ladder *l)
{
    int64_t monotonic_ms = l->world.monotonic_ms(l->world.context),
            elapsed_ms = l->ticked_ms && !l->world.shares_clock ? monotonic_ms - l->ticked_ms : 0;
    bool has_limits = l->settings->policy.limits.is_enabled;
    l->ticked_ms = monotonic_ms;
    l->steady_ms = db_number(l->db, "SELECT steady_ms FROM reclaiming", NULL, 0);
    if (!db_number(l->db,
                   "SELECT (limits_since_ms IS NOT NULL) <> ($1 = 1) OR ($3 > 0 AND (EXISTS "
                   "(SELECT 1 FROM actions WHERE rung <> 'ended') OR EXISTS (SELECT 1 FROM actions "
                   "WHERE acted_steady_ms > $2))) FROM reclaiming",
                   DB_VALUES(db_integer(has_limits), db_integer(l->steady_ms - DAY_MS),
                             db_integer(elapsed_ms))))
        return;
    l->steady_ms += elapsed_ms;
    db_begin(l->db, DB_WRITE);
    db_run(l->db,
           "UPDATE reclaiming SET steady_ms = steady_ms + $1, "
           "limits_since_ms = CASE WHEN $2 = 1 THEN coalesce(limits_since_ms, $3) END",
           DB_VALUES(db_integer(elapsed_ms), db_integer(has_limits), db_integer(ladder_now_ms(l))));
    climb_commit(l);
}

/* The first reason that passes the first gate; else the first. NULL if there is none. */
static struct dossier *choose_reason(struct ladder *l, struct climb *c, struct grounds *g)
{
    struct dossier *first = NULL;
    for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
        struct dossier *d = &g->of[reason];
        if (!g->holds[reason] || inquiry_is_barred(l, c, d))
            continue;
        inquiry_for_warning(l, c, d);
        if (!guards_check(l->guards, GATE_WARN, d).guard)
            return d;
        first = first ? first : d;
    }
    return first;
}

static void end_for_lack_of_reason(struct ladder *l, struct climb *c)
{
    bool is_limit = c->reason == REASON_TIME_LIMIT;
    if (c->rung == RUNG_HANDED && !c->is_live)
        climb_end(l, c, "freed", "it has let go of its GPUs");
    else
        climb_end(l, c, !c->is_live ? "gone" : is_limit ? "withdrawn" : "worked", NULL);
}

static void consider_warning(struct ladder *l, struct climb *c, struct grounds *g)
{
    struct dossier *d = choose_reason(l, c, g);
    struct error why = {""};
    if (!d && c->id && (g->is_seen || !c->is_live))
        end_for_lack_of_reason(l, c);
    if (!d || (!c->id && !d->is_current) || !climb_open(l, c, d))
        return;
    struct refusal r = guards_check(l->guards, GATE_WARN, d);
    if (r.guard) {
        climb_hold(l, c, r.guard->name, r.why);
    } else if (climb_is_resting(l, c)) {
        return;
    } else if (strike_plan(l, c, d, &why) == OUTCOME_DONE) {
        climb_move(l, c, RUNG_NOTICE, strike_due_ms(d), c->words);
    } else {
        climb_hold(l, c, "scheduler", why.text);
        climb_rest(l, c, strike_rest_ms(l->settings));
    }
}

/* Saving may end the finding, so from then on the ledger's last word on it stands, and the newest
 * samples decide. */
static bool stands_on_checkpoint(struct ladder *l, struct climb *c, struct grounds *g)
{
    struct dossier *d = &g->of[c->reason];
    if (c->rung != RUNG_CHECKPOINT || c->reason != REASON_ZOMBIE || d->class == CLASS_SERVING ||
        !c->is_live)
        return false;
    *d = g->common;
    return inquiry_recall_finding(l, c, d);
}

/* The dossier of the reason for which it was warned; NULL once that is no more. */
static struct dossier *follow_reason(struct ladder *l, struct climb *c, struct grounds *g)
{
    struct dossier *d = &g->of[c->reason];
    if (stands_on_checkpoint(l, c, g) || (g->holds[c->reason] && d->since_ms == c->since_ms))
        return d;
    if (g->is_seen || !c->is_live)
        end_for_lack_of_reason(l, c);
    else
        climb_hold(l, c, "verdict", "its telemetry is out of date");
    return NULL;
}

static void follow_task(struct ladder *l, struct climb *c, struct grounds *g)
{
    const char *answer = inquiry_answer(l, c, "task");
    if (answer[0])
        climb_end(l, c, strcmp(answer, "granted") == 0 ? "freed" : "refused",
                  "by its task's answer");
    else if (g->common.is_exempt || g->common.is_paused || !g->common.is_enforced)
        climb_end(l, c, "withdrawn", "it is snoozed, exempt, paused or no longer enforced");
    else if (follow_reason(l, c, g))
        climb_request(l, c, "task");
}

static bool passes(struct ladder *l, struct climb *c, struct dossier *d)
{
    inquiry_for_warning(l, c, d);
    inquiry_for_acting(l, c, d);
    struct refusal r = guards_check(l->guards, GATE_ACT, d);
    if (r.guard && r.guard->cancels_warning && c->rung == RUNG_CHECKPOINT)
        climb_end(l, c, "withdrawn", r.why);
    else if (r.guard && r.guard->cancels_warning)
        climb_move(l, c, RUNG_HELD, 0, NULL);
    if (r.guard && c->rung != RUNG_ENDED)
        climb_hold(l, c, r.guard->name, r.why);
    if (d->approval == APPROVAL_LACKING && c->rung == RUNG_GRACE)
        climb_request(l, c, "action");
    return !r.guard;
}

/* Returns its dossier if it is ready to be acted on. */
static struct dossier *consider_acting(struct ladder *l, struct climb *c, struct grounds *g)
{
    struct dossier *d = follow_reason(l, c, g);
    if (!d)
        return NULL;
    if (strcmp(inquiry_answer(l, c, "action"), "refused") == 0) {
        climb_end(l, c, "refused", NULL);
        return NULL;
    }
    if (c->rung == RUNG_NOTICE && c->is_delivered)
        climb_move(l, c, RUNG_GRACE, strike_due_ms(d), NULL);
    bool may_act = passes(l, c, d);
    if (c->rung != RUNG_CHECKPOINT)
        return may_act ? d : NULL;
    /* Its word is heard, and its time runs out, also while a guard holds it. */
    if (!strike_await_checkpoint(l, c, d))
        return NULL;
    if (l->steady_ms - c->rung_steady_ms <= 2 * l->settings->policy.checkpoint_timeout_ms)
        return may_act ? d : NULL;
    climb_end(l, c, "withdrawn", "a guard held it for too long after its checkpoint");
    return NULL;
}

static struct dossier *consider(struct ladder *l, struct climb *c, struct grounds *g)
{
    if (c->rung == RUNG_STOPPING) {
        strike_settle(l, c);
        return NULL;
    }
    inquiry_take_exemption(l, c);
    inquiry_find_grounds(l, c, g);
    if (c->rung == RUNG_HELD)
        consider_warning(l, c, g);
    else if (c->rung == RUNG_HANDED)
        follow_task(l, c, g);
    else if (c->rung <= RUNG_CHECKPOINT)
        return consider_acting(l, c, g);
    return NULL;
}

/* With no list to join, one that is ready is acted on. */
static void visit(struct ladder *l, struct summons who, ready_list *ready)
{
    struct climb c;
    struct grounds g;
    /* A grace period that begins late in a long pass must not count from the pass's start. */
    if (l->world.monotonic_ms(l->world.context) - l->ticked_ms >= SECOND_MS)
        tick(l);
    climb_load(l, &c, who.workload, who.action);
    struct dossier *d = consider(l, &c, &g);
    if (d && ready) {
        const char *team = c.team ? c.team : c.tenant ? c.tenant : "";
        ARRAY_PUSH(*ready, (struct ready){who, *d, alloc_string(team, strlen(team)),
                                          inquiry_team_losses(l, team), c.is_saved});
    } else if (d) {
        strike(l, &c, d);
    }
    l->is_watching |= c.rung >= RUNG_NOTICE && c.rung <= RUNG_STOPPING;
    climb_release(&c);
}

static bool may_go_on(const struct ladder *l)
{
    return !l->failure.text[0] && !worker_is_dismissed();
}

static bool goes_first(const struct ready *a, const struct ready *b)
{
    return a->has_saved != b->has_saved
               ? a->has_saved
               : dossier_goes_first(&a->dossier, a->team_losses, &b->dossier, b->team_losses);
}

/* Each is looked at afresh, since the ones before it took time, and room under the cap. After slow
 * hooks the rest wait for the next pass, so that what was saved does not go stale. */
static void act_in_turn(struct ladder *l, ready_list *ready)
{
    int64_t until_ms =
        l->world.monotonic_ms(l->world.context) + l->settings->policy.checkpoint_timeout_ms / 4;
    while (ready->count && may_go_on(l) && l->world.monotonic_ms(l->world.context) <= until_ms) {
        struct ready *best = ready->items;
        for (struct ready *r = best; r < ready->items + ready->count; r++)
            best = goes_first(r, best) ? r : best;
        struct ready chosen = *best;
        *best = ready->items[--ready->count];
        visit(l, chosen.who, NULL);
        int64_t losses = inquiry_team_losses(l, chosen.team);
        for (size_t i = 0; i < ready->count; i++)
            if (strcmp(ready->items[i].team, chosen.team) == 0)
                ready->items[i].team_losses = losses;
        free(chosen.team);
    }
    while (ready->count)
        free(ready->items[--ready->count].team);
    free(ready->items);
}

int ladder_climb(struct ladder *l, struct error *err)
{
    ready_list ready = {0};
    l->failure = (struct error){""};
    l->has_moved = l->is_watching = false;
    tick(l);
    summons_list all = inquiry_summon(l);
    for (size_t i = 0; i < all.count && may_go_on(l); i++)
        if (ladder_leads(l, all.items[i].stream))
            visit(l, all.items[i], &ready);
    act_in_turn(l, &ready);
    free(all.items);
    ladder_forget(&l->held_gpus);
    ladder_forget(&l->fellows);
    ladder_forget(&l->supplies);
    db_check(l->db, &l->failure);
    return l->failure.text[0] ? error_set(err, "%s", l->failure.text) : 0;
}
