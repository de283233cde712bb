#include "scheduler/kube_saved.h"

#include "scheduler/kube_dra.h"
#include "scheduler/kube_metadata.h"
#include "scheduler/kube_node.h"
#include "scheduler/kube_pod.h"

struct reading {
    struct kube_cluster *cluster;
    struct input_counts *counts;
};

static bool is_json(struct text text)
{
    text = text_trim(text);
    return text_starts(text, "{") || text_starts(text, "[");
}

/* Whether the key, which has its quotes, comes with a value that starts with `opener`. */
static bool has_json_member(struct text text, const char *key, const char *opener)
{
    for (const char *at; (at = memmem(text.at, text.length, key, strlen(key)));) {
        text = text_trim(text_after(text, (size_t)(at - text.at) + strlen(key)));
        if (text_starts(text, ":") && text_starts(text_trim(text_after(text, 1)), opener))
            return true;
    }
    return false;
}

static bool is_yaml_object(struct text text)
{
    for (struct text rest = text; rest.length;) {
        struct text line = text_trim(text_cut(&rest, '\n'));
        if (!line.length || text_starts(line, "#") || text_starts(line, "---"))
            continue;
        line = text_after(line, text_starts(line, "- ") ? 2 : 0);
        return text_is_any(text_word(&line), "apiVersion:|kind:|items:|metadata:") &&
               text_has(text, "metadata:");
    }
    return false;
}

bool kube_recognises(struct text start)
{
    if (!is_json(start))
        return is_yaml_object(start);
    if (has_json_member(start, "\"kind\"", "\"PodList\""))
        return true;
    return has_json_member(start, "\"metadata\"", "{") &&
           (has_json_member(start, "\"apiVersion\"", "\"") ||
            has_json_member(start, "\"creationTimestamp\"", "\"") ||
            has_json_member(start, "\"containers\"", "["));
}

/* The API leaves the kind out of a list's items, and so do some programs that save them. */
static const char *find_kind(const struct kube_cluster *c, const struct kube_item *item)
{
    static const char *const shapes[][2] = {
        {"spec.containers", "Pod"}, {"status.capacity", "Node"}, {"status.phase", "Pod"}};
    struct text list_kind = text_of(tree_text_at(item->list, "kind"));
    if (tree_text_at(item->value, "kind"))
        return kube_keep_at(c, item->value, "kind");
    if (list_kind.length > strlen("List"))
        return roster_keep(c->roster,
                           (struct text){list_kind.at, list_kind.length - strlen("List")});
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (tree_at(item->value, shapes[i][0]))
            return shapes[i][1];
    return NULL;
}

/* Knative has a kind called Service too. */
static bool is_in_core_group(const struct kube_item *item)
{
    const char *version = tree_text_at(item->value, "apiVersion");
    version = version ? version : tree_text_at(item->list, "apiVersion");
    return !version || !strchr(version, '/');
}

/* These two give the reason for skipping the item, or NULL. */
static const char *read_pod(struct kube_cluster *c, const struct kube_item *item)
{
    if (!tree_length(tree_at(item->value, "spec.containers")))
        return "a pod without spec.containers";
    enum kube_pod_result result = kube_read_pod(c, item->value);
    if (result == KUBE_POD_WITHOUT_GPUS) /* It may own one that has some. */
        kube_read_metadata(c, "Pod", item->value);
    c->roster->knows_queue |= item->list != NULL;
    return result == KUBE_POD_BAD_QUANTITY ? "a number of GPUs that is not a whole number" : NULL;
}

static const char *read_object(struct kube_cluster *c, const struct kube_item *item)
{
    const char *kind = find_kind(c, item);
    if (!kind || !tree_text_at(item->value, "metadata.name"))
        return "not a Kubernetes object with a kind and a name";
    if (strcmp(kind, "Pod") == 0)
        return read_pod(c, item);
    if (strcmp(kind, "Node") == 0 && is_in_core_group(item))
        kube_read_node(c, item->value);
    else if (strcmp(kind, "Service") == 0 && is_in_core_group(item))
        kube_read_service(c, item->value);
    else if (strcmp(kind, "ResourceClaim") == 0)
        kube_read_resource_claim(c, item->value);
    else if (strcmp(kind, "ResourceSlice") == 0)
        kube_read_resource_slice(c, item->value);
    else if (strcmp(kind, "Secret") != 0)
        kube_read_metadata(c, kind, item->value);
    return NULL;
}

static int take_item(void *context, const struct kube_item *item, struct error *err)
{
    const struct reading *r = context;
    yajl_val value = item->value;
    if (kube_is(value, "kind", "Status") && kube_is(value, "status", "Failure"))
        return error_set(err, "it holds a refusal by the Kubernetes API: %.*s",
                         TEXT_ARG(text_of(tree_text_at(value, "message"))));
    if (!item->list && (YAJL_IS_NULL(value) || YAJL_IS_ARRAY(value) || tree_member(value, "items")))
        return 0;
    const char *why = read_object(r->cluster, item);
    if (why)
        input_counts_skip(r->counts, (struct damage){item->line, why});
    else
        r->counts->rows++;
    return input_counts_check(r->counts, err);
}

/* A list does not say when it was saved, but it was after all that it tells of. */
static void date_pods(struct kube_cluster *c, size_t first_object)
{
    int64_t latest_ms = 0;
    for (size_t i = first_object; i < c->objects.count; i++)
        latest_ms = MAX(latest_ms, c->objects.items[i]->created_ms);
    for (size_t i = 0; i < c->pods.count; i++) {
        struct kube_pod *pod = c->pods.items[i];
        if (pod->awaits_date)
            pod->saved_ms = MAX(pod->saved_ms, MAX(latest_ms, pod->held.from_ms));
        pod->awaits_date = false;
    }
}

int kube_read_saved(struct saved_output *saved, struct roster *roster, struct error *err)
{
    struct reading r = {kube_cluster(roster, NULL), &saved->counts};
    saved->format = is_json(saved->text) ? "Kubernetes JSON" : "Kubernetes YAML";
    size_t first_object = r.cluster->objects.count;
    int rc = kube_documents_read(saved->text, take_item, &r, err);
    date_pods(r.cluster, first_object);
    return rc;
}
