#include "model/course.h"

#include <math.h>

int64_t course_leg_ms(const struct course *c)
{
    return SECOND_MS << c->halvings;
}

static int64_t start_of(const struct course *c, const struct leg *leg)
{
    return instant_floor(leg->first.time_ms, course_leg_ms(c));
}

static bool is_higher(struct point a, struct point b)
{
    return isfinite(a.value) && (!isfinite(b.value) || a.value > b.value ||
                                 (a.value == b.value && a.time_ms < b.time_ms));
}

static void join(struct leg *into, const struct leg *other)
{
    if (other->first.time_ms < into->first.time_ms)
        into->first = other->first;
    if (other->last.time_ms > into->last.time_ms)
        into->last = other->last;
    if (is_higher(other->top, into->top))
        into->top = other->top;
}

static void halve(struct course *c)
{
    struct leg *legs = c->legs.items;
    size_t kept = 1;
    c->halvings++;
    for (size_t i = 1; i < c->legs.count; i++) {
        if (start_of(c, &legs[i]) == start_of(c, &legs[kept - 1]))
            join(&legs[kept - 1], &legs[i]);
        else
            legs[kept++] = legs[i];
    }
    c->legs.count = kept;
}

/* The first leg that starts no earlier. */
static size_t find(const struct course *c, int64_t start_ms)
{
    size_t at;
    ARRAY_BISECT(c->legs, at, c->legs.items[at].last.time_ms < start_ms);
    return at;
}

void course_add(struct course *c, struct point p)
{
    struct leg leg = {p, p, p};
    for (;; halve(c)) {
        size_t at = find(c, start_of(c, &leg));
        if (at < c->legs.count && start_of(c, &c->legs.items[at]) == start_of(c, &leg)) {
            join(&c->legs.items[at], &leg);
            return;
        }
        if (c->legs.count < COURSE_MOST_LEGS) {
            ARRAY_PUSH(c->legs, leg);
            memmove(c->legs.items + at + 1, c->legs.items + at,
                    (c->legs.count - 1 - at) * sizeof leg);
            c->legs.items[at] = leg;
            return;
        }
    }
}
