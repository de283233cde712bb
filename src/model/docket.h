/* docket.h - what the engine did in one window of a stream, beyond the audit that it fills.
 *
 * At the window's end the engine saves its state, and then closes everything as an audit would.
 * What it books in that closing is open: the next window books it again, grown or changed.
 *
 * A whole audit may have a docket too. Then nothing is saved, and an episode is booked in stints,
 * so that each day and hour gets its own usage. */
#ifndef GPUREAP_MODEL_DOCKET_H
#define GPUREAP_MODEL_DOCKET_H

#include "base/buffer.h"
#include "base/calendar.h"
#include "model/levels.h"
#include "model/usage.h"
#include "model/verdict.h"

enum episode_part {
    PART_WHOLE,
    PART_SPARE,         /* GPUs left alone for long enough to be a finding. */
    PART_SPARE_WORKING, /* Or not, while the others worked. */
    PART_SPARE_QUIET,
    PART_OWNERLESS,
    PART_UNKNOWN,
    PART_COUNT
};

/* Names an episode from one window to the next. */
struct episode_key {
    int64_t run;        /* 0 for time that nobody held. */
    int64_t since_ms;   /* 0 for the ownerless and unknown parts, of which a run has one each. */
    int32_t part, hold; /* The latter tells spare parts from each other. */
};

/* A run's own id names its unknown part, and the next one its ownerless part. */
enum { DOCKET_IDS_PER_RUN = 2 };

#define DOCKET_NOBODY UINT32_MAX

/* Places are the audit's. */
struct booking {
    struct episode_key key;
    uint32_t workload, device;
    enum verdict verdict;
    bool open;
    float share; /* Of a GPU. */
    struct span time;
    struct usage usage;
    struct usage firm;  /* The part of an open one whose verdict will not change. */
    const char *tenant; /* Of time with no run, in which a GPU was silent: whose it was; or NULL. */
    size_t former;      /* What `latest` was before it. */
};

struct docket_hold {
    uint32_t workload, device;
    struct span time;
    float share;
    bool open;
};

#define DRAW_MS (15 * MINUTE_MS)

/* What one host's GPUs reported in a quarter of an hour: as in ledger/schema_power.sql. */
struct draw {
    int64_t from_ms, util_known_ms, util_ms, metered_ms, energy_mj;
    uint32_t device;
};

struct docket_levels {
    uint32_t workload, device;
    int32_t step;    /* Since 1970. */
    uint32_t former; /* The device's entry before this, plus one. */
    struct levels levels;
};

struct docket {
    /* For the caller to set. The window is of whole slots, and starts where the last one ended.
     * For a whole audit, the engine sets the time and the zone. */
    bool is_whole;
    struct span time;
    const struct zone *zone;
    struct text state_before; /* Empty for the first window. */
    /* Returns the first of so many new ids. With no such function they count up from next_id, which
     * either way ends past all that were taken. */
    int64_t (*take_ids)(void *context, int count);
    void *ids_context;
    int64_t next_id;
    bool skips_draws, keeps_levels;

    struct buffer state_after;
    bool closing;
    size_t closed_findings; /* The audit's later ones are open. */
    ARRAY(struct booking) bookings;
    ARRAY(struct docket_hold) holds;
    ARRAY(struct draw) draws;
    ARRAY(struct docket_levels) levels;
    uint32_t *latest_levels; /* By device: its latest of those, plus one. */
    size_t *latest;  /* By device: its latest booking of unknown or unheld time, plus one. */
    struct span day; /* The latest that was looked up. */
};

int64_t docket_take_ids(struct docket *d, int count);
/* Unknown and unheld time comes slot by slot, and is joined to what it continues. */
void docket_add(struct docket *d, struct booking booking);
/* Whether usage can join what came before it, and still lie evenly enough in its hours and day. */
bool docket_may_join(struct docket *d, struct span last, int64_t last_gpu_ms, struct span next,
                     int64_t next_gpu_ms);
void docket_release(struct docket *d);

int episode_key_order(const struct episode_key *a, const struct episode_key *b);

#endif
