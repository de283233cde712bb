/* energy.h - the energy that a GPU used in one slot. */
#ifndef GPUREAP_COST_ENERGY_H
#define GPUREAP_COST_ENERGY_H

#include "model/catalogue.h"
#include "model/slot.h"
#include "model/usage.h"

/* The catalogue's power at an activity, in ten-thousandths of a watt. */
static inline int64_t energy_level(const struct gpu_spec *spec, int32_t activity)
{
    return spec->idle_watts * (INT64_C(100) * PERCENT - activity) + spec->working_watts * activity;
}

/* From the counter if it is known to move, else from power, else estimated from the catalogue and
 * the activity (in hundredths of a percent; negative if unknown). Leaves gpu_ms zero. */
static inline struct usage energy_in_slot(const struct slot *s, bool counter_moves,
                                          int32_t activity, const struct gpu_spec *spec)
{
    struct usage u = {0};
    if (counter_moves && s->energy_ms) {
        u.energy_mj = s->energy_mj;
        u.metered_ms = s->energy_ms;
    }
    if (s->power_ms > u.metered_ms) {
        u.energy_mj += ((s->power_ms - u.metered_ms) * s->mean_power + 500) / 1000;
        u.metered_ms = s->power_ms;
    }
    if (!u.metered_ms && activity >= 0 && spec->idle_watts && spec->working_watts) {
        u.energy_mj = u.estimated_mj =
            energy_level(spec, activity) * s->seen_ms / (INT64_C(100) * PERCENT);
        u.metered_ms = s->seen_ms;
    }
    return u;
}

#endif
