#include "reclaim/strike.h"

#include "base/worker.h"
#include "reclaim/inquiry.h"
#include "reclaim/sites.h"

enum { MOST_ATTEMPTS = 3 };

static bool fits(const struct lever *lever, const struct target *t)
{
    if (lever->is_local || t->kind == CLAIM_PROCESS)
        return lever->is_local && t->kind == CLAIM_PROCESS;
    return lever->kind == (t->kind == CLAIM_POD ? SCHEDULER_KUBERNETES : SCHEDULER_SLURM) &&
           (!lever->cluster || text_equal(text_of(lever->cluster), text_of(t->cluster)));
}

static const char *why_none_fits(const struct ladder *l, const struct target *t)
{
    if (t->kind == CLAIM_PROCESS)
        return "only \"serve --local\" on its own machine could stop it";
    if (l->levers.count == 1 && l->levers.items[0].is_local && t->kind <= CLAIM_POD)
        return "stopping its processes would free the device, but not its scheduler's allocation; "
               "name that scheduler in the configuration";
    return "no scheduler that the service follows has it as its own";
}

/* A scheduler that goes by its own name is known to be the right one only once it finds the target.
 */
static enum outcome ask_plan(struct ladder *l, struct climb *c, const struct lever **chosen,
                             struct plan *plan, struct error *why)
{
    struct action a = climb_action(l, c, NULL);
    enum outcome worst = OUTCOME_GONE;
    a.undo = NULL;
    for (size_t i = 0; c->target.unit && i < l->levers.count; i++) {
        const struct lever *lever = &l->levers.items[i];
        struct error cause = {""};
        if (!fits(lever, &c->target))
            continue;
        plan_release(plan);
        enum outcome outcome = lever->ops->plan(lever->actor, &a, plan, &cause);
        *chosen = lever;
        if (outcome == OUTCOME_DONE)
            return outcome;
        if (outcome >= worst) {
            worst = outcome;
            *why = cause;
        }
    }
    if (!*chosen)
        error_write(why, "%s", why_none_fits(l, &c->target));
    return *chosen ? worst : OUTCOME_DECLINED;
}

/* A workload that a scheduler has told of is not made a task just because its unit has ended. */
static enum outcome make_plan(struct ladder *l, struct climb *c, const struct dossier *d,
                              const struct lever **lever, struct plan *plan, struct error *why)
{
    static const char words[] = "ask its tenant, or a person, to free its GPUs";
    c->target = c->present;
    c->target.spare_units = d->spare_units;
    if (!c->is_leased || c->present.unit || c->scheduler)
        return ask_plan(l, c, lever, plan, why);
    *plan = (struct plan){.share = 1, .words = alloc_string(words, strlen(words))};
    return OUTCOME_DONE;
}

static enum outcome keep_plan(struct ladder *l, struct climb *c, const struct lever *lever,
                              const struct plan *plan, struct error *why)
{
    if (climb_keep_plan(l, c, lever, plan))
        return OUTCOME_DONE;
    error_write(why, "the ledger did not take the plan");
    return OUTCOME_UNSURE;
}

enum outcome strike_plan(struct ladder *l, struct climb *c, const struct dossier *d,
                         struct error *why)
{
    const struct lever *lever = NULL;
    struct plan plan = {0};
    enum outcome outcome = make_plan(l, c, d, &lever, &plan, why);
    if (outcome == OUTCOME_DONE)
        outcome = keep_plan(l, c, lever, &plan, why);
    plan_release(&plan);
    return outcome;
}

static struct error say_reason(const struct climb *c, const struct dossier *d)
{
    struct error reason = {""}, undoing = {""};
    bool is_limit = c->reason == REASON_TIME_LIMIT;
    if (!c->is_final)
        error_write(&undoing, ". To undo this: gpureap resume %lld", (long long)c->workload);
    error_write(&reason, "gpureap: %s%s%s",
                is_limit                 ? "its time limit is up"
                : d->cause == CAUSE_HUNG ? "it has been hung since "
                                         : "its GPUs have done no work since ",
                is_limit ? "" : instant_rfc3339(c->since_ms).text, undoing.text);
    return reason;
}

static void note_stopped(struct ladder *l, struct climb *c)
{
    climb_move(l, c, RUNG_STOPPED, 0, c->words);
}

/* An owner who has not saved gets the grace period again. Each attempt takes room under the cap, so
 * there are few. */
static void step_back(struct ladder *l, struct climb *c, const char *why)
{
    if (db_number(l->db, "SELECT attempts FROM actions WHERE id = $1",
                  DB_VALUES(db_integer(c->id))) >= MOST_ATTEMPTS) {
        climb_end(l, c, "refused", why);
        return;
    }
    climb_move(l, c, c->is_saved ? RUNG_CHECKPOINT : RUNG_GRACE, 0, "the stop did not take effect");
    climb_hold(l, c, "scheduler", why);
    climb_rest(l, c, strike_rest_ms(l->settings));
}

/* What others may have changed while it took its time. */
static struct refusal check_last(struct ladder *l, const struct climb *c, struct dossier *d)
{
    inquiry_for_orders(l, c, d);
    inquiry_for_cap(l, c, d);
    d->sites = sites_ask(l, c, d);
    return guards_check(l->guards, GATE_LAST, d);
}

/* It checks once more in the writers' turn, so that two instances cannot both take the last room
 * under the cap. */
static bool keep_intent(struct ladder *l, struct climb *c, struct dossier *d, enum rung rung,
                        const char *text)
{
    if (!climb_begin(l))
        return false;
    if (!check_last(l, c, d).guard)
        return climb_finish_move(l, c, rung, 0, text);
    climb_commit(l);
    return false;
}

static void stop(struct ladder *l, struct climb *c, struct dossier *d, const struct lever *lever)
{
    struct error reason = say_reason(c, d), why = {""};
    struct action a = climb_action(l, c, reason.text);
    d->is_intent_kept = keep_intent(l, c, d, RUNG_STOPPING, c->words);
    if (guards_check(l->guards, GATE_STOP, d).guard)
        return;
    enum outcome outcome = lever->ops->stop(lever->actor, &a, &why);
    if (outcome == OUTCOME_DONE)
        note_stopped(l, c);
    else if (outcome == OUTCOME_GONE)
        climb_end(l, c, "gone", why.text);
    else if (outcome == OUTCOME_DECLINED)
        step_back(l, c, why.text);
    else
        climb_hold(l, c, "scheduler", why.text);
}

/* A request that was lost may yet arrive, so that it has not is believed only after a while. */
void strike_settle(struct ladder *l, struct climb *c)
{
    const struct lever *lever = climb_lever(l, c);
    struct error why = {""};
    struct action a = climb_action(l, c, NULL);
    enum aftermath found = lever ? lever->ops->look(lever->actor, &a, &why) : AFTERMATH_UNSURE;
    if (found == AFTERMATH_STOPPED || found == AFTERMATH_UNDONE ||
        (found == AFTERMATH_GONE && c->is_final))
        note_stopped(l, c);
    else if (found == AFTERMATH_GONE)
        climb_end(l, c, "gone", why.text);
    else if (found == AFTERMATH_UNSURE)
        climb_hold(l, c, "scheduler", lever ? why.text : "its scheduler is no longer configured");
    else if (l->steady_ms - c->rung_steady_ms >= 2 * l->settings->poll_interval_ms &&
             climb_tidy_up(l, c))
        step_back(l, c, "the stop was lost on its way");
}

static bool take_answer(struct ladder *l, struct climb *c, const struct dossier *d,
                        enum outcome outcome, const char *why)
{
    const struct policy *p = &l->settings->policy;
    if (outcome == OUTCOME_DONE)
        return climb_note_saved(l, c, NULL);
    if (outcome == OUTCOME_GONE) {
        climb_end(l, c, "gone", why);
        return false;
    }
    /* A call that was cut short is no answer. */
    if (worker_is_dismissed())
        return false;
    if (outcome != OUTCOME_DECLINED) {
        if (l->steady_ms - c->rung_steady_ms < p->checkpoint_timeout_ms)
            return false;
        why = "it gave no word of having saved in time";
    }
    if (p->on_checkpoint_failure == FAILURE_GOES_ON ||
        (p->on_checkpoint_failure == FAILURE_GOES_ON_IF_HUNG && d->cause == CAUSE_HUNG))
        return climb_note_saved(l, c, why);
    climb_end(l, c, "checkpoint-failed", why);
    return false;
}

bool strike_await_checkpoint(struct ladder *l, struct climb *c, const struct dossier *d)
{
    const struct lever *lever = climb_lever(l, c);
    struct error why = {""};
    struct action a = climb_action(l, c, NULL);
    return c->is_saved || take_answer(l, c, d,
                                      lever ? lever->ops->await_checkpoint(lever->actor, &a, &why)
                                            : OUTCOME_UNSURE,
                                      why.text);
}

/* The stop follows in a later pass, behind all the guards again. */
static void ask_checkpoint(struct ladder *l, struct climb *c, struct dossier *d,
                           const struct lever *lever)
{
    struct error reason = say_reason(c, d), why = {""};
    struct action a = climb_action(l, c, reason.text);
    d->is_intent_kept = keep_intent(l, c, d, RUNG_CHECKPOINT, NULL);
    if (!guards_check(l->guards, GATE_STOP, d).guard)
        take_answer(l, c, d, lever->ops->ask_checkpoint(lever->actor, &a, &why), why.text);
}

static bool is_as_told(struct climb *c, const struct target *told, const struct lever *lever,
                       const struct plan *p)
{
    const struct target *t = &c->target;
    return p->is_final == c->is_final && p->is_partial == c->is_partial &&
           p->needs_approval == c->needs_approval && climb_keep(c, p->words) == c->words &&
           climb_keep(c, p->identity) == c->identity &&
           climb_keep(c, lever ? lever->name : NULL) == c->scheduler &&
           t->spare_units == told->spare_units &&
           (t->owner_kind || (t->unit_uid == told->unit_uid && t->started_ms == told->started_ms));
}

/* Another plan than the owner was told of needs a notice and a checkpoint of its own. It is not
 * kept, or a crash could leave it standing on the old notice. */
static bool confirm_plan(struct ladder *l, struct climb *c, struct dossier *d, struct error *why)
{
    const struct target told = c->target;
    const struct lever *lever = NULL;
    struct plan plan = {0};
    d->plan = make_plan(l, c, d, &lever, &plan, why);
    bool stands = d->plan != OUTCOME_DONE || is_as_told(c, &told, lever, &plan);
    if (!stands && c->rung == RUNG_CHECKPOINT)
        climb_end(l, c, "withdrawn", "the plan has changed since its checkpoint");
    else if (!stands)
        climb_move(l, c, RUNG_HELD, 0, "the plan has changed");
    else if (d->plan == OUTCOME_DONE)
        d->plan = keep_plan(l, c, lever, &plan, why);
    plan_release(&plan);
    return stands;
}

void strike(struct ladder *l, struct climb *c, struct dossier *d)
{
    struct error why = {""};
    if (climb_is_resting(l, c) || !confirm_plan(l, c, d, &why))
        return;
    d->saved_ms = c->saved_ms;
    d->glimpse = l->world.glimpse(l->world.context, c->stream, c->workload);
    struct refusal r = check_last(l, c, d);
    const struct lever *lever = climb_lever(l, c);
    if (r.guard && strcmp(r.guard->name, GUARD_SITES_READY) == 0) {
        climb_note_ready(l, c);
        climb_hold(l, c, r.guard->name, r.why);
        climb_rest(l, c, sites_rest_ms(l->settings));
    } else if (r.guard) {
        climb_hold(l, c, r.guard->name,
                   why.text[0] && strcmp(r.guard->name, "scheduler") == 0 ? why.text : r.why);
        climb_rest(l, c,
                   d->plan == OUTCOME_DONE ? l->settings->slot_ms : strike_rest_ms(l->settings));
    } else if (!c->scheduler) {
        if (keep_intent(l, c, d, RUNG_HANDED, NULL))
            climb_request(l, c, "task");
    } else if (lever && c->checkpoints && !c->is_saved) {
        ask_checkpoint(l, c, d, lever);
    } else if (lever) {
        stop(l, c, d, lever);
    }
}
