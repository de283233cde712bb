/* vitals.h - how hard a workload's GPUs work: their signals as means over those in use. */
#ifndef GPUREAP_MODEL_VITALS_H
#define GPUREAP_MODEL_VITALS_H

#include <stdbool.h>
#include <stdint.h>

enum vital {
    /* In percent. */
    VITAL_UTIL,
    VITAL_SM,
    VITAL_OCCUPANCY,
    VITAL_TENSOR,
    VITAL_DRAM,
    VITAL_MEMORY_BUSY,
    VITAL_WATTS,
    VITAL_MHZ, /* Of the slowest GPU, which sets the pace of all. */
    VITAL_LINK_MB,
    VITAL_MEMORY_MIB,
    /* Those from here on follow from the others, so no baseline learns them. In percent. */
    VITAL_POWER_SHARE, /* Of the limit. */
    VITAL_CLOCK_SHARE, /* Of the rated clock; the slowest GPU's. */
    VITAL_LIMIT_SHARE, /* The power limit, of the model's own. */
    VITAL_OFU,         /* Tensor activity times the clock's share. */
    VITAL_GPUS,        /* A count. */
    VITAL_LEARNED_COUNT = VITAL_POWER_SHARE
};

struct vital_info {
    const char *key, *name, *unit;
};

extern const struct vital_info vital_infos[VITAL_LEARNED_COUNT];

/* A round number, so that loops over them become a few vector instructions. */
enum { VITAL_LANES = 16 };

/* One that is not known is negative. */
struct vitals {
    float of[VITAL_LANES];
};

static inline bool vitals_have(const struct vitals *v, enum vital vital)
{
    return v->of[vital] >= 0;
}

struct vitals vitals_unknown(void);

/* Vitals over time. Plain data; all zeros is empty. */
struct moments {
    float ms[VITAL_LANES], area[VITAL_LANES];
    double util_area, util_squares, watt_area, watt_squares; /* Spreads need the precision. */
};

static inline void moments_add(struct moments *restrict m, const struct vitals *restrict v,
                               int32_t ms)
{
    for (int i = 0; i < VITAL_LANES; i++) {
        float weight = (float)(ms & -(v->of[i] >= 0));
        m->ms[i] += weight;
        m->area[i] += weight * v->of[i];
    }
    double util = v->of[VITAL_UTIL], watts = vitals_have(v, VITAL_WATTS) ? v->of[VITAL_WATTS] : 0;
    m->util_area += util * ms;
    m->util_squares += util * util * ms;
    m->watt_area += watts * ms;
    m->watt_squares += watts * watts * ms;
}

static inline int64_t moments_ms(const struct moments *m)
{
    return (int64_t)m->ms[VITAL_UTIL];
}

void moments_merge(struct moments *into, const struct moments *more);
/* A vital counts if it was known for half of the time. */
struct vitals moments_means(const struct moments *m);
/* The standard deviation from slot to slot, of utilisation or of power. */
double moments_spread(const struct moments *m, enum vital vital);

/* How far some time lies from a baseline. */
struct shift {
    float distance; /* Over all signals, in standard deviations. 0 with no baseline. */
    float pace;     /* Of the usual; 1 with no baseline. */
    int count;
    struct move {
        enum vital vital;
        float usual, now, deviations;
    } moves[3]; /* The furthest first. */
};

/* In standard deviations: from here on, time is not like the baseline's. */
#define BASELINE_FAR 3.0F

static inline bool shift_is_far(const struct shift *s)
{
    return s->distance >= BASELINE_FAR && s->count;
}

/* What a finding rests on, beyond its episode. */
struct symptoms {
    bool measured; /* The finding is of work, and `means` are its. */
    struct vitals means;
    struct shift shift;
    float class_util, class_watts; /* Of its class's healthy work on that model; 0 if not known. */
    float stake_low, stake_high; /* The share of a starved finding's time that a cure would free. */
    int64_t beat_ms;             /* Between the bursts of dummy work; or 0. */
    bool by_journal;             /* The workload's own account decided it. */
};

#endif
