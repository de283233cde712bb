#include "simulate/diary.h"

#include "simulate/dice.h"

/* Progress runs from 0 to 1 over the steps that are in sight. */
struct course {
    enum curve curve;
    int64_t step_ms, steps_per_line, steps;
    double planned; /* The progress at which it means to stop. */
    double turn, event, event_width;
    double floor, height, exponent, noise, handicap;
    double top_rate, tokens_per_second;
};

static double worked_ms(const struct trial *t, int64_t age_ms)
{
    double sum = 0;
    for (const struct phase *p = t->phases.items; p && p < t->phases.items + t->phases.count; p++)
        sum += p->pace * (double)span_ms(span_common(p->time, (struct span){0, age_ms}));
    return sum;
}

/* The runs of a sweep share a course, but for a percent or so of loss and their learning rates. */
static struct course draw_course(const struct trial *t, int run)
{
    uint64_t dice = dice_for(t->dice, UINT64_MAX), own = dice_for(dice, (uint64_t)run);
    struct course c = {.curve = run ? CURVE_FALLING : t->curve};
    double all_ms = worked_ms(t, TIME_NEVER) + 1;
    c.step_ms = random_between(&dice, 300, 12000);
    c.steps_per_line = MAX(random_between(&dice, 15000, 120000) / c.step_ms, 1);
    c.steps = (int64_t)all_ms / c.step_ms + 1;
    c.planned = dice_between(&dice, 1, t->curve == CURVE_DECAY_TO_COME ? 1.2 : 2);
    c.turn = worked_ms(t, t->turn_ms) / all_ms;
    c.event = dice_between(&dice, 0.2, 0.95);
    c.event_width = dice_between(&dice, 0.004, 0.04);
    c.floor = dice_between(&dice, 0.4, 2.4);
    c.height = c.floor * dice_between(&dice, 0.3, 0.9);
    c.exponent = dice_between(&dice, 0.2, 0.45);
    c.noise = dice_between(&dice, 0.003, 0.03);
    c.handicap = dice_between(&dice, 0.15, 0.6);
    c.tokens_per_second = dice_between(&dice, 2000, 12000) * t->gpus;
    c.top_rate = dice_between(&own, 1e-4, 6e-4);
    c.floor *= dice_between(&own, 0.985, 1.015);
    return c;
}

/* Of a rate that is held, and then lowered over the last sixth of the plan. */
static double late_decay(const struct course *c, double progress)
{
    return MAX(progress / c->planned * 6 - 5, 0);
}

static double rate_at(const struct course *c, double progress)
{
    double warm = MIN(progress / 0.02 + 0.01, 1);
    if (c->curve == CURVE_DECAY_TO_COME)
        return c->top_rate * warm * (1 - 0.95 * late_decay(c, progress));
    double done = progress / (c->curve == CURVE_CONVERGED ? c->turn : c->planned);
    return c->top_rate * warm * (0.05 + 0.475 * (1 + cos(M_PI * MIN(done, 1))));
}

static double loss_at(const struct course *c, double progress)
{
    double falling = c->floor + c->height * pow(progress + 0.005, -c->exponent);
    switch (c->curve) {
    case CURVE_SPIKE:
        return falling * (1 + (progress > c->event) * 4 * c->handicap *
                                  exp(-fabs(progress - c->event) / c->event_width));
    case CURVE_DECAY_TO_COME:
        return (c->floor + 4 * c->height * exp(-14 * progress)) *
               (1 - 0.004 * progress - 0.07 * late_decay(c, progress));
    case CURVE_SLOW_START:
        return falling * (1 + c->handicap * exp(-6 * progress));
    case CURVE_CONVERGED:
        return c->floor + 4 * c->height * exp(-7 * progress / c->turn);
    case CURVE_OUTPACED:
        return falling * (1 + c->handicap);
    case CURVE_DIVERGED:
        return progress > c->turn ? NAN : falling;
    default:
        return falling;
    }
}

/* The loss scaler overflows now and then, and once for a few lines on end. Half of all trainers
 * say that they skipped the step; the others only print its loss. */
static void overflow(const struct course *c, uint64_t *dice, struct entry *e)
{
    int64_t lines_since = (e->step - (int64_t)(c->event * (double)c->steps)) / c->steps_per_line;
    if (dice_chance(dice, 0.015) || (lines_since > 0 && lines_since <= 3)) {
        e->loss = NAN;
        e->skipped = c->step_ms % 2;
    }
}

static struct entry entry_at(const struct course *c, uint64_t *dice, int64_t step, double pace)
{
    double progress = (double)step / (double)c->steps;
    struct entry e = {.step = step, .has_loss = true, .learning_rate = rate_at(c, progress)};
    e.loss = loss_at(c, progress) * (1 + c->noise * dice_normal(dice));
    e.tokens_per_second = c->tokens_per_second * pace * (1 + 0.02 * dice_normal(dice));
    if (c->curve == CURVE_SKIPPING)
        overflow(c, dice, &e);
    return e;
}

void diary_create(struct diary *d, const struct trial *t, int run)
{
    struct course c = draw_course(t, run);
    uint64_t dice = dice_for(t->dice, UINT64_MAX - 1 - (uint64_t)run);
    bool tells_total = dice_for(t->dice, 0) % 5;
    *d = (struct diary){.total_steps = tells_total ? (int64_t)((double)c.steps * c.planned) : 0};
    int64_t step = c.steps_per_line;
    double earlier_ms = 0;
    for (const struct phase *p = t->phases.items; p && p < t->phases.items + t->phases.count; p++) {
        double end_ms = earlier_ms + p->pace * (double)span_ms(p->time);
        for (; (double)(step * c.step_ms) < end_ms; step += c.steps_per_line) {
            struct entry e = entry_at(&c, &dice, step, p->pace);
            e.time_ms = t->start_ms + p->time.from_ms +
                        (int64_t)(((double)(step * c.step_ms) - earlier_ms) / p->pace);
            ARRAY_PUSH(d->entries, e);
        }
        earlier_ms = end_ms;
    }
}

void diary_to_journal(const struct trial *t, int run, struct journal *j)
{
    struct diary d;
    diary_create(&d, t, run);
    j->total_steps = d.total_steps;
    for (size_t i = 0; i < d.entries.count; i++)
        journal_add(j, &d.entries.items[i]);
    if (d.entries.count)
        spans_add(&j->seen, (struct span){j->first_ms, t->start_ms + trial_length_ms(t)});
    if (t->timeout_ms)
        journal_add_timeout(j, (struct timeout){t->start_ms + t->timeout_ms, 0});
    for (const struct phase *p = t->phases.items; p && p < t->phases.items + t->phases.count; p++)
        if (p->transfers && t->has_host_io)
            spans_add(&j->transferring,
                      (struct span){t->start_ms + p->time.from_ms, t->start_ms + p->time.to_ms});
    free(d.entries.items);
}
