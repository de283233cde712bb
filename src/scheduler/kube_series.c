#include "scheduler/kube_series.h"

#include "scheduler/kube_metadata.h"
#include "scheduler/kube_resource.h"

/* Shards of kube-state-metrics are scraped at different moments. */
#define SCRAPE_SKEW_MS MINUTE_MS

static struct kube_view *find_view(kube_views *views, const char *label)
{
    for (size_t i = 0; i < views->count; i++)
        if (views->items[i].label == label)
            return &views->items[i];
    ARRAY_PUSH(*views, (struct kube_view){.label = label});
    return &views->items[views->count - 1];
}

/* A lone sample stands for a second, so that it is not lost as an empty span. */
static struct span span_of(int64_t first_ms, int64_t last_ms)
{
    return (struct span){first_ms, MAX(last_ms, first_ms + SECOND_MS)};
}

/* 0 if it has no sample. */
static int64_t last_sample_ms(const struct chronicle_series *s)
{
    return s->stretches.count ? s->stretches.items[s->stretches.count - 1].last_ms : 0;
}

/* Only these are read from a server throughout the period, and a file must give the same result. */
static bool shows_scrapes(const struct chronicle_series *s)
{
    return kube_series_is_request(s) ||
           kube_series_is(s, "kube_node_spec_unschedulable|kube_node_status_condition") ||
           (kube_series_is(s, "kube_node_status_capacity") &&
            kube_is_gpu_resource(chronicle_label(s, "resource")));
}

static bool names_lesser_owner(const struct chronicle_series *s)
{
    return text_is(text_of(chronicle_label(s, "owner_is_controller")), "false");
}

static int by_recency(const void *left, const void *right)
{
    const struct chronicle_series *a = *(const struct chronicle_series *const *)left,
                                  *b = *(const struct chronicle_series *const *)right;
    int order = ORDER(names_lesser_owner(a), names_lesser_owner(b));
    order = order ? order : ORDER(last_sample_ms(b), last_sample_ms(a));
    for (size_t i = 0; !order && i < MIN(a->label_count, b->label_count); i++)
        order = strcmp(a->labels[i].value, b->labels[i].value);
    return order ? order : ORDER(a->label_count, b->label_count);
}

/* Where scrapes are far apart each stands alone, and the next is not missed until it is due. */
static int64_t find_closing(const span_list *seen, int64_t end_ms)
{
    if (!seen->count)
        return TIME_NEVER;
    const struct span *last = &seen->items[seen->count - 1];
    int64_t interval_ms =
        seen->count > 1 && span_ms(*last) <= SECOND_MS ? last->from_ms - last[-1].from_ms : 0;
    return end_ms - last->to_ms > CHRONICLE_MOST_GAP_MS + MIN(interval_ms, HOUR_MS)
               ? TIME_NEVER
               : last->to_ms - SCRAPE_SKEW_MS + 1;
}

kube_views kube_views_of(const struct chronicle *chronicle, struct roster *roster)
{
    kube_views views = {0};
    int64_t end_ms = roster->sampled_until_ms;
    for (size_t i = 0; i < chronicle->series.count; i++) {
        const struct chronicle_series *s = chronicle->series.items[i];
        end_ms = MAX(end_ms, last_sample_ms(s));
        if (!text_starts(text_of(s->name), "kube_"))
            continue;
        struct kube_view *v = find_view(
            &views, roster_keep(roster, text_of(chronicle_label(s, "cluster|cluster_name"))));
        ARRAY_PUSH(v->series, s);
        ARRAY_PUSH(v->latest_first, s);
        for (size_t k = 0, count = shows_scrapes(s) ? s->stretches.count : 0; k < count; k++)
            spans_add(&v->seen,
                      span_of(s->stretches.items[k].first_ms, s->stretches.items[k].last_ms));
    }
    for (size_t i = 0; i < views.count; i++) {
        struct kube_view *v = &views.items[i];
        ARRAY_SORT(v->latest_first, by_recency);
        spans_tidy(&v->seen);
        v->closing_ms = find_closing(&v->seen, end_ms);
    }
    return views;
}

int64_t kube_view_silent_until(const struct kube_view *v, int64_t time_ms)
{
    size_t next = spans_after(&v->seen, time_ms + SCRAPE_SKEW_MS - 1);
    if (next == v->seen.count)
        return TIME_NEVER;
    int64_t heard_ms = v->seen.items[next].from_ms;
    return heard_ms - time_ms > CHRONICLE_MOST_GAP_MS ? heard_ms : 0;
}

bool kube_view_saw(const struct kube_view *v, struct span gap)
{
    return spans_overlap(&v->seen,
                         (struct span){gap.from_ms + SCRAPE_SKEW_MS, gap.to_ms - SCRAPE_SKEW_MS});
}

void kube_views_release(kube_views *views)
{
    for (size_t i = 0; i < views->count; i++) {
        free(views->items[i].series.items);
        free(views->items[i].latest_first.items);
        free(views->items[i].seen.items);
    }
    free(views->items);
}

bool kube_series_is_request(const struct chronicle_series *s)
{
    return kube_series_is(
               s, "kube_pod_container_resource_requests|kube_pod_container_resource_limits") &&
           kube_is_gpu_resource(chronicle_label(s, "resource")) && chronicle_label(s, KUBE_POD);
}

int kube_series_units(const struct chronicle_series *s)
{
    double value = s->stretches.count ? s->stretches.items[s->stretches.count - 1].last : 0;
    return value >= 1 && value <= KUBE_MOST_UNITS ? (int)value : 0;
}

void kube_series_times(const struct chronicle_series *s, bool above_zero, span_list *times)
{
    for (size_t i = 0; i < s->stretches.count; i++) {
        const struct stretch *part = &s->stretches.items[i];
        if (above_zero ? part->first > 0 : part->first == 0)
            spans_add(times, span_of(part->first_ms, part->last_ms));
        else if (above_zero ? part->last > 0 : part->last == 0)
            spans_add(times, span_of(part->last_ms, part->last_ms));
    }
}

void kube_series_tags(const struct kube_view *v, const struct chronicle_series *s,
                      const char *prefix, kube_tags *tags)
{
    for (size_t i = 0; i < s->label_count; i++) {
        struct series_label label = s->labels[i];
        if (text_starts(text_of(label.name), prefix) && label.value[0] &&
            !kube_tag(tags, label.name + strlen(prefix)))
            kube_add_tag(v->cluster, tags, label.name + strlen(prefix), label.value);
    }
}

void kube_series_owner(const struct kube_view *v, const struct chronicle_series *s,
                       struct kube_ref *owner)
{
    const char *kind = kube_label(v, s, "owner_kind|created_by_kind");
    const char *name = kube_label(v, s, "owner_name|created_by_name");
    if (kind && name && strcmp(kind, "<none>") != 0 && !owner->kind)
        *owner = (struct kube_ref){.kind = kind, .name = name};
}
