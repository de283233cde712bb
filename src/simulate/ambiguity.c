#include "simulate/ambiguity.h"

#include "simulate/meter.h"

#define HANG_MS (30 * MINUTE_MS)

enum { LEAST_BUSY_SAMPLES = 3, LIFE_KB = 1000 };

const char *const ambiguity_names[AMBIGUITY_COUNT] = {
    "",
    "long-rest",
    "long-spin",
    "aliased-spin",
    "hang-without-past",
    "hang-without-counters",
    "hang-without-util",
    "trickle-without-past",
};

/* Written out, so that a change of gpureap's defaults does not move the benchmark. */
static const int zombie_hours[CLASS_COUNT] = {
    [CLASS_UNCLASSIFIED] = 6,    [CLASS_TRAINING] = 2, [CLASS_FINE_TUNING] = 4,
    [CLASS_BATCH_INFERENCE] = 6, [CLASS_SERVING] = 48, [CLASS_DEV] = 24,
};

/* Request counters give a server away. */
static enum workload_class evident_class(const struct trial *t)
{
    return t->declared || t->has_counters ? t->class : CLASS_UNCLASSIFIED;
}

static int64_t grown_ms(int64_t threshold_ms, int64_t longest_pause_ms)
{
    return MAX(threshold_ms, MIN(longest_pause_ms * 3 / 2, threshold_ms * 3));
}

static bool shows_work(const struct trial *t, const struct phase *p)
{
    const struct effort *e = &p->effort;
    if (p->activity != ACTIVITY_WORK)
        return false;
    if (t->has_counters && p->requests)
        return true;
    int64_t busy_ms = trial_seen_ms(t, p->time);
    if (e->period_ms)
        busy_ms = busy_ms * e->burst_ms / e->period_ms;
    return busy_ms >= LEAST_BUSY_SAMPLES * t->interval_ms;
}

static bool shows_life(const struct trial *t, const struct phase *p)
{
    double link_kb = MAX(p->effort.pcie_kb, p->odd_effort.pcie_kb);
    return p->memory_gain > 0 || (p->transfers && t->has_host_io) ||
           (p->activity != ACTIVITY_WORK && link_kb > LIFE_KB && trial_has_profiling(t));
}

/* The clock of one sort of pause. */
struct pauses {
    int64_t threshold_ms, current_ms, longest_ms;
    int64_t unbroken_ms; /* Of the current one: since any work, even if too short to count on. */
};

static void end_pause(struct pauses *p)
{
    p->longest_ms = MAX(p->longest_ms, p->unbroken_ms);
    p->current_ms = p->unbroken_ms = 0;
}

/* Samples can make a pause seem one interval longer. */
static bool outlasts(struct pauses *p, const struct trial *t, const struct phase *phase)
{
    p->current_ms += trial_seen_ms(t, phase->time);
    p->unbroken_ms =
        phase->activity == ACTIVITY_WORK ? 0 : p->unbroken_ms + trial_seen_ms(t, phase->time);
    return p->current_ms + t->interval_ms >= grown_ms(p->threshold_ms, p->longest_ms);
}

/* Steps can keep time with the samples, so that each falls in the same bubble. */
static bool spins_at_each_sample(const struct trial *t, const struct phase *p)
{
    if (!p->effort.spins_between || trial_has_profiling(t) || t->has_journal)
        return false;
    int64_t run_ms = 0;
    for (int64_t age_ms = instant_floor(p->time.from_ms + t->interval_ms - 1, t->interval_ms);
         age_ms < p->time.to_ms && run_ms < HANG_MS; age_ms += t->interval_ms)
        run_ms = meter_busy_share(t, &p->effort, (struct span){age_ms - SECOND_MS, age_ms}) < 0.2
                     ? run_ms + t->interval_ms
                     : 0;
    return run_ms >= HANG_MS;
}

static enum ambiguity of_healthy(const struct trial *t)
{
    enum workload_class class = evident_class(t);
    struct pauses rests = {.threshold_ms = zombie_hours[class] * HOUR_MS};
    struct pauses spins = {.threshold_ms = HANG_MS};
    for (const struct phase *p = t->phases.items; p && p < t->phases.items + t->phases.count; p++) {
        if (spins_at_each_sample(t, p))
            return AMBIGUITY_ALIASED_SPIN;
        if (shows_work(t, p)) {
            end_pause(&rests);
            end_pause(&spins);
        } else if (!shows_life(t, p)) {
            if (p->activity == ACTIVITY_SPIN && class != CLASS_SERVING && outlasts(&spins, t, p))
                return AMBIGUITY_LONG_SPIN;
            if (outlasts(&rests, t, p))
                return AMBIGUITY_LONG_REST;
        }
    }
    return AMBIGUITY_NONE;
}

static bool has_past(const struct trial *t)
{
    for (size_t i = 0; i < t->phases.count; i++)
        if (shows_work(t, &t->phases.items[i]))
            return true;
    return false;
}

static enum ambiguity of_hang(const struct trial *t)
{
    if (t->class == CLASS_SERVING && !t->has_counters)
        return AMBIGUITY_HANG_WITHOUT_COUNTERS;
    if (t->flaw == FLAW_UTIL_ZERO && t->feed != FEED_DCGM)
        return AMBIGUITY_HANG_WITHOUT_UTIL;
    return has_past(t) || trial_has_profiling(t) ? AMBIGUITY_NONE : AMBIGUITY_HANG_WITHOUT_PAST;
}

enum ambiguity ambiguity_of(const struct trial *t)
{
    if (t->kind->truth == VERDICT_WORKING)
        return of_healthy(t);
    if (t->kind->cause == CAUSE_HUNG)
        return of_hang(t);
    return t->kind->cause == CAUSE_TRICKLE && !has_past(t) ? AMBIGUITY_TRICKLE_WITHOUT_PAST
                                                           : AMBIGUITY_NONE;
}

int64_t ambiguity_most_threshold_ms(const struct trial *t, enum activity activity)
{
    struct pauses pauses = {0};
    for (const struct phase *p = t->phases.items; p && p < t->phases.items + t->phases.count; p++) {
        if (shows_work(t, p))
            end_pause(&pauses);
        else
            pauses.unbroken_ms += span_ms(p->time);
    }
    end_pause(&pauses);
    int hours = MAX(zombie_hours[t->class], zombie_hours[evident_class(t)]);
    return grown_ms(activity == ACTIVITY_SPIN ? HANG_MS : hours * HOUR_MS, pauses.longest_ms);
}
