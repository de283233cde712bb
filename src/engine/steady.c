#include "engine/steady.h"

#include <errno.h>

/* The feed that alone fills the slot with one fragment, as it filled the last, and goes on within
 * a minute; else NULL. Sets *next to the fragment that follows. */
static struct feed *find_steady_feed(struct slicer *s, int64_t from_ms, int64_t to_ms,
                                     struct fragment_head *next)
{
    struct feed *lone = NULL;
    int64_t others_ms = TIME_NEVER;
    for (struct feed *feed = s->open.items; feed && feed < s->open.items + s->open.count; feed++) {
        if (!lone && feed->cursor.head.first_ms < to_ms)
            lone = feed;
        else
            others_ms = MIN(others_ms, feed->cursor.head.first_ms);
    }
    if (!lone || lone != s->steady || to_ms - from_ms != MINUTE_MS ||
        !cursor_peek(&lone->cursor, next))
        return NULL;
    int64_t gap_ms = next->first_ms - lone->cursor.head.first_ms - lone->cursor.head.span_ms;
    return next->first_ms >= to_ms && gap_ms <= MINUTE_MS && next->first_ms < others_ms ? lone
                                                                                        : NULL;
}

/* The counter may be reset in any slot, so it goes through its gauge as in the general way. Its
 * piece is pending there, and `next` is the cursor, moved on to the following fragment. */
static void take_energy(struct slicer *s, const struct cursor *next, bool standing,
                        struct slot *out)
{
    struct gauge *g = s->gauges[SIGNAL_ENERGY];
    gauge_start_slot(g, out->from_ms, out->to_ms, standing);
    gauge_flush(g, true, next->head.first_ms, energy_piece_at(next).area, out->to_ms);
    out->energy_ms = g->seen_ms;
    out->energy_mj = (g->area + SECOND_MS / 2) / SECOND_MS;
    if (g->until_ms <= out->to_ms)
        s->standing &= ~SIGNAL_BIT(ENERGY);
}

static void take_steady_slot(struct slicer *s, struct feed *feed, const struct fragment_head *next,
                             int64_t from_ms, struct slot *out)
{
    const struct fragment_head head = feed->cursor.head;
    struct fragment_cells cells = fragment_cells_at(&head, feed->cursor.at, feed->cell_count);
    const struct piece p = piece_of(&head);
    const int64_t to_ms = from_ms + MINUTE_MS, before_ms = p.first_ms - from_ms,
                  after_ms = to_ms - p.last_ms;
    const int32_t interval_ms = gauge_interval_ms(&p, next->first_ms - p.last_ms);
    out->interval_ms = gauge_recent_interval_ms(s->gauges[__builtin_ctz(feed->signals)], 0);

    EACH_SIGNAL (i, feed->signals & ~SIGNAL_BIT(ENERGY)) {
        bool is_level = head.detail != DETAIL_FIRST && !(cells.varied & 1);
        struct fragment_cell cell = fragment_take_cell(&head, &cells);
        struct gauge *g = s->gauges[i];
        g->until_ms = next->first_ms;
        gauge_note_interval(g, interval_ms);
        if (is_level && cell.last == g->level) {
            out->of[i].mean = out->of[i].peak = cell.last;
            continue;
        }
        uint64_t area = (uint64_t)(g->level * before_ms + cell.area + cell.last * after_ms);
        int32_t carried = before_ms ? (int32_t)g->level : 0;
        out->of[i].mean = signal_in(SIGNALS_BY_LATEST, i)
                              ? cell.last
                              : (int32_t)((area + MINUTE_MS / 2) / MINUTE_MS);
        out->of[i].peak = MAX(cell.peak, carried);
        g->level = cell.last;
    }
    out->energy_ms = 0;
    out->energy_mj = 0;
    out->signals = feed->signals;
    out->seen_ms = feed->signals & SIGNALS_ACTIVITY ? MINUTE_MS : 0;
    out->power_ms = signal_in(feed->signals, SIGNAL_POWER) ? MINUTE_MS : 0;
    out->from_ms = from_ms;
    out->to_ms = to_ms;
    bool has_energy = signal_in(feed->signals, SIGNAL_ENERGY),
         energy_stands = signal_in(s->standing, SIGNAL_ENERGY);
    if (has_energy)
        s->gauges[SIGNAL_ENERGY]->pending = energy_piece_at(&feed->cursor);
    s->standing = next->first_ms > to_ms ? feed->signals : 0;
    feed->last_ms = p.last_ms;
    if (cursor_advance(&feed->cursor, s->spool) < 0)
        s->failure = errno;
    else if (has_energy)
        take_energy(s, &feed->cursor, energy_stands, out);
}

bool steady_take(struct slicer *s, int64_t from_ms, int64_t to_ms, struct slot *out)
{
    struct fragment_head next;
    struct feed *feed = find_steady_feed(s, from_ms, to_ms, &next);
    if (!feed)
        return false;
    take_steady_slot(s, feed, &next, from_ms, out);
    slot_keep_means(out);
    return true;
}

struct feed *steady_find_leader(struct slicer *s, int64_t from_ms)
{
    for (struct feed *feed = s->open.items;
         feed && feed < s->open.items + s->open.count && !s->overlapping; feed++) {
        if (feed->last_ms < from_ms || feed->stored != s->signals || feed->signals != s->signals ||
            s->signals == SIGNAL_BIT(ENERGY))
            continue;
        int64_t next_ms = feed->cursor.head.first_ms;
        return next_ms - feed->last_ms <= MINUTE_MS &&
                       s->gauges[__builtin_ctz(s->signals)]->until_ms == next_ms
                   ? feed
                   : NULL;
    }
    return NULL;
}
