#include "judge/sense.h"

static inline int32_t mean_of(const struct slot *slot, enum signal signal)
{
    return signal_in(slot->signals, signal) ? slot->of[signal].mean : NOT_KNOWN;
}

static inline int32_t highest_mean(const struct slot *slot, signal_set signals)
{
    int32_t highest = NOT_KNOWN;
    EACH_SIGNAL (s, slot->signals & signals)
        highest = MAX(highest, slot->of[s].mean);
    return highest;
}

/* The busiest of the signals wins, so that one stuck at zero makes nothing idle. */
static void read_activity(struct sense *out, const struct slot *slot)
{
    signal_set signals =
        SIGNALS_ACTIVITY | SIGNAL_BIT(TENSOR) | SIGNAL_BIT(ENCODER) | SIGNAL_BIT(DECODER);
    if (out->dram >= 5 * PERCENT) /* Less can be a display's refresh. */
        signals |= SIGNAL_BIT(DRAM);
    out->activity = out->activity_peak = 0;
    EACH_SIGNAL (s, slot->signals & signals) {
        out->activity = MAX(out->activity, slot->of[s].mean);
        out->activity_peak = MAX(out->activity_peak, slot->of[s].peak);
    }
    out->known = slot->signals & SIGNALS_ACTIVITY;
}

static void read_memory(struct sense *out, const struct slot *slot)
{
    out->has_memory = slot->signals & SIGNALS_MEMORY;
    out->memory_mib = signal_in(slot->signals, SIGNAL_MEMORY_USED)
                          ? slot->of[SIGNAL_MEMORY_USED].peak
                          : NOT_KNOWN;
    out->last_memory_mib = mean_of(slot, SIGNAL_MEMORY_USED);
    out->holds_memory = out->memory_mib == NOT_KNOWN ? mean_of(slot, SIGNAL_MEMORY_SHARE) > 0
                                                     : out->memory_mib > HELD_MEMORY_MIB;
}

/* Any kernel keeps the graphics engine active, but one that spins may round to no SM activity. */
static bool profiling_is_stuck(const struct sense *s, const struct slot *slot)
{
    if (s->profiling > 0 || mean_of(slot, SIGNAL_UTIL) < 50 * PERCENT)
        return false;
    if (signal_in(slot->signals, SIGNAL_GRAPHICS))
        return slot->of[SIGNAL_GRAPHICS].mean == 0;
    return signal_in(slot->signals, SIGNAL_SM) && !sense_draws_little(s);
}

/* A process killed mid-kernel can leave utilisation at 100% with no memory in use. */
static void check_latch(struct sense *out)
{
    if (out->activity < 99 * PERCENT || out->memory_mib == NOT_KNOWN || out->memory_mib > 32 ||
        out->profiling > RESTING_NOISE)
        return;
    if (out->power == NOT_KNOWN) {
        out->faults |= 1U << FAULT_CONTRADICTION;
        out->known = false;
    } else if (out->power_limit ? sense_draws_little(out) : out->power < 200 * WATT) {
        out->faults |= 1U << FAULT_LATCHED;
        out->activity = out->activity_peak = 0;
    }
}

/* Small cards rest nearer to their limit: a T4 with a model loaded draws half of its 70 W. So does
 * a card whose limit was lowered, which is why the model's own counts if it is higher. */
static int32_t least_working_power(const struct sense *s, const struct device *device)
{
    int32_t limit = MAX(s->power_limit, (int32_t)device->spec.limit_watts * WATT);
    return limit ? limit / 100 *
                       (limit < 100 * WATT   ? 75
                        : limit < 200 * WATT ? 60
                                             : 50)
                 : 300 * WATT;
}

static int32_t read_power(const struct slot *slot)
{
    if (signal_in(slot->signals, SIGNAL_POWER) || slot->energy_mj <= 0 ||
        slot->energy_ms < 10 * SECOND_MS)
        return mean_of(slot, SIGNAL_POWER);
    return (int32_t)MIN(slot->energy_mj * SECOND_MS / slot->energy_ms,
                        signal_infos[SIGNAL_POWER].most);
}

/* At its lowest clocks, a card that drives a display can show a third of its memory's time busy. */
static void check_idleness(struct sense *out, const struct device *device)
{
    int32_t working_power = least_working_power(out, device);
    out->rests = out->power != NOT_KNOWN && out->power_limit && out->power < working_power / 5 * 4;
    if (out->power > working_power || out->memory_busy >= 50 * PERCENT) {
        out->faults |= 1U << FAULT_CONTRADICTION;
        out->known = false;
    }
}

/* Without a display, nothing but a kernel keeps memory busy for 2% of the time. */
static void check_stuck_util(struct sense *out, const struct slot *slot,
                             const struct device *device)
{
    if (out->memory_busy <= 0 || out->activity_peak > 0 || device_may_drive_display(device) ||
        slot->of[SIGNAL_MEMORY_BUSY].peak <= RESTING_NOISE)
        return;
    out->faults |= 1U << FAULT_UTIL_STUCK;
    out->activity = MIN(3 * out->memory_busy, 90 * PERCENT);
    out->activity_peak = MIN(3 * slot->of[SIGNAL_MEMORY_BUSY].peak, 90 * PERCENT);
}

void sense_slot(struct sense *out, const struct slot *slot, const struct device *device,
                bool frozen)
{
    out->is_slice = device->instance != NULL;
    out->is_shared = slot->holder_count > 1;
    out->faults = 0;
    out->seen_ms = slot->seen_ms;
    out->from_ms = slot->from_ms;
    out->to_ms = slot->to_ms;
    out->interval_ms = slot->interval_ms;
    out->rests = false;
    out->has_util = signal_in(slot->signals, SIGNAL_UTIL);
    out->power = read_power(slot);
    out->power_limit = signal_in(slot->signals, SIGNAL_POWER_LIMIT)
                           ? slot->of[SIGNAL_POWER_LIMIT].mean
                           : (int32_t)device->spec.limit_watts * WATT;
    out->link = highest_mean(slot, SIGNALS_LINK);
    out->profiling = highest_mean(slot, SIGNALS_PROFILING);
    out->graphics = mean_of(slot, SIGNAL_GRAPHICS);
    out->sm = mean_of(slot, SIGNAL_SM);
    out->occupancy = mean_of(slot, SIGNAL_OCCUPANCY);
    out->clock = mean_of(slot, SIGNAL_CLOCK);
    out->tensor = mean_of(slot, SIGNAL_TENSOR);
    out->dram = mean_of(slot, SIGNAL_DRAM);
    out->memory_busy = mean_of(slot, SIGNAL_MEMORY_BUSY);
    read_activity(out, slot);
    read_memory(out, slot);

    if (profiling_is_stuck(out, slot)) {
        out->faults |= 1U << FAULT_PROFILING_STUCK;
        out->profiling = out->sm = out->occupancy = out->tensor = out->dram = NOT_KNOWN;
        out->link = out->link ? out->link : NOT_KNOWN;
    }
    if (frozen) {
        out->faults |= 1U << FAULT_FROZEN;
        out->known = false;
    }
    if (out->known) {
        check_stuck_util(out, slot, device);
        check_latch(out);
    }
    if (out->known && out->activity < 10 * PERCENT)
        check_idleness(out, device);
}

void sense_check_slice(struct sense *slice, const struct sense *board, const struct device *device,
                       int32_t busiest_slice)
{
    slice->has_util |= board->power != NOT_KNOWN || busiest_slice > RESTING_NOISE;
    if (slice->known && busiest_slice < 10 * PERCENT &&
        board->power > least_working_power(board, device)) {
        slice->faults |= 1U << FAULT_CONTRADICTION;
        slice->known = false;
    }
}

enum look sense_look(const struct sense *s)
{
    if (!s->known)
        return LOOK_UNKNOWN;
    if (s->activity >= 5 * PERCENT)
        return LOOK_BUSY;
    return s->holds_memory ? LOOK_HELD_IDLE : s->has_memory ? LOOK_EMPTY : LOOK_IDLE;
}
