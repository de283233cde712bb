#include "telemetry/harvest.h"

#include <math.h>

#include "model/gauge.h"
#include "telemetry/reader.h"

/* Prometheus repeats a series' last sample for this long, unless it was marked stale. */
#define LOOKBACK_MS (5 * MINUTE_MS)

enum { NO_VALUE = -1 };

struct column {
    struct column *next;
    struct field field;
    bool is_device_ratio; /* It may prove to hold percents, so it is kept up to 100 times over. */
    size_t count;
    const int64_t *times; /* Shared with the crop's other columns where they are the same. */
    int32_t values[];     /* Scaled. Energy takes two for each. */
};

static inline int64_t value_at(const struct column *c, size_t i)
{
    int64_t wide;
    if (c->field.id != SIGNAL_ENERGY)
        return c->values[i];
    memcpy(&wide, &c->values[2 * i], sizeof wide);
    return wide;
}

static struct text keep(struct harvest *h, struct text text)
{
    return (struct text){
        text.length ? memcpy(arena_take(&h->arena, text.length), text.at, text.length) : NULL,
        text.length};
}

static struct crop *find_crop(struct harvest *h, struct text key)
{
    text_cut(&key, 0);
    struct map_entry *entry = map_put(&h->by_labels, key);
    if (entry->value)
        return entry->value;
    struct crop *crop = entry->value = arena_take(&h->arena, sizeof *crop);
    for (enum label i = 0; i < LABEL_COUNT; i++) {
        struct text label = h->parsed.labels.of[i];
        crop->labels.of[i] =
            (struct text){label.length ? entry->key + (label.at - key.at) : NULL, label.length};
    }
    const char *const usual[LABEL_COUNT] = {
        [LABEL_CLUSTER] = h->cluster, [LABEL_HOST] = h->host, [LABEL_REPLICA] = h->replica};
    for (enum label i = 0; i < LABEL_COUNT; i++)
        if (!crop->labels.of[i].length)
            crop->labels.of[i] = text_of(usual[i]);
    ARRAY_PUSH(h->crops, crop);
    return crop;
}

/* Several long intervals in a row are a store's thinning and not gaps. */
static void note_spacing(struct harvest *h, const int64_t *times, size_t count)
{
    size_t sparse = 1;
    while (sparse < count &&
           times[sparse] - times[sparse - 1] >= HARVEST_COARSE_INTERVAL_MS - MINUTE_MS)
        sparse++;
    if (sparse > 2)
        h->sparse_until_ms = MAX(h->sparse_until_ms, times[sparse - 1] + 1);
    if (count > 2) {
        int64_t interval_ms =
            MIN(times[count - 1] - times[count - 2], times[count / 2] - times[count / 2 - 1]);
        h->least_interval_ms =
            h->least_interval_ms ? MIN(h->least_interval_ms, interval_ms) : interval_ms;
    }
    h->has_fine_start |= count > 2 && sparse <= 2 && times[0] < h->time.from_ms + MINUTE_MS;
}

static const int64_t *keep_times(struct harvest *h, const struct crop *crop,
                                 const struct point *points, size_t count)
{
    const struct column *last = crop->columns;
    size_t same = 0;
    while (last && last->count == count && same < count &&
           last->times[same] == points[same].time_ms)
        same++;
    if (last && same == count)
        return last->times;
    int64_t *times = arena_take(&h->arena, count * sizeof *times);
    for (size_t i = 0; i < count; i++)
        times[i] = points[i].time_ms;
    note_spacing(h, times, count);
    return times;
}

static void fill_column(struct harvest *h, struct column *c, const struct point *points,
                        int64_t most)
{
    const double scale = c->field.scale;
    const int64_t least = signal_infos[c->field.id].least;
    const bool is_wide = c->field.id == SIGNAL_ENERGY;
    for (size_t i = 0; i < c->count; i++) {
        int64_t value;
        if (!reading_scale(points[i].value, scale, least, most, &value)) {
            value = NO_VALUE;
            h->dropped += !isnan(points[i].value);
        }
        if (is_wide)
            memcpy(&c->values[2 * i], &value, sizeof value);
        else
            c->values[i] = (int32_t)value;
    }
    for (size_t i = 0; c->is_device_ratio && i < c->count; i++) {
        h->percents += points[i].value > 1 && points[i].value <= 100;
        h->fractions += points[i].value > 0 && points[i].value < 1;
    }
}

static void add_column(struct harvest *h, struct text key, const struct point *points, size_t count)
{
    struct crop *crop = find_crop(h, key);
    struct field field = h->parsed.field;
    size_t words = field.kind != FIELD_SIGNAL ? 0 : field.id == SIGNAL_ENERGY ? 2 * count : count;
    struct column *c = arena_take(&h->arena, sizeof *c + words * sizeof *c->values);
    *c = (struct column){crop->columns, field, metric_is_device_ratio(text_of(key.at)), count,
                         keep_times(h, crop, points, count)};
    crop->columns = c;
    if (words)
        fill_column(h, c, points,
                    metric_most(field.id, &crop->labels) * (c->is_device_ratio ? 100 : 1));
    struct span own = {points[0].time_ms, points[count - 1].time_ms};
    h->seen = h->gpu_samples ? span_around(h->seen, own) : own;
    h->gpu_samples += (int64_t)count;
}

static void add_noted(struct harvest *h, struct text key, const struct point *points, size_t count)
{
    struct noted *n = arena_take(&h->arena, sizeof *n + count * sizeof *points);
    n->key = keep(h, key);
    if (h->cluster && !series_key_find(key, "cluster").length &&
        !series_key_find(key, "cluster_name").length) {
        char *longer =
            arena_take(&h->arena, key.length + sizeof "cluster" + strlen(h->cluster) + 1);
        char *end = stpcpy(
            mempcpy(mempcpy(longer, key.at, key.length), "cluster", sizeof "cluster"), h->cluster);
        n->key = text_between(longer, end + 1);
    }
    bool is_loss = gauge_find(h->settings, text_of(key.at)).role == GAUGE_LOSS;
    for (size_t i = 0; i < count; i++)
        if (is_loss ? !series_is_stale_marker(points[i].value) : isfinite(points[i].value))
            n->points[n->count++] = points[i];
    ARRAY_PUSH(h->noted, n);
}

/* Labels mean the same for each of a device's metrics, unless it is partitioned. */
static void parse_series(struct harvest *h, struct text key)
{
    struct text labels = key, name = text_cut(&labels, 0);
    const struct crop *crop = map_get(&h->by_labels, labels);
    h->parsed.field = metric_field(name);
    if (crop && h->parsed.field.kind && !crop->labels.of[LABEL_INSTANCE].length)
        h->parsed.labels = crop->labels;
    else
        metric_series_of_key(key, &h->parsed);
}

bool harvest_visit(void *context, struct text key, const struct point *points, size_t count)
{
    struct harvest *h = context;
    for (; count && points[0].time_ms < h->time.from_ms; count--)
        points++;
    while (count && points[count - 1].time_ms >= h->time.to_ms)
        count--;
    h->samples += (int64_t)count;
    h->nameless += !key.at[0];
    if (metric_is_noted(h->settings, text_of(key.at))) {
        add_noted(h, key, points, count);
    } else if (count) {
        parse_series(h, key);
        /* A series without a device is a sum or a mean over many. */
        if (h->parsed.field.kind && labels_name_device(&h->parsed.labels))
            add_column(h, key, points, count);
    }
    return !h->most_samples || h->samples <= h->most_samples;
}

/* The columns of one crop that share their times, by signal. */
struct sheaf {
    const struct crop *crop;
    const int64_t *times;
    size_t count;
    int width;
    const struct column *columns[SIGNAL_COUNT];
};

static void settle_ratio(struct harvest *h, struct column *c, int64_t most)
{
    for (size_t i = 0; i < c->count; i++) {
        double full = 100 * PERCENT, raw = c->values[i] / full;
        if (c->values[i] != NO_VALUE)
            c->values[i] =
                (int32_t)(metric_as_fraction(raw, h->percents > h->fractions) * full + 0.5);
        h->dropped += c->values[i] > most;
        c->values[i] = c->values[i] > most ? NO_VALUE : c->values[i];
    }
}

/* Takes from the crop the first column and those that go with it. */
static void take_sheaf(struct harvest *h, struct crop *crop, struct sheaf *s)
{
    const struct column *by_signal[SIGNAL_COUNT] = {0};
    *s = (struct sheaf){crop, crop->columns->times, crop->columns->count, 0, {0}};
    for (struct column **link = &crop->columns, *c; (c = *link);) {
        bool has_value = c->field.kind == FIELD_SIGNAL;
        if (c->times != s->times || (has_value && by_signal[c->field.id])) {
            link = &c->next;
            continue;
        }
        if (has_value)
            by_signal[c->field.id] = c;
        if (has_value && c->is_device_ratio)
            settle_ratio(h, c, metric_most(c->field.id, &crop->labels));
        *link = c->next;
    }
    for (unsigned i = 0; i < SIGNAL_COUNT; i++)
        if (by_signal[i])
            s->columns[s->width++] = by_signal[i];
}

static bool repeats(const struct sheaf *s, size_t i)
{
    for (int k = 0; k < s->width; k++)
        if (value_at(s->columns[k], i) != value_at(s->columns[k], i - 1))
            return false;
    return i > 0;
}

/* Whether the sample may be the server's repeat of an earlier one: all of it stands still from
 * then until a gap, within the lookback. */
static bool is_lookback(const struct harvest *h, const struct sheaf *s, size_t i, int64_t step_ms)
{
    size_t last = i;
    while (last + 1 < s->count && s->times[last + 1] - s->times[last] <= step_ms &&
           s->times[last] - s->times[i] < LOOKBACK_MS && repeats(s, last + 1))
        last++;
    bool ends = last + 1 == s->count ? s->times[last] < h->seen.to_ms
                                     : s->times[last + 1] - s->times[last] > step_ms;
    return ends && s->times[last] - s->times[i - 1] <= LOOKBACK_MS;
}

static int add_sheaf(const struct harvest *h, const struct sheaf *s, struct sink *sink,
                     struct error *err)
{
    int64_t words[BATCH_WORDS];
    size_t used = 0;
    signal_set handled = UINT32_MAX;
    int handle = 0;
    for (size_t i = 0; i < s->count && handle >= 0; i++) {
        if (h->has_lookback && i && repeats(s, i) && is_lookback(h, s, i, h->least_interval_ms))
            continue;
        int64_t *sample = words + used, *value = sample + SAMPLE_HEAD_WORDS;
        signal_set signals = 0;
        for (int k = 0; k < s->width; k++) {
            *value = value_at(s->columns[k], i);
            signals |= (signal_set)(*value != NO_VALUE) << s->columns[k]->field.id;
            value += *value != NO_VALUE;
        }
        if (!signals && s->width)
            continue;
        if (signals != handled)
            handle = sink->series(sink, &s->crop->labels, handled = signals, err);
        sample[0] = handle;
        sample[1] = s->times[i];
        used = handle < 0 ? 0 : (size_t)(value - words);
        if (used + SAMPLE_MOST_WORDS > BATCH_WORDS) {
            sink->add(sink, words, used);
            used = 0;
        }
    }
    sink->add(sink, words, used);
    return handle < 0 ? -1 : 0;
}

static int commit(struct sink *sink, struct error *err)
{
    int rc = sink->commit(sink, err) < 0 ? -1 : sink->settle(sink, err);
    sink->forget(sink);
    return rc;
}

int harvest_flush(struct harvest *h, struct sink *sink, struct input_counts *counts,
                  struct error *err)
{
    enum { SAMPLES_A_COMMIT = 8192 };
    size_t waiting = 0;
    int rc = 0;
    for (size_t i = 0; i < h->noted.count; i++)
        sink->note(sink, h->noted.items[i]->key, h->noted.items[i]->points,
                   h->noted.items[i]->count);
    for (size_t i = 0; rc == 0 && i < h->crops.count; i++) {
        rc = labels_check(&h->crops.items[i]->labels, err);
        for (struct sheaf sheaf; rc == 0 && h->crops.items[i]->columns; waiting += sheaf.count) {
            take_sheaf(h, h->crops.items[i], &sheaf);
            rc = add_sheaf(h, &sheaf, sink, err);
        }
        if (rc == 0 && waiting >= SAMPLES_A_COMMIT) {
            rc = commit(sink, err);
            waiting = 0;
        }
    }
    counts->rows += h->samples;
    counts->dropped_values += h->dropped;
    return rc < 0 ? -1 : commit(sink, err);
}

void harvest_clear(struct harvest *h)
{
    free(h->crops.items);
    free(h->noted.items);
    arena_release(&h->arena);
    map_release(&h->by_labels, NULL);
    *h = (struct harvest){.settings = h->settings,
                          .cluster = h->cluster,
                          .host = h->host,
                          .replica = h->replica,
                          .time = h->time,
                          .most_samples = h->most_samples,
                          .has_lookback = h->has_lookback};
}
