/* head.c - the series of a head, and the sink that readers fill it by. */
#include <math.h>

#include "model/gauge.h"
#include "net/series.h"
#include "telemetry/head_state.h"

/* A GPU has one for each sharer, replica of Prometheus, and holder in the last hour. */
enum { MOST_GPU_SERIES = 5 * LIMIT_DEVICES, MOST_KEY_BYTES = 16 << 10 };

struct head *head_create(const char *cluster)
{
    struct head *h = alloc_zeroed(1, sizeof *h);
    pthread_mutex_init(&h->lock, NULL);
    h->cluster = alloc_string(cluster, strlen(cluster));
    h->closed_ms = TIME_NONE;
    h->oldest_ms = TIME_NEVER;
    h->noted_time = (struct span){TIME_NEVER, TIME_NONE};
    return h;
}

static void release_gpu(void *series)
{
    free(((struct gpu_series *)series)->reel.words);
    free(series);
}

static void release_noted(void *series)
{
    free(((struct noted_series *)series)->points.items);
    free(series);
}

void head_destroy(struct head *h)
{
    if (!h)
        return;
    map_release(&h->gpus_by_key, release_gpu);
    map_release(&h->noted_by_key, release_noted);
    map_release(&h->devices, free);
    series_cache_release(&h->cache);
    buffer_release(&h->key);
    pthread_mutex_destroy(&h->lock);
    free(h->gpus.items);
    free(h->noted.items);
    free(h->scalings.items);
    free(h->cluster);
    free(h);
}

struct head_status head_status(struct head *h)
{
    pthread_mutex_lock(&h->lock);
    struct head_status s = {h->closed_ms,     h->oldest_ms,  h->noted_time,
                            h->devices.count, h->gpus.count, h->bytes > LIMIT_HEAD_BYTES};
    pthread_mutex_unlock(&h->lock);
    return s;
}

void head_pick_uuids(struct head *h, size_t most, string_list *uuids)
{
    pthread_mutex_lock(&h->lock);
    size_t count = MIN(most, h->gpus.count);
    for (size_t i = 0; i < count; i++) {
        const struct map_entry *entry = h->gpus.items[i * h->gpus.count / count]->entry;
        struct text uuid = labels_of_key((struct text){entry->key, entry->length}).of[LABEL_UUID];
        if (uuid.length)
            string_list_format(uuids, "%.*s", (int)uuid.length, uuid.at);
    }
    pthread_mutex_unlock(&h->lock);
}

const char *head_tally_problem(const struct head_tally *t)
{
    if (t->taken || (!t->late && !t->dropped))
        return "";
    return t->late ? "its samples come after their time has been judged; see \"lateness\""
                   : "its samples are impossible, or its clock is ahead";
}

void head_forget_series(struct head *h)
{
    pthread_mutex_lock(&h->lock);
    series_cache_release(&h->cache);
    pthread_mutex_unlock(&h->lock);
}

static uint64_t hash_device(const struct labels *labels)
{
    uint64_t hash = map_hash(labels->of[LABEL_CLUSTER]);
    for (enum label i = LABEL_UUID; i <= LABEL_INSTANCE; i++)
        hash = hash * 31 + map_hash(labels->of[i]);
    return hash;
}

/* The engine would refuse a whole window for one device too many. */
static int count_series(struct head *h, uint64_t device, struct head_tally *t)
{
    struct text key = {(const char *)&device, sizeof device};
    if (h->gpus.count >= MOST_GPU_SERIES ||
        (h->devices.count >= LIMIT_DEVICES && !map_get(&h->devices, key)))
        return error_set(
            &t->refusal,
            "past the limit of %d GPUs and slices, or of %d sets of their labels, in one cluster",
            LIMIT_DEVICES, MOST_GPU_SERIES);
    struct map_entry *entry = map_put(&h->devices, key);
    entry->value = entry->value ? entry->value : alloc_zeroed(1, sizeof(size_t));
    ++*(size_t *)entry->value;
    return 0;
}

struct gpu_series *head_find_gpu(struct head *h, const struct labels *labels, struct head_tally *t)
{
    struct labels own = *labels;
    if (!own.of[LABEL_CLUSTER].length)
        own.of[LABEL_CLUSTER] = text_of(h->cluster);
    if (labels_check(&own, &t->refusal) < 0)
        return NULL;
    h->key.length = 0;
    labels_key(&own, &h->key);
    struct text key = {h->key.data, h->key.length};
    struct gpu_series *s = map_get(&h->gpus_by_key, key);
    if (s)
        return s;
    uint64_t device = hash_device(&own);
    if (count_series(h, device, t) < 0)
        return NULL;
    struct map_entry *entry = map_put(&h->gpus_by_key, key);
    s = entry->value = alloc_zeroed(1, sizeof *s);
    *s = (struct gpu_series){.entry = entry, .device = device};
    h->bytes += (int64_t)key.length;
    ARRAY_PUSH(h->gpus, s);
    return s;
}

struct noted_series *head_find_noted(struct head *h, struct text key,
                                     const struct settings *settings, struct head_tally *t)
{
    if (h->cluster[0] && !series_key_find(key, "cluster").length &&
        !series_key_find(key, "cluster_name").length) {
        h->key.length = 0;
        buffer_add(&h->key, key.at, key.length);
        buffer_format(&h->key, "cluster%c%s%c", 0, h->cluster, 0);
        key = (struct text){h->key.data, h->key.length};
    }
    struct noted_series *s = map_get(&h->noted_by_key, key);
    if (!s && (h->noted.count >= LIMIT_SERIES || key.length > MOST_KEY_BYTES)) {
        error_write(&t->refusal,
                    "%.80s is past the limit of %d series in one cluster, or of %d bytes of labels",
                    key.at, LIMIT_SERIES, MOST_KEY_BYTES);
        return NULL;
    }
    if (!s) {
        struct map_entry *entry = map_put(&h->noted_by_key, key);
        s = entry->value = alloc_zeroed(1, sizeof *s);
        s->entry = entry;
        h->bytes += (int64_t)key.length;
        ARRAY_PUSH(h->noted, s);
    }
    s->is_loss = gauge_find(settings, text_of(key.at)).role == GAUGE_LOSS;
    s->is_news = true;
    return s;
}

void head_note(struct head *h, struct noted_series *s, const struct head_rules *rules,
               struct point point, struct head_tally *t)
{
    if (series_is_stale_marker(point.value) || (!s->is_loss && !isfinite(point.value)))
        return;
    if (point.time_ms < 0 || point.time_ms > rules->now_ms + HEAD_MOST_AHEAD_MS) {
        t->dropped++;
        return;
    }
    ARRAY_PUSH(s->points, point);
    s->is_news = true;
    h->bytes += (int64_t)sizeof point;
    if (point.time_ms >= rules->now_ms - rules->settings->retention_ms)
        h->noted_time = span_around(h->noted_time, (struct span){point.time_ms, point.time_ms});
    t->latest_ms = MAX(t->latest_ms, point.time_ms);
    t->taken++;
}

struct handle {
    char *key; /* From labels_key. */
    size_t length;
    signal_set signals;
};

/* Samples go in as they are added, since taking one twice does no harm. */
struct head_sink {
    struct sink sink;
    struct head *head;
    const struct head_rules *rules;
    struct head_tally *tally;
    ARRAY(struct handle) handles;
};

static int find_series(struct sink *sink, const struct labels *labels, signal_set signals,
                       struct error *err)
{
    struct head_sink *s = (struct head_sink *)sink;
    struct buffer key = {0};
    if (labels_check(labels, err) < 0)
        return -1;
    labels_key(labels, &key);
    ARRAY_PUSH(s->handles, (struct handle){key.data, key.length, signals});
    return (int)s->handles.count - 1;
}

static void add_samples(struct sink *sink, const int64_t *words, size_t count)
{
    struct head_sink *s = (struct head_sink *)sink;
    int64_t last = -1;
    struct gpu_series *series = NULL;
    pthread_mutex_lock(&s->head->lock);
    for (const int64_t *end = words + count; words < end;) {
        const struct handle *handle = &s->handles.items[words[0]];
        const int64_t time_ms = words[1];
        if (words[0] != last) {
            struct labels labels = labels_of_key((struct text){handle->key, handle->length});
            series = head_find_gpu(s->head, &labels, s->tally);
        }
        last = words[0];
        words += SAMPLE_HEAD_WORDS;
        if (!handle->signals && series && head_wants(s->head, s->rules, time_ms, s->tally))
            head_put(s->head, series, time_ms, REEL_NO_SIGNAL, 0, s->tally);
        EACH_SIGNAL (signal, handle->signals) {
            s->tally->refused += !series;
            if (series && head_wants(s->head, s->rules, time_ms, s->tally))
                head_put(s->head, series, time_ms, signal, *words, s->tally);
            words++;
        }
    }
    pthread_mutex_unlock(&s->head->lock);
}

static void note(struct sink *sink, struct text key, const struct point *points, size_t count)
{
    struct head_sink *s = (struct head_sink *)sink;
    pthread_mutex_lock(&s->head->lock);
    struct noted_series *series = head_find_noted(s->head, key, s->rules->settings, s->tally);
    for (size_t i = 0; series && i < count; i++)
        head_note(s->head, series, s->rules, points[i], s->tally);
    s->tally->refused += series ? 0 : (int64_t)count;
    pthread_mutex_unlock(&s->head->lock);
}

static void discard(struct sink *sink)
{
    (void)sink;
}

static int commit(struct sink *sink, struct error *err)
{
    (void)sink;
    (void)err;
    return 0;
}

static void forget(struct sink *sink)
{
    struct head_sink *s = (struct head_sink *)sink;
    for (; s->handles.count; s->handles.count--)
        free(s->handles.items[s->handles.count - 1].key);
}

struct sink *head_open_sink(struct head *h, const struct head_rules *rules,
                            struct head_tally *tally)
{
    struct head_sink *s = alloc_zeroed(1, sizeof *s);
    *s = (struct head_sink){
        .sink = {find_series, add_samples, note, discard, commit, commit, forget},
        .head = h,
        .rules = rules,
        .tally = tally};
    return &s->sink;
}

void head_close_sink(struct sink *sink)
{
    forget(sink);
    free(((struct head_sink *)sink)->handles.items);
    free(sink);
}
