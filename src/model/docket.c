#include "model/docket.h"

enum { MOST_TURNS = 64 };

static bool continues(const struct booking *last, const struct booking *next)
{
    return last->key.run == next->key.run && last->verdict == next->verdict &&
           last->tenant == next->tenant && last->time.to_ms == next->time.from_ms &&
           (last->usage.gpu_ms * 2 > span_ms(last->time)) ==
               (next->usage.gpu_ms * 2 > span_ms(next->time));
}

bool docket_may_join(struct docket *d, struct span last, int64_t last_gpu_ms, struct span next,
                     int64_t next_gpu_ms)
{
    struct span day = calendar_day(d->zone, &d->day, next.from_ms);
    if (last.from_ms < day.from_ms || next.to_ms > day.to_ms || next.from_ms < last.from_ms)
        return false;
    /* The two shares of a GPU, over a common denominator. */
    int64_t then = last_gpu_ms * span_ms(next), now = next_gpu_ms * span_ms(last);
    return (last.to_ms == next.from_ms && llabs(then - now) <= now / 100) ||
           next.to_ms <= calendar_hour(day, last.from_ms).to_ms;
}

/* In a whole audit, sharers and gaps may take turns on a device for months. */
static struct booking *find_continued(struct docket *d, const struct booking *b)
{
    size_t at = d->latest[b->device];
    if (!d->is_whole)
        return at && continues(&d->bookings.items[at - 1], b) ? &d->bookings.items[at - 1] : NULL;
    for (int i = 0; at && i < MOST_TURNS; i++, at = d->bookings.items[at - 1].former) {
        struct booking *last = &d->bookings.items[at - 1];
        if (last->key.run == b->key.run && last->verdict == b->verdict && last->tenant == b->tenant)
            return docket_may_join(d, last->time, last->usage.gpu_ms, b->time, b->usage.gpu_ms)
                       ? last
                       : NULL;
    }
    return NULL;
}

void docket_add(struct docket *d, struct booking b)
{
    bool is_slotwise = b.verdict >= VERDICT_UNKNOWN;
    if (!b.usage.gpu_ms && !b.usage.energy_mj)
        return;
    if (b.verdict == VERDICT_UNKNOWN)
        b.usage.util_ms = b.usage.util_known_ms = b.usage.sm_ms = b.usage.sm_known_ms = 0;
    b.open = d->closing && !is_slotwise;
    b.former = d->latest[b.device];
    struct booking *last = is_slotwise ? find_continued(d, &b) : NULL;
    if (last) {
        usage_add(&last->usage, &b.usage);
        last->time.to_ms = MAX(last->time.to_ms, b.time.to_ms);
        return;
    }
    ARRAY_PUSH(d->bookings, b);
    if (is_slotwise)
        d->latest[b.device] = d->bookings.count;
}

int64_t docket_take_ids(struct docket *d, int count)
{
    int64_t first = d->take_ids ? d->take_ids(d->ids_context, count) : d->next_id;
    d->next_id = first + count;
    return first;
}

void docket_release(struct docket *d)
{
    buffer_release(&d->state_after);
    free(d->bookings.items);
    free(d->holds.items);
    free(d->draws.items);
    free(d->levels.items);
    free(d->latest_levels);
    free(d->latest);
}

int episode_key_order(const struct episode_key *a, const struct episode_key *b)
{
    if (a->run != b->run)
        return ORDER(a->run, b->run);
    if (a->part != b->part)
        return ORDER(a->part, b->part);
    return a->hold != b->hold ? ORDER(a->hold, b->hold) : ORDER(a->since_ms, b->since_ms);
}
