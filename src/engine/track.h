/* track.h - one series with one set of signals, and where its fragments lie. */
#ifndef GPUREAP_ENGINE_TRACK_H
#define GPUREAP_ENGINE_TRACK_H

#include "model/sample.h"

/* Where a block of fragments lies in the spool. A block starts with the link to the next. */
struct block_link {
    int64_t offset, length; /* A length of 0 ends the chain. */
};

/* A chain of blocks in time order. A track has several only if its input was out of order. */
struct strand {
    struct block_link first;
    int64_t last_offset;
    int64_t first_ms, last_start_ms;
};

/* Describes fragments of one track that lie one after another. */
struct bundle {
    struct track *track;
    size_t length;
    int64_t samples;
    int64_t first_ms; /* TIME_NONE for samples with no time, which are bundled apart. */
    int64_t last_start_ms, last_ms;
    bool disordered;
};

/* Adds what follows the bundle, which may be empty. */
static inline void bundle_extend(struct bundle *b, const struct bundle *next)
{
    if (!b->length) {
        *b = *next;
        return;
    }
    b->length += next->length;
    b->samples += next->samples;
    b->disordered |= next->disordered || next->first_ms <= b->last_start_ms;
    b->first_ms = MIN(b->first_ms, next->first_ms);
    b->last_start_ms = MAX(b->last_start_ms, next->last_start_ms);
    b->last_ms = MAX(b->last_ms, next->last_ms);
}

/* The samples that came with no time. */
struct untimed {
    int64_t count;
    int64_t sums[SIGNAL_ENERGY];
    int32_t peaks[SIGNAL_ENERGY];
};

struct track {
    const char *labels[LABEL_COUNT]; /* NULL if absent. Equal text has one address. */
    signal_set signals;
    int64_t samples, first_ms, last_ms; /* Of those with a time. */
    struct untimed *untimed;            /* Or NULL. */
    ARRAY(struct strand) strands;

    /* The spool's, while it sorts a run. */
    struct bundle run;
    size_t last_part;
};

typedef ARRAY(struct track *) track_list;

static inline int64_t track_weight(const struct track *t)
{
    return t->samples + (t->untimed ? t->untimed->count : 0);
}

#endif
