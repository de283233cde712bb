/* A liar bends a line of least squares towards itself. So the meter is held against a line of
 * medians, which is kept within what hardware can do. */
#include "power/agreement.h"

/* A GPU's watt costs the rack more than one, in supplies, fans and the host's work. */
#define LEAST_SLOPE 0.95
#define USUAL_SLOPE 1.2
#define MOST_SLOPE 2.0
/* What a host's processors may add with no GPU at work. Hosts seldom all do so at once. */
#define FIRST_HOST_SWING_WATTS 550.0
#define HOST_SWING_WATTS 300.0
/* The most that is usual at rest. */
#define HOST_BASE_WATTS 500.0
#define SWITCH_WATTS 500.0

struct line {
    const struct rack_case *rack;
    double range_watts, most_base_watts;
    double base_watts, slope; /* The base is NaN if no step could be believed. */
    double tolerance_watts;
};

#define EACH_PAIR(p, list)                                                                         \
    for (const struct pair *(p) = (list)->items; (p) && (p) < (list)->items + (list)->count; (p)++)

size_t agreement_least_steps(const struct axis *a, size_t stride)
{
    return MAX(3 * stride, (size_t)(HOUR_MS / a->step_ms));
}

/* For a model that the catalogue lacks, its own highest draw stands in. */
static double find_range_watts(const pair_list *pairs)
{
    double highest = 0;
    EACH_PAIR (p, pairs)
        highest = fmax(highest, p->load.watts);
    return pairs->items[0].load.range_watts > 0 ? pairs->items[0].load.range_watts : highest;
}

/* A good fit has measured the base, however high it is. */
static double find_most_base_watts(const struct rack_case *c, double range_watts)
{
    bool is_sound = c->fit.state == FIT_GOOD && c->fit.slope >= LEAST_SLOPE;
    if (is_sound || !(c->pairs->items[0].load.range_watts > 0))
        return INFINITY;
    if (c->peer_base_watts > 0)
        return c->other_watts + c->peer_base_watts + 0.25 * range_watts;
    return c->other_watts + SWITCH_WATTS + c->hosts * HOST_BASE_WATTS + 0.5 * range_watts;
}

static double least_watts(const struct pair *p)
{
    return LEAST_SLOPE * p->load.watts;
}

static double most_watts(const struct line *l, const struct pair *p)
{
    return l->most_base_watts + MOST_SLOPE * p->load.watts;
}

static bool is_possible(const struct line *l, const struct pair *p)
{
    return p->meter_watts >= least_watts(p) - p->load.doubt_watts &&
           p->meter_watts <= most_watts(l, p) + p->load.doubt_watts;
}

static int by_load(const void *a, const void *b)
{
    return ORDER(((const struct pair *)a)->load.watts, ((const struct pair *)b)->load.watts);
}

/* The median slope from each of the lower half of the loads to its mate in the upper half. */
static void draw_line(struct line *l)
{
    pair_list possible = {0};
    figure_list slopes = {0}, bases = {0};
    EACH_PAIR (p, l->rack->pairs)
        if (is_possible(l, p))
            ARRAY_PUSH(possible, *p);
    ARRAY_SORT(possible, by_load);
    for (size_t i = 0, half = (possible.count + 1) / 2; i + half < possible.count; i++) {
        const struct pair *low = &possible.items[i], *high = low + half;
        double rise = high->load.watts - low->load.watts;
        if (rise > 0.1 * l->range_watts)
            ARRAY_PUSH(slopes, (high->meter_watts - low->meter_watts) / rise);
    }
    l->slope = figures_take_quantile(&slopes, 0.5);
    l->slope = isnan(l->slope) ? USUAL_SLOPE : fmin(fmax(l->slope, LEAST_SLOPE), MOST_SLOPE);
    for (size_t i = 0; i < possible.count; i++)
        ARRAY_PUSH(bases, possible.items[i].meter_watts - l->slope * possible.items[i].load.watts);
    l->base_watts = figures_take_quantile(&bases, 0.5);
    free(possible.items);
}

/* Noise is taken from the changes between readings, which a lasting lie does not add to. */
static double find_tolerance_watts(const struct line *l)
{
    const struct rack_case *c = l->rack;
    figure_list changes = {0};
    for (size_t i = c->stride; i < c->pairs->count; i++) {
        const struct pair *now = &c->pairs->items[i], *before = now - c->stride;
        ARRAY_PUSH(changes, fabs(now->meter_watts - before->meter_watts -
                                 l->slope * (now->load.watts - before->load.watts)));
    }
    double deviation = figures_take_quantile(&changes, 0.5) / 0.954;
    return fmax(
        fmax(0.15 * l->range_watts, FIRST_HOST_SWING_WATTS + (c->hosts - 1) * HOST_SWING_WATTS),
        fmin(3 * deviation, 0.5 * l->range_watts));
}

/* What the reported utilisation stands for. With `allows_all`, any more load may be in the rack. */
static double expected_watts(const struct line *l, const struct pair *p, bool allows_all)
{
    double watts = allows_all || isnan(l->base_watts) ? p->meter_watts
                                                      : l->base_watts + l->slope * p->load.watts;
    watts = fmax(allows_all ? watts : fmin(watts, most_watts(l, p)), least_watts(p));
    return watts - l->slope * p->load.odd_watts;
}

/* `sign` is 1 for steps that draw more than expected, and -1 for less. Half as much will
 * do where the GPUs' own power bears the meter out. */
static bool is_off(const struct line *l, const struct pair *p, int sign, bool allows_all)
{
    double half = l->tolerance_watts / 2;
    bool is_borne_out = sign * l->slope * p->load.odd_watts > half;
    return sign * (p->meter_watts - expected_watts(l, p, allows_all)) >
           (is_borne_out ? half : l->tolerance_watts) + l->slope * p->load.doubt_watts;
}

static void count_step(struct agreement *a, const struct line *l, const struct pair *p,
                       bool allows_all)
{
    const struct axis *axis = l->rack->axis;
    double weight = 1 / (double)++a->steps;
    a->time.from_ms = a->steps > 1 ? a->time.from_ms : axis_time(axis, p->step);
    a->time.to_ms = axis_time(axis, p->step + 1);
    a->meter_watts += weight * (p->meter_watts - a->meter_watts);
    a->expected_watts += weight * (expected_watts(l, p, allows_all) - a->expected_watts);
    a->gpu_watts += weight * (p->load.watts - a->gpu_watts);
    a->util +=
        weight * ((p->load.util_gpus > 0 ? p->load.busy_gpus / p->load.util_gpus : NAN) - a->util);
}

/* Counts the steps that are off for long enough in a row; or all that are, if they are many. */
static struct agreement look_one_way(const struct line *l, int sign, bool allows_all)
{
    const pair_list *pairs = l->rack->pairs;
    struct agreement a = {.state = sign > 0 ? AGREEMENT_DRAWS_MORE : AGREEMENT_DRAWS_LESS};
    size_t least = agreement_least_steps(l->rack->axis, l->rack->stride), off = 0, odd = 0;
    EACH_PAIR (p, pairs)
        off += is_off(l, p, sign, allows_all);
    least = off >= 3 * least && off * 3 >= pairs->count ? 1 : least;
    for (size_t first = 0, end; first < pairs->count; first = end + 1) {
        for (end = first; end < pairs->count && is_off(l, &pairs->items[end], sign, allows_all);)
            end++;
        for (size_t i = first; end - first >= least && i < end; i++) {
            count_step(&a, l, &pairs->items[i], allows_all);
            odd += (float)sign * pairs->items[i].load.odd_watts > 0;
        }
    }
    a.is_odd = odd * 2 > a.steps;
    return a;
}

static struct agreement look(const struct line *l, bool allows_all)
{
    struct agreement more = look_one_way(l, 1, allows_all), less = look_one_way(l, -1, allows_all);
    if (!more.steps && !less.steps)
        return (struct agreement){.state = allows_all ? AGREEMENT_UNKNOWN : AGREEMENT_AGREES};
    return more.steps >= less.steps ? more : less;
}

struct agreement agreement_of(const struct rack_case *c)
{
    if (c->pairs->count < agreement_least_steps(c->axis, c->stride))
        return (struct agreement){.state = AGREEMENT_UNKNOWN};
    struct line l = {.rack = c, .range_watts = find_range_watts(c->pairs)};
    l.most_base_watts = find_most_base_watts(c, l.range_watts);
    draw_line(&l);
    l.tolerance_watts = find_tolerance_watts(&l);
    struct agreement a = look(&l, false);
    if (a.steps && c->has_unseen_hosts)
        a = look(&l, true);
    a.is_still = true;
    EACH_PAIR (p, c->pairs)
        a.is_still &= fabs(p->meter_watts - c->pairs->items[0].meter_watts) < 0.5;
    return a;
}

int64_t agreement_find_lag_ms(const struct curve *meter, const struct load *loads,
                              const struct axis *a)
{
    const int64_t most = 14 * HOUR_MS / a->step_ms;
    struct curve moved = curve_unknown(a);
    int64_t best_lag = 0;
    size_t unmoved = 0;
    double best = 0.9;
    for (int64_t turn = 0; turn <= 2 * most; turn++) {
        int64_t lag = turn % 2 ? (turn + 1) / 2 : -turn / 2;
        for (int64_t i = 0; i < (int64_t)a->steps; i++)
            moved.watts[i] = i + lag >= 0 && i + lag < (int64_t)a->steps
                                 ? (float)curve_at(meter, (size_t)(i + lag))
                                 : NAN;
        pair_list pairs = pairs_of(&moved, loads, a);
        struct fit fit = fit_line(&pairs);
        unmoved = lag ? unmoved : pairs.count;
        if (pairs.count * 4 >= 3 * unmoved && fit.slope >= LEAST_SLOPE &&
            fit.r_squared > best + 0.01) {
            best = fit.r_squared;
            best_lag = lag;
        }
        free(pairs.items);
    }
    free(moved.watts);
    return best_lag * a->step_ms;
}
