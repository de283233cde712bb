#include "server/ordering.h"

#include "ledger/quotas.h"
#include "server/wholes.h"

#define LEAST_LOOK_BACK_MS (30 * DAY_MS)
#define LONGEST_MS (10 * YEAR_MS)
enum { MOST_ORDERS_A_DAY = 100 };

/* An order in the making. */
struct draft {
    struct request *request;
    const struct wish *wish;
    const struct policy *policy;
    struct order order;
    struct buffer answer;
};

/* Returns 0, or the status of the refusal. */
typedef int step_fn(struct draft *d);

static const char *or_null(const char *text)
{
    return text[0] ? text : NULL;
}

static int64_t workload_number(const struct draft *d, const char *sql)
{
    return db_number(d->request->db, sql, DB_VALUES(db_integer(d->order.workload)));
}

static int take_end(struct draft *d)
{
    struct request *r = d->request;
    const struct wish *w = d->wish;
    if (w->for_ms && w->until_ms)
        return request_fail(r, 400, "give \"for\" or \"until\", not both");
    if (!w->for_ms && !w->until_ms)
        return d->order.kind == ORDER_PAUSE
                   ? 0
                   : request_fail(r, 400, "it needs an end: give \"for\" or \"until\"");
    d->order.until_ms = w->for_ms ? r->now_ms + w->for_ms : w->until_ms;
    if (d->order.until_ms <= r->now_ms)
        return request_fail(r, 400, "until: %s UTC has passed", instant_phrase(w->until_ms).text);
    return d->order.until_ms - r->now_ms > LONGEST_MS
               ? request_fail(r, 400, "its end must be within ten years")
               : 0;
}

static int take_length(struct draft *d)
{
    d->order.amount = d->wish->for_ms;
    if (!d->order.amount || d->order.amount > LONGEST_MS || d->wish->until_ms)
        return request_fail(d->request, 400, "an extension needs \"for\", of up to ten years");
    if (!d->policy->limits.is_enabled)
        return request_fail(d->request, 409,
                            "time limits are off, so there is none to extend; snooze it instead");
    return 0;
}

static int need_reason(struct draft *d)
{
    return d->order.reason ? 0 : request_fail(d->request, 400, "it needs a reason");
}

static int limit_rate(struct draft *d)
{
    struct request *r = d->request;
    int64_t count = db_number(
        r->db,
        "SELECT count(*) FROM orders WHERE asked_ms > $3 AND (workload = $1 OR (workload IS NULL "
        "AND team = $2))",
        DB_VALUES(db_integer(d->order.workload), db_text(d->order.team),
                  db_integer(r->now_ms - DAY_MS)));
    if (count < MOST_ORDERS_A_DAY || r->grant.role == ROLE_ADMIN)
        return 0;
    return request_fail(r, 429, "it has had %d orders in a day, which is the limit; ask an admin",
                        MOST_ORDERS_A_DAY);
}

#define OPEN_ACTIONS "SELECT count(*) FROM actions WHERE workload = $1 AND rung "

/* An order for a job that spans sites goes to one part, whichever was named, and holds for all. */
static int choose_live_part(struct draft *d)
{
    d->order.workload = query_number(
        d->request, "SELECT id FROM workloads WHERE id IN " SQL_PARTS " ORDER BY live DESC, id",
        db_integer(d->order.workload));
    return 0;
}

#define PARTS_TO_RESUME                                                                            \
    "SELECT workload FROM actions WHERE is_final = 0 AND workload "                                \
    "IN " SQL_PARTS

static int choose_stopped_part(struct draft *d)
{
    int64_t part = query_number(
        d->request, PARTS_TO_RESUME " AND rung = 'stopped' ORDER BY workload <> ?, workload",
        db_integer(d->order.workload));
    d->order.workload = part ? part : d->order.workload;
    return 0;
}

/* Each site's leader resumes its own part, so each needs an order. */
static void resume_other_parts(struct request *r, struct order order)
{
    static const char sql[] = PARTS_TO_RESUME
        " AND rung IN ('stopping', 'stopped') AND workload NOT IN (SELECT workload FROM orders "
        "WHERE state = 'granted' AND kind = 'resume')";
    while ((order.workload = query_number(r, sql, db_integer(order.workload))))
        orders_add(r->db, &order, r->now_ms);
}

static int need_running(struct draft *d)
{
    if (workload_number(d, OPEN_ACTIONS "IN ('stopping', 'handed')"))
        buffer_add_string(&d->answer, "Its stop has begun, so this may come too late. ");
    if (workload_number(d, "SELECT live FROM workloads WHERE id = $1") ||
        workload_number(d, OPEN_ACTIONS "NOT IN ('stopped', 'ended')"))
        return 0;
    return request_fail(d->request, 409, "%s",
                        workload_number(d, OPEN_ACTIONS "= 'stopped' AND is_final = 0")
                            ? "it is stopped already; resume it first"
                            : "it holds no GPUs now");
}

static int need_stopped(struct draft *d)
{
    struct request *r = d->request;
    if (d->wish->for_ms || d->wish->until_ms)
        return request_fail(r, 400, "resuming takes no \"for\" or \"until\"");
    if (workload_number(d, OPEN_ACTIONS "= 'stopped' AND is_final = 0")) {
        d->order.id = workload_number(
            d,
            "SELECT id FROM orders WHERE workload = $1 AND kind = 'resume' AND state = 'granted'");
        return 0;
    }
    if (workload_number(d, OPEN_ACTIONS "= 'stopping'"))
        return request_fail(r, 409, "it is being stopped just now; try again in a moment");
    if (workload_number(d, OPEN_ACTIONS "= 'stopped'") ||
        workload_number(d, OPEN_ACTIONS "= 'ended' AND outcome = 'freed'"))
        return request_fail(r, 409, "its stop cannot be undone from here; start it anew");
    return request_fail(r, 409, "gpureap does not have it stopped, so there is nothing to resume");
}

static int hold_to_bound(struct draft *d)
{
    struct request *r = d->request;
    const struct order *o = &d->order;
    int64_t most_ms = o->kind == ORDER_SNOOZE   ? d->policy->most_snooze_ms
                      : o->kind == ORDER_EXEMPT ? d->policy->most_exempt_ms
                                                : d->policy->most_extend_ms,
            from_ms = r->now_ms - MAX(LEAST_LOOK_BACK_MS, 2 * most_ms),
            total_ms =
                o->kind == ORDER_EXTEND
                    ? o->amount +
                          workload_number(d, "SELECT sum(amount) FROM orders WHERE workload IN "
                                             "(SELECT $1 UNION SELECT p.id FROM workloads w JOIN "
                                             "workloads p ON p.whole_id = w.whole_id WHERE w.id = "
                                             "$1) AND kind = 'extend' AND state || '' = 'granted'")
                    : orders_cover_ms(r->db, o->workload, o->kind, from_ms, r->now_ms, o->until_ms);
    if (total_ms > most_ms) {
        d->order.state = ORDER_REQUESTED;
        buffer_format(&d->answer, "That makes %s in all, which is past the bound of %s. ",
                      duration_phrase(total_ms).text, duration_phrase(most_ms).text);
    }
    return 0;
}

static int hold_to_quota(struct draft *d)
{
    struct request *r = d->request;
    quota_use_list uses = quotas_read(r->db, &r->setup->settings, r->now_ms);
    for (size_t i = 0; i < uses.count; i++) {
        const struct quota_use *u = &uses.items[i];
        if (u->level != QUOTA_PAST ||
            !db_number(r->db, "SELECT 1 FROM workloads WHERE id = $1 AND team = $2",
                       DB_VALUES(db_integer(d->order.workload), db_text(u->team))))
            continue;
        d->order.state = ORDER_REQUESTED;
        buffer_format(&d->answer, "Team %s is past its quota of %s. ", u->team,
                      u->kind == ORDER_QUOTA_GPUS ? "GPUs" : "GPU-hours");
    }
    free(uses.items);
    return 0;
}

static int ask_once(struct draft *d)
{
    struct request *r = d->request;
    const struct order *o = &d->order;
    int64_t waiting =
        o->team ? quotas_find_request(r->db, o->team, o->kind)
                : db_number(r->db,
                            "SELECT id FROM orders WHERE workload = $1 AND kind = $2 AND state = "
                            "'requested'",
                            DB_VALUES(db_integer(o->workload), db_text(order_kind_names[o->kind])));
    if (o->state != ORDER_REQUESTED || !waiting || orders_has_lapsed(r->db, waiting, r->now_ms))
        return 0;
    return request_fail(r, 409, "this needs approval, and request %lld of its kind still waits",
                        (long long)waiting);
}

static int take_raise(struct draft *d)
{
    struct request *r = d->request;
    bool has_quota = false;
    for (size_t i = 0; i < d->policy->quotas.count; i++) {
        const struct quota *q = &d->policy->quotas.items[i];
        has_quota |= strcmp(q->team, d->wish->team) == 0 &&
                     (d->order.kind == ORDER_QUOTA_GPUS ? q->gpus : q->gpu_hours);
    }
    if (!has_quota)
        return request_fail(r, 404, "that team has no such quota");
    if (!d->wish->amount || d->wish->for_ms || d->wish->until_ms)
        return request_fail(r, 400, "a raise needs an amount, and takes no \"for\" or \"until\"");
    d->order.state = ORDER_REQUESTED;
    d->order.team = d->wish->team;
    d->order.amount = d->wish->amount;
    d->order.until_ms = quotas_raise_end(d->order.kind, &r->setup->settings.zone, r->now_ms);
    d->order.tenant = or_null(r->grant.tenant);
    d->order.owner = or_null(r->grant.user);
    return 0;
}

/* Returns the last of them; 0 if there was none. */
static int64_t withdraw_pauses(struct request *r, const char *note)
{
    int64_t last = 0;
    for (int64_t id; (id = orders_find_pause(r->db, r->now_ms)); last = id)
        orders_withdraw(r->db, id, r->actor, note, r->now_ms);
    return last;
}

static int replace_pause(struct draft *d)
{
    withdraw_pauses(d->request, "a new pause takes its place");
    return 0;
}

static step_fn *const steps[ORDER_PAUSE + 1][9] = {
    [ORDER_SNOOZE] = {choose_live_part, take_end, limit_rate, need_running, hold_to_bound,
                      hold_to_quota, ask_once},
    [ORDER_EXEMPT] = {choose_live_part, take_end, need_reason, limit_rate, need_running,
                      hold_to_bound, hold_to_quota, ask_once},
    [ORDER_EXTEND] = {choose_live_part, take_length, limit_rate, need_running, hold_to_bound,
                      hold_to_quota, ask_once},
    [ORDER_RESUME] = {choose_stopped_part, limit_rate, need_stopped},
    [ORDER_QUOTA_GPUS] = {take_raise, need_reason, limit_rate, ask_once},
    [ORDER_QUOTA_HOURS] = {take_raise, need_reason, limit_rate, ask_once},
    [ORDER_PAUSE] = {take_end, replace_pause},
};

int ordering_give(struct request *r, enum order_kind kind, const struct wish *wish, int64_t *id)
{
    struct draft d = {r, wish, &r->setup->settings.policy,
                      .order = {.kind = kind,
                                .state = ORDER_GRANTED,
                                .workload = wish->workload,
                                .reason = or_null(wish->reason),
                                .asked_by = r->actor}};
    int status = 0;
    for (step_fn *const *step = steps[kind]; *step && !status; step++)
        status = (*step)(&d);
    d.answer.length -= d.answer.length > 0;
    d.order.answer = or_null(buffer_string(&d.answer));
    /* A step may have found the same order still to be carried out. */
    if (!status)
        *id = d.order.id ? d.order.id : orders_add(r->db, &d.order, r->now_ms);
    if (!status && kind == ORDER_RESUME)
        resume_other_parts(r, d.order);
    buffer_release(&d.answer);
    return status;
}

int ordering_lift_pause(struct request *r, const struct wish *wish, int64_t *id)
{
    *id = withdraw_pauses(r, or_null(wish->note));
    return *id ? 0 : request_fail(r, 409, "actions are not paused");
}

int ordering_decide(struct request *r, const struct order *o, enum order_state state,
                    const struct wish *wish)
{
    bool is_services = o->kind == ORDER_ACTION || o->kind == ORDER_TASK;
    if (r->grant.role != ROLE_ADMIN && !(is_services && r->grant.role == ROLE_TENANT))
        return request_fail(r, 403, "only an admin%s may decide this",
                            is_services ? " or its tenant" : "");
    if (o->state != ORDER_REQUESTED)
        return request_fail(r, 409, "order %lld does not wait for approval; its state is %s",
                            (long long)o->id, order_state_names[o->state]);
    if (strcmp(o->asked_by, r->actor) == 0)
        return request_fail(r, 403, "you asked for this, so someone else must decide it");
    if (state == ORDER_GRANTED && orders_has_lapsed(r->db, o->id, r->now_ms))
        return request_fail(r, 409, "what it was for has ended");
    if (wish->amount && !order_is_quota(o->kind))
        return request_fail(r, 400, "only a raise of a quota takes an amount");
    if (wish->amount)
        db_run(r->db, "UPDATE orders SET amount = $2 WHERE id = $1",
               DB_VALUES(db_integer(o->id), db_integer(wish->amount)));
    orders_decide(r->db, o->id, state, r->actor, or_null(wish->note), r->now_ms);
    return 0;
}

int ordering_withdraw(struct request *r, const struct order *o, const struct wish *wish)
{
    if (o->kind == ORDER_ACTION || o->kind == ORDER_TASK || o->kind == ORDER_RESUME)
        return request_fail(r, 409, "an order of the kind %s cannot be withdrawn",
                            order_kind_names[o->kind]);
    if (r->grant.role != ROLE_ADMIN && strcmp(o->asked_by, r->actor) != 0)
        return request_fail(r, 403, "only whoever gave it, or an admin, may withdraw it");
    if (o->state > ORDER_GRANTED || (o->until_ms && o->until_ms <= r->now_ms))
        return request_fail(r, 409, "order %lld is over already", (long long)o->id);
    orders_withdraw(r->db, o->id, r->actor, or_null(wish->note), r->now_ms);
    return 0;
}
