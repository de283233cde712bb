/* head_write.c - takes a remote write into a head. */
#include <math.h>

#include "net/remote_write.h"
#include "telemetry/head_state.h"
#include "telemetry/metric.h"
#include "telemetry/row.h"

/* A series' slot in the cache, its reel and its last row each lie far from the last one's. So each
 * is fetched this many series before the next is needed. */
enum { AHEAD = 8 };

struct writing {
    struct head *head;
    const struct head_rules *rules;
    struct head_tally *tally;
    struct write_request request;
    struct series_hash *hashes;
    struct series_key key;
    struct metric_series parsed;
};

static unsigned find_scaling(struct head *h, struct scaling wanted)
{
    size_t i = 0;
    for (; i < h->scalings.count; i++) {
        const struct scaling *s = &h->scalings.items[i];
        if (s->signal == wanted.signal && s->scale == wanted.scale && s->most == wanted.most &&
            s->is_device_ratio == wanted.is_device_ratio)
            break;
    }
    if (i + USE_FIRST_SCALING == USE_COUNT)
        return USE_NONE;
    if (i == h->scalings.count)
        ARRAY_PUSH(h->scalings, wanted);
    return (unsigned)i + USE_FIRST_SCALING;
}

/* A series without a device is a sum or a mean over many. */
static unsigned resolve_gpu(struct writing *w, struct text key, void **target)
{
    const struct labels *labels = &w->parsed.labels;
    metric_series_of_key(key, &w->parsed);
    struct field field = w->parsed.field;
    if (!field.kind || !labels_name_device(labels))
        return USE_NONE;
    if (w->rules->admits && !w->rules->admits(w->rules->context, labels))
        return USE_REFUSED;
    *target = head_find_gpu(w->head, labels, w->tally);
    struct scaling scaling = {.signal = REEL_NO_SIGNAL};
    if (field.kind == FIELD_SIGNAL)
        scaling = (struct scaling){field.scale, metric_most(field.id, labels), field.id,
                                   metric_is_device_ratio(text_of(key.at))};
    return *target ? find_scaling(w->head, scaling) : USE_EMPTY;
}

/* USE_EMPTY for one that cannot be taken now. */
static struct cached_series resolve(struct writing *w, size_t i)
{
    struct cached_series s = {.low = w->hashes[i].low, .high = w->hashes[i].high & 0xFFFFFF};
    struct text key = remote_write_key(w->request.series.items[i].labels, &w->key);
    if (!key.length) {
        error_write(&w->tally->refusal, "a series has a label that is malformed, or holds a NUL");
    } else if (metric_is_noted(w->rules->settings, text_of(key.at))) {
        s.target = head_find_noted(w->head, key, w->rules->settings, w->tally);
        s.use = s.target ? USE_NOTED : USE_EMPTY;
    } else {
        s.use =
            (metric_is_of_gpu(text_of(key.at)) ? resolve_gpu(w, key, &s.target) : USE_NONE) & 0xFF;
    }
    return s;
}

static bool scale(struct head *h, const struct scaling *s, double raw, int64_t *value)
{
    if (s->signal == REEL_NO_SIGNAL)
        return !isnan(raw);
    if (s->is_device_ratio) {
        h->percents += raw > 1 && raw <= 100;
        h->fractions += raw > 0 && raw < 1;
        raw = metric_as_fraction(raw, h->percents > h->fractions);
    }
    return reading_scale(raw, s->scale, signal_infos[s->signal].least, s->most, value);
}

static void take_reading(struct writing *w, struct cached_series *s, struct point point)
{
    struct head *h = w->head;
    const struct scaling *scaling = &h->scalings.items[s->use - USE_FIRST_SCALING];
    int64_t value = 0;
    if (!head_wants(h, w->rules, point.time_ms, w->tally))
        return;
    if (!scale(h, scaling, point.value, &value)) {
        w->tally->dropped += !isnan(point.value);
        return;
    }
    head_put(h, s->target, point.time_ms, scaling->signal, value, w->tally);
    s->minute = (uint32_t)(point.time_ms / MINUTE_MS);
}

static void take_sample(struct writing *w, struct cached_series *s, struct point point)
{
    if (s->use >= USE_FIRST_SCALING) {
        take_reading(w, s, point);
        return;
    }
    if (s->use == USE_NOTED)
        head_note(w->head, s->target, w->rules, point, w->tally);
    if (s->use == USE_REFUSED)
        error_write(&w->tally->refusal, "some of these GPUs are not leased to this token's tenant");
    w->tally->refused += s->use == USE_REFUSED || s->use == USE_EMPTY;
    /* A noted series is kept from the next window's end, which is later than this. */
    if (s->use != USE_NOTED || ((struct noted_series *)s->target)->is_news)
        s->minute = (uint32_t)(MAX(w->head->closed_ms, 0) / MINUTE_MS);
}

static void take_series(struct writing *w, size_t i)
{
    struct cached_series *s = series_cache_find(&w->head->cache, w->hashes[i]), fresh;
    if (!s) {
        fresh = resolve(w, i);
        s = fresh.use == USE_EMPTY ? NULL : series_cache_add(&w->head->cache, fresh);
        s = s ? s : &fresh;
    }
    struct text samples = w->request.series.items[i].samples;
    for (struct point point; remote_write_take_sample(&samples, &point);)
        take_sample(w, s, point);
}

static void fetch_ahead(const struct writing *w, size_t i)
{
    const struct series_cache *cache = &w->head->cache;
    const struct cached_series *s;
    size_t count = w->request.series.count;
    if (i + 3 * (size_t)AHEAD < count)
        series_cache_prefetch(cache, w->hashes[i + 3 * (size_t)AHEAD]);
    if (i + 2 * (size_t)AHEAD < count &&
        (s = series_cache_find(cache, w->hashes[i + 2 * (size_t)AHEAD])))
        __builtin_prefetch(s->target);
    if (i + AHEAD < count && (s = series_cache_find(cache, w->hashes[i + AHEAD])) &&
        s->use >= USE_FIRST_SCALING) {
        const struct reel *r = &((const struct gpu_series *)s->target)->reel;
        if (r->count) {
            __builtin_prefetch(r->words + (size_t)(r->count - 1) * r->width);
            __builtin_prefetch(r->words + (size_t)r->count * r->width);
        }
    }
}

int head_write(struct head *h, struct text body, const struct head_rules *rules,
               struct head_tally *tally, struct error *err)
{
    struct writing w = {.head = h, .rules = rules, .tally = tally};
    int rc = remote_write_read(&w.request, body, err);
    size_t count = rc < 0 ? 0 : w.request.series.count;
    w.hashes = alloc_zeroed(count, sizeof *w.hashes);
    for (size_t i = 0; i < count; i++)
        w.hashes[i] = series_hash(w.request.series.items[i].labels);

    pthread_mutex_lock(&h->lock);
    for (size_t i = 0; i < count; i++) {
        fetch_ahead(&w, i);
        take_series(&w, i);
    }
    pthread_mutex_unlock(&h->lock);

    free(w.hashes);
    remote_write_release(&w.request);
    series_key_release(&w.key);
    buffer_release(&w.parsed.unescaped);
    return rc;
}
