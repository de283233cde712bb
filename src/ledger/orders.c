#include "ledger/orders.h"

#include "base/buffer.h"
#include "ledger/ledger.h"

#define LAPSED                                                                                     \
    "SELECT min(id) FROM orders WHERE state = 'requested' AND (until_ms <= $1 OR (SELECT rung "    \
    "FROM actions WHERE id = orders.action) = 'ended')"

const char *const order_kind_names[ORDER_KIND_COUNT] = {
    "snooze", "exempt", "extend", "resume", "quota-gpus", "quota-hours", "pause", "action", "task"};
const char *const order_state_names[ORDER_STATE_COUNT] = {"requested", "granted", "refused",
                                                          "withdrawn", "done",    "failed"};

/* `count` if it is none of them. */
static int find_name(const char *text, const char *const *names, int count)
{
    int i = 0;
    while (i < count && strcmp(text, names[i]) != 0)
        i++;
    return i;
}

static char *put_in_words(const struct order *o, const char *name, const char *plan)
{
    struct buffer out = {0};
    if (o->kind == ORDER_SNOOZE || o->kind == ORDER_EXEMPT)
        buffer_format(&out, "%s of %s", o->kind == ORDER_SNOOZE ? "a snooze" : "an exemption",
                      name);
    else if (o->kind == ORDER_EXTEND)
        buffer_format(&out, "an extension of %s by %s", name, duration_phrase(o->amount).text);
    else if (o->kind == ORDER_RESUME)
        buffer_format(&out, "resuming %s", name);
    else if (order_is_quota(o->kind))
        buffer_format(&out, "%lld more GPU%s%s for team %s", (long long)o->amount,
                      o->kind == ORDER_QUOTA_HOURS ? "-hour" : "", o->amount == 1 ? "" : "s",
                      o->team ? o->team : "?");
    else if (o->kind == ORDER_PAUSE)
        buffer_add_string(&out, "a pause of all actions");
    else
        buffer_format(&out, "%s to %s%s", o->kind == ORDER_TASK ? "the task" : "the plan",
                      plan ? plan : "stop ", plan ? "" : name);
    if (o->until_ms)
        buffer_format(&out, " until %s UTC", instant_phrase(o->until_ms).text);
    return buffer_take(&out);
}

bool order_load(struct db *db, int64_t id, struct order *o)
{
    enum { KIND, STATE, WORKLOAD, ACTION, UNTIL, AMOUNT, TENANT, OWNER, TEAM, REASON, ASKED_BY };
    enum { ANSWER = ASKED_BY + 1, NAME, PLAN };
    struct db_rows *row = db_query(
        db,
        "SELECT kind, state, workload, action, until_ms, amount, tenant, owner, team, reason, "
        "asked_by, answer, coalesce((SELECT substr(name, 1, 300) FROM workloads WHERE id = "
        "o.workload), 'a workload'), (SELECT words FROM actions WHERE id = o.action) FROM orders o "
        "WHERE id = $1",
        DB_VALUES(db_integer(id)));
    *o = (struct order){0};
    if (!db_next(row))
        return false;
    int kind = find_name(db_text_at(row, KIND), order_kind_names, ORDER_KIND_COUNT),
        state = find_name(db_text_at(row, STATE), order_state_names, ORDER_STATE_COUNT);
    if (kind < ORDER_KIND_COUNT && state < ORDER_STATE_COUNT) {
        *o = (struct order){.id = id,
                            .kind = (enum order_kind)kind,
                            .state = (enum order_state)state,
                            .workload = db_integer_at(row, WORKLOAD),
                            .action = db_integer_at(row, ACTION),
                            .until_ms = db_integer_at(row, UNTIL),
                            .amount = db_integer_at(row, AMOUNT),
                            .tenant = db_copy_at(row, TENANT),
                            .owner = db_copy_at(row, OWNER),
                            .team = db_copy_at(row, TEAM),
                            .reason = db_copy_at(row, REASON),
                            .asked_by = db_copy_at(row, ASKED_BY),
                            .answer = db_copy_at(row, ANSWER)};
        o->words = put_in_words(o, db_text_at(row, NAME), db_text_at(row, PLAN));
    }
    db_end(row);
    return o->words != NULL;
}

void order_release(struct order *o)
{
    const char *owned[] = {o->tenant,   o->owner,  o->team, o->reason,
                           o->asked_by, o->answer, o->words};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free((char *)owned[i]);
}

/* As "snooze.granted", by the state that the order has now. */
static void add_event(struct db *db, int64_t id, const char *actor, const char *note,
                      int64_t now_ms)
{
    struct order o;
    struct buffer action = {0}, text = {0};
    if (!order_load(db, id, &o))
        return;
    buffer_format(&action, "%s.%s", order_kind_names[o.kind], order_state_names[o.state]);
    buffer_format(&text, "Order %lld: %s%s%s", (long long)id, o.words, note ? ": " : "",
                  note ? note : "");
    ledger_add_event(db, &(struct event){.at_ms = now_ms,
                                         .actor = actor,
                                         .action = buffer_string(&action),
                                         .tenant = o.tenant,
                                         .owner = o.owner,
                                         .workload = o.workload,
                                         .text = buffer_string(&text)});
    buffer_release(&action);
    buffer_release(&text);
    order_release(&o);
}

int64_t orders_add(struct db *db, const struct order *o, int64_t now_ms)
{
    int64_t id = db_number(db, "SELECT max(id) FROM orders", NULL, 0) + 1;
    bool is_granted = o->state == ORDER_GRANTED;
    db_run(db,
           "INSERT INTO orders (id, kind, state, workload, tenant, owner, team, until_ms, amount, "
           "reason, asked_by, asked_ms, decided_by, decided_ms, answer) VALUES ($1, $2, $3, $4, "
           "$5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
           DB_VALUES(db_integer(id), db_text(order_kind_names[o->kind]),
                     db_text(order_state_names[o->state]), db_known(o->workload, o->workload),
                     db_text(o->tenant), db_text(o->owner), db_text(o->team),
                     db_known(o->until_ms, o->until_ms), db_known(o->amount, o->amount),
                     db_text(o->reason), db_text(o->asked_by), db_integer(now_ms),
                     db_text(is_granted ? o->asked_by : NULL), db_known(is_granted, now_ms),
                     db_text(o->answer)));
    if (o->workload)
        db_run(db,
               "UPDATE orders SET (tenant, owner, team) = (SELECT tenant, owner, team FROM "
               "workloads WHERE id = orders.workload) WHERE id = $1",
               DB_VALUES(db_integer(id)));
    add_event(db, id, o->asked_by, o->reason, now_ms);
    return id;
}

void orders_decide(struct db *db, int64_t id, enum order_state state, const char *actor,
                   const char *note, int64_t now_ms)
{
    db_run(db,
           "UPDATE orders SET state = $2, decided_by = $3, decided_ms = $4, answer = $5 "
           "WHERE id = $1",
           DB_VALUES(db_integer(id), db_text(order_state_names[state]), db_text(actor),
                     db_integer(now_ms), db_text(note)));
    add_event(db, id, actor, note, now_ms);
}

void orders_withdraw(struct db *db, int64_t id, const char *actor, const char *note, int64_t now_ms)
{
    db_run(db,
           "UPDATE orders SET withdrawn_ms = CASE WHEN state = 'granted' THEN $2 END, "
           "state = 'withdrawn', answer = $3 WHERE id = $1",
           DB_VALUES(db_integer(id), db_integer(now_ms), db_text(note)));
    add_event(db, id, actor, note, now_ms);
}

int64_t orders_find_pause(struct db *db, int64_t now_ms)
{
    return db_number(db,
                     "SELECT max(id) FROM orders WHERE state = 'granted' AND kind = 'pause' AND "
                     "(until_ms IS NULL OR until_ms > $1)",
                     DB_VALUES(db_integer(now_ms)));
}

int64_t orders_cover_ms(struct db *db, int64_t workload, enum order_kind kind, int64_t from_ms,
                        int64_t now_ms, int64_t until_ms)
{
    struct db_rows *rows = db_query(
        db,
        "SELECT coalesce(decided_ms, asked_ms), coalesce(withdrawn_ms, until_ms) FROM orders "
        "WHERE workload = $1 AND kind = $2 AND (state = 'granted' OR withdrawn_ms IS NOT NULL) "
        "UNION ALL SELECT $3, $4 ORDER BY 1",
        DB_VALUES(db_integer(workload), db_text(order_kind_names[kind]), db_integer(now_ms),
                  db_integer(until_ms)));
    int64_t cover_ms = 0;
    while (db_next(rows)) {
        int64_t start_ms = MAX(db_integer_at(rows, 0), from_ms), end_ms = db_integer_at(rows, 1);
        cover_ms += MAX(end_ms - start_ms, 0);
        from_ms = MAX(from_ms, end_ms);
    }
    return cover_ms;
}

bool orders_has_lapsed(struct db *db, int64_t id, int64_t now_ms)
{
    return db_number(db, LAPSED " AND id = $2", DB_VALUES(db_integer(now_ms), db_integer(id)));
}

int orders_withdraw_lapsed(struct db *db, int64_t now_ms, struct error *err)
{
    const struct db_value now = db_integer(now_ms);
    if (!db_number(db, LAPSED, &now, 1))
        return db_check(db, err);
    db_begin(db, DB_WRITE);
    for (int64_t id; (id = db_number(db, LAPSED, &now, 1));)
        orders_withdraw(db, id, "gpureap", "it lapsed before anyone decided it", now_ms);
    return db_commit(db, err);
}
