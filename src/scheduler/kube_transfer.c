#include "scheduler/kube_transfer.h"

#include "scheduler/kube_dra.h"
#include "scheduler/kube_owners.h"

enum { RECENT_TEXTS = 4093 };

struct transfer {
    const struct kube_cluster *from;
    struct kube_cluster *to;
    int64_t from_ms, doubt_ms;
    struct map hosts; /* Of the pods that were copied. */
    /* Most text recurs from pod to pod, and this saves looking it up. */
    struct {
        const char *theirs, *ours;
    } recent[RECENT_TEXTS];
};

static const char *keep(struct transfer *t, const char *text)
{
    size_t i = (uintptr_t)text % RECENT_TEXTS;
    if (t->recent[i].theirs != text) {
        t->recent[i].theirs = text;
        t->recent[i].ours = kube_keep(t->to, text);
    }
    return t->recent[i].ours;
}

static bool is_there(const struct transfer *t, struct kube_presence p)
{
    return !p.gone_ms || p.gone_ms > t->from_ms;
}

static kube_tags copy_tags(struct transfer *t, kube_tags tags)
{
    kube_tags copy = {NULL, tags.count, tags.count};
    copy.items = tags.count ? alloc_resize(NULL, tags.count, sizeof *copy.items) : NULL;
    for (size_t i = 0; i < tags.count; i++)
        copy.items[i] = (struct tag){keep(t, tags.items[i].key), keep(t, tags.items[i].value)};
    return copy;
}

static kube_amounts copy_amounts(struct transfer *t, kube_amounts amounts)
{
    kube_amounts copy = {0};
    for (size_t i = 0; i < amounts.count; i++)
        ARRAY_PUSH(
            copy, (struct kube_amount){keep(t, amounts.items[i].resource), amounts.items[i].count});
    return copy;
}

static struct kube_ref copy_ref(struct transfer *t, struct kube_ref r)
{
    return (struct kube_ref){keep(t, r.kind), keep(t, r.name), keep(t, r.uid), keep(t, r.group)};
}

static struct kube_object *copy_object(struct transfer *t, const struct kube_object *o)
{
    return kube_add_object(t->to, (struct kube_object){.namespace = keep(t, o->namespace),
                                                       .self = copy_ref(t, o->self),
                                                       .owner = copy_ref(t, o->owner),
                                                       .created_ms = o->created_ms,
                                                       .labels = copy_tags(t, o->labels),
                                                       .annotations = copy_tags(t, o->annotations),
                                                       .presence = o->presence});
}

static void copy_once(struct transfer *t, const struct kube_object *o)
{
    if (o && !kube_object(t->to, keep(t, o->namespace), copy_ref(t, o->self)))
        copy_object(t, o);
}

static const struct kube_object *find_namespace(const struct kube_cluster *c, const char *name)
{
    const char *kind = roster_kept(c->roster, text_of("Namespace"));
    return kind ? kube_object(c, NULL, (struct kube_ref){.kind = kind, .name = name}) : NULL;
}

static void copy_owners(struct transfer *t, const struct kube_pod *pod)
{
    struct kube_lineage lineage;
    kube_trace_owners(t->from, pod, &lineage);
    for (int i = 1; i < lineage.count; i++)
        copy_once(t, lineage.steps[i].object);
    copy_once(t, find_namespace(t->from, pod->object->namespace));
}

static void copy_requests(struct transfer *t, const struct kube_pod *from, struct kube_pod *to)
{
    to->requests = copy_amounts(t, from->requests);
    to->requests_claim = keep(t, from->requests_claim);
    for (size_t i = 0; i < from->resource_claims.count; i++)
        ARRAY_PUSH(to->resource_claims, keep(t, from->resource_claims.items[i]));
    for (size_t i = 0; i < from->past_devices.count; i++) {
        struct placement p = from->past_devices.items[i];
        p.host = NULL;
        p.uuid = keep(t, p.uuid);
        p.profile = keep(t, p.profile);
        ARRAY_PUSH(to->past_devices, p);
    }
}

static void copy_pod(struct transfer *t, const struct kube_pod *from)
{
    const struct kube_object *o = from->object;
    struct kube_pod pod = {.host = keep(t, from->host),
                           .image = keep(t, from->image),
                           .container = keep(t, from->container),
                           .held = from->held,
                           .waited = {from->waited.from_ms, MIN(from->waited.to_ms, t->doubt_ms)},
                           .may_last_ms = from->may_last_ms,
                           .owners_were_sought = from->owners_were_sought};
    if (pod.host && pod.held.to_ms > t->doubt_ms) {
        if (kube_pod(t->to, keep(t, o->namespace), keep(t, o->self.name), keep(t, o->self.uid)))
            return;
        if (kube_pod_stage(&pod) == 1)
            kube_pod_presume_end(&pod, t->doubt_ms, TIME_NEVER);
    }
    pod.object = copy_object(t, o);
    copy_requests(t, from, &pod);
    kube_add_pod(t->to, pod);
    copy_owners(t, from);
    map_put(&t->hosts, KUBE_KEY(from->host))->value = t;
}

static void copy_node(struct transfer *t, const struct kube_node *from)
{
    struct kube_node *to = kube_node(t->to, from->name);
    for (size_t i = 0; i < KUBE_TROUBLE_COUNT; i++) {
        const span_list *out = &from->troubles[i].out;
        for (size_t k = spans_after(out, t->from_ms); k < out->count; k++)
            ARRAY_PUSH(to->troubles[i].out, out->items[k]);
        int64_t since_ms = from->troubles[i].listed_since_ms,
                *ours_ms = &to->troubles[i].listed_since_ms;
        if (!to->is_listed || (since_ms && since_ms < *ours_ms))
            *ours_ms = since_ms;
    }
    for (size_t i = 0; i < from->past.count; i++) {
        struct past_units units = from->past.items[i];
        units.profile = keep(t, units.profile);
        ARRAY_PUSH(to->past, units);
    }
    if (to->is_listed)
        return;
    to->is_listed = true;
    to->address = keep(t, from->address);
    to->labels = copy_tags(t, from->labels);
    to->capacity = copy_amounts(t, from->capacity);
    to->has_undated_outage = from->has_undated_outage;
    to->presence = from->presence;
}

/* A pod that comes later needs its namespace, which will not be told of again. */
static void copy_namespaces(struct transfer *t)
{
    for (size_t i = 0; i < t->from->objects.count; i++) {
        const struct kube_object *o = t->from->objects.items[i];
        if (!o->namespace && is_there(t, o->presence) && o == find_namespace(t->from, o->self.name))
            copy_once(t, o);
    }
}

static void copy_services(struct transfer *t, const struct map_entry *entry)
{
    const kube_services *services = entry->value;
    const char *namespace = keep(t, kube_key_part(entry, 0));
    for (const struct kube_service *s = services->items; s && s < services->items + services->count;
         s++)
        if (is_there(t, s->presence))
            kube_add_service(
                t->to, namespace,
                (struct kube_service){keep(t, s->name), copy_tags(t, s->selector), s->presence});
}

static struct kube_device *copy_device(struct transfer *t, const struct kube_device *from)
{
    struct kube_device *to = kube_device(t->to, from->driver, from->pool, from->name);
    if (from->slice) {
        to->slice = keep(t, from->slice);
        to->uuid = keep(t, from->uuid);
        to->profile = keep(t, from->profile);
        to->presence = from->presence;
    }
    return to;
}

static void copy_offered_device(struct transfer *t, const struct map_entry *entry)
{
    const struct kube_device *d = entry->value;
    if (d->slice && !d->presence.gone_ms)
        copy_device(t, d);
}

static void copy_resource_claim(struct transfer *t, const struct map_entry *entry)
{
    const struct kube_resource_claim *from = entry->value;
    struct kube_resource_claim *to = alloc_zeroed(1, sizeof *to);
    to->wanted = from->wanted;
    to->presence = from->presence;
    for (size_t i = 0; i < from->devices.count; i++)
        ARRAY_PUSH(to->devices, copy_device(t, from->devices.items[i]));
    for (size_t i = 0; i < from->pods.count; i++)
        ARRAY_PUSH(to->pods, copy_ref(t, from->pods.items[i]));
    kube_set_resource_claim(t->to, keep(t, kube_key_part(entry, 0)),
                            keep(t, kube_key_part(entry, 1)), to);
}

static void copy_each(struct transfer *t, const struct map *map,
                      void (*copy)(struct transfer *t, const struct map_entry *entry))
{
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i] && map->slots[i]->value)
            copy(t, map->slots[i]);
}

void kube_transfer(const struct kube_cluster *from, int64_t from_ms, int64_t doubt_ms,
                   struct kube_cluster *to)
{
    struct transfer *t = alloc_zeroed(1, sizeof *t);
    t->from = from;
    t->to = to;
    t->from_ms = from_ms;
    t->doubt_ms = doubt_ms;
    for (size_t i = 0; i < from->pods.count; i++) {
        const struct kube_pod *pod = from->pods.items[i];
        if (MAX(MAX(pod->held.to_ms, pod->may_last_ms), pod->waited.to_ms) > MAX(from_ms, 0))
            copy_pod(t, pod);
    }
    for (size_t i = 0; i < from->nodes.count; i++) {
        const struct kube_node *node = from->nodes.items[i];
        if (is_there(t, node->presence) || map_get(&t->hosts, KUBE_KEY(node->name)))
            copy_node(t, node);
    }
    copy_namespaces(t);
    copy_each(t, &from->services_by_namespace, copy_services);
    copy_each(t, &from->devices, copy_offered_device);
    copy_each(t, &from->resource_claims, copy_resource_claim);
    map_release(&t->hosts, NULL);
    free(t);
}
