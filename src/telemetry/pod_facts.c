#include "telemetry/pod_facts.h"

enum { VALUES_A_QUERY = 200 };

static const char *const pod_labels[] = {"pod", "exported_pod"};
static const char *const namespace_labels[] = {"namespace", "exported_namespace"};
static const char *const node_labels[] = {"node", "exported_node"};

struct label_value {
    char *text;
    struct span time;
};

/* Adds the series' value of the label to the one of the pair that its spelling belongs in. */
static void add_value(struct label_values pair[2], const char *const labels[2], struct text key,
                      struct span time)
{
    bool is_exported = series_key_find(key, labels[1]).length > 0;
    struct label_values *values = &pair[is_exported];
    struct map_entry *entry = map_put(&values->by_text, series_key_find(key, labels[is_exported]));
    struct label_value *value = entry->value;
    if (!value) {
        value = entry->value = alloc_zeroed(1, sizeof *value);
        *value = (struct label_value){entry->key, time};
        ARRAY_PUSH(values->list, value);
    }
    value->time = span_around(value->time, time);
}

static void release_pair(struct label_values pair[2])
{
    for (size_t i = 0; i < 2; i++) {
        free(pair[i].list.items);
        map_release(&pair[i].by_text, free);
    }
}

static void add_pod(struct pod_facts *f, const struct noted *n)
{
    struct span time = {n->points[0].time_ms, n->points[n->count - 1].time_ms + 1};
    add_value(f->pods, pod_labels, n->key, time);
    add_value(f->namespaces, namespace_labels, n->key, time);
}

void pod_facts_review(void *facts, const struct harvest *h)
{
    for (size_t i = 0; i < h->noted.count; i++)
        if (h->noted.items[i]->count &&
            text_starts(h->noted.items[i]->key, "kube_pod_container_resource_"))
            add_pod(facts, h->noted.items[i]);
}

struct fetching {
    struct survey *survey;
    struct windows_job job;
    struct error failure; /* The server's first. */
    struct error *err;
};

/* The series that have one of some values of a label; or all, if `label` is NULL. */
struct batch {
    const char *label;
    char *values[VALUES_A_QUERY];
    size_t count;
    struct span time;
};

static struct batch take_batch(const struct label_values *values, const char *label, size_t first)
{
    struct batch b = {.label = label, .time = {TIME_NEVER, TIME_NONE}};
    for (size_t i = first; i < values->list.count && b.count < VALUES_A_QUERY; i++) {
        b.values[b.count++] = values->list.items[i]->text;
        b.time = span_around(b.time, values->list.items[i]->time);
    }
    return b;
}

static struct selection select_batch(const struct fetching *x, const char *names,
                                     const struct batch *b)
{
    struct selection s = survey_select(x->survey, names);
    if (b->label)
        matchers_add_any(&s.matchers, b->label, b->values, b->count);
    return s;
}

/* Takes over the selection. */
static int read_samples(struct fetching *x, struct selection s, struct span time)
{
    selection_list selections = {0};
    struct windows_result result = {0};
    ARRAY_PUSH(selections, s);
    struct windows_job job = x->job;
    job.selections = &selections;
    job.time = time;
    int rc = s.names.count && !x->failure.text[0] ? windows_read(&job, &result, x->err) : 0;
    if (result.failed.count)
        error_set(&x->failure, "%s", result.first_failure.text);
    free(result.failed.items);
    selections_release(&selections);
    return rc;
}

/* Series that say all that they have to in their labels, and the label that says of what. */
struct facts_kind {
    const char *names;
    const char *changing; /* Those of which it matters when each series held. */
    const char *const *subject;
};

static void find_changed(const struct harvest *h, const struct facts_kind *kind, struct span time,
                         struct label_values changed[2])
{
    static const char *const identity[] = {"cluster",      "cluster_name", "uid",
                                           "exported_uid", "namespace",    "exported_namespace"};
    struct map met = {0};
    struct buffer id = {0};
    for (size_t i = 0; i < h->noted.count; i++) {
        struct text key = h->noted.items[i]->key, subject = series_key_find(key, kind->subject[1]);
        if (!text_is_any(text_of(key.at), kind->changing))
            continue;
        subject = subject.length ? subject : series_key_find(key, kind->subject[0]);
        id.length = 0;
        buffer_format(&id, "%s/%.*s", key.at, TEXT_WHOLE(subject));
        for (size_t k = 0; k < COUNT_OF(identity); k++)
            buffer_format(&id, "/%.*s", TEXT_WHOLE(series_key_find(key, identity[k])));
        struct map_entry *entry = map_put(&met, text_of(buffer_string(&id)));
        if (entry->value)
            add_value(changed, kind->subject, key, time);
        entry->value = &met;
    }
    map_release(&met, NULL);
    buffer_release(&id);
}

/* Of the subjects that have several series of one name, only samples tell which held when. */
static int read_changes(struct fetching *x, const struct harvest *h, const struct facts_kind *kind,
                        struct span time)
{
    struct label_values changed[2] = {0};
    int rc = 0;
    find_changed(h, kind, time, changed);
    for (size_t way = 0; way < 2; way++) {
        for (size_t i = 0; rc == 0 && i < changed[way].list.count; i += VALUES_A_QUERY) {
            struct batch b = take_batch(&changed[way], kind->subject[way], i);
            rc = read_samples(x, select_batch(x, kind->changing, &b), time);
        }
    }
    release_pair(changed);
    return rc;
}

/* A server has labels in its index, so they cost far less than samples. */
static int read_labels(struct fetching *x, const struct facts_kind *kind, const struct batch *b)
{
    struct selection s = select_batch(x, kind->names, b);
    struct harvest h = {.settings = x->job.inputs->options->settings, .cluster = x->job.cluster};
    struct sink *sink = x->job.inputs->sinks[0];
    matchers_add_any(&s.matchers, "__name__", s.names.items, s.names.count);
    struct query q = {QUERY_SERIES, &s.matchers, b->time, .visit = harvest_visit, .context = &h};
    if (s.names.count && !x->failure.text[0])
        prometheus_ask(x->survey->http, &q, &x->failure);
    int rc = harvest_flush(&h, sink, &(struct input_counts){0}, x->err) < 0
                 ? -1
                 : read_changes(x, &h, kind, b->time);
    harvest_clear(&h);
    string_list_release(&s.names);
    matchers_release(&s.matchers);
    return rc;
}

static int read_pods(struct fetching *x, struct batch b)
{
    static const struct facts_kind kind = {
        "kube_pod_info|kube_pod_owner|kube_pod_labels|kube_pod_annotations|kube_pod_container_info",
        "kube_pod_owner|kube_pod_labels|kube_pod_annotations", pod_labels};
    if (read_labels(x, &kind, &b) < 0)
        return -1;
    /* A pod that has finished goes on being exported until it is deleted. */
    struct selection phases = select_batch(x, "kube_pod_status_phase", &b);
    matchers_add(&phases.matchers, "phase", MATCH_REGEX, "Succeeded|Failed");
    return read_samples(x, phases, b.time);
}

static int read_namespaces(struct fetching *x, struct batch b)
{
    static const struct facts_kind kind = {
        "kube_replicaset_owner|kube_job_owner|kube_namespace_labels", "kube_namespace_labels",
        namespace_labels};
    b.time = x->survey->time;
    return read_labels(x, &kind, &b);
}

int pod_facts_read(const struct pod_facts *f, struct survey *survey, struct windows_job job,
                   string_list *warnings, struct error *err)
{
    static const struct facts_kind nodes = {"kube_node_labels", "kube_node_labels", node_labels};
    job.shows_progress = false;
    job.review = NULL;
    struct fetching x = {survey, job, {""}, err};
    int rc = 0;
    for (size_t way = 0; way < 2; way++) {
        for (size_t i = 0; rc == 0 && i < f->pods[way].list.count; i += VALUES_A_QUERY)
            rc = read_pods(&x, take_batch(&f->pods[way], pod_labels[way], i));
        for (size_t i = 0; rc == 0 && i < f->namespaces[way].list.count; i += VALUES_A_QUERY)
            rc = read_namespaces(&x, take_batch(&f->namespaces[way], namespace_labels[way], i));
    }
    if (rc == 0 && (f->pods[0].list.count || f->pods[1].list.count))
        rc = read_labels(&x, &nodes, &(struct batch){.time = survey->time});
    if (x.failure.text[0])
        string_list_format(warnings, "%s: some pods' owners, labels and ends could not be read: %s",
                           survey->subject, x.failure.text);
    return rc;
}

void pod_facts_release(struct pod_facts *f)
{
    release_pair(f->pods);
    release_pair(f->namespaces);
}
