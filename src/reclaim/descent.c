/* descent.c - what follows a stop: a resume that was ordered, or something else undoing it. */
#include "base/worker.h"
#include "reclaim/inquiry.h"

/* A stop is looked at less often as it ages. */
#define MOST_REST_MS HOUR_MS
enum { AGE_PER_REST = 10 };

static summons_list summon(struct ladder *l, const char *sql, const struct db_value *values,
                           size_t count)
{
    summons_list all = {0};
    for (struct db_rows *rows = db_query(l->db, sql, values, count); db_next(rows);)
        ARRAY_PUSH(all, (struct summons){db_integer_at(rows, 0), db_integer_at(rows, 1),
                                         db_integer_at(rows, 2)});
    return all;
}

static enum outcome resume(struct ladder *l, struct summons who, struct error *why)
{
    struct climb c;
    climb_load(l, &c, who.workload, who.action);
    enum outcome outcome = OUTCOME_DECLINED;
    if (c.is_final || !climb_lever(l, &c))
        error_write(why, "%s",
                    c.is_final ? "its stop cannot be undone"
                               : "its scheduler is no longer configured");
    else
        outcome = climb_resume(l, &c, "gpureap: resumed", why);
    if (outcome == OUTCOME_DONE || outcome == OUTCOME_GONE)
        climb_end(l, &c, outcome == OUTCOME_DONE ? "resumed" : "freed",
                  why->text[0] ? why->text : NULL);
    climb_release(&c);
    return outcome;
}

static void answer(struct ladder *l, int64_t order, bool is_done, const char *text)
{
    const struct db_value values[] = {db_integer(order), db_integer(ladder_now_ms(l)),
                                      db_text(is_done ? "done" : "failed"), db_text(text)};
    db_begin(l->db, DB_WRITE);
    db_run(l->db, "UPDATE orders SET state = $3, answer = $4 WHERE id = $1 AND $2 > 0", values, 4);
    db_run(l->db,
           "INSERT INTO events (at_ms, actor, action, tenant, owner, workload, text) SELECT $2, "
           "'gpureap', 'resume.' || $3, tenant, owner, workload, $4 FROM orders WHERE id = $1",
           values, 4);
    climb_commit(l);
}

/* The newest stop is undone first. One whose answer is still awaited holds the order up. */
static void carry_out(struct ladder *l, struct summons who)
{
    int64_t order = who.action;
    const struct db_value values[] = {db_integer(who.workload), db_integer(order)};
    if (db_number(l->db, "SELECT count(*) FROM actions WHERE workload = $1 AND rung = 'stopping'",
                  values, 1))
        return;
    summons_list stops =
        summon(l,
               "SELECT workload, id, 0 FROM actions WHERE workload = $1 AND rung = "
               "'stopped' ORDER BY id DESC",
               values, 1);
    struct error why = {""};
    enum outcome outcome = OUTCOME_DONE;
    for (size_t i = 0; outcome == OUTCOME_DONE && i < stops.count; i++)
        outcome = resume(l, stops.items[i], &why);
    bool is_done =
        outcome == OUTCOME_DONE &&
        db_number(l->db,
                  "SELECT count(*) FROM actions WHERE workload = $1 AND outcome = 'resumed' "
                  "AND rung_ms >= (SELECT asked_ms FROM orders WHERE id = $2)",
                  values, 2) +
                (int64_t)stops.count >
            0;
    if (outcome != OUTCOME_WAITING && outcome != OUTCOME_UNSURE && !l->failure.text[0])
        answer(l, order, is_done,
               is_done       ? NULL
               : why.text[0] ? why.text
                             : "gpureap has not stopped it");
    free(stops.items);
}

static void watch(struct ladder *l, struct summons who)
{
    struct climb c = {.id = who.action};
    struct error why = {""};
    if (climb_is_resting(l, &c))
        return;
    climb_load(l, &c, who.workload, who.action);
    const struct lever *lever = climb_lever(l, &c);
    struct action a = climb_action(l, &c, NULL);
    enum aftermath found = lever ? lever->ops->look(lever->actor, &a, &why) : AFTERMATH_UNSURE;
    if (found != AFTERMATH_STOPPED && found != AFTERMATH_UNSURE && !climb_tidy_up(l, &c))
        found = AFTERMATH_UNSURE;
    int64_t age_ms = ladder_now_ms(l) - c.stopped_ms;
    if (found == AFTERMATH_UNDONE || found == AFTERMATH_UNTOUCHED)
        climb_end(l, &c, "undone", why.text[0] ? why.text : "something else started it again");
    else if (found == AFTERMATH_GONE)
        climb_end(l, &c, "freed", why.text[0] ? why.text : NULL);
    else
        climb_rest(l, &c,
                   MIN(MAX(age_ms / AGE_PER_REST, l->settings->poll_interval_ms), MOST_REST_MS));
    climb_release(&c);
}

static void visit_each(struct ladder *l, const summons_list *all,
                       void (*visit)(struct ladder *l, struct summons who))
{
    for (size_t i = 0; i < all->count && !worker_is_dismissed(); i++)
        if (ladder_leads(l, all->items[i].stream))
            visit(l, all->items[i]);
}

#define ITS_STREAM "(SELECT stream FROM workloads w WHERE w.id = workload)"

int ladder_descend(struct ladder *l, struct error *err)
{
    l->failure = (struct error){""};
    l->has_moved = false;
    l->steady_ms = db_number(l->db, "SELECT steady_ms FROM reclaiming", NULL, 0);
    summons_list orders =
        summon(l,
               "SELECT workload, id, " ITS_STREAM
               " FROM orders WHERE state = 'granted' AND kind = 'resume' ORDER BY id",
               NULL, 0);
    visit_each(l, &orders, carry_out);
    /* Of a workload's stops, the newest says how it is. */
    summons_list stops =
        summon(l,
               "SELECT workload, max(id), " ITS_STREAM
               " FROM actions WHERE rung <> 'ended' AND rung IN ('stopping', 'stopped') AND "
               "workload NOT IN (SELECT workload FROM orders WHERE state = 'granted' AND kind = "
               "'resume') GROUP BY workload HAVING min(rung) = max(rung) AND max(rung) = 'stopped'",
               NULL, 0);
    visit_each(l, &stops, watch);
    l->is_watching = orders.count > 0;
    free(orders.items);
    free(stops.items);
    db_check(l->db, &l->failure);
    return l->failure.text[0] ? error_set(err, "%s", l->failure.text) : 0;
}
