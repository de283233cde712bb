/* slicer_state.h - the inside of a slicer, shared by slicer.c and steady.c. */
#ifndef GPUREAP_ENGINE_SLICER_STATE_H
#define GPUREAP_ENGINE_SLICER_STATE_H

#include "engine/cursor.h"
#include "engine/gauge.h"
#include "engine/slicer.h"

#define SIGNALS_BY_LATEST (SIGNAL_BIT(XID) | SIGNAL_BIT(MEMORY_USED))

struct feed {
    struct cursor cursor;
    signal_set stored, signals;
    uint32_t cell_count, holder;
    int64_t last_ms; /* Of the latest sample taken. */
    const struct strand *strand;
};

struct use {
    const struct track *track;
    signal_set signals;
    uint32_t holder;
};

struct slicer {
    const struct spool *spool;
    size_t buffer_bytes;
    ARRAY(struct use) uses;
    ARRAY(struct feed) waiting; /* The latest to start comes first. */
    ARRAY(struct feed) open;
    struct feed *steady; /* See steady_find_leader. */
    bool overlapping;    /* In this slot, two feeds share a signal, so their order matters. */

    signal_set signals, standing;
    signal_set present; /* In the slot being filled. */
    signal_set latest;  /* In the last slot that had activity, and since. */
    struct gauge *gauges[SIGNAL_COUNT], *all_gauges;
    holder_list holders; /* Of the samples that stand. */
    int64_t taken_ms;
    bool saw_conflict;
    int failure;
    struct asides *asides; /* NULL if no agent tells of the device. */
    bool is_aside;
};

/* Adds it, in order, to those from `start` on, unless it is among them. */
void slicer_add_holder(holder_list *list, size_t start, uint32_t holder);
/* For a slot that it has just filled, and that goes to a new holder: drops what came before the
 * last samples. */
void slicer_keep_latest(const struct slicer *s, struct slot *out);

/* The times and count of a fragment's samples, with no signal's values yet. */
static inline struct piece piece_of(const struct fragment_head *head)
{
    return (struct piece){.first_ms = head->first_ms,
                          .last_ms = head->first_ms + head->span_ms,
                          .count = head->count};
}

/* The energy counter's piece of the cursor's fragment. */
static inline struct piece energy_piece_at(const struct cursor *c)
{
    struct piece p = piece_of(&c->head);
    int64_t readings[2];
    fragment_energy(&c->head, c->at, readings);
    p.area = readings[0];
    p.last = readings[1];
    return p;
}

#endif
