/* bulletin.c - finds the bulletins that are due, and for whom. */
#include "notify/review.h"

/* What is over is news for this long, so that a new channel is not sent the whole past. */
#define NEWS_MS DAY_MS

const struct bulletin_names bulletin_names[BULLETIN_KIND_COUNT] = {
    [BULLETIN_WARNING] = {"warning", "action", "GpuStopWarning", "to be stopped"},
    [BULLETIN_HANDED] = {"reclaim", "action", "GpuStopTask", "to stop by hand"},
    [BULLETIN_STOPPED] = {"stopped", "action", "GpuStopped", "stopped"},
    [BULLETIN_CHECKPOINT_FAILED] = {"checkpoint-failed", "action", "GpuCheckpointFailed",
                                    "that failed to save"},
    [BULLETIN_UNDONE] = {"undone", "action", "GpuStopUndone", "started again"},
    [BULLETIN_REQUEST] = {"request", "order", "GpuRequest", "to approve"},
    [BULLETIN_QUOTA] = {"quota", "quota", "GpuQuota", "near or past a quota"},
    [BULLETIN_CALLED_OFF] = {"called-off", "action", "GpuStopCalledOff", "called off"},
};

enum { SUBJECT, STAMP, ACTION, ORDER_ID, IS_FINAL, WORKLOAD, TENANT, OWNER, TEAM, NAMESPACE };
enum { CONTACT = NAMESPACE + 1 };
#define PARTY "w.tenant, w.owner, w.team, w.namespace, w.contact "
#define OF_ACTIONS ", w.id, " PARTY "FROM actions a JOIN workloads w ON w.id = a.workload "
#define OPEN "a.id IN (SELECT id FROM actions WHERE rung <> 'ended') "
#define JUST_ENDED "a.id IN (SELECT id FROM actions WHERE rung = 'ended' AND rung_ms >= $1) "
#define OPEN_OR_JUST_ENDED                                                                         \
    "a.id IN (SELECT id FROM actions WHERE rung <> 'ended' UNION ALL SELECT id FROM actions "      \
    "WHERE rung = 'ended' AND rung_ms >= $1) "
#define LAST_WARNING "(SELECT max(stamp) FROM bulletins WHERE kind = 'warning' AND subject = a.id)"

/* Of an order "o" and its action "a": it is a task that waits, and nobody has said to hold off. */
#define TASK_STANDS(now)                                                                           \
    "o.state = 'requested' AND o.kind = 'task' AND a.rung = 'handed' AND NOT EXISTS (SELECT 1 "    \
    "FROM orders h WHERE h.state = 'granted' AND h.kind IN ('pause', 'snooze', 'exempt') AND "     \
    "(h.kind = 'pause' OR h.workload = a.workload) AND (h.until_ms IS NULL OR h.until_ms > " now   \
    "))"

/* Each gives those columns. $1 is the time before which nothing is news, and $2 is now. */
static const char *const searches[BULLETIN_KIND_COUNT] = {
    [BULLETIN_WARNING] = "SELECT a.id, warned_ms, a.id, 0, is_final" OF_ACTIONS "WHERE " OPEN
                         "AND rung IN ('notice', 'grace') AND warned_ms IS NOT NULL",
    [BULLETIN_HANDED] = "SELECT a.id, o.id, a.id, o.id, is_final" OF_ACTIONS
                        "JOIN orders o ON o.action = a.id WHERE " TASK_STANDS("$2"),
    [BULLETIN_STOPPED] = "SELECT a.id, 0, a.id, 0, 0" OF_ACTIONS "WHERE " OPEN_OR_JUST_ENDED
                         "AND (rung = 'stopped' OR outcome = 'freed') AND "
                         "coalesce(stopped_ms, rung_ms) >= $1",
    [BULLETIN_CHECKPOINT_FAILED] = "SELECT a.id, 0, a.id, 0, 0" OF_ACTIONS "WHERE " JUST_ENDED
                                   "AND outcome = 'checkpoint-failed'",
    [BULLETIN_UNDONE] =
        "SELECT a.id, 0, a.id, 0, 0" OF_ACTIONS "WHERE " JUST_ENDED "AND outcome = 'undone'",
    [BULLETIN_REQUEST] = "SELECT o.id, 0, o.action, o.id, a.is_final, w.id, " PARTY
                         "FROM orders o LEFT JOIN actions a ON a.id = o.action LEFT JOIN workloads "
                         "w ON w.id = coalesce(o.workload, a.workload) WHERE o.state = 'requested' "
                         "AND o.kind <> 'task'",
    [BULLETIN_QUOTA] = "SELECT DISTINCT m.id, 0, 0, 0, 0, 0, " PARTY
                       "FROM quota_marks m LEFT JOIN workloads w ON w.live = 1 AND w.certain = 1 "
                       "AND w.team = m.team WHERE m.at_ms >= $1",
    [BULLETIN_CALLED_OFF] =
        "SELECT a.id, " LAST_WARNING ", a.id, 0, 0" OF_ACTIONS "WHERE " OPEN_OR_JUST_ENDED
        "AND (rung = 'held' OR outcome IN ('worked', 'gone', 'withdrawn', 'refused')) AND "
        "rung_ms >= $1 AND " LAST_WARNING " IS NOT NULL",
};

struct search {
    struct review *review;
    struct db *db;
    struct map seen; /* A team's workloads lead to the same recipients again and again. */
};

static bool was_warned(const struct search *s, const struct bulletin *b, const char *recipient)
{
    return db_number(s->db,
                     "SELECT 1 FROM bulletins WHERE kind = 'warning' AND subject = $1 AND "
                     "recipient = $2 AND delivered_ms IS NOT NULL",
                     DB_VALUES(db_integer(b->subject), db_text(recipient)));
}

/* One that was given up is due again after a while. */
static bool was_sent(const struct search *s, const struct bulletin *b, const char *recipient)
{
    int64_t repeat_ms = s->review->now_ms - s->review->routing->settings->repeat_after_ms;
    return db_number(s->db,
                     "SELECT 1 FROM bulletins WHERE kind = $1 AND subject = $2 AND stamp = $3 AND "
                     "recipient = $4 AND counts >= $5 AND (notice IS NOT NULL OR delivered_ms IS "
                     "NOT NULL OR queued_ms > $6)",
                     DB_VALUES(db_text(bulletin_names[b->kind].event), db_integer(b->subject),
                               db_integer(b->stamp), db_text(recipient),
                               db_integer(bulletin_counts(b)), db_integer(MAX(repeat_ms, 0))));
}

static bool is_first_sight(struct search *s, const struct bulletin *b, const char *recipient)
{
    struct buffer key = {0};
    buffer_format(&key, "%d %lld %s", (int)b->kind, (long long)b->subject, recipient);
    struct map_entry *entry = map_put(&s->seen, text_of(buffer_string(&key)));
    bool is_first = !entry->value;
    entry->value = s;
    buffer_release(&key);
    return is_first;
}

static bool has_route(const addressee_list *routes, const char *recipient)
{
    for (size_t i = 0; i < routes->count; i++)
        if (strcmp(routes->items[i].recipient, recipient) == 0)
            return true;
    return false;
}

static void offer(struct search *s, struct item item, const struct addressee *route,
                  const char *tenant)
{
    const struct routing *r = s->review->routing;
    struct bulletin *b = &item.bulletin;
    /* An alert is no letter: it may be silenced or grouped away, and anyone may read it. */
    b->may_order =
        (route->tie == TIE_OWNER || route->tie == TIE_TENANT) && !route->channel->ops->mirrors;
    bool is_tenant = has_route(&routing_tenant(r, tenant)->routes, route->recipient);
    b->may_decide = b->may_order && is_tenant;
    /* Only the service's own requests, which have an action, are a tenant's to decide. */
    if (b->kind == BULLETIN_REQUEST && !(is_tenant && b->action) &&
        !has_route(&r->operators, route->recipient))
        return;
    if (was_sent(s, b, route->recipient) ||
        (b->kind == BULLETIN_CALLED_OFF && !was_warned(s, b, route->recipient)) ||
        !is_first_sight(s, b, route->recipient))
        return;
    item.tie = route->tie;
    mailbag_add(&s->review->bulletins, route, &item);
}

static void consider(struct search *s, enum bulletin_kind kind, struct db_rows *row)
{
    struct item item = {.workload = db_integer_at(row, WORKLOAD),
                        .bulletin = {.kind = kind,
                                     .subject = db_integer_at(row, SUBJECT),
                                     .stamp = db_integer_at(row, STAMP),
                                     .action = db_integer_at(row, ACTION),
                                     .order = db_integer_at(row, ORDER_ID),
                                     .is_final = db_integer_at(row, IS_FINAL)}};
    struct party party = {db_text_at(row, TENANT), db_text_at(row, OWNER), db_text_at(row, TEAM),
                          db_text_at(row, NAMESPACE), db_text_at(row, CONTACT)};
    struct audience audience = {0};
    routing_find(s->review->routing, &party, TOPIC_FINDING, s->review->is_trial, &audience);
    for (size_t i = 0; i < audience.routes.count; i++)
        offer(s, item, &audience.routes.items[i], party.tenant);
    audience_release(&audience);
}

struct db_rows *bulletins_find_overtaken(struct db *db, int64_t now_ms)
{
    return db_query(
        db,
        "SELECT DISTINCT notice FROM bulletins b WHERE notice IS NOT NULL AND kind || '' = "
        "'reclaim' AND NOT EXISTS (SELECT 1 FROM orders o JOIN actions a ON a.id = "
        "o.action WHERE o.id = b.stamp AND " TASK_STANDS("$1") ")",
        DB_VALUES(db_integer(now_ms)));
}

void bulletins_find(struct review *s, struct db *db)
{
    struct search search = {.review = s, .db = db};
    const struct db_value times[] = {db_integer(s->now_ms - NEWS_MS), db_integer(s->now_ms)};
    for (enum bulletin_kind kind = BULLETIN_WARNING; kind < BULLETIN_KIND_COUNT; kind++) {
        const char *sql = searches[kind];
        size_t count = strstr(sql, "$2") ? 2 : strstr(sql, "$1") != NULL;
        for (struct db_rows *rows = db_query(db, sql, times, count); db_next(rows);)
            consider(&search, kind, rows);
    }
    map_release(&search.seen, NULL);
}
