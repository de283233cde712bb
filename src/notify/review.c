/* Three queries in the order of the workloads are walked side by side, so that memory is needed
 * only for what changed. */
#include "notify/review.h"

static const char workloads_sql[] =
    "SELECT w.id, w.tenant, w.owner, w.team, w.namespace, w.contact, w.certain, w.live, w.verdict, "
    "w.idle_since_ms, w.idle_ms, s.fresh_until_ms FROM workloads w LEFT JOIN streams s ON s.id = "
    "w.stream WHERE w.id IN (SELECT workload FROM findings WHERE open = 1 UNION ALL SELECT "
    "workload FROM told UNION ALL SELECT id FROM workloads WHERE $1 > 0 AND live = 1 AND idle_ms "
    ">= $1) ORDER BY w.id";
enum { W_ID, W_TENANT, W_OWNER, W_TEAM, W_NAMESPACE, W_CONTACT, W_CERTAIN, W_LIVE, W_VERDICT };
enum { W_IDLE_SINCE = W_VERDICT + 1, W_IDLE, W_FRESH_UNTIL };

static const char findings_sql[] = "SELECT workload, id, verdict, cause, ongoing, gpu_ms FROM "
                                   "findings WHERE open = 1 ORDER BY workload, id";
enum { F_ID = 1, F_VERDICT, F_CAUSE, F_ONGOING, F_GPU_TIME };

static const char told_sql[] =
    "SELECT workload, topic, recipient, level, heard, notice, queued_ms, "
    "eased_ms, labels FROM told ORDER BY workload, topic";
enum { T_TOPIC = 1, T_RECIPIENT, T_LEVEL, T_HEARD, T_NOTICE, T_QUEUED, T_EASED, T_LABELS };

/* A query whose first column is a workload. */
struct walk {
    struct db_rows *rows;
    int64_t workload; /* INT64_MAX at the end. */
};

static void advance(struct walk *w)
{
    w->workload = db_next(w->rows) ? db_integer_at(w->rows, 0) : INT64_MAX;
}

/* One topic of one workload. */
struct matter {
    int64_t workload, finding, weight;
    enum topic topic;
    struct condition condition;
};

static bool column_is(struct db_rows *rows, int column, const char *word)
{
    const char *text = db_text_at(rows, column);
    return text && strcmp(text, word) == 0;
}

static enum level level_at(struct db_rows *told, int column)
{
    return (enum level)MIN(MAX(db_integer_at(told, column), 0), LEVEL_ZOMBIE);
}

static enum topic topic_of(struct db_rows *told)
{
    return column_is(told, T_TOPIC, topic_names[TOPIC_IDLE]) ? TOPIC_IDLE : TOPIC_FINDING;
}

/* LEVEL_CLEAR for one that gets no notice. */
static enum level level_of(struct db_rows *finding, unsigned verdicts)
{
    bool is_spare = column_is(finding, F_CAUSE, cause_names[CAUSE_SPARE_GPUS]);
    for (enum verdict v = VERDICT_STARVED; v <= VERDICT_ZOMBIE; v++) {
        if (!(verdicts >> v & 1) || !column_is(finding, F_VERDICT, verdict_names[v]))
            continue;
        if (v == VERDICT_ZOMBIE)
            return is_spare ? LEVEL_SPARE_ZOMBIE : LEVEL_ZOMBIE;
        return v == VERDICT_STARVED ? LEVEL_STARVED
               : is_spare           ? LEVEL_SPARE_SUSPECT
                                    : LEVEL_SUSPECT;
    }
    return LEVEL_CLEAR;
}

/* Takes the worst ongoing finding. Returns whether one is open but out of sight. */
static bool weigh_findings(const struct review *s, struct walk *findings, struct matter *m)
{
    bool is_hidden = false;
    for (; findings->workload <= m->workload; advance(findings)) {
        if (findings->workload < m->workload)
            continue;
        enum level level = level_of(findings->rows, s->routing->settings->verdicts);
        if (!db_integer_at(findings->rows, F_ONGOING)) {
            is_hidden = is_hidden || level;
        } else if (level > m->condition.level) {
            m->condition.level = level;
            m->finding = db_integer_at(findings->rows, F_ID);
            m->weight = db_integer_at(findings->rows, F_GPU_TIME);
        }
    }
    return is_hidden;
}

static void weigh(const struct review *s, struct db_rows *w, struct walk *findings,
                  struct matter matters[TOPIC_COUNT])
{
    struct matter *finding = &matters[TOPIC_FINDING], *idle = &matters[TOPIC_IDLE];
    bool is_hidden = weigh_findings(s, findings, finding), is_live = db_integer_at(w, W_LIVE),
         is_fresh = db_integer_at(w, W_FRESH_UNTIL) >= s->now_ms,
         is_seen = is_fresh && is_live && db_integer_at(w, W_CERTAIN) &&
                   !column_is(w, W_VERDICT, verdict_names[VERDICT_UNKNOWN]),
         is_flagged = column_is(w, W_VERDICT, verdict_names[VERDICT_ZOMBIE]) ||
                      column_is(w, W_VERDICT, verdict_names[VERDICT_SUSPECT]),
         has_ended = is_fresh && !is_live && !is_hidden && !finding->condition.level;
    if (!is_seen)
        finding->condition.level = LEVEL_CLEAR;
    finding->condition.is_sure =
        has_ended || (is_seen && !is_hidden && (finding->condition.level || !is_flagged));

    int64_t alert_ms = routing_tenant(s->routing, db_text_at(w, W_TENANT))->idle_alert_ms;
    idle->weight = db_is_null(w, W_IDLE_SINCE) ? 0 : db_integer_at(w, W_IDLE);
    idle->condition.level =
        is_seen && alert_ms && idle->weight >= alert_ms ? LEVEL_IDLE : LEVEL_CLEAR;
    idle->condition.is_sure = has_ended || is_seen;
}

void mailbag_add(struct mailbag *bag, const struct addressee *route, const struct item *item)
{
    struct map_entry *entry = map_put(&bag->recipients, text_of(route->recipient));
    struct unheard *news = entry->value;
    if (!news) {
        news = entry->value = alloc_zeroed(1, sizeof *news);
        *news = (struct unheard){.recipient = entry->key, .channel = route->channel};
        ARRAY_PUSH(bag->news, news);
    }
    ARRAY_PUSH(news->items, *item);
}

static void amend(struct review *s, const struct matter *m, const char *recipient,
                  enum told_step step)
{
    ARRAY_PUSH(s->amendments,
               (struct amendment){step, m->workload, m->topic,
                                  map_put(&s->digests.recipients, text_of(recipient))->key,
                                  m->condition.level});
}

static void decide(struct review *s, const struct matter *m, const struct addressee *route,
                   const struct told *told, const char *labels)
{
    enum told_step step = told_next_step(told, m->condition, route->channel->ops->mirrors,
                                         s->routing->settings, s->now_ms);
    if (step == STEP_NONE)
        return;
    if (step != STEP_TELL && step != STEP_CLEAR) {
        amend(s, m, route->recipient, step);
        return;
    }
    mailbag_add(&s->digests, route,
                &(struct item){.workload = m->workload,
                               .finding = m->finding,
                               .topic = m->topic,
                               .level = m->condition.level,
                               .tie = route->tie,
                               .weight = m->weight,
                               .old_labels = labels ? alloc_string(labels, strlen(labels)) : NULL});
}

/* Takes the row's recipient out of `routes`. One who is not among them is told no more. */
static void consider_row(struct review *s, const struct matter *m, struct db_rows *row,
                         addressee_list *routes)
{
    const char *recipient = db_text_at(row, T_RECIPIENT);
    struct told told = {.exists = true,
                        .is_waiting = !db_is_null(row, T_NOTICE),
                        .level = level_at(row, T_LEVEL),
                        .heard = level_at(row, T_HEARD),
                        .queued_ms = db_integer_at(row, T_QUEUED),
                        .eased_ms = db_integer_at(row, T_EASED)};
    for (size_t i = 0; i < routes->count; i++) {
        if (strcmp(routes->items[i].recipient, recipient) == 0) {
            decide(s, m, &routes->items[i], &told, db_text_at(row, T_LABELS));
            routes->items[i] = routes->items[--routes->count];
            return;
        }
    }
    if (!told.is_waiting)
        amend(s, m, recipient, STEP_FORGET);
}

static bool is_at(const struct walk *told, const struct matter *m)
{
    return told->workload == m->workload && topic_of(told->rows) == m->topic;
}

static void consider_matter(struct review *s, const struct matter *m, struct db_rows *w,
                            struct walk *told)
{
    if (!m->condition.level && !is_at(told, m))
        return;
    struct party party = {db_text_at(w, W_TENANT), db_text_at(w, W_OWNER), db_text_at(w, W_TEAM),
                          db_text_at(w, W_NAMESPACE), db_text_at(w, W_CONTACT)};
    struct audience audience = {0};
    routing_find(s->routing, &party, m->topic, s->is_trial, &audience);
    for (; is_at(told, m); advance(told))
        consider_row(s, m, told->rows, &audience.routes);
    for (size_t i = 0; i < audience.routes.count; i++)
        decide(s, m, &audience.routes.items[i], &(struct told){0}, NULL);
    audience_release(&audience);
}

/* Of workloads that are no longer in the ledger. */
static void forget_before(struct review *s, struct walk *told, int64_t workload)
{
    for (; told->workload < workload; advance(told))
        consider_row(s, &(struct matter){.workload = told->workload, .topic = topic_of(told->rows)},
                     told->rows, &(addressee_list){0});
}

void review_take(struct review *s, struct db *db)
{
    struct walk findings = {db_query(db, findings_sql, NULL, 0), 0},
                told = {db_query(db, told_sql, NULL, 0), 0};
    advance(&findings);
    advance(&told);
    struct db_rows *w =
        db_query(db, workloads_sql, DB_VALUES(db_integer(s->routing->least_alert_ms)));
    while (db_next(w)) {
        int64_t id = db_integer_at(w, W_ID);
        struct matter matters[TOPIC_COUNT] = {{.workload = id, .topic = TOPIC_FINDING},
                                              {.workload = id, .topic = TOPIC_IDLE}};
        weigh(s, w, &findings, matters);
        forget_before(s, &told, id);
        for (int topic = 0; topic < TOPIC_COUNT; topic++)
            consider_matter(s, &matters[topic], w, &told);
    }
    forget_before(s, &told, INT64_MAX);
    db_end(findings.rows);
    bulletins_find(s, db);
}

static void release_mailbag(struct mailbag *bag)
{
    for (size_t i = 0; i < bag->news.count; i++) {
        struct unheard *news = bag->news.items[i];
        for (size_t k = 0; k < news->items.count; k++)
            item_release(&news->items.items[k]);
        free(news->items.items);
    }
    free(bag->news.items);
    map_release(&bag->recipients, free);
}

void review_release(struct review *s)
{
    release_mailbag(&s->digests);
    release_mailbag(&s->bulletins);
    free(s->amendments.items);
}
