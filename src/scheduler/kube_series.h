/* kube_series.h - the series of kube-state-metrics, sorted by the cluster that they tell of. */
#ifndef GPUREAP_SCHEDULER_KUBE_SERIES_H
#define GPUREAP_SCHEDULER_KUBE_SERIES_H

#include "model/chronicle.h"
#include "scheduler/kube_census.h"

/* Prometheus renames a label that clashes with one of the scraped target's own. */
#define KUBE_NAMESPACE "exported_namespace|namespace"
#define KUBE_POD "exported_pod|pod"
#define KUBE_UID "exported_uid|uid"
#define KUBE_NODE "exported_node|node"
#define KUBE_CONTAINER "exported_container|container"

typedef ARRAY(const struct chronicle_series *) kube_series_list;

/* The series that have one value of the cluster label. */
struct kube_view {
    const char *label;
    struct kube_cluster *cluster;
    kube_series_list series;
    kube_series_list latest_first; /* The same, for where the first to tell something wins. */
    span_list seen;                /* When it showed a node or a pod with GPUs. */
    /* What was seen until then or later still lasts. */
    int64_t closing_ms;
};

typedef ARRAY(struct kube_view) kube_views;

/* Leaves each view's cluster for the caller to set. */
kube_views kube_views_of(const struct chronicle *chronicle, struct roster *roster);
void kube_views_release(kube_views *views);

/* If the exporter fell silent at that time: when it was heard again, or TIME_NEVER. Else 0. */
int64_t kube_view_silent_until(const struct kube_view *v, int64_t time_ms);
/* Whether the exporter was heard well inside that time. */
bool kube_view_saw(const struct kube_view *v, struct span gap);

static inline bool kube_series_is(const struct chronicle_series *s, const char *names)
{
    return text_is_any(text_of(s->name), names);
}

/* The first of `names` that the series has, as the roster's text. */
static inline const char *kube_label(const struct kube_view *v, const struct chronicle_series *s,
                                     const char *names)
{
    return kube_keep(v->cluster, chronicle_label(s, names));
}

/* Whether it gives an amount of a GPU resource that a container asks for. */
bool kube_series_is_request(const struct chronicle_series *s);
/* Its latest value as a number of units; 0 if it has none. */
int kube_series_units(const struct chronicle_series *s);
/* Appends the times in which it was above zero, or those in which it was zero. */
void kube_series_times(const struct chronicle_series *s, bool above_zero, span_list *times);

/* Appends those of its labels that start with the prefix, without it, unless they are there. */
void kube_series_tags(const struct kube_view *v, const struct chronicle_series *s,
                      const char *prefix, kube_tags *tags);
/* Takes the owner that the series names, unless one is known. */
void kube_series_owner(const struct kube_view *v, const struct chronicle_series *s,
                       struct kube_ref *owner);

#endif
