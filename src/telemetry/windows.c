#include "telemetry/windows.h"

#include <pthread.h>

#include "base/parallel.h"

/* A server's work grows with the number of windows, since it finds each series again for each and
 * packs its first and last chunks anew. So they are as long as memory allows. */
#define FIRST_WINDOW_MS (4 * HOUR_MS) /* If there is nothing to size it by. */
#define LEAST_WINDOW_MS MINUTE_MS
#define MOST_WINDOW_MS (2 * DAY_MS)
#define SAMPLED_MS (5 * MINUTE_MS)

enum {
    SAMPLES_IN_FLIGHT = 13000000,
    MOST_JSON_SAMPLES = 2000000, /* In a reply, which a server builds whole. */
    PODS_A_QUERY = 500,
    MOST_FAILURES_IN_A_ROW = 8,
};

struct reading {
    const struct windows_job *job;
    struct windows_result *result;
    struct error *err;

    int64_t window_samples;

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    int64_t next_ms, window_ms, most_window_ms;
    int64_t turn_ms; /* The window that starts here alone writes the result. */
    int64_t sparse_until_ms;
    _Atomic int failures_in_a_row;
    _Atomic bool one_name_at_a_time, stopped;
};

struct worker {
    struct reading *reading;
    struct http *http;
    struct sink *sink;
    struct harvest harvest;
    struct error lack; /* Why the window lacks a later selection. */
};

static void add_namespaces(const struct harvest *h, const char *label, matcher_list *matchers)
{
    struct map seen = {0};
    ARRAY(char *) names = {0};
    for (size_t i = 0; i < h->crops.count; i++) {
        struct text name = h->crops.items[i]->labels.of[LABEL_NAMESPACE];
        struct map_entry *entry = name.length ? map_put(&seen, name) : NULL;
        if (entry && !entry->value)
            ARRAY_PUSH(names, entry->value = entry->key);
    }
    if (names.count)
        matchers_add_any(matchers, label, names.items, names.count);
    free(names.items);
    map_release(&seen, NULL);
}

/* What a broken attempt brought comes again in the next. The engine counts it once. */
static enum query_result ask(struct worker *w, const struct selection *s, size_t first,
                             size_t count, struct error *err)
{
    const struct windows_job *job = w->reading->job;
    matcher_list matchers = {0};
    matchers_add_any(&matchers, "__name__", s->names.items + first, count);
    for (size_t i = 0; i < s->matchers.count; i++)
        matchers_add(&matchers, s->matchers.items[i].label, s->matchers.items[i].match,
                     s->matchers.items[i].value);
    if (s->namespace_label)
        add_namespaces(&w->harvest, s->namespace_label, &matchers);
    struct query q = {job->streams ? QUERY_STREAMED : QUERY_RANGE,
                      &matchers,
                      {w->harvest.time.from_ms, w->harvest.time.to_ms - 1},
                      NULL,
                      job->resolution,
                      harvest_visit,
                      .context = &w->harvest};
    enum query_result result = prometheus_ask(w->http, &q, err);
    /* A stream cannot say what went wrong, and may be in an encoding that is newer than we are. */
    if (job->streams && (result == QUERY_FAILED || result == QUERY_NOT_OFFERED)) {
        err->text[0] = 0;
        q.kind = QUERY_RANGE;
        result = prometheus_ask(w->http, &q, err);
    }
    matchers_release(&matchers);
    return result;
}

static void add_pod(struct map *seen, string_list *pods, struct text name)
{
    struct map_entry *entry = name.length ? map_put(seen, name) : NULL;
    if (entry && !entry->value)
        ARRAY_PUSH(*pods, entry->value = entry->key);
}

static void add_gpu_pods(const struct harvest *h, struct map *seen, string_list *pods)
{
    for (size_t i = 0; i < h->crops.count; i++)
        add_pod(seen, pods, h->crops.items[i]->labels.of[LABEL_POD]);
    for (size_t i = 0; i < h->noted.count; i++) {
        struct text key = h->noted.items[i]->key;
        if (!text_starts(key, "kube_pod_container_resource_"))
            continue;
        struct text exported = series_key_find(key, "exported_pod");
        add_pod(seen, pods, exported.length ? exported : series_key_find(key, "pod"));
    }
}

static enum query_result ask_by_pod(struct worker *w, const struct selection *s, size_t first,
                                    size_t count, struct error *err)
{
    struct map seen = {0};
    string_list pods = {0};
    enum query_result result = QUERY_DONE;
    add_gpu_pods(&w->harvest, &seen, &pods);
    for (size_t i = 0; result == QUERY_DONE && i < pods.count; i += PODS_A_QUERY) {
        struct selection some = {.names = s->names};
        for (size_t m = 0; m < s->matchers.count; m++)
            matchers_add(&some.matchers, s->matchers.items[m].label, s->matchers.items[m].match,
                         s->matchers.items[m].value);
        matchers_add_any(&some.matchers, "pod", pods.items + i, MIN(pods.count - i, PODS_A_QUERY));
        result = ask(w, &some, first, count, err);
        matchers_release(&some.matchers);
    }
    free(pods.items);
    map_release(&seen, NULL);
    return result;
}

static bool may_shrink(enum query_result result, struct span time, bool singly)
{
    return (result == QUERY_TOO_MANY_SERIES && !singly) ||
           ((result == QUERY_TOO_LARGE || result == QUERY_TOO_MANY_SERIES) &&
            span_ms(time) > LEAST_WINDOW_MS);
}

static enum query_result fetch(struct worker *w, struct span time, struct error *err)
{
    const selection_list *all = w->reading->job->selections;
    enum query_result result = QUERY_DONE;
    bool singly = w->reading->one_name_at_a_time;
    w->harvest.time = time;
    w->harvest.most_samples =
        span_ms(time) > LEAST_WINDOW_MS ? 3 * w->reading->window_samples / 2 : 0;
    harvest_clear(&w->harvest);
    w->lack.text[0] = 0;
    for (const struct selection *s = all->items; s && s < all->items + all->count; s++) {
        if (result != QUERY_DONE)
            break;
        size_t step = singly ? 1 : s->names.count;
        for (size_t i = 0; result == QUERY_DONE && i < s->names.count; i += step)
            result = s->is_of_gpu_pods ? ask_by_pod(w, s, i, step, err) : ask(w, s, i, step, err);
        if (s > all->items && result != QUERY_DONE && !may_shrink(result, time, singly)) {
            error_set(&w->lack, "%s%s: %s", s->names.items[0],
                      s->names.count > 1 ? " and others" : "", err->text);
            err->text[0] = 0;
            result = QUERY_DONE;
        }
    }
    return result;
}

static void wait_for_turn(struct reading *r, int64_t from_ms)
{
    pthread_mutex_lock(&r->lock);
    while (r->turn_ms != from_ms)
        pthread_cond_wait(&r->turn_passed, &r->lock);
    pthread_mutex_unlock(&r->lock);
}

static void pass_turn(struct reading *r, int64_t to_ms)
{
    const struct windows_job *job = r->job;
    if (job->shows_progress && job->inputs->progress)
        job->inputs->progress(job->inputs->context, to_ms - job->time.from_ms, span_ms(job->time),
                              false);
    pthread_mutex_lock(&r->lock);
    r->turn_ms = to_ms;
    pthread_cond_broadcast(&r->turn_passed);
    pthread_mutex_unlock(&r->lock);
}

/* Sizes the next windows by what this time held. */
static void resize(struct reading *r, struct span time, int64_t samples, bool was_refused)
{
    pthread_mutex_lock(&r->lock);
    if (was_refused)
        r->most_window_ms = MAX(MIN(r->most_window_ms, span_ms(time) / 2), LEAST_WINDOW_MS);
    double fitting_ms = samples
                            ? (double)span_ms(time) * (double)r->window_samples / (double)samples
                            : 4.0 * (double)r->window_ms;
    r->window_ms = (int64_t)MAX(MIN(fitting_ms, (double)r->most_window_ms), LEAST_WINDOW_MS);
    pthread_mutex_unlock(&r->lock);
}

/* Some stores thin old data without a word. It shows as sparse samples that give way to finer. */
static void note_window(struct reading *r, const struct harvest *h,
                        const struct input_counts *counts)
{
    struct windows_result *result = r->result;
    input_counts_add(&result->counts, counts, 0);
    if (r->job->review)
        r->job->review(r->job->context, h);
    if (!h->gpu_samples)
        return;
    result->seen = result->gpu_samples ? span_around(result->seen, h->seen) : h->seen;
    result->gpu_samples += h->gpu_samples;
    if (h->sparse_until_ms && !h->has_fine_start)
        r->sparse_until_ms = h->sparse_until_ms;
    if (h->least_interval_ms && h->least_interval_ms < HARVEST_COARSE_INTERVAL_MS / 2)
        result->coarse_until_ms = MAX(result->coarse_until_ms, r->sparse_until_ms);
}

static void keep_window(struct worker *w, struct span time)
{
    struct reading *r = w->reading;
    struct input_counts counts = {0};
    struct error err = {""};
    resize(r, time, w->harvest.samples, false);
    int rc = r->stopped ? 0 : harvest_flush(&w->harvest, w->sink, &counts, &err);
    wait_for_turn(r, time.from_ms);
    r->failures_in_a_row = 0;
    note_window(r, &w->harvest, &counts);
    if (w->lack.text[0]) {
        spans_add(&r->result->partly_read, time);
        error_set(&r->result->first_lack, "%s", w->lack.text);
    }
    if (rc < 0) {
        error_set(r->err, "%s", err.text);
        r->stopped = true;
    }
    pass_turn(r, time.to_ms);
}

static void lose_window(struct reading *r, struct span time, const struct error *why)
{
    wait_for_turn(r, time.from_ms);
    spans_add(&r->result->failed, time);
    error_set(&r->result->first_failure, "%s", why->text);
    r->failures_in_a_row++;
    pass_turn(r, time.to_ms);
}

/* A server that keeps failing is left in peace, and the rest is unknown. */
static void read_window(struct worker *w, struct span window)
{
    struct reading *r = w->reading;
    for (struct span piece = window; piece.from_ms < window.to_ms;) {
        struct error err = {""};
        bool gave_up = r->stopped || r->failures_in_a_row >= MOST_FAILURES_IN_A_ROW,
             singly = r->one_name_at_a_time;
        piece.to_ms = gave_up ? window.to_ms : piece.to_ms;
        enum query_result result = gave_up ? QUERY_FAILED : fetch(w, piece, &err);
        if (result == QUERY_TOO_MANY_SERIES && !singly) {
            r->one_name_at_a_time = true;
        } else if (may_shrink(result, piece, true)) {
            bool was_ours = w->harvest.samples > w->harvest.most_samples;
            resize(r, piece, was_ours ? w->harvest.samples : 0, !was_ours);
            piece.to_ms -= span_ms(piece) / 2;
        } else {
            if (result == QUERY_DONE)
                keep_window(w, piece);
            else
                lose_window(r, piece, &err);
            piece = (struct span){piece.to_ms, MIN(piece.to_ms + span_ms(piece), window.to_ms)};
        }
    }
}

static struct span claim_window(struct reading *r)
{
    pthread_mutex_lock(&r->lock);
    int64_t left_ms = r->job->time.to_ms - r->next_ms,
            windows = MAX((left_ms + r->window_ms - 1) / r->window_ms, 1);
    struct span window = {
        r->next_ms, MIN(instant_floor(r->next_ms + left_ms / windows + MINUTE_MS - 1, MINUTE_MS),
                        r->job->time.to_ms)};
    r->next_ms = window.to_ms;
    pthread_mutex_unlock(&r->lock);
    return window;
}

static struct worker open_worker(struct reading *r, size_t place)
{
    const struct windows_job *job = r->job;
    const struct read_options *options = job->inputs->options;
    return (struct worker){r,
                           http_open(job->server),
                           job->inputs->sinks[place],
                           {.settings = options->settings,
                            .cluster = job->cluster,
                            .host = options->host,
                            .replica = job->server->url},
                           {""}};
}

static void close_worker(struct worker *w)
{
    harvest_clear(&w->harvest);
    http_close(w->http);
}

static void work(void *reading, size_t place, int thread)
{
    (void)thread;
    struct worker w = open_worker(reading, place);
    for (struct span window; window = claim_window(reading), span_ms(window) > 0;)
        read_window(&w, window);
    close_worker(&w);
}

/* A few minutes of one metric, from the middle of the period, tell how much a window will hold. */
static void size_first_window(struct reading *r)
{
    const struct selection *first = r->job->selections->items;
    struct worker w = open_worker(r, 0);
    int64_t middle_ms = r->job->time.from_ms + span_ms(r->job->time) / 2;
    w.harvest.time = (struct span){middle_ms, middle_ms + SAMPLED_MS};
    if (first->names.count > 1 && ask(&w, first, 0, 1, &(struct error){""}) == QUERY_DONE &&
        w.harvest.samples)
        resize(r, w.harvest.time, w.harvest.samples * (int64_t)first->names.count, false);
    close_worker(&w);
}

int windows_read(const struct windows_job *job, struct windows_result *result, struct error *err)
{
    struct reading r = {.job = job,
                        .result = result,
                        .err = err,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .turn_passed = PTHREAD_COND_INITIALIZER,
                        .next_ms = job->time.from_ms,
                        .turn_ms = job->time.from_ms,
                        .window_ms = FIRST_WINDOW_MS,
                        .most_window_ms = MOST_WINDOW_MS};
    int workers = MIN(job->concurrency, job->inputs->sink_count);
    r.window_samples = job->streams ? SAMPLES_IN_FLIGHT / MAX(workers, 2) : MOST_JSON_SAMPLES;
    size_first_window(&r);
    parallel_for(workers, (size_t)workers, work, &r);
    spans_tidy(&result->failed);
    spans_tidy(&result->partly_read);
    return r.stopped ? -1 : 0;
}

void selections_release(selection_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        string_list_release(&list->items[i].names);
        matchers_release(&list->items[i].matchers);
    }
    free(list->items);
    *list = (selection_list){0};
}
