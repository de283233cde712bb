#include "engine/asides.h"

struct asides {
    struct slicer *peaks, *roll;
    holder_list called, before; /* In this slot, and in the one before. */
};

void asides_add_track(struct asides **a, const struct track *track, uint32_t holder)
{
    if (!*a) {
        *a = alloc_zeroed(1, sizeof **a);
        (*a)->peaks = slicer_create();
        (*a)->roll = slicer_create();
        (*a)->peaks->is_aside = (*a)->roll->is_aside = true;
    }
    bool is_peak = strcmp(track->labels[LABEL_ASIDE], ASIDE_PEAK) == 0;
    slicer_add_track(is_peak ? (*a)->peaks : (*a)->roll, track, SIGNAL_BIT(GRAPHICS),
                     is_peak ? NO_HOLDER : holder);
}

void asides_destroy(struct asides *a)
{
    if (!a)
        return;
    slicer_destroy(a->peaks);
    slicer_destroy(a->roll);
    free(a->called.items);
    free(a->before.items);
    free(a);
}

void asides_start(struct asides *a, const struct spool *spool, size_t buffer_bytes)
{
    slicer_start(a->peaks, spool, buffer_bytes);
    slicer_start(a->roll, spool, buffer_bytes);
}

int64_t asides_next_ms(const struct asides *a)
{
    int64_t peak_ms = slicer_next_ms(a->peaks), roll_ms = slicer_next_ms(a->roll);
    return MIN(peak_ms, roll_ms);
}

int asides_failure(const struct asides *a)
{
    return a->peaks->failure ? a->peaks->failure : a->roll->failure;
}

/* Whether all who were there have gone. While one stays, the slot's work may be its own. */
static bool is_handed_over(const struct asides *a)
{
    for (size_t i = 0; i < a->before.count; i++)
        for (size_t k = 0; k < a->called.count; k++)
            if (a->before.items[i] == a->called.items[k])
                return false;
    return a->before.count > 0;
}

void asides_take(const struct slicer *s, struct span time, struct slot *out, holder_list *holders)
{
    struct asides *a = s->asides;
    struct slot peaks, roll;
    holder_list spare = a->before;
    a->before = a->called;
    a->called = spare;
    a->called.count = 0;
    slicer_take(a->peaks, time.from_ms, time.to_ms, &peaks, &a->called);
    slicer_take(a->roll, time.from_ms, time.to_ms, &roll, &a->called);
    /* While the device cannot be read, those who were on it may be at work there. */
    for (size_t i = 0;
         !roll.signals && !(out->signals & SIGNALS_ACTIVITY) && i < a->roll->holders.count; i++)
        ARRAY_PUSH(a->called, a->roll->holders.items[i]);
    if (!out->signals)
        return;
    EACH_SIGNAL (i, peaks.signals ? out->signals & (SIGNAL_BIT(UTIL) | SIGNAL_BIT(GRAPHICS)) : 0)
        out->of[i].peak = MAX(out->of[i].peak, peaks.of[SIGNAL_GRAPHICS].peak);
    if (roll.signals && is_handed_over(a))
        slicer_keep_latest(s, out);
    for (size_t i = 0; i < a->called.count; i++)
        slicer_add_holder(holders, out->first_holder, a->called.items[i]);
    out->holder_count = (uint32_t)holders->count - out->first_holder;
}

void asides_take_untimed(const struct asides *a, size_t first_holder, holder_list *holders)
{
    for (size_t i = 0; i < a->roll->uses.count; i++)
        if (a->roll->uses.items[i].track->untimed)
            slicer_add_holder(holders, first_holder, a->roll->uses.items[i].holder);
}
