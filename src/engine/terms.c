#include "engine/terms.h"

#include "base/date.h"

/* An annotation, or a word of a job's comment. */
static struct text find_word(const struct claim *claim, const char *annotation)
{
    const struct facts facts = {.claim = claim};
    struct text word = facts_tag(&facts, text_of(annotation));
    return word.length || claim->kind != CLAIM_JOB
               ? word
               : facts_tag(&facts, text_of(annotation + strlen("gpureap.io/")));
}

/* A date with no time lasts through that day, in UTC. */
static int64_t read_end_ms(struct text text)
{
    struct date date;
    bool is_date = text.length && date_parse(text, DATE_ORDER_UNKNOWN, &date) && date.has_day &&
                   !date.needs_order;
    return is_date ? date.ms + (date.has_time ? 0 : DAY_MS) : 0;
}

static void read_words(struct audit *audit, const struct claim *claim, struct terms *t)
{
    struct text estimate = find_word(claim, "gpureap.io/estimate"),
                reason = find_word(claim, "gpureap.io/exempt-reason");
    if (!estimate.length || !duration_parse(estimate, &t->estimate_ms) ||
        t->estimate_ms > 10 * YEAR_MS)
        t->estimate_ms = 0;
    t->exempt_until_ms = read_end_ms(find_word(claim, "gpureap.io/exempt-until"));
    reason.length = MIN(reason.length, 500);
    t->exempt_reason = reason.length ? map_put(&audit->strings, reason)->key : NULL;
    t->checkpoints = find_word(claim, "gpureap.io/checkpoint").length > 0;
}

static bool lasts(const struct claim *c, int64_t now_ms)
{
    return c->kind != CLAIM_LEASE && c->time.from_ms < now_ms &&
           c->time.to_ms >= (c->kind == CLAIM_RESERVATION ? now_ms : TIME_NEVER);
}

static bool is_same(const char *a, const char *b)
{
    return text_equal(text_of(a), text_of(b));
}

static bool has_same_owner(const struct claim *a, const struct claim *b)
{
    return is_same(a->cluster, b->cluster) && is_same(a->owner_kind, b->owner_kind) &&
           is_same(a->name, b->name);
}

/* One stop reaches one job or owner. So what is in sight of a job that spans sites has a unit only
 * if it is all one. */
struct terms terms_find(struct audit *audit, const struct cast *cast, const struct group *g)
{
    struct terms t = {0};
    const struct claim *running = NULL;
    bool is_one = true;
    for (size_t i = 0; g->claim && i < g->members.count; i++) {
        const struct claim *c = cast->members.items[g->members.items[i]].claim;
        is_one &= !c || !lasts(c, audit->to_ms) || has_same_owner(c, g->claim);
        if (c && c->is_live && lasts(c, audit->to_ms) &&
            (!running || c->time.from_ms > running->time.from_ms))
            running = c;
    }
    const struct claim *newest = running ? running : g->claim;
    if (!newest)
        return g->workload.terms;
    t.is_multisite = cast_multisite_name(newest).length;
    if (running && (is_one || !t.is_multisite)) {
        t.unit = audit_keep(audit, running->unit);
        t.unit_uid = audit_keep(audit, running->unit_uid);
    }
    t.started_ms = MAX(newest->time.from_ms, 0);
    t.expires_ms = newest->kind == CLAIM_RESERVATION && newest->time.to_ms != TIME_NEVER
                       ? newest->time.to_ms
                       : newest->limit_ms;
    read_words(audit, newest, &t);
    return t;
}

static bool has_device(const struct finding *f, size_t device)
{
    for (size_t i = 0; i < f->devices.count; i++)
        if (f->devices.items[i] == device)
            return true;
    return false;
}

static bool is_wholly_spare(const struct run *r, const struct finding *f, const struct member *m)
{
    int held = 0;
    for (size_t i = 0; i < r->holds.count; i++) {
        const struct hold *h = r->holds.items[i];
        if (h->present && h->member == m && !has_device(f, h->device))
            return false;
        held += h->present && h->member == m;
    }
    return m->claim && held >= m->claim->count;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void name_units(const struct run *r, struct finding *f)
{
    ARRAY(const char *) units = {0};
    struct buffer list = {0};
    for (size_t i = 0; i < r->holds.count; i++) {
        const struct hold *h = r->holds.items[i];
        if (h->present && h->member && has_device(f, h->device) && is_wholly_spare(r, f, h->member))
            ARRAY_PUSH(units, h->member->unit);
    }
    ARRAY_SORT(units, by_name);
    for (size_t i = 0; i < units.count; i++)
        if (!i || strcmp(units.items[i - 1], units.items[i]) != 0)
            buffer_format(&list, "%s%s", i ? "," : "", units.items[i]);
    f->spare_units = list.length ? audit_keep(r->audit, buffer_string(&list)) : NULL;
    buffer_release(&list);
    free(units.items);
}

void terms_name_spare_replicas(struct run *r)
{
    for (size_t i = 0; r->group && group_is_of_replicas(r->group) && i < r->spare_findings.count;
         i++) {
        struct finding *f = &r->audit->findings.items[r->spare_findings.items[i]];
        if (f->ongoing && f->cause == CAUSE_SPARE_GPUS)
            name_units(r, f);
    }
}
