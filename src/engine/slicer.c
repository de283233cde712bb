#include "engine/slicer.h"

#include <errno.h>

#include "engine/asides.h"
#include "engine/steady.h"

struct slicer *slicer_create(void)
{
    return alloc_zeroed(1, sizeof(struct slicer));
}

void slicer_destroy(struct slicer *s)
{
    if (!s)
        return;
    for (size_t i = 0; i < s->open.count; i++)
        cursor_close(&s->open.items[i].cursor);
    asides_destroy(s->asides);
    free(s->all_gauges);
    free(s->uses.items);
    free(s->waiting.items);
    free(s->open.items);
    free(s->holders.items);
    free(s);
}

void slicer_add_track(struct slicer *s, const struct track *track, signal_set signals,
                      uint32_t holder)
{
    signals &= track->signals;
    if (track->labels[LABEL_ASIDE] && !s->is_aside) {
        if (signals)
            asides_add_track(&s->asides, track, holder);
        return;
    }
    ARRAY_PUSH(s->uses, (struct use){track, signals, holder});
    for (size_t i = 0; signals && i < track->strands.count; i++)
        ARRAY_PUSH(s->waiting,
                   (struct feed){.stored = track->signals,
                                 .signals = signals,
                                 .cell_count = (uint32_t)fragment_count_cells(track->signals),
                                 .holder = holder,
                                 .last_ms = TIME_NONE,
                                 .strand = &track->strands.items[i]});
    s->signals |= track->samples ? signals : 0;
}

static int by_latest_start(const void *a, const void *b)
{
    return ORDER(((const struct feed *)b)->strand->first_ms,
                 ((const struct feed *)a)->strand->first_ms);
}

/* Until a signal has intervals of its own, its mean interval stands in for the usual one. */
static int32_t mean_interval_ms(const struct slicer *s, unsigned signal)
{
    int64_t samples = 0, first_ms = TIME_NEVER, last_ms = TIME_NONE;
    for (const struct use *u = s->uses.items; u && u < s->uses.items + s->uses.count; u++) {
        if (!signal_in(u->signals, signal) || !u->track->samples)
            continue;
        samples += u->track->samples;
        first_ms = MIN(first_ms, u->track->first_ms);
        last_ms = MAX(last_ms, u->track->last_ms);
    }
    /* Copies of a series, one for each sharer, do not make it denser. */
    for (const struct use *u = s->uses.items; u && u < s->uses.items + s->uses.count; u++)
        if (signal_in(u->signals, signal) && u->track->samples && u->track->first_ms == first_ms &&
            u->track->last_ms == last_ms && samples % u->track->samples == 0 &&
            u->holder != NO_HOLDER)
            samples = u->track->samples;
    /* Erring short, so that the one long gap of a short series is not taken for the usual. */
    return samples > 1 ? (int32_t)MIN((last_ms - first_ms) / samples, DAY_MS) : 0;
}

/* The interval at which each replica samples the signal; 0 unless there are several. */
static int32_t replica_interval_ms(const struct slicer *s, unsigned signal)
{
    const struct track *first = NULL;
    int64_t least_ms = DAY_MS;
    bool several = false;
    for (const struct use *u = s->uses.items; u && u < s->uses.items + s->uses.count; u++) {
        const struct track *t = u->track;
        if (!signal_in(u->signals, signal) || t->samples < GAUGE_INTERVALS)
            continue;
        first = first ? first : t;
        several |= t->labels[LABEL_REPLICA] != first->labels[LABEL_REPLICA];
        least_ms = MIN(least_ms, (t->last_ms - t->first_ms) / t->samples);
    }
    return several ? (int32_t)least_ms : 0;
}

void slicer_start(struct slicer *s, const struct spool *spool, size_t buffer_bytes)
{
    s->spool = spool;
    s->buffer_bytes = buffer_bytes;
    ARRAY_SORT(s->waiting, by_latest_start);
    if (s->asides)
        asides_start(s->asides, spool, buffer_bytes);
}

static void open_gauges(struct slicer *s)
{
    struct gauge *next = s->all_gauges =
        alloc_zeroed((size_t)__builtin_popcount(s->signals), sizeof *next);
    EACH_SIGNAL (i, s->signals) {
        s->gauges[i] = next++;
        s->gauges[i]->replica_interval_ms = replica_interval_ms(s, i);
        int32_t interval_ms = mean_interval_ms(s, i);
        for (int k = 0; k < GAUGE_INTERVALS; k++)
            s->gauges[i]->intervals_ms[k] = interval_ms;
    }
}

struct slicer *slicer_copy(const struct slicer *s, signal_set signals)
{
    struct slicer *copy = slicer_create();
    for (size_t i = 0; i < s->uses.count; i++)
        slicer_add_track(copy, s->uses.items[i].track, s->uses.items[i].signals & signals,
                         NO_HOLDER);
    slicer_start(copy, s->spool, 32 << 10);
    return copy;
}

static inline int64_t next_start_ms(const struct slicer *s)
{
    return s->waiting.count ? s->waiting.items[s->waiting.count - 1].strand->first_ms : TIME_NEVER;
}

int64_t slicer_next_ms(const struct slicer *s)
{
    int64_t next_ms = s->standing ? s->taken_ms : next_start_ms(s);
    for (size_t i = 0; i < s->open.count; i++)
        next_ms = MIN(next_ms, s->open.items[i].cursor.head.first_ms);
    return s->asides ? MIN(next_ms, asides_next_ms(s->asides)) : next_ms;
}

/* Closes the feeds that have ended, and opens those near enough for a sample to stand until them.
 */
static void renew_feeds(struct slicer *s, int64_t horizon_ms)
{
    if (!s->all_gauges)
        open_gauges(s);
    while (next_start_ms(s) <= horizon_ms) {
        struct feed feed = s->waiting.items[--s->waiting.count];
        if (cursor_open(&feed.cursor, s->spool, feed.strand, s->buffer_bytes) < 0)
            s->failure = errno;
        ARRAY_PUSH(s->open, feed);
    }
    size_t kept = 0;
    s->steady = NULL;
    for (size_t i = 0; i < s->open.count; i++) {
        struct feed *feed = &s->open.items[i];
        if (feed->cursor.head.first_ms == TIME_NEVER) {
            cursor_close(&feed->cursor);
            continue;
        }
        s->open.items[kept++] = *feed;
    }
    s->open.count = kept;
}

static inline void add_piece(struct slicer *s, unsigned signal, const struct piece *p,
                             int64_t from_ms, int64_t to_ms)
{
    struct gauge *g = s->gauges[signal];
    if (!signal_in(s->present, signal))
        gauge_start_slot(g, from_ms, to_ms, false);
    s->saw_conflict |= gauge_add(g, p, signal == SIGNAL_ENERGY, to_ms);
}

/* Returns whether the feed has ended. */
static inline bool take_fragment(struct slicer *s, struct feed *feed, int64_t from_ms,
                                 int64_t to_ms)
{
    const struct fragment_head head = feed->cursor.head;
    struct fragment_cells cells = fragment_cells_at(&head, feed->cursor.at, feed->cell_count);
    struct piece p = piece_of(&head);
    EACH_SIGNAL (i, feed->stored & ~SIGNAL_BIT(ENERGY)) {
        struct fragment_cell cell = fragment_take_cell(&head, &cells);
        p.area = cell.area;
        p.last = cell.last;
        p.peak = cell.peak;
        if (signal_in(feed->signals, i))
            add_piece(s, i, &p, from_ms, to_ms);
    }
    if (signal_in(feed->signals, SIGNAL_ENERGY)) {
        p = energy_piece_at(&feed->cursor);
        add_piece(s, SIGNAL_ENERGY, &p, from_ms, to_ms);
    }
    s->present |= feed->signals;
    feed->last_ms = p.last_ms;
    if (cursor_advance(&feed->cursor, s->spool) < 0)
        s->failure = errno;
    return feed->cursor.head.first_ms == TIME_NEVER;
}

void slicer_add_holder(holder_list *list, size_t start, uint32_t holder)
{
    size_t at = start;
    while (at < list->count && list->items[at] < holder)
        at++;
    if (holder == NO_HOLDER || (at < list->count && list->items[at] == holder))
        return;
    ARRAY_PUSH(*list, holder);
    memmove(list->items + at + 1, list->items + at, (list->count - 1 - at) * sizeof holder);
    list->items[at] = holder;
}

/* The signals that are sampled before `to_ms`. */
static signal_set survey_feeds(struct slicer *s, int64_t to_ms)
{
    signal_set sampled = 0;
    s->overlapping = false;
    for (const struct feed *feed = s->open.items; feed && feed < s->open.items + s->open.count;
         feed++) {
        signal_set signals = feed->cursor.head.first_ms < to_ms ? feed->signals : 0;
        s->overlapping |= (sampled & signals) != 0;
        sampled |= signals;
    }
    return sampled;
}

/* Whether one signal is sampled in the slot under two holders. One holder's feeds may overlap
 * merely because a scrape was cut in two, which must change nothing. */
static bool is_contested(const struct slicer *s, int64_t from_ms)
{
    for (size_t i = 0; s->overlapping && i < s->open.count; i++) {
        const struct feed *feed = &s->open.items[i];
        for (const struct feed *other = s->open.items; feed->last_ms >= from_ms && other < feed;
             other++)
            if (other->last_ms >= from_ms && other->holder != feed->holder &&
                other->signals & feed->signals)
                return true;
    }
    return false;
}

/* Whether the feed's holder gave way to another during the slot, and is not about to return. */
static bool has_left(const struct slicer *s, const struct feed *feed, signal_set telling,
                     int64_t to_ms)
{
    int64_t own_ms = TIME_NONE, others_ms = TIME_NONE;
    for (const struct feed *other = s->open.items; other && other < s->open.items + s->open.count;
         other++) {
        if (!(other->signals & telling))
            continue;
        if (other->holder != feed->holder)
            others_ms = MAX(others_ms, other->last_ms);
        else if (other->cursor.head.first_ms < to_ms + 2 * MINUTE_MS)
            return false;
        else
            own_ms = MAX(own_ms, other->last_ms);
    }
    return others_ms > own_ms + SECOND_MS / 2;
}

static uint64_t hash_holders(const holder_list *list)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < list->count; i++)
        hash = hash * 1000003 + list->items[i] + 1;
    return hash;
}

/* The labels on the latest samples of activity say who holds the device. Returns whether that
 * changed after the slot began. */
static bool update_holders(struct slicer *s, signal_set sampled, int64_t from_ms, int64_t to_ms)
{
    signal_set telling = s->signals & SIGNALS_ACTIVITY ? s->signals & SIGNALS_ACTIVITY : s->signals;
    if (!(sampled & telling))
        return false;
    bool contested = is_contested(s, from_ms);
    uint64_t before = hash_holders(&s->holders);
    s->holders.count = 0;
    for (const struct feed *feed = s->open.items; feed && feed < s->open.items + s->open.count;
         feed++)
        if (feed->holder != NO_HOLDER && feed->last_ms >= from_ms && feed->signals & telling &&
            !(contested && has_left(s, feed, telling, to_ms)))
            slicer_add_holder(&s->holders, 0, feed->holder);
    return hash_holders(&s->holders) != before && (contested || s->standing & telling);
}

static struct feed *earliest_feed(struct slicer *s, int64_t to_ms)
{
    struct feed *best = NULL;
    for (struct feed *feed = s->open.items; feed && feed < s->open.items + s->open.count; feed++)
        if (feed->cursor.head.first_ms < to_ms &&
            (!best || fragment_precedes(&feed->cursor.head, &best->cursor.head)))
            best = feed;
    return best;
}

/* Returns whether any feed has ended. */
static bool take_fragments(struct slicer *s, int64_t from_ms, int64_t to_ms)
{
    bool some_ended = false;
    struct feed *feed = s->open.items, *end = feed + s->open.count;
    for (;;) {
        while (!s->overlapping && feed < end && feed->cursor.head.first_ms >= to_ms)
            feed++;
        struct feed *next = s->overlapping ? earliest_feed(s, to_ms) : feed < end ? feed : NULL;
        if (!next)
            return some_ended;
        some_ended |= take_fragment(s, next, from_ms, to_ms);
    }
}

static void flush_gauges(struct slicer *s, signal_set sampled, int64_t to_ms)
{
    int64_t next_ms[SIGNAL_COUNT], energy[2] = {0};
    for (int i = 0; i < SIGNAL_COUNT; i++)
        next_ms[i] = TIME_NEVER;
    for (const struct feed *feed = s->open.items; feed && feed < s->open.items + s->open.count;
         feed++) {
        int64_t start_ms = feed->cursor.head.first_ms;
        if (signal_in(feed->signals, SIGNAL_ENERGY) && start_ms < next_ms[SIGNAL_ENERGY])
            fragment_energy(&feed->cursor.head, feed->cursor.at, energy);
        EACH_SIGNAL (i, feed->signals)
            next_ms[i] = MIN(next_ms[i], start_ms);
    }
    EACH_SIGNAL (i, sampled & ~SIGNAL_BIT(ENERGY))
        gauge_flush(s->gauges[i], false, next_ms[i], 0, to_ms);
    if (signal_in(sampled, SIGNAL_ENERGY))
        gauge_flush(s->gauges[SIGNAL_ENERGY], true, next_ms[SIGNAL_ENERGY], energy[0], to_ms);
}

static inline int32_t mean_of(const struct gauge *g)
{
    /* Dividing by a constant is several times quicker. */
    if (g->seen_ms == MINUTE_MS)
        return (int32_t)((uint64_t)(g->area + MINUTE_MS / 2) / MINUTE_MS);
    return g->seen_ms ? (int32_t)((g->area + g->seen_ms / 2) / g->seen_ms) : g->peak;
}

static void write_slot(struct slicer *s, int64_t to_ms, struct slot *out)
{
    const struct gauge *lead = NULL;
    s->standing = 0;
    EACH_SIGNAL (i, s->present) {
        const struct gauge *g = s->gauges[i];
        s->standing |= (signal_set)(g->until_ms > to_ms) << i;
        if (i == SIGNAL_ENERGY) {
            out->energy_ms = g->seen_ms;
            out->energy_mj = (g->area + SECOND_MS / 2) / SECOND_MS;
            continue;
        }
        out->of[i].mean = signal_in(SIGNALS_BY_LATEST, i) ? (int32_t)g->level : mean_of(g);
        out->of[i].peak = g->peak;
        if (!lead || (signal_in(SIGNALS_ACTIVITY, i) && g->seen_ms > lead->seen_ms))
            lead = g;
    }
    lead = lead ? lead : s->gauges[SIGNAL_ENERGY];
    out->seen_ms = s->present & SIGNALS_ACTIVITY ? lead->seen_ms : 0;
    out->power_ms = signal_in(s->present, SIGNAL_POWER) ? s->gauges[SIGNAL_POWER]->seen_ms : 0;
    out->from_ms = lead->from_ms;
    out->to_ms = lead->to_ms;
    out->interval_ms = gauge_recent_interval_ms(lead, 1);
}

void slicer_keep_latest(const struct slicer *s, struct slot *out)
{
    EACH_SIGNAL (i, out->signals & ~SIGNAL_BIT(ENERGY))
        out->of[i].mean = out->of[i].peak = (int32_t)s->gauges[i]->level;
}

static void take_any_slot(struct slicer *s, int64_t from_ms, int64_t to_ms, struct slot *out)
{
    s->present = s->standing;
    EACH_SIGNAL (i, s->standing)
        gauge_start_slot(s->gauges[i], from_ms, to_ms, true);

    signal_set sampled = survey_feeds(s, to_ms);
    bool handed_over = false;
    if (sampled) {
        bool some_ended = take_fragments(s, from_ms, to_ms);
        handed_over = update_holders(s, sampled, from_ms, to_ms);
        if (some_ended)
            renew_feeds(s, TIME_NONE);
        flush_gauges(s, sampled, to_ms);
    }
    s->steady = sampled ? steady_find_leader(s, from_ms) : NULL;
    out->signals = s->present;
    out->seen_ms = out->power_ms = out->energy_ms = 0;
    out->energy_mj = 0;
    if (!s->present)
        return;
    s->latest = s->present | (s->present & SIGNALS_ACTIVITY ? 0 : s->latest);
    write_slot(s, to_ms, out);
    slot_keep_means(out);
    if (handed_over)
        slicer_keep_latest(s, out);
}

void slicer_take(struct slicer *s, int64_t from_ms, int64_t to_ms, struct slot *out,
                 holder_list *holders)
{
    if (next_start_ms(s) <= to_ms + GAUGE_MOST_STANDING_MS)
        renew_feeds(s, to_ms + GAUGE_MOST_STANDING_MS);
    if (!steady_take(s, from_ms, to_ms, out))
        take_any_slot(s, from_ms, to_ms, out);
    s->taken_ms = to_ms;
    out->first_holder = (uint32_t)holders->count;
    out->holder_count = (uint32_t)s->holders.count;
    for (size_t i = 0; out->signals && i < s->holders.count; i++)
        ARRAY_PUSH(*holders, s->holders.items[i]);
    if (s->asides)
        asides_take(s, (struct span){from_ms, to_ms}, out, holders);
}

void slicer_take_untimed(const struct slicer *s, struct slot *out, holder_list *holders)
{
    int64_t sums[SIGNAL_ENERGY] = {0}, counts[SIGNAL_ENERGY] = {0};
    *out = (struct slot){
        .from_ms = TIME_NONE, .to_ms = TIME_NONE, .first_holder = (uint32_t)holders->count};
    for (size_t k = 0; !s->signals && k < s->uses.count; k++) {
        const struct use *u = &s->uses.items[k];
        const struct untimed *samples = u->track->untimed;
        if (!samples)
            continue;
        slicer_add_holder(holders, out->first_holder, u->holder);
        out->signals |= u->signals;
        EACH_SIGNAL (i, u->signals & ~SIGNAL_BIT(ENERGY)) {
            sums[i] += samples->sums[i];
            counts[i] += samples->count;
            out->of[i].mean = (int32_t)((sums[i] + counts[i] / 2) / counts[i]);
            out->of[i].peak = MAX(out->of[i].peak, samples->peaks[i]);
        }
    }
    slot_keep_means(out);
    if (s->asides && out->signals)
        asides_take_untimed(s->asides, out->first_holder, holders);
    out->holder_count = (uint32_t)holders->count - out->first_holder;
}

void slicer_take_latest(const struct slicer *s, struct slot *out)
{
    holder_list holders = {0};
    slicer_take_untimed(s, out, &holders);
    free(holders.items);
    out->signals |= s->latest;
    EACH_SIGNAL (i, s->latest & ~SIGNAL_BIT(ENERGY))
        out->of[i].mean = out->of[i].peak = (int32_t)s->gauges[i]->level;
}

bool slicer_saw_conflict(const struct slicer *s)
{
    return s->saw_conflict;
}

int slicer_failure(const struct slicer *s)
{
    return s->failure || !s->asides ? s->failure : asides_failure(s->asides);
}
