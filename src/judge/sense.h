/* sense.h - what one device's slot can be believed to say. */
#ifndef GPUREAP_JUDGE_SENSE_H
#define GPUREAP_JUDGE_SENSE_H

#include "model/audit.h"
#include "model/slot.h"

/* Some empty cards read 1%. */
#define RESTING_NOISE (1 * PERCENT)
/* More memory than the driver and a display keep for themselves. */
#define HELD_MEMORY_MIB 256

/* A number that is not known is NOT_KNOWN; a limit, 0. */
struct sense {
    bool known; /* There is a reading of activity, and nothing speaks against it. */
    bool has_memory, holds_memory;
    bool is_slice, is_shared;
    unsigned faults; /* Bits by enum fault. */
    int32_t activity, activity_peak;
    int32_t profiling; /* The highest of SM, occupancy, tensor and DRAM activity. */
    int32_t graphics;  /* A mean over the collection interval, where utilisation is of a second. */
    int32_t sm, occupancy, tensor, dram, memory_busy;
    int32_t memory_mib, last_memory_mib; /* The peak, and what was left at the end. */
    int32_t power, power_limit, link, clock;
    bool has_util; /* Or, for a slice, something else that shows profiling not to be stuck. */
    bool rests;    /* Its power is low enough to bear out idleness. */
    int32_t seen_ms, interval_ms;
    int64_t from_ms, to_ms;
};

/* `frozen` is from freeze_watch. */
void sense_slot(struct sense *out, const struct slot *slot, const struct device *device,
                bool frozen);
/* A slice has only profiling counters, which can stick at zero. Its board's power tells. */
void sense_check_slice(struct sense *slice, const struct sense *board, const struct device *device,
                       int32_t busiest_slice);

static inline bool sense_computes(const struct sense *s)
{
    return s->known && s->activity > RESTING_NOISE;
}

/* Hung collectives were measured at 16 to 22% of the limit. */
static inline bool sense_draws_little(const struct sense *s)
{
    return s->power != NOT_KNOWN && s->power < s->power_limit / 10 * 3;
}

enum look sense_look(const struct sense *s);

#endif
