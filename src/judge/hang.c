#include "judge/hang.h"

static int32_t traffic_of(const struct sense *s)
{
    return MAX(MAX(s->tensor, s->dram), s->memory_busy);
}

/* Where the limit is not known, only traffic shows that a busy GPU is not spinning already. */
void work_power_learn(struct work_power *w, const struct sense *s, const struct hang_context *c)
{
    if (s->power == NOT_KNOWN || s->activity < 20 * PERCENT)
        return;
    bool has_traffic = traffic_of(s) >= 3 * PERCENT, is_busy = s->activity >= 50 * PERCENT;
    if (s->power_limit ? (is_busy || (c->learns && has_traffic)) && !sense_draws_little(s)
                       : c->learns && (has_traffic || (is_busy && traffic_of(s) == NOT_KNOWN))) {
        w->area += (double)s->power * s->seen_ms;
        w->traffic_area += (double)traffic_of(s) * s->seen_ms;
        w->ms += s->seen_ms;
    }
}

int32_t work_power_mean(const struct work_power *w)
{
    return w->ms >= 3 * MINUTE_MS ? (int32_t)(w->area / w->ms) : 0;
}

/* For a GPU whose limit is not known, or that spins at over 30% of it, as small cards do. */
static bool left_baseline(const struct sense *s, const struct work_power *past,
                          const struct hang_context *c, bool counters_gone)
{
    int32_t usual = work_power_mean(past);
    if (s->power == NOT_KNOWN || (s->power_limit && s->power > s->power_limit / 100 * 65))
        return false;
    bool is_small = s->power_limit && s->power_limit < 100 * WATT;
    if (!usual || (is_small && counters_gone && s->power < usual))
        return counters_gone && (is_small || s->power < c->peer_power / 100 * 45);
    if (traffic_of(s) == NOT_KNOWN)
        return !s->power_limit && s->power < usual / 100 * 40;
    return past->traffic_area >= 5 * PERCENT * past->ms && s->memory_busy <= 2 * PERCENT &&
           s->power < usual / 4 * 3;
}

unsigned hang_check(const struct sense *s, const struct work_power *past, bool was_spinning,
                    const struct hang_context *c)
{
    /* On a shared GPU, the power is nobody's own. A collective spins on few SMs. */
    if (s->activity < (was_spinning ? 80 : 95) * PERCENT || s->tensor > 1 * PERCENT ||
        s->dram > 3 * PERCENT / 2 || s->sm >= 50 * PERCENT || s->is_shared || s->is_slice)
        return 0;
    bool counters_gone = s->tensor != NOT_KNOWN && s->dram != NOT_KNOWN;
    if (!counters_gone && s->memory_busy >= 5 * PERCENT)
        return 0;
    unsigned counters = (unsigned)counters_gone << WITNESS_PROFILING;
    /* A light job that evaluates makes no steps either, but it moves data. */
    bool has_stopped = c->steps_stopped && s->memory_busy < 3 * PERCENT;
    if (sense_draws_little(s) &&
        (counters_gone || has_stopped || s->power < work_power_mean(past) / 3 * 2))
        return 1U << WITNESS_POWER | counters;
    return c->learns && left_baseline(s, past, c, counters_gone) ? 1U << WITNESS_POWER | counters
                                                                 : 0;
}

void hang_doubt_coarse(struct sense *s)
{
    bool may_spin = sense_draws_little(s) || traffic_of(s) < 3 * PERCENT;
    if (s->activity >= 80 * PERCENT && may_spin && s->tensor <= 1 * PERCENT)
        s->known = false;
}
