#include "base/span.h"

void spans_add(span_list *list, struct span s)
{
    struct span *last = list->count ? &list->items[list->count - 1] : NULL;
    if (s.from_ms >= s.to_ms)
        return;
    if (last && s.from_ms >= last->from_ms && s.from_ms <= last->to_ms)
        last->to_ms = MAX(last->to_ms, s.to_ms);
    else
        ARRAY_PUSH(*list, s);
}

static int by_start(const void *a, const void *b)
{
    return ORDER(((const struct span *)a)->from_ms, ((const struct span *)b)->from_ms);
}

void spans_tidy(span_list *list)
{
    ARRAY_SORT(*list, by_start);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept && list->items[i].from_ms <= list->items[kept - 1].to_ms)
            list->items[kept - 1].to_ms = MAX(list->items[kept - 1].to_ms, list->items[i].to_ms);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

size_t spans_after(const span_list *list, int64_t time_ms)
{
    size_t at;
    ARRAY_BISECT(*list, at, list->items[at].to_ms <= time_ms);
    return at;
}

bool spans_overlap(const span_list *list, struct span s)
{
    size_t i = spans_after(list, s.from_ms);
    return i < list->count && list->items[i].from_ms < s.to_ms && s.from_ms < s.to_ms;
}

int64_t spans_overlap_ms(const span_list *list, struct span s)
{
    int64_t total_ms = 0;
    for (size_t i = spans_after(list, s.from_ms);
         i < list->count && list->items[i].from_ms < s.to_ms; i++)
        total_ms += span_ms(span_common(list->items[i], s));
    return total_ms;
}

void spans_subtract(span_list *list, const span_list *other)
{
    span_list left = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct span s = list->items[i];
        for (size_t k = spans_after(other, s.from_ms);
             k < other->count && other->items[k].from_ms < s.to_ms; k++) {
            spans_add(&left, (struct span){s.from_ms, other->items[k].from_ms});
            s.from_ms = other->items[k].to_ms;
        }
        spans_add(&left, s);
    }
    free(list->items);
    *list = left;
}
