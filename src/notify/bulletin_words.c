/* bulletin_words.c - puts a bulletin into words, with the ways to answer it. */
#include "base/escape.h"
#include "base/figure.h"
#include "ledger/links.h"
#include "ledger/quotas.h"
#include "notify/review.h"

#define LINK_LIFE_MS (14 * DAY_MS)

struct telling {
    struct item *item;
    struct db *db;
    const struct review *review;
    const struct policy *policy;
    const char *holder;
    /* Of its action, if it has one. */
    char *problem, *outcome;
    bool checkpoints, cannot_resume, is_local;
};

static bool is(const char *text, const char *word)
{
    return text && strcmp(text, word) == 0;
}

static void say_limit(struct telling *t, int64_t since_ms)
{
    const char *class = t->item->text[ITEM_CLASS];
    string_list_format(&t->item->evidence,
                       "The time limit of its class, %s: it has %s since %s UTC.",
                       class ? class : "unknown", is(class, "serving") ? "had no traffic" : "run",
                       instant_phrase(since_ms).text);
}

/* With its workload; and, if the stop is still to come, with the grounds for it. */
static void load_action(struct telling *t)
{
    enum { REASON, WORDS, PROBLEM, OUTCOME, DUE, FINDING, SINCE, CHECKPOINTS, IS_FINAL, IS_LOCAL };
    struct item *item = t->item;
    struct bulletin *b = &item->bulletin;
    struct db_rows *row =
        db_query(t->db,
                 "SELECT reason, words, problem, outcome, due_ms, finding, "
                 "since_ms, checkpoints, is_final, scheduler = 'local' FROM actions WHERE id = $1",
                 DB_VALUES(db_integer(b->action)));
    if (!db_next(row)) {
        item_load_facts(item, t->db, t->review->routing);
        return;
    }
    b->reason = db_copy_at(row, REASON);
    b->plan = db_copy_at(row, WORDS);
    b->due_ms = db_time_at(row, DUE);
    t->problem = db_copy_at(row, PROBLEM);
    t->outcome = db_copy_at(row, OUTCOME);
    t->checkpoints = db_integer_at(row, CHECKPOINTS);
    t->is_local = db_integer_at(row, IS_LOCAL);
    t->cannot_resume = db_integer_at(row, IS_FINAL) || t->outcome;
    bool is_to_come = b->kind == BULLETIN_WARNING || b->order,
         is_limit = is(b->reason, "time-limit");
    item->finding = is_limit ? 0 : db_integer_at(row, FINDING);
    item->level = is_to_come && !is_limit ? LEVEL_ZOMBIE : LEVEL_CLEAR;
    item_load_facts(item, t->db, t->review->routing);
    if ((is_to_come || b->kind == BULLETIN_STOPPED) && is_limit)
        say_limit(t, db_integer_at(row, SINCE));
    else if ((is_to_come || b->kind == BULLETIN_STOPPED) && !item->evidence.count)
        string_list_format(&item->evidence, "%s done nothing useful since %s UTC.",
                           is(b->reason, "spare-replicas") ? "Some of its replicas have" : "It has",
                           instant_phrase(db_integer_at(row, SINCE)).text);
    db_end(row);
}

static void offer_link(struct telling *t, const char *label, bool is_for_request)
{
    struct bulletin *b = &t->item->bulletin;
    const char *url = t->policy->url;
    struct signed_link link = {is_for_request, is_for_request ? b->order : t->item->workload,
                               MAX(t->review->now_ms, b->due_ms) + LINK_LIFE_MS, ""};
    snprintf(link.holder, sizeof link.holder, "%s", t->holder);
    bool may = is_for_request ? b->may_decide && b->action : b->may_order;
    char *key = url && may ? links_sign(t->db, &link) : NULL;
    if (!key)
        return;
    struct buffer out = {0};
    buffer_format(&out, "%.*s" LINK_PATH "?key=%s", policy_url_length(t->policy), url, key);
    b->link = buffer_take(&out);
    string_list_format(&b->choices, "%-12s %s", label, b->link);
    free(key);
}

static void offer_command(struct telling *t, const char *label, const char *command, int64_t id,
                          const char *flags)
{
    struct buffer server = {0};
    if (t->policy->url) {
        buffer_add_string(&server, " --server ");
        escape_shell(&server, t->policy->url);
    }
    string_list_format(&t->item->bulletin.choices, "%-12s gpureap %s %lld%s%s", label, command,
                       (long long)id, flags, buffer_string(&server));
    buffer_release(&server);
}

static const char *plan_of(const struct telling *t)
{
    return t->item->bulletin.plan ? t->item->bulletin.plan : "stop it";
}

static const char *caution_of(const struct telling *t)
{
    return t->item->bulletin.is_final ? BULLETIN_CAUTION : "";
}

static void say_warning(struct telling *t)
{
    struct item *item = t->item;
    const struct bulletin *b = &item->bulletin;
    bool is_limit = is(b->reason, "time-limit");
    struct buffer when = {0};
    if (b->due_ms != TIME_NONE)
        buffer_format(&when, ", not before %s UTC", instant_phrase(b->due_ms).text);
    ITEM_SAY(item, ITEM_HEADLINE, "%s%s will lose %s%s", caution_of(t), item->text[ITEM_WORKLOAD],
             is(b->reason, "spare-replicas") ? "its idle replicas" : "GPUs", buffer_string(&when));
    ITEM_SAY(item, ITEM_NEXT, "Unless %syou answer, the plan is to %s%s%s. %s",
             is_limit ? "" : "work resumes or ", t->checkpoints ? "ask it to save, and then " : "",
             plan_of(t), buffer_string(&when),
             b->is_final   ? "It cannot be resumed afterwards."
             : t->is_local ? "It keeps running, but each use of the GPU waits until it is resumed."
             : t->checkpoints
                 ? "It can be resumed afterwards."
                 : "It is not asked to save first, so what is only in memory is lost.");
    buffer_release(&when);
    offer_link(t, "To keep it:", false);
    offer_command(t, "To snooze:", "snooze --id", item->workload, " --for 4h");
    offer_command(t, "To exempt:", "exempt --id", item->workload, " --for 7d --reason WHY");
    if (is_limit)
        offer_command(t, "To extend:", "extend --id", item->workload, " --for 8h");
}

static void say_handed(struct telling *t)
{
    struct item *item = t->item;
    int64_t order = item->bulletin.order;
    ITEM_SAY(item, ITEM_HEADLINE, "%s%s is now to be stopped by hand (task %lld)", caution_of(t),
             item->text[ITEM_WORKLOAD], (long long)order);
    ITEM_SAY(item, ITEM_NEXT,
             "Its grace has run out, and gpureap cannot reach its scheduler. The task, for its "
             "tenant or the operator, is to %s, and then to say how that went.",
             plan_of(t));
    offer_link(t, "To answer:", true);
    offer_command(t, "If done:", "approve", order, "");
    offer_command(t, "If not:", "approve", order, " --refuse --note WHY");
}

static void say_stopped(struct telling *t)
{
    struct item *item = t->item;
    ITEM_SAY(item, ITEM_HEADLINE, "%s %s", item->text[ITEM_WORKLOAD],
             is(item->bulletin.reason, "spare-replicas") ? "lost its idle replicas"
                                                         : "was stopped");
    ITEM_SAY(item, ITEM_NEXT, "The plan was to %s, and that is done. %s", plan_of(t),
             t->cannot_resume ? "gpureap cannot resume it." : "It stays so until it is resumed.");
    if (t->cannot_resume)
        return;
    offer_link(t, "To resume:", false);
    offer_command(t, "To resume:", "resume --id", item->workload, "");
}

static void say_ending(struct telling *t, const char *what, const char *next)
{
    ITEM_SAY(t->item, ITEM_HEADLINE, "%s %s", t->item->text[ITEM_WORKLOAD], what);
    ITEM_SAY(t->item, ITEM_NEXT, "%s", next);
    if (t->problem)
        string_list_format(&t->item->evidence, "%s", t->problem);
}

static void say_checkpoint_failed(struct telling *t)
{
    say_ending(t, "failed to save, and so was not stopped",
               "It keeps its GPUs. Mend its checkpoint, or stop it yourself.");
}

static void say_undone(struct telling *t)
{
    say_ending(t, "was stopped, and something else started it again",
               "gpureap leaves it running. To free its GPUs, stop it in whatever manages it.");
}

static void say_called_off(struct telling *t)
{
    say_ending(t,
               is(t->outcome, "worked") ? "is at work again, so its stop is called off"
               : is(t->outcome, "gone") ? "has ended, so its stop is called off"
                                        : "keeps its GPUs: its stop is called off",
               "Nothing, without a new warning.");
}

static void say_request(struct telling *t)
{
    struct item *item = t->item;
    struct order o;
    int64_t id = item->bulletin.order;
    bool is_known = order_load(t->db, id, &o);
    ITEM_SAY(item, ITEM_HEADLINE, "%srequest %lld waits for approval: %s", caution_of(t),
             (long long)id, is_known ? o.words : "of a kind that this version does not know");
    if (is_known)
        string_list_format(&item->evidence, "Asked by %s%s%s", o.asked_by, o.reason ? ": " : ".",
                           o.reason ? o.reason : "");
    if (o.answer)
        string_list_format(&item->evidence, "%s", o.answer);
    ITEM_SAY(item, ITEM_NEXT, "It has no effect until %s approves it.",
             o.action ? "the tenant or an admin" : "an admin who did not ask for it");
    order_release(&o);
    offer_link(t, "To answer:", true);
    offer_command(t, "To approve:", "approve", id, "");
    offer_command(t, "To refuse:", "approve", id, " --refuse");
}

/* It gives no figure of use, since a team may span tenants. */
static void say_quota(struct telling *t)
{
    enum { TEAM, KIND, ALLOWED, IS_PAST };
    struct item *item = t->item;
    struct db_rows *row =
        db_query(t->db, "SELECT team, kind, allowed, is_past FROM quota_marks WHERE id = $1",
                 DB_VALUES(db_integer(item->bulletin.subject)));
    if (!db_next(row)) {
        ITEM_SAY(item, ITEM_HEADLINE, "a team is near its quota");
        return;
    }
    bool is_past = db_integer_at(row, IS_PAST);
    char near[32];
    snprintf(near, sizeof near, "has reached %d%% of", QUOTA_NEAR_PERCENT);
    item->text[ITEM_TEAM] = db_copy_at(row, TEAM);
    item->bulletin.reason = db_copy_at(row, KIND);
    ITEM_SAY(item, ITEM_HEADLINE, "team %s %s its quota of %s %s", db_text_at(row, TEAM),
             is_past ? "is past" : near, figure_grouped(db_real_at(row, ALLOWED), 0).text,
             is(db_text_at(row, KIND), order_kind_names[ORDER_QUOTA_GPUS]) ? "GPUs"
                                                                           : "GPU-hours a month");
    ITEM_SAY(item, ITEM_NEXT, "%s its snoozes, exemptions and extensions need approval.",
             is_past ? "An admin is asked for a raise. Meanwhile" : "Once it is past that,");
    db_end(row);
}

void bulletin_load(struct item *item, struct db *db, const struct review *s, const char *holder)
{
    static void (*const tellers[BULLETIN_KIND_COUNT])(struct telling *) = {
        [BULLETIN_WARNING] = say_warning, [BULLETIN_HANDED] = say_handed,
        [BULLETIN_STOPPED] = say_stopped, [BULLETIN_CHECKPOINT_FAILED] = say_checkpoint_failed,
        [BULLETIN_UNDONE] = say_undone,   [BULLETIN_REQUEST] = say_request,
        [BULLETIN_QUOTA] = say_quota,     [BULLETIN_CALLED_OFF] = say_called_off,
    };
    struct telling t = {item, db, s, s->routing->policy, .holder = holder};
    item->bulletin.due_ms = TIME_NONE;
    load_action(&t);
    tellers[item->bulletin.kind](&t);
    free(t.problem);
    free(t.outcome);
}
