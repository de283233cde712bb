#include "progress/series.h"

#include "model/agent_names.h"
#include "model/gauge.h"
#include "progress/scrapes.h"

#define JOB_LABELS "hpc_job|slurm_job_id|slurm_jobid|slurmjobid|job_id|jobid"
#define POD_LABELS "exported_pod|pod|pod_name|kubernetes_pod_name"
#define NAMESPACE_LABELS "exported_namespace|namespace|kubernetes_namespace"

enum { CLUSTER, NAMESPACE, UNIT, WORKLOAD, TARGET, NAME_COUNT };

/* Whose a series is. The text is the roster's. */
struct owned {
    const char *names[NAME_COUNT];
    const struct chronicle_series *series;
};

static const char *keep_label(struct roster *r, const struct chronicle_series *s, const char *names)
{
    return roster_keep(r, text_of(chronicle_label(s, names)));
}

/* Ray and others have a job_id of their own, so Slurm's counts only as a number. */
static const char *job_of(struct roster *r, const struct chronicle_series *s)
{
    const char *job = keep_label(r, s, JOB_LABELS);
    bool is_slurms = !chronicle_label(s, POD_LABELS) || chronicle_label(s, "hpc_job|slurm_job_id");
    return is_slurms && job && is_digit(job[0]) ? job : NULL;
}

static bool is_agents(const struct chronicle_series *s)
{
    return strcmp(s->name, AGENT_LIVELY) == 0;
}

/* As engine/holders.c names its unit. NULL for a pod or a job. */
static const char *process_of(struct roster *r, const struct chronicle_series *s)
{
    const char *name = is_agents(s) ? chronicle_label(s, AGENT_LABEL_NAME) : NULL,
               *host = chronicle_label(s, "exported_Hostname|Hostname");
    if (!name || !host)
        return NULL;
    struct buffer unit = {0};
    buffer_format(&unit, "%s/%s", host, name);
    const char *kept = roster_keep(r, text_of(buffer_string(&unit)));
    buffer_release(&unit);
    return kept;
}

static struct owned find_owner(const struct chronicle *c, const struct chronicle_series *s,
                               struct roster *r)
{
    struct owned o = {.series = s};
    o.names[WORKLOAD] = roster_keep(r, text_of(gauge_find(c->settings, text_of(s->name)).workload));
    if (o.names[WORKLOAD])
        return o;
    o.names[CLUSTER] = keep_label(r, s, "cluster|cluster_name");
    o.names[UNIT] = process_of(r, s);
    o.names[UNIT] = o.names[UNIT] ? o.names[UNIT] : job_of(r, s);
    if (!o.names[UNIT] && is_agents(s))
        o.names[UNIT] = keep_label(r, s, "pod_uid");
    if (o.names[UNIT])
        return o;
    o.names[UNIT] = keep_label(r, s, POD_LABELS);
    o.names[NAMESPACE] = keep_label(r, s, NAMESPACE_LABELS);
    if (!o.names[UNIT])
        o.names[TARGET] = keep_label(r, s, "exported_instance|instance|exported_job|job");
    return o;
}

static int compare_owners(const struct owned *a, const struct owned *b)
{
    for (int i = 0; i < NAME_COUNT; i++)
        if (a->names[i] != b->names[i])
            return strcmp(a->names[i] ? a->names[i] : "", b->names[i] ? b->names[i] : "");
    return 0;
}

static int64_t start_of(const struct chronicle_series *s)
{
    return s->course.legs.count ? s->course.legs.items[0].first.time_ms : 0;
}

static int by_owner(const void *left, const void *right)
{
    const struct chronicle_series *a = ((const struct owned *)left)->series,
                                  *b = ((const struct owned *)right)->series;
    int order = compare_owners(left, right);
    order = order ? order : ORDER(start_of(a), start_of(b));
    order = order ? order : strcmp(a->name, b->name);
    for (size_t i = 0; !order && i < MIN(a->label_count, b->label_count); i++)
        order = text_compare_naturally(a->labels[i].value, b->labels[i].value);
    return order;
}

static bool is_wanted(const struct chronicle_series *s)
{
    struct text phase = text_of(chronicle_label(s, "split|phase|stage|mode"));
    if (s->role == GAUGE_TRANSFER)
        return (is_agents(s) || chronicle_label(s, POD_LABELS)) && s->stretches.count;
    return s->course.legs.count && !text_starts(phase, "val") && !text_starts(phase, "eval") &&
           !text_starts(phase, "test");
}

static void add_journal(const struct owned *first, const struct owned *end, struct roster *r)
{
    series_list all = {0};
    for (const struct owned *o = first; o < end; o++)
        ARRAY_PUSH(all, o->series);
    const struct chronicle_series *chief = scrapes_chief(&all);
    if (chief) {
        struct journal *j = journals_add(&r->journals);
        j->source = roster_keep(r, text_of(chief->name));
        j->format = is_agents(chief)                ? "gpureap's agent"
                    : chief->role == GAUGE_TRANSFER ? "cAdvisor"
                                                    : "Prometheus series";
        j->cluster = first->names[CLUSTER];
        j->namespace = first->names[NAMESPACE];
        j->unit = first->names[UNIT];
        j->workload = first->names[WORKLOAD];
        scrapes_read(&all, j);
    }
    free(all.items);
}

void series_read_progress(const struct chronicle *chronicle, struct roster *roster)
{
    ARRAY(struct owned) all = {0};
    for (size_t i = 0; i < chronicle->series.count; i++)
        if (is_wanted(chronicle->series.items[i]))
            ARRAY_PUSH(all, find_owner(chronicle, chronicle->series.items[i], roster));
    ARRAY_SORT(all, by_owner);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count && compare_owners(&all.items[first], &all.items[end]) == 0)
            end++;
        add_journal(all.items + first, all.items + end, roster);
    }
    free(all.items);
}
