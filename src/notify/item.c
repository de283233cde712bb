#include "notify/item.h"

#include <math.h>

#include "base/figure.h"
#include "base/tree.h"
#include "notify/routing.h"
#include "notify/stop_command.h"

enum { MOST_NAME_BYTES = 300, MOST_SENTENCE_BYTES = 1000, MOST_EVIDENCE = 12 };

const char *const item_field_names[ITEM_FIELD_COUNT + 1] = {
    "name",     "cluster", "namespace", "tenant",   "owner",   "team", "class",       "verdict",
    "kind",     "cause",   "workload",  "headline", "whose",   "gpus", "since",       "as_of",
    "evidence", "cost",    "next",      "advice",   "command", "page", "would_reach", NULL};

/* Cuts between characters. */
static char *clip(const char *text, size_t most_bytes)
{
    if (!text || !text[0])
        return NULL;
    size_t length = strnlen(text, most_bytes);
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    struct buffer out = {0};
    buffer_format(&out, "%.*s%s", (int)length, text, text[length] ? "..." : "");
    return buffer_take(&out);
}

static yajl_val parse_detail(struct db_rows *rows, int column)
{
    return tree_parse(text_of(db_text_at(rows, column)), &(struct error){""});
}

/* "Deployment chat in namespace vision on east", "job 4711 (llama)". */
static void name_workload(struct item *item, const char *hold, yajl_val detail)
{
    struct buffer out = {0};
    const char *owner_kind = tree_text_at(detail, "owner_kind");
    char *title = clip(tree_text_at(detail, "job_name"), MOST_NAME_BYTES);
    bool has_noun = text_is_any(text_of(hold), "pod|job|reservation|lease");
    buffer_format(&out, "%.63s %s",
                  owner_kind && strcmp(hold, "pod") == 0 ? owner_kind
                  : has_noun                             ? hold
                                                         : "workload",
                  item->text[ITEM_NAME] ? item->text[ITEM_NAME] : "with no name");
    if (title)
        buffer_format(&out, " (%s)", title);
    if (item->text[ITEM_NAMESPACE])
        buffer_format(&out, " in namespace %s", item->text[ITEM_NAMESPACE]);
    if (item->text[ITEM_CLUSTER])
        buffer_format(&out, " on %s", item->text[ITEM_CLUSTER]);
    item->text[ITEM_WORKLOAD] = buffer_take(&out);
    free(title);
}

static void say_whose(struct item *item)
{
    struct buffer out = {0};
    for (int field = ITEM_TENANT; field <= ITEM_TEAM; field++)
        if (item->text[field])
            buffer_format(&out, "%s%s %s", out.length ? ", " : "", item_field_names[field],
                          item->text[field]);
    item->text[ITEM_WHOSE] = out.length ? buffer_take(&out) : NULL;
}

static void load_workload(struct item *item, struct db *db)
{
    enum { CONTACT = ITEM_CLASS + 1, HOLD, LIVE, GPUS, UNTIL, IDLE_SINCE, IDLE, DETAIL };
    struct db_rows *rows = db_query(
        db,
        "SELECT name, cluster, namespace, tenant, owner, team, class, contact, hold, live, gpus, "
        "until_ms, idle_since_ms, idle_ms, detail FROM workloads WHERE id = $1",
        DB_VALUES(db_integer(item->workload)));
    if (!db_next(rows)) {
        ITEM_SAY(item, ITEM_WORKLOAD, "workload %lld", (long long)item->workload);
        return;
    }
    for (int field = 0; field <= ITEM_CLASS; field++)
        item->text[field] = clip(db_text_at(rows, field), MOST_NAME_BYTES);
    item->contact = clip(db_text_at(rows, CONTACT), 2 * MOST_SENTENCE_BYTES);
    item->has_ended = !db_integer_at(rows, LIVE);
    item->gpus = db_real_at(rows, GPUS);
    item->as_of_ms = db_time_at(rows, UNTIL);
    if (item->level == LEVEL_IDLE)
        item->since_ms = db_time_at(rows, IDLE_SINCE);
    yajl_val detail = parse_detail(rows, DETAIL);
    name_workload(item, db_text_at(rows, HOLD), detail);
    /* Below these levels the workload is at work, or the matter is over. */
    if (item->level >= LEVEL_SUSPECT && !item->bulletin.kind)
        item->text[ITEM_COMMAND] =
            stop_command(db_text_at(rows, HOLD), db_text_at(rows, ITEM_NAME),
                         db_text_at(rows, ITEM_NAMESPACE), tree_text_at(detail, "owner_kind"));
    yajl_tree_free(detail);
    item->idle_ms = db_integer_at(rows, IDLE);
    db_end(rows);
}

static double amount_at(struct db_rows *rows, int column)
{
    return db_is_null(rows, column) ? NAN : (double)db_integer_at(rows, column) / MILLION;
}

/* A merge may have removed the finding that was told, and then another stands for it. */
static void load_finding(struct item *item, struct db *db)
{
    enum { ID = 3, SINCE, UNTIL, ZOMBIE_AT, GPUS, GPU_TIME, OPPORTUNITY, ENERGY_COST, DETAIL };
    struct db_rows *rows = db_query(
        db,
        "SELECT verdict, kind, cause, id, since_ms, until_ms, zombie_at_ms, gpus, gpu_ms, "
        "opportunity_cost, energy_cost, detail FROM findings WHERE id = (SELECT id FROM "
        "findings WHERE workload = $1 AND open = 1 ORDER BY id = $2 DESC, verdict DESC, id "
        "LIMIT 1)",
        DB_VALUES(db_integer(item->workload), db_integer(item->finding)));
    if (!db_next(rows))
        return;
    for (int i = 0; i < ID; i++)
        item->text[ITEM_VERDICT + i] = clip(db_text_at(rows, i), MOST_NAME_BYTES);
    item->finding = db_integer_at(rows, ID);
    item->since_ms = db_time_at(rows, SINCE);
    item->as_of_ms = db_time_at(rows, UNTIL);
    item->zombie_at_ms = db_time_at(rows, ZOMBIE_AT);
    item->gpus = db_real_at(rows, GPUS);
    item->gpu_hours = (double)db_integer_at(rows, GPU_TIME) / HOUR_MS;
    item->opportunity_cost = amount_at(rows, OPPORTUNITY);
    item->energy_cost = amount_at(rows, ENERGY_COST);
    yajl_val detail = parse_detail(rows, DETAIL), evidence = tree_member(detail, "evidence");
    for (size_t i = 0; i < MIN(tree_length(evidence), MOST_EVIDENCE); i++) {
        char *line = clip(tree_text(tree_item(evidence, i)), MOST_SENTENCE_BYTES);
        if (line)
            ARRAY_PUSH(item->evidence, line);
    }
    item->text[ITEM_ADVICE] = clip(tree_text_at(detail, "advice"), MOST_SENTENCE_BYTES);
    yajl_tree_free(detail);
    db_end(rows);
}

static void say_cost(struct item *item, const char *currency)
{
    struct buffer out = {0};
    if (isnan(item->gpu_hours))
        return;
    buffer_format(&out, "%s GPU-hours", figure_rounded(item->gpu_hours).text);
    if (!isnan(item->opportunity_cost))
        buffer_format(&out, ", worth up to %s",
                      figure_money(llround(item->opportunity_cost * MILLION), currency).text);
    else if (item->topic == TOPIC_FINDING)
        buffer_add_string(&out, ", unpriced");
    if (!isnan(item->energy_cost))
        buffer_format(&out, "; %s of energy",
                      figure_money(llround(item->energy_cost * MILLION), currency).text);
    item->text[ITEM_COST] = buffer_take(&out);
}

static void say_next(struct item *item, bool is_enforced)
{
    const char *by_hand = is_enforced ? "A separate warning comes before any stop"
                                      : "Nothing is stopped automatically";
    bool is_suspect = item->level == LEVEL_SUSPECT || item->level == LEVEL_SPARE_SUSPECT;
    if (is_suspect && item->zombie_at_ms != TIME_NONE)
        ITEM_SAY(item, ITEM_NEXT, "Unless work resumes, it counts as a zombie from %s UTC. %s.",
                 instant_phrase(item->zombie_at_ms).text, by_hand);
    else if (is_suspect)
        ITEM_SAY(item, ITEM_NEXT, "On this evidence it stays a suspect. %s.", by_hand);
    else if (item->level == LEVEL_STARVED)
        ITEM_SAY(item, ITEM_NEXT, "Nothing: this is only advice.");
    else if (item->level == LEVEL_IDLE)
        ITEM_SAY(item, ITEM_NEXT, "%s: it keeps its GPUs until it is stopped.", by_hand);
    else if (item->level)
        ITEM_SAY(item, ITEM_NEXT,
                 "%s: these GPUs count as waste until they are used or given back.", by_hand);
}

static void say_headline(struct item *item)
{
    static const char *const states[] = {
        [LEVEL_STARVED] = "gets little from its GPUs",
        [LEVEL_SPARE_SUSPECT] = "seems to leave GPUs unused",
        [LEVEL_SPARE_ZOMBIE] = "leaves GPUs unused",
        [LEVEL_SUSPECT] = "may be doing nothing useful",
        [LEVEL_ZOMBIE] = "is doing nothing useful",
    };
    const char *workload = item->text[ITEM_WORKLOAD], *cause = item->text[ITEM_CAUSE];
    if (item->level == LEVEL_CLEAR)
        ITEM_SAY(item, ITEM_HEADLINE, "%s %s", workload,
                 item->has_ended             ? "no longer holds GPUs"
                 : item->topic == TOPIC_IDLE ? "is no longer idle"
                                             : "is no longer flagged");
    else if (item->level == LEVEL_IDLE)
        ITEM_SAY(item, ITEM_HEADLINE, "%s has been idle for %s", workload,
                 duration_phrase(item->idle_ms).text);
    else if (cause)
        ITEM_SAY(item, ITEM_HEADLINE, "%s %s (%s: %s)", workload, states[item->level],
                 item->text[ITEM_VERDICT], cause);
    else
        ITEM_SAY(item, ITEM_HEADLINE, "%s %s", workload, states[item->level]);
}

static void start_unknown(struct item *item)
{
    item->gpus = item->gpu_hours = item->opportunity_cost = item->energy_cost = NAN;
    item->since_ms = item->as_of_ms = item->zombie_at_ms = TIME_NONE;
}

void item_load_facts(struct item *item, struct db *db, const struct routing *r)
{
    start_unknown(item);
    load_workload(item, db);
    if (item->level == LEVEL_IDLE) {
        item->gpu_hours = item->gpus * (double)item->idle_ms / HOUR_MS;
        string_list_format(&item->evidence, "Its GPUs were seen to do no work for %s.",
                           duration_phrase(item->idle_ms).text);
    } else if (item->level) {
        load_finding(item, db);
    }
    if (!isnan(item->gpus))
        ITEM_SAY(item, ITEM_GPUS, "%.4g", item->gpus);
    if (item->since_ms != TIME_NONE)
        ITEM_SAY(item, ITEM_SINCE, "%s UTC", instant_phrase(item->since_ms).text);
    if (item->as_of_ms != TIME_NONE)
        ITEM_SAY(item, ITEM_AS_OF, "%s UTC", instant_phrase(item->as_of_ms).text);
    const char *url = r->policy->url;
    if (url && item->workload)
        ITEM_SAY(item, ITEM_PAGE, "%.*s/#/workloads/%lld", policy_url_length(r->policy), url,
                 (long long)item->workload);
    say_whose(item);
    say_cost(item, r->currency);
}

void item_load(struct item *item, struct db *db, const struct routing *r)
{
    item_load_facts(item, db, r);
    say_headline(item);
    say_next(item, routing_tenant(r, item->text[ITEM_TENANT])->mode == MODE_ENFORCE);
}

void item_make_sample(struct item *item, int64_t now_ms)
{
    *item = (struct item){.level = LEVEL_SUSPECT};
    start_unknown(item);
    item->since_ms = item->as_of_ms = now_ms;
    ITEM_SAY(item, ITEM_NAME, "gpureap-test");
    ITEM_SAY(item, ITEM_WORKLOAD, "workload gpureap-test");
    ITEM_SAY(item, ITEM_HEADLINE, "gpureap-test is made up, to test that notices arrive");
    ITEM_SAY(item, ITEM_NEXT, "Nothing.");
    string_list_format(&item->evidence, "Someone ran \"gpureap doctor --send-test\".");
}

void item_release(struct item *item)
{
    for (int field = 0; field < ITEM_FIELD_COUNT; field++)
        free(item->text[field]);
    free(item->old_labels);
    free(item->labels);
    free(item->contact);
    string_list_release(&item->evidence);
    free(item->bulletin.reason);
    free(item->bulletin.plan);
    free(item->bulletin.link);
    string_list_release(&item->bulletin.choices);
}
