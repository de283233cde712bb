#include "telemetry/survey.h"

#include "model/agent_names.h"
#include "model/counter.h"
#include "model/gauge.h"

#define GPU_RESOURCES "nvidia_com_(gpu|mig).*|amd_com_gpu"

static bool add_name(void *list, struct text key, const struct point *points, size_t count)
{
    (void)points;
    (void)count;
    string_list_format(list, "%s", key.at);
    return ((string_list *)list)->count <= LIMIT_SERIES;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static enum query_result list_values(struct survey *s, const char *label, string_list *values,
                                     struct error *err)
{
    struct query q = {label ? QUERY_VALUES : QUERY_NAMES,
                      label ? &s->selector : &(matcher_list){0},
                      s->time,
                      label,
                      .visit = add_name,
                      .context = values};
    enum query_result result = prometheus_ask(s->http, &q, err);
    ARRAY_SORT(*values, by_name);
    return result;
}

static int list_names(struct survey *s, string_list *names, struct error *err)
{
    struct error cause = {""};
    enum query_result result = list_values(s, NULL, names, &cause);
    if (result == QUERY_NOT_OFFERED)
        return error_set(err,
                         "no Prometheus API answers here (%s); give the URL that comes before "
                         "/api/v1, which for Mimir ends in "
                         "/prometheus. For an exporter's page, pipe curl into \"gpureap audit -\"",
                         cause.text);
    /* With a partial list of names, a whole exporter might go unread. */
    return result == QUERY_DONE ? 0 : error_set(err, "%s", cause.text);
}

static void copy_matchers(matcher_list *into, const matcher_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        matchers_add(into, from->items[i].label, from->items[i].match, from->items[i].value);
}

struct selection survey_select(const struct survey *s, const char *names)
{
    struct selection selection = {0};
    for (struct text rest = text_of(names); rest.length;) {
        struct text name = text_cut(&rest, '|');
        if (map_get(&s->names, name))
            string_list_format(&selection.names, "%.*s", (int)name.length, name.at);
    }
    copy_matchers(&selection.matchers, &s->cluster_selector);
    return selection;
}

static void add_maker(struct buffer *makers, const char *maker)
{
    if (!strstr(buffer_string(makers), maker))
        buffer_format(makers, "%s%s", makers->length ? ", " : "", maker);
}

static void select_gpus(struct survey *s, const string_list *names, check_list *checks)
{
    struct selection gpus = {0};
    struct buffer makers = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *exporter = metric_exporter(text_of(names->items[i]));
        if (exporter) {
            string_list_format(&gpus.names, "%s", names->items[i]);
            add_maker(&makers, exporter);
        }
    }
    copy_matchers(&gpus.matchers, &s->selector);
    s->has_gpus = gpus.names.count > 0;
    if (s->has_gpus)
        checks_add(checks, CHECK_OK, s->subject, NULL, "It has %zu metrics of GPUs, from %s.",
                   gpus.names.count, buffer_string(&makers));
    ARRAY_PUSH(s->selections, gpus);
    buffer_release(&makers);
}

static void select_counters(struct survey *s, const string_list *names,
                            const struct settings *settings, check_list *checks)
{
    struct selection counters = survey_select(s, ""),
                     mesh = survey_select(s, "istio_requests_total");
    struct buffer makers = {0};
    for (size_t i = 0; i < names->count; i++) {
        struct counter counter;
        if (!counter_find(settings, text_of(names->items[i]), &counter))
            continue;
        add_maker(&makers, counter.maker);
        if (strcmp(names->items[i], "istio_requests_total") != 0)
            string_list_format(&counters.names, "%s", names->items[i]);
    }
    mesh.namespace_label = "destination_workload_namespace";
    ARRAY_PUSH(s->selections, counters);
    ARRAY_PUSH(s->selections, mesh);
    if (makers.length)
        checks_add(checks, CHECK_OK, s->subject, NULL, "It has request counters from %s.",
                   buffer_string(&makers));
    for (size_t i = 0; i < settings->counters.count; i++)
        if (!strstr(buffer_string(&makers), settings->counters.items[i].metric))
            checks_add(
                checks, CHECK_LACKING, s->subject, NULL,
                "It has no metric named %s, which the configuration lists under \"requests\".",
                settings->counters.items[i].metric);
    buffer_release(&makers);
}

static void select_cluster_state(struct survey *s, check_list *checks)
{
    struct selection gpus = survey_select(s, "kube_pod_container_resource_requests|kube_pod_"
                                             "container_resource_limits|kube_node_status_capacity"),
                     ready = survey_select(s, "kube_node_status_condition"),
                     cordons = survey_select(s, "kube_node_spec_unschedulable");
    if (gpus.names.count)
        checks_add(checks, CHECK_OK, s->subject, NULL,
                   "It has kube-state-metrics, which tells of pods that are gone.");
    matchers_add(&gpus.matchers, "resource", MATCH_REGEX, GPU_RESOURCES);
    matchers_add(&ready.matchers, "condition", MATCH_EQUAL, "Ready");
    matchers_add(&ready.matchers, "status", MATCH_EQUAL, "true");
    ARRAY_PUSH(s->selections, gpus);
    ARRAY_PUSH(s->selections, ready);
    ARRAY_PUSH(s->selections, cordons);
}

/* Transfers come last, since they are asked for by the pods that the others named. */
static void select_progress(struct survey *s, const string_list *names,
                            const struct settings *settings, check_list *checks)
{
    struct selection gauges = survey_select(s, ""),
                     transfers = survey_select(s, GAUGE_TRANSFER_METRICS);
    for (size_t i = 0; i < names->count; i++) {
        enum gauge_role role = gauge_find(settings, text_of(names->items[i])).role;
        if (role && role != GAUGE_TRANSFER)
            string_list_format(&gauges.names, "%s", names->items[i]);
    }
    if (gauges.names.count)
        checks_add(checks, CHECK_OK, s->subject, NULL, "It has metrics of training, such as %s.",
                   gauges.names.items[0]);
    for (size_t i = 0; i < settings->gauges.count; i++)
        if (!map_get(&s->names, text_of(settings->gauges.items[i].metric)))
            checks_add(checks, CHECK_LACKING, s->subject, NULL,
                       "It has no metric named %s, which the configuration lists under "
                       "\"training_metrics\".",
                       settings->gauges.items[i].metric);
    if (map_get(&s->names, text_of(AGENT_LIVELY)))
        string_list_format(&gauges.names, AGENT_LIVELY);
    transfers.is_of_gpu_pods = true;
    ARRAY_PUSH(s->selections, gauges);
    ARRAY_PUSH(s->selections, transfers);
}

static bool try_streaming(struct survey *s)
{
    matcher_list nothing = {0};
    string_list ignored = {0};
    matchers_add(&nothing, "__name__", MATCH_EQUAL, "gpureap_probe");
    struct query q = {QUERY_STREAMED,
                      &nothing,
                      {s->time.to_ms - 1, s->time.to_ms},
                      .visit = add_name,
                      .context = &ignored};
    bool streams = prometheus_ask(s->http, &q, &(struct error){""}) == QUERY_DONE;
    matchers_release(&nothing);
    string_list_release(&ignored);
    return streams;
}

static int connect_to(struct survey *s, const struct prometheus_source *source, struct error *err)
{
    int rc = access_open(&source->access, NULL, &s->server, err);
    struct buffer subject = {0};
    if (s->server.url)
        prometheus_trim_url(s->server.url);
    buffer_format(&subject, "Prometheus%s%s", s->server.url ? " " : "",
                  s->server.url ? s->server.url : "");
    s->subject = buffer_take(&subject);
    if (rc < 0 || (source->selector && matchers_parse(&s->selector, source->selector, err) < 0))
        return -1;
    for (const struct matcher *m = s->selector.items;
         m && m < s->selector.items + s->selector.count; m++)
        if (text_is_any(text_of(m->label), "cluster|cluster_name"))
            matchers_add(&s->cluster_selector, m->label, m->match, m->value);
    s->http = http_open(&s->server);
    return 0;
}

int survey_take(struct survey *s, const struct prometheus_source *source,
                const struct settings *settings, struct span time, check_list *checks,
                struct error *err)
{
    string_list names = {0};
    s->time = time;
    int rc = connect_to(s, source, err) < 0 ? -1 : list_names(s, &names, err);
    if (rc == 0) {
        for (size_t i = 0; i < names.count; i++)
            map_put(&s->names, text_of(names.items[i]))->value = s;
        s->streams = source->remote_read && try_streaming(s);
        checks_add(checks, CHECK_OK, s->subject, NULL, "It answers, and gives raw samples by %s.",
                   s->streams ? "streamed remote read" : "range queries");
        select_gpus(s, &names, checks);
        select_counters(s, &names, settings, checks);
        select_cluster_state(s, checks);
        select_progress(s, &names, settings, checks);
    }
    string_list_release(&names);
    return rc;
}

void *survey_add_gpus(struct survey *s, struct map *uuids, void *value)
{
    static const char *const labels[] = {"UUID", "uuid", "gpu_uuid", "serial_number"};
    string_list values = {0};
    void *found = NULL;
    for (size_t i = 0; i < COUNT_OF(labels) && !values.count; i++)
        list_values(s, labels[i], &values, &(struct error){""});
    for (size_t i = 0; i < values.count; i++) {
        struct map_entry *entry = map_put(uuids, text_of(values.items[i]));
        found = entry->value && entry->value != value ? entry->value : found;
        entry->value = entry->value ? entry->value : value;
    }
    string_list_release(&values);
    return found;
}

void survey_release(struct survey *s)
{
    http_close(s->http);
    http_server_release(&s->server);
    matchers_release(&s->selector);
    matchers_release(&s->cluster_selector);
    selections_release(&s->selections);
    map_release(&s->names, NULL);
    free(s->subject);
}
