#include "model/chronicle.h"

#include <math.h>

#include "model/agent_names.h"
#include "model/gauge.h"

#define SHORT_REST_MS (4 * MINUTE_MS)
#define LEAST_TRANSFER_BYTES_PER_MS 1000

static const char *take_word(struct chronicle *c, struct text *key)
{
    return map_put(&c->strings, text_cut(key, 0))->key;
}

struct chronicle_series *chronicle_series(struct chronicle *c, struct text key)
{
    struct map_entry *entry = map_put(&c->by_key, key);
    if (entry->value)
        return entry->value;
    struct chronicle_series *s = entry->value = alloc_zeroed(1, sizeof *s);
    c->key_bytes += key.length;
    s->name = take_word(c, &key);
    s->role = gauge_find(c->settings, text_of(s->name)).role;
    for (size_t i = 0; i < key.length; i++)
        s->label_count += key.at[i] == 0;
    s->label_count /= 2;
    s->labels = alloc_zeroed(s->label_count, sizeof *s->labels);
    for (size_t i = 0; i < s->label_count; i++) {
        s->labels[i].name = take_word(c, &key);
        s->labels[i].value = take_word(c, &key);
    }
    ARRAY_PUSH(c->series, s);
    return s;
}

static bool is_change(const struct chronicle_series *s, const struct stretch *last, int64_t time_ms,
                      double value)
{
    if (s->role != GAUGE_TRANSFER)
        return value != last->last;
    if (strcmp(s->name, AGENT_LIVELY) == 0)
        return value > last->last;
    return value - last->last > (double)(time_ms - last->last_ms) * LEAST_TRANSFER_BYTES_PER_MS;
}

/* A step that moves at every other scrape would otherwise take a stretch for each. */
static bool ends_short_rest(const struct chronicle_series *s, const struct stretch *rest)
{
    return s->role && s->stretches.count > 1 && !rest->changes && rest[-1].changes &&
           rest[-1].last_ms == rest->first_ms && rest->last_ms - rest->first_ms < SHORT_REST_MS;
}

static void add_to_stretches(struct chronicle_series *s, int64_t time_ms, double value)
{
    struct stretch *last = s->stretches.count ? &s->stretches.items[s->stretches.count - 1] : NULL;
    if (!last || time_ms <= last->last_ms || time_ms - last->last_ms > CHRONICLE_MOST_GAP_MS) {
        if (!last || time_ms != last->last_ms || value != last->last)
            ARRAY_PUSH(s->stretches, (struct stretch){time_ms, time_ms, value, value, 0, false});
        return;
    }
    bool changes = is_change(s, last, time_ms, value);
    if (changes && ends_short_rest(s, last))
        last = &s->stretches.items[--s->stretches.count - 1];
    if (last->first_ms < last->last_ms && last->changes != changes) {
        struct stretch next = {last->last_ms, last->last_ms, last->last, last->last, 0, false};
        ARRAY_PUSH(s->stretches, next);
        last = &s->stretches.items[s->stretches.count - 1];
    }
    last->rise += value >= last->last ? value - last->last : value;
    last->changes = changes;
    last->last_ms = time_ms;
    last->last = value;
}

void chronicle_add(struct chronicle_series *s, int64_t time_ms, double value)
{
    if (s->role == GAUGE_LOSS)
        add_to_stretches(s, time_ms, !isfinite(value));
    else if (!isfinite(value))
        return;
    else if (!s->role || s->role == GAUGE_STEP || s->role == GAUGE_TRANSFER)
        add_to_stretches(s, time_ms, value);
    if (s->role && s->role != GAUGE_TRANSFER)
        course_add(&s->course, (struct point){time_ms, value});
}

void chronicle_add_news(struct chronicle_series *s, const struct point *points, size_t count,
                        int64_t now_ms)
{
    size_t known = s->stretches.count, at = 0;
    s->told_ms = MAX(s->told_ms, now_ms);
    for (size_t i = 0; i < count; i++) {
        known = MIN(known, s->stretches.count);
        while (at < known && s->stretches.items[at].last_ms < points[i].time_ms)
            at++;
        bool is_known = at < known && s->stretches.items[at].first_ms <= points[i].time_ms;
        if (!is_known && (!i || points[i].time_ms != points[i - 1].time_ms))
            chronicle_add(s, points[i].time_ms, points[i].value);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return a->first_ms != b->first_ms ? ORDER(a->first_ms, b->first_ms)
                                      : ORDER(b->last_ms, a->last_ms);
}

/* Joins the parts that came apart, and drops those told twice. */
static void seal_series(struct chronicle_series *s)
{
    ARRAY_SORT(s->stretches, by_start);
    struct chronicle_series joined = {.name = s->name, .role = s->role};
    for (size_t i = 0; i < s->stretches.count; i++) {
        struct stretch next = s->stretches.items[i];
        const struct stretch *last = i ? &joined.stretches.items[joined.stretches.count - 1] : NULL;
        if (last && next.last_ms <= last->last_ms)
            continue;
        if (last && next.first_ms < last->last_ms) {
            next.rise *=
                (double)(next.last_ms - last->last_ms) / (double)(next.last_ms - next.first_ms);
            next.first_ms = last->last_ms;
            next.first = next.changes ? last->last : next.first;
        } else if (!last || next.first_ms > last->last_ms) {
            add_to_stretches(&joined, next.first_ms, next.first);
        }
        if (next.first_ms == next.last_ms)
            continue;
        struct stretch *end = &joined.stretches.items[joined.stretches.count - 1];
        if (end->first_ms == end->last_ms)
            *end = next;
        else
            ARRAY_PUSH(joined.stretches, next);
    }
    free(s->stretches.items);
    s->stretches = joined.stretches;
}

void chronicle_seal(struct chronicle *c)
{
    for (size_t i = 0; i < c->series.count; i++)
        seal_series(c->series.items[i]);
}

static void release_series(void *series)
{
    struct chronicle_series *s = series;
    free(s->labels);
    free(s->course.legs.items);
    free(s->stretches.items);
    free(s);
}

void chronicle_release(struct chronicle *c)
{
    free(c->series.items);
    map_release(&c->by_key, release_series);
    map_release(&c->strings, NULL);
    *c = (struct chronicle){0};
}

const char *chronicle_label(const struct chronicle_series *s, const char *names)
{
    for (struct text rest = text_of(names); rest.length;) {
        struct text name = text_cut(&rest, '|');
        for (size_t i = 0; i < s->label_count; i++)
            if (s->labels[i].value[0] && text_equal(text_of(s->labels[i].name), name))
                return s->labels[i].value;
    }
    return NULL;
}
