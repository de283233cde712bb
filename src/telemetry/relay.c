#include "telemetry/relay.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/parallel.h"

struct relay {
    const struct relay_job *job;
    struct reader **readers; /* One for each lane, made when first needed. */

    pthread_mutex_t claiming;
    int64_t claimed;

    /* Whoever has the turn may read the rest without the lock, and write it with. */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    int64_t turn;
    struct reader *stateful;
    struct clock clock;
    struct error *err;
    atomic_bool failed;

    /* Only for whoever has the turn. */
    struct tally tally;
    int64_t lines, allowance_bytes;
};

static struct reader *open_reader(const struct relay_job *job, struct sink *sink)
{
    struct reader *r = alloc_resize(NULL, 1, sizeof *r);
    *r = *job->model;
    r->sink = sink;
    r->state =
        job->format->open ? job->format->open(r->plan) : alloc_zeroed(1, job->format->state_size);
    return r;
}

static void close_reader(const struct format *format, struct reader *r)
{
    if (!r)
        return;
    format->close(r->state);
    map_release(&r->turns, free);
    free(r);
}

static void fail(struct relay *relay, const struct error *cause)
{
    pthread_mutex_lock(&relay->lock);
    error_set(relay->err, "%s", cause->text);
    relay->failed = true;
    pthread_mutex_unlock(&relay->lock);
}

static void prepare(struct reader *r, struct clock clock, int64_t lines_before)
{
    r->clock = clock;
    r->line = lines_before;
    r->tally = (struct tally){0};
    r->err.text[0] = '\0';
}

static void add_tally(struct tally *total, const struct tally *part, int64_t lines_before)
{
    input_counts_add(&total->counts, &part->counts, lines_before);
    if (part->reversals && !total->reversals)
        total->first_reversal_line = part->first_reversal_line + lines_before;
    total->samples += part->samples;
    total->advances += part->advances;
    total->reversals += part->reversals;
    total->notes |= part->notes;
}

static int check_yield(struct relay *relay, struct reader *r, int64_t bytes)
{
    if (input_counts_check(&relay->tally.counts, &r->err) < 0)
        return -1;

    relay->allowance_bytes += r->tally.counts.rows * LIMIT_BYTES_PER_ROW - bytes;
    relay->allowance_bytes = MIN(relay->allowance_bytes, LIMIT_BYTES_WITHOUT_ROW);
    if (relay->allowance_bytes < 0 && inflow_is_compressed(relay->job->source->stream))
        return error_set(&r->err, "it decompresses to far more text than rows, past the limit of "
                                  "512 KiB a row (or 16 MiB with none)");
    return 0;
}

/* Books what the reader found. It counted lines from `lines_before`. */
static void commit(struct relay *relay, struct reader *r, int rc, int64_t lines_before,
                   int64_t bytes)
{
    add_tally(&relay->tally, &r->tally, lines_before);
    relay->lines = lines_before + r->line;
    if (rc < 0 || r->err.text[0] || check_yield(relay, r, bytes) < 0) {
        error_prefix(&r->err, "line %lld", (long long)relay->lines);
        fail(relay, &r->err);
        return;
    }
    reader_flush(r);
    if (r->sink->commit(r->sink, &r->err) < 0)
        fail(relay, &r->err);
}

/* The outcome of reading a chunk before its turn. */
struct attempt {
    bool made;
    int rc;
    struct clock from;
};

static struct attempt read_ahead(struct relay *relay, int lane)
{
    const struct relay_job *job = relay->job;
    pthread_mutex_lock(&relay->lock);
    struct attempt a = {.made = relay->turn > 0 && !relay->stateful, .from = relay->clock};
    pthread_mutex_unlock(&relay->lock);
    if (a.made) {
        struct reader *r = relay->readers[lane];
        prepare(r, clock_skip_ahead(&a.from), 0);
        r->at_start = false;
        a.rc = chunk_read(job->source, &job->lanes[lane].chunk, job->format, r);
    }
    return a;
}

static void undo(struct relay *relay, int lane)
{
    struct reader *r = relay->readers[lane];
    r->used = 0;
    r->sink->discard(r->sink);
    if (r->stateful) {
        relay->readers[lane] = open_reader(relay->job, r->sink);
        close_reader(relay->job->format, r);
    }
}

static void take_turn(struct relay *relay, int lane, const struct attempt *a)
{
    const struct relay_job *job = relay->job;
    struct chunk *chunk = &job->lanes[lane].chunk;
    struct reader *r = relay->readers[lane];
    struct clock clock = relay->clock;
    /* A reader that became stateful may hold line numbers, which must be the true ones. */
    if (a->made && !relay->stateful && !r->stateful &&
        clock_catch_up(&clock, &a->from, &r->clock)) {
        commit(relay, r, a->rc, relay->lines, chunk->to - chunk->from);
    } else {
        if (a->made)
            undo(relay, lane);
        r = relay->stateful ? relay->stateful : relay->readers[lane];
        prepare(r, clock, relay->lines);
        r->at_start = relay->turn == 0;
        commit(relay, r, chunk_read(job->source, chunk, job->format, r), 0,
               chunk->to - chunk->from);
        clock = r->clock;
    }
    pthread_mutex_lock(&relay->lock);
    relay->clock = clock;
    relay->stateful = r->stateful ? r : NULL;
    pthread_mutex_unlock(&relay->lock);
}

/* The chunk's place in the order, or -1 when there is no more to read. */
static int64_t claim(struct relay *relay, struct chunk *chunk)
{
    struct error err = {""};
    pthread_mutex_lock(&relay->claiming);
    int rc = relay->failed ? 0 : chunk_claim(relay->job->source, chunk, relay->job->format, &err);
    int64_t place = rc > 0 ? relay->claimed++ : -1;
    if (rc < 0)
        fail(relay, &err);
    pthread_mutex_unlock(&relay->claiming);
    return place;
}

static void settle(struct relay *relay, struct sink *sink)
{
    struct error err = {""};
    if (sink->settle(sink, &err) < 0)
        fail(relay, &err);
}

static bool read_next_chunk(struct relay *relay, int lane)
{
    const struct relay_job *job = relay->job;
    int64_t place = claim(relay, &job->lanes[lane].chunk);
    if (place < 0)
        return false;
    if (!relay->readers[lane])
        relay->readers[lane] = open_reader(job, job->lanes[lane].sink);
    struct attempt attempt = read_ahead(relay, lane);

    pthread_mutex_lock(&relay->lock);
    while (relay->turn != place)
        pthread_cond_wait(&relay->turn_passed, &relay->lock);
    pthread_mutex_unlock(&relay->lock);
    if (!relay->failed)
        take_turn(relay, lane, &attempt);
    pthread_mutex_lock(&relay->lock);
    relay->turn++;
    pthread_cond_broadcast(&relay->turn_passed);
    pthread_mutex_unlock(&relay->lock);

    settle(relay, job->lanes[lane].sink);
    job->progress(job->context, job->lanes[lane].chunk.input_bytes);
    return true;
}

static void run_lane(void *context, size_t lane, int thread)
{
    (void)thread;
    while (read_next_chunk(context, (int)lane))
        continue;
}

static void finish(struct relay *relay)
{
    struct reader *r = relay->stateful;
    if (!r || relay->failed || !relay->job->format->finish)
        return;
    prepare(r, relay->clock, relay->lines);
    commit(relay, r, relay->job->format->finish(r), 0, 0);
    settle(relay, r->sink);
}

int relay_run(const struct relay_job *job, struct relay_result *result, struct error *err)
{
    struct relay relay = {
        .job = job,
        .readers = alloc_zeroed((size_t)job->lane_count, sizeof(struct reader *)),
        .claiming = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
        .clock = job->model->clock,
        .err = err,
        .allowance_bytes = LIMIT_BYTES_WITHOUT_ROW,
    };
    /* The first chunk goes alone: it is often the only one, and it shows whether order matters. */
    if (read_next_chunk(&relay, 0) && !job->source->ended)
        parallel_for(job->lane_count, (size_t)job->lane_count, run_lane, &relay);
    finish(&relay);

    for (int i = 0; i < job->lane_count; i++) {
        job->lanes[i].sink->discard(job->lanes[i].sink);
        close_reader(job->format, relay.readers[i]);
    }
    free(relay.readers);
    *result = (struct relay_result){relay.tally, relay.clock.shift_ms};
    return relay.failed ? -1 : 0;
}
