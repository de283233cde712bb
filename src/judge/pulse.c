#include "judge/pulse.h"

enum {
    LIFE_MEMORY_MIB = 64,
};

static bool memory_grew(struct hold_memory *m, int32_t memory_mib)
{
    if (memory_mib == NOT_KNOWN ||
        (m->has_high && memory_mib < m->memory_high_mib + LIFE_MEMORY_MIB))
        return false;
    bool had_high = m->has_high;
    m->has_high = true;
    m->memory_high_mib = memory_mib;
    return had_high;
}

static unsigned idle_witnesses(const struct sense *s, int32_t past_power)
{
    bool power_agrees = s->rests || (s->power != NOT_KNOWN && s->power < past_power / 2);
    return 1U << WITNESS_UTIL |
           (unsigned)(s->has_util && s->profiling != NOT_KNOWN) << WITNESS_PROFILING |
           (unsigned)power_agrees << WITNESS_POWER;
}

void pulse_of_device(struct pulse *out, const struct sense *s, struct hold_memory *memory,
                     enum workload_class class, const struct hang_context *context)
{
    bool shows_life = memory_grew(memory, s->memory_mib) || s->link > LIFE_LINK_KB;
    unsigned hang = shows_life ? 0 : hang_check(s, &memory->work_power, memory->spinning, context);
    memory->spinning = hang;
    if (!hang)
        work_power_learn(&memory->work_power, s, context);
    int32_t past_power =
        hang || s->activity < 10 * PERCENT ? work_power_mean(&memory->work_power) : 0;
    *out = (struct pulse){
        /* A server's ranks spin while they wait for a request. */
        .spins = hang && class != CLASS_SERVING,
        .shows_life = shows_life,
        .has_slices = s->is_slice,
        .has_memory = s->has_memory,
        .holds_memory =
            s->memory_mib == NOT_KNOWN ? s->holds_memory : s->last_memory_mib > HELD_MEMORY_MIB,
        .witnesses = hang ? hang : idle_witnesses(s, past_power),
        .activity = hang ? 0 : s->activity,
        .activity_peak = hang ? 0 : s->activity_peak,
        .shown_activity = s->activity,
        .graphics = s->graphics,
        .profiling = hang ? MAX(s->tensor, s->dram) : s->profiling,
        .memory_mib = s->last_memory_mib,
        .link = s->link,
        .power = s->power,
        .power_limit = s->power_limit,
        .past_power = past_power,
        .seen_ms = s->seen_ms,
        .interval_ms = s->interval_ms,
        .from_ms = s->from_ms,
        .to_ms = s->to_ms,
    };
}

void pulse_merge(struct pulse *into, const struct pulse *device)
{
    into->spins |= device->spins;
    into->shows_life |= device->shows_life;
    into->counted |= device->counted;
    into->served |= device->served;
    into->stalled |= device->stalled;
    into->has_slices |= device->has_slices;
    into->has_memory &= device->has_memory;
    into->holds_memory |= device->holds_memory;
    into->witnesses &= device->witnesses;
    into->activity = MAX(into->activity, device->activity);
    into->activity_peak = MAX(into->activity_peak, device->activity_peak);
    into->shown_activity = MAX(into->shown_activity, device->shown_activity);
    into->graphics = MAX(into->graphics, device->graphics);
    into->profiling = MAX(into->profiling, device->profiling);
    into->memory_mib = MAX(into->memory_mib, device->memory_mib);
    into->link = MAX(into->link, device->link);
    into->power = MAX(into->power, device->power);
    into->power_limit = MAX(into->power_limit, device->power_limit);
    into->past_power = MAX(into->past_power, device->past_power);
    into->seen_ms = MIN(into->seen_ms, device->seen_ms);
    into->interval_ms = MAX(into->interval_ms, device->interval_ms);
    into->from_ms = MIN(into->from_ms, device->from_ms);
    into->to_ms = MAX(into->to_ms, device->to_ms);
}

void pulse_record(const struct pulse *p, struct episode *e)
{
    int64_t ms = p->seen_ms;
    if (!e->seen_ms) {
        e->since_ms = p->from_ms;
        e->link_high = NOT_KNOWN;
    }
    e->since_ms = MIN(e->since_ms, p->from_ms);
    e->until_ms = MAX(e->until_ms, p->to_ms);
    e->seen_ms += ms;
    e->low_ms += p->activity > RESTING_NOISE ? ms : 0;
    e->memory_ms += p->has_memory ? ms : 0;
    e->holding_ms += p->holds_memory ? ms : 0;
    for (int i = 0; i < WITNESS_COUNT; i++)
        e->witness_ms[i] += p->witnesses >> i & 1 ? ms : 0;
    e->activity_area += (double)(p->shown_activity * ms);
    if (p->power != NOT_KNOWN) {
        e->power_area += (double)(p->power * ms);
        e->power_ms += (double)ms;
    }
    e->activity_high = MAX(e->activity_high, p->activity);
    e->profiling_high = MAX(e->profiling_high, p->profiling);
    e->memory_high_mib = MAX(e->memory_high_mib, p->memory_mib);
    e->link_high = MAX(e->link_high, p->link);
    e->power_limit = MAX(e->power_limit, p->power_limit);
    e->past_power = MAX(e->past_power, p->past_power);
}
