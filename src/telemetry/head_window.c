/* head_window.c - hands a head's samples to a window, and keeps what the next one needs. */
#include "telemetry/head_state.h"
#include "telemetry/leased.h"
#include "telemetry/reader.h"

/* A silent device stays in the fleet, as unknown, for this long; a leased one, for its lease. */
#define DEVICE_SILENCE_MS DAY_MS

enum { ROWS_A_COMMIT = 16384, LEAST_ROWS = 12 };

static struct text key_of(const struct map_entry *entry)
{
    return (struct text){entry->key, entry->length};
}

static int64_t newest_ms(const struct gpu_series *s)
{
    return s->reel.count ? reel_time(&s->reel, s->reel.count - 1) : TIME_NONE;
}

static struct text device_key(const struct gpu_series *s)
{
    return (struct text){(const char *)&s->device, sizeof s->device};
}

/* The entry for its place: a host and an index, or else a UUID. */
static struct map_entry *place_of(struct head *h, struct map *places, const struct gpu_series *s)
{
    struct labels labels = labels_of_key(key_of(s->entry));
    bool is_placed = labels.of[LABEL_HOST].length && labels.of[LABEL_INDEX].length;
    h->key.length = 0;
    buffer_format(&h->key, "%.*s %.*s", TEXT_WHOLE(labels.of[is_placed ? LABEL_HOST : LABEL_UUID]),
                  TEXT_WHOLE(labels.of[LABEL_INDEX]));
    return map_put(places, (struct text){h->key.data, h->key.length});
}

/* `places` has the latest series of each place, and is filled when it is first needed. */
static bool is_replaced(struct head *h, struct map *places, const struct gpu_series *s)
{
    bool is_filled = places->count;
    for (size_t i = 0; !is_filled && i < h->gpus.count; i++) {
        struct map_entry *place = place_of(h, places, h->gpus.items[i]);
        if (!place->value || newest_ms(h->gpus.items[i]) > newest_ms(place->value))
            place->value = h->gpus.items[i];
    }
    return newest_ms(place_of(h, places, s)->value) > newest_ms(s) + MINUTE_MS;
}

static bool is_leased(const struct head *h, const struct roster *leases, const struct gpu_series *s,
                      int64_t time_ms)
{
    struct labels labels = labels_of_key(key_of(s->entry));
    for (size_t i = 0; i < leases->claims.count; i++) {
        const struct claim *c = leases->claims.items[i];
        if (c->kind == CLAIM_LEASE &&
            span_overlaps(c->time, (struct span){time_ms - DEVICE_SILENCE_MS, time_ms}) &&
            (!c->cluster || !h->cluster[0] || strcmp(c->cluster, h->cluster) == 0) &&
            leased_under(c, &labels))
            return true;
    }
    return false;
}

/* A series that has long been silent has ended, unless it is the last word of its device. */
static void mark_ended(struct head *h, int64_t end_ms, const struct roster *leases)
{
    struct map latest = {0}, places = {0};
    for (size_t i = 0; i < h->gpus.count; i++) {
        struct gpu_series *s = h->gpus.items[i];
        s->has_ended = newest_ms(s) < end_ms - HEAD_SILENCE_MS;
        if (s->has_ended)
            map_put(&latest, device_key(s))->value = s;
    }
    for (size_t i = 0; latest.count && i < h->gpus.count; i++) {
        const struct gpu_series *rival = map_get(&latest, device_key(h->gpus.items[i]));
        if (rival && newest_ms(h->gpus.items[i]) > newest_ms(rival))
            map_put(&latest, device_key(rival))->value = h->gpus.items[i];
    }
    for (size_t i = 0; latest.count && i < h->gpus.count; i++) {
        struct gpu_series *s = h->gpus.items[i];
        const struct gpu_series *last = s->has_ended ? map_get(&latest, device_key(s)) : NULL;
        if (last && s->reel.count && newest_ms(s) >= newest_ms(last) - MINUTE_MS &&
            (newest_ms(s) >= end_ms - DEVICE_SILENCE_MS ||
             (is_leased(h, leases, s, end_ms) && !is_replaced(h, &places, s))))
            s->has_ended = false;
    }
    map_release(&latest, NULL);
    map_release(&places, NULL);
}

/* Of the rows after the window, a few are enough to tell how long its last ones stand. A young
 * series needs more, or one long gap would be taken for its usual interval. */
static uint32_t count_useful(const struct reel *r, int64_t end_ms)
{
    uint32_t count = reel_count_before(r, end_ms);
    signal_set met = 0;
    while (count < r->count && met != r->signals)
        met |= reel_read(r, count++, (int64_t[SIGNAL_COUNT]){0});
    return MAX(count, MIN(r->count, LEAST_ROWS));
}

static int give_series(const struct gpu_series *s, uint32_t rows, struct sink *sink,
                       struct error *err)
{
    struct labels labels = labels_of_key(key_of(s->entry));
    int64_t words[BATCH_WORDS];
    size_t used = 0;
    signal_set handled = UINT32_MAX;
    int handle = 0;
    for (uint32_t i = 0; i < rows; i++) {
        signal_set signals = reel_read(&s->reel, i, words + used + SAMPLE_HEAD_WORDS);
        if (signals != handled &&
            (handle = sink->series(sink, &labels, handled = signals, err)) < 0)
            return -1;
        words[used] = handle;
        words[used + 1] = reel_time(&s->reel, i);
        used += SAMPLE_HEAD_WORDS + (size_t)__builtin_popcount(signals);
        if (used + SAMPLE_MOST_WORDS > BATCH_WORDS) {
            sink->add(sink, words, used);
            used = 0;
        }
    }
    sink->add(sink, words, used);
    return 0;
}

/* Goes on from *next. Only the window's own thread removes series, so places hold meanwhile. */
static int give_some(struct head *h, size_t *next, int64_t end_ms, struct sink *sink,
                     struct error *err)
{
    int rc = 0;
    pthread_mutex_lock(&h->lock);
    for (size_t rows = 0; rc == 0 && *next < h->gpus.count && rows < ROWS_A_COMMIT; ++*next) {
        const struct gpu_series *s = h->gpus.items[*next];
        uint32_t useful = count_useful(&s->reel, end_ms);
        rc = give_series(s, useful, sink, err);
        rows += useful;
    }
    bool has_more = *next < h->gpus.count;
    pthread_mutex_unlock(&h->lock);
    if (rc < 0 || sink->commit(sink, err) < 0 || sink->settle(sink, err) < 0)
        return -1;
    sink->forget(sink);
    return has_more;
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct point *)a)->time_ms, ((const struct point *)b)->time_ms);
}

static bool give_notes(struct noted_series *s, struct chronicle *chronicle, int64_t end_ms)
{
    if (!s->is_news && !s->points.count)
        return false;
    ARRAY_SORT(s->points, by_time);
    chronicle_add_news(chronicle_series(chronicle, key_of(s->entry)), s->points.items,
                       s->points.count, end_ms);
    return true;
}

void head_begin_window(struct head *h, int64_t end_ms, struct chronicle *chronicle)
{
    pthread_mutex_lock(&h->lock);
    h->closed_ms = MAX(h->closed_ms, end_ms);
    for (size_t i = 0; i < h->noted.count; i++) {
        struct noted_series *s = h->noted.items[i];
        if (!give_notes(s, chronicle, end_ms))
            continue;
        s->given = s->points.count;
        s->heard_ms = h->closed_ms;
        s->is_news = false;
    }
    pthread_mutex_unlock(&h->lock);
}

void head_peek(struct head *h, int64_t end_ms, struct chronicle *chronicle)
{
    pthread_mutex_lock(&h->lock);
    for (size_t i = 0; i < h->noted.count; i++)
        give_notes(h->noted.items[i], chronicle, end_ms);
    pthread_mutex_unlock(&h->lock);
}

int head_give(struct head *h, int64_t until_ms, struct sink *sink, struct error *err)
{
    int rc = 1;
    for (size_t next = 0; rc > 0;)
        rc = give_some(h, &next, until_ms, sink, err);
    return rc;
}

void head_save(struct head *h, int64_t end_ms, const struct roster *leases, struct packer *out)
{
    pthread_mutex_lock(&h->lock);
    mark_ended(h, end_ms, leases);
    for (size_t i = 0; i < h->gpus.count; i++) {
        const struct gpu_series *s = h->gpus.items[i];
        uint32_t end = reel_count_before(&s->reel, end_ms);
        if (s->has_ended || !end)
            continue;
        pack_text(out, key_of(s->entry));
        reel_save(&s->reel, reel_first_needed(&s->reel, end_ms), end, out);
    }
    pack_text(out, (struct text){0});
    pthread_mutex_unlock(&h->lock);
}

void head_restore(struct head *h, int64_t end_ms, struct unpacker *in)
{
    h->closed_ms = end_ms;
    for (struct text key; (key = unpack_text(in)).length;) {
        struct labels labels = labels_of_key(key);
        struct gpu_series *s = head_find_gpu(h, &labels, &(struct head_tally){0});
        if (!s || s->reel.count) {
            in->failed = true;
            return;
        }
        h->bytes += reel_restore(&s->reel, in);
    }
}

static void trim_gpus(struct head *h, int64_t end_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < h->gpus.count; i++) {
        struct gpu_series *s = h->gpus.items[i];
        bool goes = s->has_ended && newest_ms(s) < end_ms - HEAD_SILENCE_MS;
        h->bytes += reel_drop(&s->reel, goes ? s->reel.count : reel_first_needed(&s->reel, end_ms));
        if (!goes) {
            h->gpus.items[kept++] = s;
            continue;
        }
        h->bytes -= (int64_t)s->entry->length;
        if (--*(size_t *)map_get(&h->devices, device_key(s)) == 0)
            free(map_remove(&h->devices, device_key(s)));
        free(map_remove(&h->gpus_by_key, key_of(s->entry)));
    }
    h->gpus.count = kept;
}

static void trim_noted(struct head *h, int64_t end_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < h->noted.count; i++) {
        struct noted_series *s = h->noted.items[i];
        h->bytes -= (int64_t)(s->given * sizeof(struct point));
        s->points.count -= s->given;
        if (s->points.count) {
            memmove(s->points.items, s->points.items + s->given,
                    s->points.count * sizeof(struct point));
        } else {
            free(s->points.items);
            s->points.items = NULL;
            s->points.capacity = 0;
        }
        s->given = 0;
        if (s->is_news || s->points.count || s->heard_ms >= end_ms - HEAD_SILENCE_MS) {
            h->noted.items[kept++] = s;
            continue;
        }
        h->bytes -= (int64_t)s->entry->length;
        free(map_remove(&h->noted_by_key, key_of(s->entry)));
    }
    h->noted.count = kept;
}

void head_end_window(struct head *h, int64_t end_ms)
{
    pthread_mutex_lock(&h->lock);
    series_cache_sweep(&h->cache, end_ms - HEAD_SILENCE_MS / 2);
    trim_gpus(h, end_ms);
    trim_noted(h, end_ms);
    pthread_mutex_unlock(&h->lock);
}
