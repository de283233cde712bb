#include "engine/enrol.h"

#include <math.h>

#include "engine/terms.h"
#include "judge/attribute.h"
#include "judge/classify.h"
#include "model/value.h"

static const char *keep(struct audit *audit, struct text text)
{
    return text.length ? map_put(&audit->strings, text)->key : NULL;
}

static double most_gpus(const struct group *g)
{
    double most = 0;
    for (size_t i = 0; i < g->needs.count; i++)
        most = MAX(most, g->needs.items[i].gpus);
    return round(most * 1e6) / 1e6;
}

static void attribute(struct audit *audit, const struct group *g, struct facts *facts,
                      struct workload *w)
{
    const struct settings *s = audit->settings;
    w->owner = facts->of[RULE_OWNER] = keep(audit, attribute_find(s, facts, ATTRIBUTE_OWNER));
    w->tenant = keep(audit, g->lease_tenant ? text_of(g->lease_tenant)
                                            : attribute_find(s, facts, ATTRIBUTE_TENANT));
    w->tenant_is_local = !w->tenant;
    w->leased = g->lease_tenant != NULL;
    if (!w->tenant)
        w->tenant = audit_keep(audit, w->hold == HOLD_POD ? w->namespace : g->account);
    w->tenant = facts->of[RULE_TENANT] = g->straddles_leases ? NULL : w->tenant;
    w->team = keep(audit, attribute_find(s, facts, ATTRIBUTE_TEAM));
    w->project = keep(audit, attribute_find(s, facts, ATTRIBUTE_PROJECT));
    w->cost_centre = keep(audit, attribute_find(s, facts, ATTRIBUTE_COST_CENTRE));
}

/* A list of today's staff says nothing of who was here when past work ran. */
static int64_t find_ownerless_ms(const struct audit *audit, const struct group *g,
                                 const struct workload *w)
{
    if (!audit->staff || !w->owner)
        return TIME_NEVER;
    int64_t left_ms = staff_left_ms(audit->staff, w->owner);
    bool lasts = g->time.to_ms >= audit->to_ms - 5 * MINUTE_MS;
    return left_ms == TIME_NONE && !lasts ? TIME_NEVER : left_ms;
}

static void count_requests(const struct cast *cast, const struct group *g, struct workload *w)
{
    struct map counted = {0};
    for (size_t i = 0; i < g->members.count; i++) {
        const struct traffic *t = cast->members.items[g->members.items[i]].traffic;
        struct map_entry *entry =
            t ? map_put(&counted, (struct text){(const char *)&t, sizeof t}) : NULL;
        if (entry && !entry->value)
            w->requests += t->requests;
        if (entry)
            entry->value = w;
    }
    w->has_requests = g->counts_requests || g->traffic;
    if (!g->counts_requests && g->traffic)
        w->requests = g->traffic->requests;
    map_release(&counted, NULL);
}

static double find_parameters(const struct audit *audit, const struct facts *facts)
{
    struct text tag = facts_tag(facts, text_of("gpureap.io/params"));
    tag = tag.length ? tag : facts_tag(facts, text_of("params"));
    char *copy = alloc_string(tag.length ? tag.at : "", tag.length);
    double parameters;
    bool is_size = value_amount(copy, &parameters, &(struct error){""}) == 0 && parameters >= 1e5;
    free(copy);
    return is_size ? parameters : audit->settings->parameters;
}

bool enrol_is_named(const char *name, const struct cast *cast, const struct group *g,
                    const struct workload *w)
{
    bool wanted = name && (strcmp(name, w->id) == 0 || strcmp(name, w->name) == 0 ||
                           (w->title && strcmp(name, w->title) == 0));
    const char *slash = name ? strrchr(name, '/') : NULL;
    bool in_namespace =
        slash && w->namespace && text_equal(text_between(name, slash), text_of(w->namespace));
    if (in_namespace)
        wanted |= strcmp(name = slash + 1, w->name) == 0;
    for (size_t i = 0; name && i < g->members.count; i++)
        wanted |= text_equal(text_of(name), text_of(cast->members.items[g->members.items[i]].unit));
    return wanted;
}

/* A bare pod's name, and a job's number, may come round again for another's work. */
static void set_standing(struct audit *audit, const struct group *g, const struct facts *facts,
                         struct workload *w)
{
    const char *uid = g->claim && !w->owner_kind ? g->claim->unit_uid : NULL;
    const char *const parts[] = {g->claim ? w->name : w->id,
                                 uid,
                                 w->cluster,
                                 w->namespace,
                                 w->owner_kind,
                                 w->tenant,
                                 w->owner};
    w->standing.identity = w->hold;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        w->standing.identity = w->standing.identity * 31 + map_hash(text_of(parts[i]));
    w->standing.contact = keep(audit, facts_tag(facts, text_of("gpureap.io/notify")));
}

size_t enrol_group(struct audit *audit, const struct cast *cast, struct group *g, const char *host,
                   int64_t since_ms)
{
    struct workload w = g->workload;
    g->workload.candidates.items = NULL;
    g->workload.may_be.items = NULL;
    g->workload.trainings.items = NULL;
    struct facts facts = {.of = {[RULE_NAME] = w.name,
                                 [RULE_NAMESPACE] = w.namespace,
                                 [RULE_PARTITION] = g->partition,
                                 [RULE_OWNER] = w.owner,
                                 [RULE_HOST] = host,
                                 [RULE_ACCOUNT] = g->account,
                                 [RULE_CLUSTER] = w.cluster,
                                 [RULE_KIND] = w.owner_kind,
                                 [RULE_JOB_NAME] = w.title,
                                 [RULE_IMAGE] = g->claim ? g->claim->image : NULL},
                          .claim = g->claim,
                          .command = hold_is_on_host(w.hold) ? w.name : NULL,
                          .gpus = most_gpus(g),
                          .counts_requests = g->counts_requests};
    attribute(audit, g, &facts, &w);

    struct classing c = classify(audit->settings, &facts);
    w.class = c.class;
    w.class_source = c.source;
    w.class_reason = keep(audit, text_of(c.reason));
    if (c.refused.length && audit->refused_classes++ == 0)
        string_list_format(
            &audit->input.warnings,
            "%s declares the class \"%.*s\", which is none of "
            "training, fine-tuning, batch-inference, serving and dev, so it was passed over",
            w.id, TEXT_ARG(c.refused));
    /* What a proxy carries to a notebook or a training job is no use of its GPUs. */
    if (w.class == CLASS_DEV || w.class == CLASS_TRAINING || w.class == CLASS_FINE_TUNING)
        g->traffic = NULL;
    count_requests(cast, g, &w);
    w.parameters = w.trainings.count ? find_parameters(audit, &facts) : 0;
    w.ownerless_ms = find_ownerless_ms(audit, g, &w);
    w.gpus = w.hold == HOLD_RESERVATION ? facts.gpus : 0;
    w.verdict = VERDICT_UNKNOWN;
    w.since_ms = w.until_ms = since_ms;
    w.verdict_until_ms = TIME_NONE;
    if (enrol_is_named(audit->explained, cast, g, &w))
        w.trace = trace_create(audit->settings->slot_ms);
    w.terms = terms_find(audit, cast, g);
    if (audit->docket)
        set_standing(audit, g, &facts, &w);
    ARRAY_PUSH(audit->workloads, w);
    return audit->workloads.count - 1;
}

void enrol_unseen(struct audit *audit, const struct cast *cast, struct group *g)
{
    const struct claim *c = g->claim;
    bool is_linked = g->workload.link != LINK_NONE && g->workload.link != LINK_CANDIDATES;
    /* A lease or reservation gave way to the work on it throughout; or only a stale label named it.
     */
    if (!c || (is_linked && (c->kind >= CLAIM_RESERVATION || !g->needs.count)))
        return;
    struct span time = g->time;
    size_t place =
        enrol_group(audit, cast, g, c->placements.count ? c->placements.items[0].host : NULL,
                    time.from_ms > TIME_NONE ? time.from_ms : TIME_NONE);
    struct workload *w = &audit->workloads.items[place];
    w->until_ms = time.to_ms < TIME_NEVER ? time.to_ms : TIME_NONE;
    w->gpus = most_gpus(g);
    /* Work that fell between two samples is no sign that telemetry is lacking. */
    w->unmeasured = is_linked ? span_ms(time) > 5 * MINUTE_MS : w->link == LINK_NONE;
}
