#include "engine/store.h"

#include <pthread.h>

#include "base/map.h"
#include "engine/fragment.h"

/* With many tracks, a larger run keeps their blocks worth a write each. */
enum { LEAST_BYTES_PER_TRACK = 1024 };

struct store {
    size_t budget_bytes;
    struct chronicle *chronicle;

    pthread_mutex_t lock;
    struct map by_key, strings, devices;
    struct buffer key;
    track_list tracks;
    size_t active_tracks; /* In the latest run. */
    struct buffer log;
    int64_t first_ms, last_ms;

    pthread_mutex_t spooling; /* Taken before `lock`. */
    struct buffer full_log;
    struct spool spool;
    struct error failure; /* After one, the spool takes no more. */
};

struct store *store_create(size_t budget_bytes, struct chronicle *chronicle)
{
    struct store *s = alloc_zeroed(1, sizeof *s);
    *s = (struct store){.budget_bytes = budget_bytes,
                        .chronicle = chronicle,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .spooling = PTHREAD_MUTEX_INITIALIZER,
                        .first_ms = TIME_NEVER,
                        .last_ms = TIME_NONE};
    return s;
}

static void release_track(void *track)
{
    struct track *t = track;
    free(t->untimed);
    free(t->strands.items);
    free(t);
}

void store_destroy(struct store *s)
{
    if (!s)
        return;
    map_release(&s->by_key, release_track);
    map_release(&s->strings, NULL);
    map_release(&s->devices, NULL);
    buffer_release(&s->key);
    buffer_release(&s->log);
    buffer_release(&s->full_log);
    spool_release(&s->spool);
    free(s->tracks.items);
    free(s);
}

static int check_limits(struct store *s, const struct track *t, struct error *err)
{
    const char *by_uuid[] = {t->labels[LABEL_UUID], t->labels[LABEL_INSTANCE]};
    if (t->labels[LABEL_UUID])
        map_put(&s->devices, (struct text){(const char *)by_uuid, sizeof by_uuid});
    else
        map_put(&s->devices,
                (struct text){(const char *)t->labels, (LABEL_ORIGIN + 1) * sizeof *t->labels});
    if (s->devices.count > LIMIT_DEVICES)
        return error_set(err, "more devices than the limit of %d; audit the fleet in parts",
                         LIMIT_DEVICES);
    if (s->tracks.count >= LIMIT_SERIES)
        return error_set(err,
                         "more series than the limit of %d; audit a shorter time or fewer hosts",
                         LIMIT_SERIES);
    return 0;
}

static struct track *find_track(struct store *s, const struct labels *labels, signal_set signals,
                                struct error *err)
{
    struct track wanted = {.signals = signals, .first_ms = TIME_NEVER, .last_ms = TIME_NONE};
    s->key.length = 0;
    buffer_add(&s->key, &signals, sizeof signals);
    for (int i = 0; i < LABEL_COUNT; i++) {
        /* Labels live on as C strings. */
        struct text label = {labels->of[i].at, labels->of[i].length
                                                   ? strnlen(labels->of[i].at, labels->of[i].length)
                                                   : 0};
        if (!label.length)
            continue;
        wanted.labels[i] = map_put(&s->strings, label)->key;
        buffer_add_char(&s->key, (char)i);
        buffer_add(&s->key, &wanted.labels[i], sizeof wanted.labels[i]);
    }
    struct map_entry *entry = map_put(&s->by_key, (struct text){s->key.data, s->key.length});
    if (!entry->value && check_limits(s, &wanted, err) == 0) {
        entry->value = memcpy(alloc_resize(NULL, 1, sizeof wanted), &wanted, sizeof wanted);
        ARRAY_PUSH(s->tracks, entry->value);
    }
    return entry->value;
}

struct track *store_track(struct store *s, const struct labels *labels, signal_set signals,
                          struct error *err)
{
    pthread_mutex_lock(&s->lock);
    struct track *t = find_track(s, labels, signals, err);
    pthread_mutex_unlock(&s->lock);
    return t;
}

int store_commit(struct store *s, const struct buffer *log, int64_t first_ms, int64_t last_ms,
                 struct error *err)
{
    pthread_mutex_lock(&s->lock);
    buffer_reserve(&s->log, log->length + sizeof(struct fragment_cell));
    buffer_add(&s->log, log->data, log->length);
    first_ms = s->first_ms = MIN(s->first_ms, first_ms);
    last_ms = s->last_ms = MAX(s->last_ms, last_ms);
    pthread_mutex_unlock(&s->lock);
    if (last_ms - first_ms > LIMIT_SPAN_YEARS * (YEAR_MS + DAY_MS / 4))
        return error_set(err,
                         "the times run from %s to %s, past the limit of %d years; choose a part "
                         "with --from and --to",
                         instant_phrase(first_ms).text, instant_phrase(last_ms).text,
                         LIMIT_SPAN_YEARS);
    return 0;
}

int store_commit_notes(struct store *s, const struct buffer *notes, struct error *err)
{
    if (!s->chronicle || !notes->length)
        return 0;
    pthread_mutex_lock(&s->lock);
    for (size_t at = 0; at < notes->length;) {
        const struct note_head *head = (const struct note_head *)(notes->data + at);
        const struct point *points = (const struct point *)(head + 1);
        struct chronicle_series *series = chronicle_series(
            s->chronicle, (struct text){(const char *)(points + head->count), head->key_length});
        for (size_t i = 0; i < head->count; i++)
            chronicle_add(series, points[i].time_ms, points[i].value);
        at += sizeof *head +
              (head->count + (head->key_length + sizeof *points - 1) / sizeof *points) *
                  sizeof *points;
    }
    size_t count = s->chronicle->series.count, key_bytes = s->chronicle->key_bytes;
    pthread_mutex_unlock(&s->lock);
    if (key_bytes > LIMIT_SERIES_BYTES)
        return error_set(err, "the labels of requests and pods are past the limit of 1 GiB in all");
    return count <= LIMIT_SERIES
               ? 0
               : error_set(
                     err,
                     "more series of requests and pods than the limit of %d; audit a shorter time",
                     LIMIT_SERIES);
}

struct span store_time(const struct store *s)
{
    return (struct span){s->first_ms, s->last_ms + 1};
}

/* Call under the lock. */
static bool is_full(const struct store *s)
{
    size_t budget =
        MAX(s->budget_bytes, MIN(s->active_tracks * LEAST_BYTES_PER_TRACK, 16 * s->budget_bytes));
    return s->log.length >= budget;
}

int store_settle(struct store *s, struct error *err)
{
    pthread_mutex_lock(&s->lock);
    bool full = is_full(s);
    pthread_mutex_unlock(&s->lock);
    if (!full)
        return 0;

    pthread_mutex_lock(&s->spooling);
    pthread_mutex_lock(&s->lock);
    if (is_full(s)) {
        struct buffer empty = s->full_log;
        s->full_log = s->log;
        s->log = empty;
    }
    pthread_mutex_unlock(&s->lock);
    if (s->full_log.length && !s->failure.text[0])
        spool_add(&s->spool, &s->full_log, false, &s->failure);
    s->full_log.length = 0;
    pthread_mutex_lock(&s->lock);
    s->active_tracks = s->spool.touched.count;
    pthread_mutex_unlock(&s->lock);
    int rc = s->failure.text[0] ? error_set(err, "%s", s->failure.text) : 0;
    pthread_mutex_unlock(&s->spooling);
    return rc;
}

int store_seal(struct store *s, const track_list **tracks, const struct spool **spool,
               struct error *err)
{
    if (s->failure.text[0])
        return error_set(err, "%s", s->failure.text);
    buffer_release(&s->full_log);
    if (spool_add(&s->spool, &s->log, true, err) < 0)
        return -1;
    buffer_release(&s->log);

    size_t kept = 0;
    for (size_t i = 0; i < s->tracks.count; i++)
        if (track_weight(s->tracks.items[i]))
            s->tracks.items[kept++] = s->tracks.items[i];
    s->tracks.count = kept;
    *tracks = &s->tracks;
    *spool = &s->spool;
    return 0;
}
