#include "model/facet.h"

#include <fnmatch.h>

#include "base/hostlist.h"

const char *const facet_names[FACET_COUNT] = {
    "",          "cluster", "tenant", "team", "owner",   "project", "cost-centre", "class",
    "namespace", "model",   "host",   "name", "verdict", "kind",    "cause"};

const char *facet_of_workload(const struct workload *w, enum facet facet)
{
    const char *const values[FACET_COUNT] = {[FACET_CLUSTER] = w->cluster,
                                             [FACET_TENANT] = w->tenant,
                                             [FACET_TEAM] = w->team,
                                             [FACET_OWNER] = w->owner,
                                             [FACET_PROJECT] = w->project,
                                             [FACET_COST_CENTRE] = w->cost_centre,
                                             [FACET_CLASS] = class_names[w->class],
                                             [FACET_NAMESPACE] = w->namespace,
                                             [FACET_NAME] = w->name,
                                             [FACET_VERDICT] = verdict_names[w->verdict]};
    return values[facet];
}

bool facet_attributes(const struct workload *w, enum facet facet)
{
    bool bills = facet >= FACET_TENANT && facet <= FACET_NAMESPACE && facet != FACET_CLASS;
    return !bills || w->link == LINK_NONE || link_is_certain(w->link);
}

const char *facet_of_device(const struct device *d, enum facet facet)
{
    return facet == FACET_MODEL     ? d->model
           : facet == FACET_HOST    ? d->host
           : facet == FACET_CLUSTER ? d->cluster
                                    : NULL;
}

static bool matches(const struct filter *f, const char *value)
{
    if (!value)
        return strcmp(f->pattern, "unattributed") == 0;
    return fnmatch(f->pattern, value, 0) == 0 ||
           (f->facet == FACET_MODEL && catalogue_match(f->pattern, value)) ||
           (f->facet == FACET_HOST && host_matches(f->pattern, value));
}

static bool finding_passes(const struct filter *f, const struct workload *w,
                           const struct finding *finding)
{
    const char *value = f->facet == FACET_VERDICT ? verdict_names[finding->episode.verdict]
                        : f->facet == FACET_CAUSE
                            ? cause_names[finding->cause]
                            : verdict_kind(finding->episode.verdict, finding->cause, w->class);
    return value && matches(f, value);
}

static bool passes(const struct audit *a, const struct filter *f, const struct workload *w)
{
    bool by_device = f->facet == FACET_MODEL || f->facet == FACET_HOST ||
                     (f->facet == FACET_CLUSTER && w->spans_sites),
         found = false;
    for (size_t i = 0; by_device && i < w->stakes.count; i++)
        found |=
            matches(f, facet_of_device(&a->devices.items[w->stakes.items[i].device], f->facet));
    for (size_t i = 0; f->facet >= FACET_VERDICT && i < w->finding_count; i++)
        found |= finding_passes(f, w, &a->findings.items[w->first_finding + i]);
    if (f->facet == FACET_NAME)
        found = matches(f, w->id) || (w->title && matches(f, w->title));
    const char *value = facet_attributes(w, f->facet) ? facet_of_workload(w, f->facet) : NULL;
    return found || (!by_device && f->facet <= FACET_VERDICT && matches(f, value));
}

static bool passes_all(const struct audit *a, const filter_list *filters, const struct workload *w)
{
    unsigned asked = 0, passed = 0;
    for (size_t i = 0; i < filters->count; i++) {
        asked |= 1U << filters->items[i].facet;
        passed |= (unsigned)passes(a, &filters->items[i], w) << filters->items[i].facet;
    }
    return asked == passed;
}

static void keep_workload(struct audit *a, struct workload *w, size_t place, size_t *findings_kept)
{
    for (size_t i = 0; i < w->finding_count; i++) {
        struct finding *f = &a->findings.items[*findings_kept + i];
        *f = a->findings.items[w->first_finding + i];
        f->workload = place;
        cost_add(&a->costs[f->episode.verdict], &f->cost);
    }
    w->first_finding = *findings_kept;
    *findings_kept += w->finding_count;
    for (int v = 0; v < VERDICT_COUNT; v++)
        a->verdict_ms[v] += w->verdict_ms[v];
    a->workloads.items[place] = *w;
}

/* The fleet's energy is not kept by workload, so it is not known for those chosen. */
static void keep_devices(struct audit *a)
{
    bool *used = alloc_zeroed(a->devices.count, sizeof *used);
    for (size_t i = 0; i < a->devices.count; i++)
        a->devices.items[i].listed = false;
    a->gpus = 0;
    a->usage = (struct usage){0};
    for (const struct workload *w = a->workloads.items;
         w && w < a->workloads.items + a->workloads.count; w++) {
        for (size_t i = 0; i < w->stakes.count; i++) {
            struct device *d = &a->devices.items[w->stakes.items[i].device];
            d->listed = true;
            a->gpus += !used[d->gpu];
            used[d->gpu] = true;
        }
    }
    a->heat.columns = 0;
    free(used);
}

void facet_filter(struct audit *a, const filter_list *filters)
{
    if (!filters->count)
        return;
    for (size_t i = 0; i < filters->count; i++)
        string_list_format(&a->filters, "%s=%s", facet_names[filters->items[i].facet],
                           filters->items[i].pattern);
    memset(a->verdict_ms, 0, sizeof a->verdict_ms);
    memset(a->costs, 0, sizeof a->costs);
    size_t kept = 0, findings_kept = 0;
    for (size_t i = 0; i < a->workloads.count; i++) {
        struct workload *w = &a->workloads.items[i];
        if (passes_all(a, filters, w)) {
            keep_workload(a, w, kept++, &findings_kept);
            continue;
        }
        for (size_t k = 0; k < w->finding_count; k++)
            finding_release(&a->findings.items[w->first_finding + k]);
        workload_release(w);
    }
    a->workloads.count = kept;
    a->findings.count = findings_kept;
    keep_devices(a);
}
