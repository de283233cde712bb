#include "engine/holders.h"

#include "base/number.h"
#include "model/agent_names.h"

/* The agent may know only a pod's UID, which then stands for its name. */
static const char *pod_of(const struct holders *h, const struct track *t)
{
    const char *pod = t->labels[LABEL_POD];
    if (!pod)
        return t->labels[LABEL_POD_UID];
    return t->labels[LABEL_EXPORTER_POD] || !map_get(&h->exporter_pods, text_of(pod)) ? pod : NULL;
}

static bool names_process(const struct track *t)
{
    return t->labels[LABEL_HOLDER] && t->labels[LABEL_HOST];
}

static bool is_system(const struct track *t)
{
    return text_is(text_of(t->labels[LABEL_HOLDER_KIND]), AGENT_KIND_SYSTEM);
}

/* 0 if it is not known. */
static int64_t find_started_ms(const struct track *t)
{
    int64_t seconds;
    return number_parse_whole(text_of(t->labels[LABEL_HOLDER_STARTED]), 9999999999, &seconds)
               ? seconds * SECOND_MS
               : 0;
}

/* Builds the holder's id in h->id; false if the track names none. */
static bool write_id(struct holders *h, const struct track *t)
{
    const char *const *labels = t->labels, *pod = pod_of(h, t), *job = labels[LABEL_JOB];
    h->id.length = 0;
    if (labels[LABEL_CLUSTER])
        buffer_format(&h->id, "%s/", labels[LABEL_CLUSTER]);
    if (names_process(t)) {
        buffer_format(&h->id, "%s/%s@%s", labels[LABEL_HOST], labels[LABEL_HOLDER],
                      is_system(t) ? AGENT_KIND_SYSTEM : instant_rfc3339(find_started_ms(t)).text);
        return true;
    }
    if (!pod) {
        buffer_format(&h->id, "job:%s", job ? job : "");
        return job && strcmp(job, "0") != 0;
    }
    if (labels[LABEL_NAMESPACE])
        buffer_format(&h->id, "%s/", labels[LABEL_NAMESPACE]);
    buffer_add_string(&h->id, pod);
    if (labels[LABEL_POD_UID] && labels[LABEL_POD])
        buffer_format(&h->id, "@%s", labels[LABEL_POD_UID]);
    return true;
}

/* Of differing labels the first in order is kept, so that the order of the input does not matter.
 */
static void offer(const char **kept, const char *label, struct audit *audit)
{
    if (label && (!*kept || strcmp(label, *kept) < 0))
        *kept = audit_keep(audit, label);
}

static void describe_process(struct holder *holder, struct holders *h, const struct track *t,
                             struct audit *audit)
{
    struct workload *w = &holder->workload;
    struct text kind = text_of(t->labels[LABEL_HOLDER_KIND]);
    holder->is_system = is_system(t);
    w->hold = text_is(kind, AGENT_KIND_CONTAINER) ? HOLD_CONTAINER : HOLD_PROCESS;
    w->name = audit_keep(audit, t->labels[LABEL_HOLDER]);
    w->cluster = audit_keep(audit, t->labels[LABEL_CLUSTER]);
    offer(&w->owner, t->labels[LABEL_USER], audit);
    h->id.length = 0;
    buffer_format(&h->id, "%s/%s", t->labels[LABEL_HOST], w->name);
    w->terms.unit = holder->unit = audit_keep(audit, buffer_string(&h->id));
    offer(&w->terms.unit_uid, t->labels[LABEL_HOLDER_ID], audit);
    w->terms.started_ms = find_started_ms(t);
}

static void describe(struct holder *holder, const struct holders *h, const struct track *t,
                     struct audit *audit)
{
    struct workload *w = &holder->workload;
    const char *pod = pod_of(h, t);
    w->hold = pod ? HOLD_POD : HOLD_JOB;
    offer(&w->name, pod ? pod : t->labels[LABEL_JOB], audit);
    holder->unit = w->name;
    offer(&w->cluster, t->labels[LABEL_CLUSTER], audit);
    offer(&holder->account, t->labels[LABEL_ACCOUNT], audit);
    offer(&holder->uid, pod ? t->labels[LABEL_POD_UID] : NULL, audit);
    offer(&w->owner, t->labels[LABEL_USER], audit);
    offer(&w->namespace, pod ? t->labels[LABEL_NAMESPACE] : NULL, audit);
    offer(&holder->partition, t->labels[LABEL_PARTITION], audit);
}

static int by_id(const void *a, const void *b)
{
    return strcmp(((const struct holder *)a)->workload.id, ((const struct holder *)b)->workload.id);
}

void holders_collect(struct holders *h, const track_list *tracks, const struct map *exporters,
                     struct audit *audit)
{
    *h = (struct holders){0};
    for (size_t i = 0; i < tracks->count; i++) {
        const char *const *labels = tracks->items[i]->labels,
                          *exporter = labels[LABEL_EXPORTER_POD];
        if (!exporter && exporters->count && map_get(exporters, text_of(labels[LABEL_POD])))
            exporter = labels[LABEL_POD];
        if (exporter)
            map_put(&h->exporter_pods, text_of(exporter))->value = h;
    }

    for (size_t i = 0; i < tracks->count; i++) {
        if (!write_id(h, tracks->items[i]))
            continue;
        struct map_entry *entry = map_put(&h->by_id, text_of(buffer_string(&h->id)));
        if (!entry->value)
            ARRAY_PUSH(h->list, (struct holder){.workload.id = audit_keep(audit, entry->key)});
        entry->value = h;
    }
    ARRAY_SORT(h->list, by_id);
    for (size_t i = 0; i < h->list.count; i++)
        map_put(&h->by_id, text_of(h->list.items[i].workload.id))->value = &h->list.items[i];

    for (size_t i = 0; i < tracks->count; i++) {
        uint32_t found = holders_find(h, tracks->items[i]);
        if (found != NO_HOLDER && names_process(tracks->items[i]))
            describe_process(&h->list.items[found], h, tracks->items[i], audit);
        else if (found != NO_HOLDER)
            describe(&h->list.items[found], h, tracks->items[i], audit);
    }
}

uint32_t holders_find(struct holders *h, const struct track *t)
{
    if (!write_id(h, t))
        return NO_HOLDER;
    const struct holder *holder = map_get(&h->by_id, text_of(buffer_string(&h->id)));
    return (uint32_t)(holder - h->list.items);
}

void holders_release(struct holders *h)
{
    free(h->list.items);
    map_release(&h->by_id, NULL);
    map_release(&h->exporter_pods, NULL);
    buffer_release(&h->id);
}
