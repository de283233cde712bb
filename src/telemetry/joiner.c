#include "telemetry/joiner.h"

static void add_signal(struct family *f, unsigned signal)
{
    int64_t by_signal[SIGNAL_COUNT];
    EACH_SIGNAL (s, f->waiting)
        by_signal[s] = f->values[f->places[s]];
    f->signals |= 1U << signal;
    f->count = 0;
    EACH_SIGNAL (s, f->signals)
        f->places[s] = (uint8_t)f->count++;
    EACH_SIGNAL (s, f->waiting)
        f->values[f->places[s]] = by_signal[s];
    f->joined_signals = 0;
}

struct family *joiner_enrol(struct joiner *j, struct text series, const struct labels *labels,
                            unsigned signal)
{
    j->key.length = 0;
    labels_key(labels, &j->key);
    struct map_entry *entry = map_put(&j->by_labels, (struct text){j->key.data, j->key.length});
    if (!entry->value) {
        struct family *fresh = entry->value = arena_take(&j->arena, sizeof *fresh);
        fresh->series = series;
    }
    struct family *f = entry->value;
    if (!signal_in(f->signals, signal))
        add_signal(f, signal);
    return f;
}

void joiner_send(struct joiner *j, struct reader *r, struct family *f)
{
    const struct labels *labels = &j->parsed.labels;
    if (f->waiting == f->signals || f->waiting & ~f->handled)
        metric_series_parse(f->series, &j->parsed);
    if (f->waiting == f->signals &&
        (f->joined_handle = reader_series(r, labels, f->signals)) >= 0) {
        f->joined_signals = f->signals;
        joiner_send_joined(r, f);
    }
    EACH_SIGNAL (s, f->waiting) {
        if (!signal_in(f->handled, s))
            f->handles[s] = reader_series(r, labels, 1U << s);
        f->handled |= 1U << s;
        if (f->handles[s] >= 0)
            reader_add_one(r, f->handles[s], f->time_ms, f->values[f->places[s]]);
    }
    f->waiting = 0;
}

size_t joiner_count_waiting(const struct joiner *j)
{
    size_t count = 0;
    for (size_t i = 0; i < j->listed.count; i++)
        count += j->listed.items[i]->waiting != 0;
    return count;
}

void joiner_flush(struct joiner *j, struct reader *r)
{
    for (size_t i = 0; i < j->listed.count; i++) {
        joiner_send(j, r, j->listed.items[i]);
        j->listed.items[i]->listed = false;
    }
    j->listed.count = 0;
}

void joiner_release(struct joiner *j)
{
    arena_release(&j->arena);
    map_release(&j->by_labels, NULL);
    buffer_release(&j->key);
    buffer_release(&j->parsed.unescaped);
    free(j->listed.items);
    *j = (struct joiner){0};
}
