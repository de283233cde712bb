#include "engine/dies.h"

#include "base/figure.h"
#include "cost/energy.h"

void dies_pair(struct device *devices, size_t count)
{
    for (size_t i = 0; i + 1 < count; i++) {
        struct device *a = &devices[i], *b = &devices[i + 1];
        a->shares_card_with_next = a->is_die && b->is_die && !a->instance && !b->instance &&
                                   a->index >= 0 && a->index % 2 == 0 && b->index == a->index + 1 &&
                                   text_equal(text_of(a->host), text_of(b->host)) &&
                                   text_equal(text_of(a->cluster), text_of(b->cluster));
    }
}

static bool is_metered(const struct exam *e)
{
    return e->metered_ms && !e->estimated_mj && e->energy_mj;
}

static int64_t weigh(const struct exam *e, const struct gpu_spec *spec)
{
    int32_t activity = e->sense.known ? e->sense.activity : e->reported_util;
    return MAX(energy_level(spec, activity >= 0 ? activity : 50 * PERCENT), 1);
}

static void share(struct exam *meter, struct exam *other, const struct gpu_spec *spec)
{
    int64_t own = weigh(other, spec);
    other->energy_mj = figure_scale(meter->energy_mj, own, own + weigh(meter, spec));
    other->estimated_mj = 0;
    other->metered_ms = meter->metered_ms;
    meter->energy_mj -= other->energy_mj;
}

void dies_share_meter(struct exam both[2], const struct gpu_spec *spec)
{
    for (int i = 0; i < 2 && both[0].heard && both[1].heard; i++) {
        struct exam *meter = &both[i], *other = &both[!i];
        if (is_metered(other))
            continue;
        if (meter->sense.faults >> FAULT_FROZEN & 1) {
            other->sense.known = false;
            other->energy_mj = other->estimated_mj = other->metered_ms = 0;
        } else if (is_metered(meter)) {
            share(meter, other, spec);
            return;
        }
    }
}
