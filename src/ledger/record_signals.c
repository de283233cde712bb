/* record_signals.c - adds a window's levels and losses to each workload's steps. */
#include "ledger/recorder.h"
#include "ledger/signals.h"

/* A point of a long run's curve is the mean of many entries, and is known only after the last. */
#define LOSS_LAG_MS HOUR_MS

typedef ARRAY(struct rank_levels) rank_list;

static int by_row(const void *left, const void *right)
{
    const struct docket_levels *a = left, *b = right;
    return a->step != b->step ? ORDER(a->step, b->step) : ORDER(a->workload, b->workload);
}

static int by_device(const void *a, const void *b)
{
    return ORDER(((const struct rank_levels *)a)->device, ((const struct rank_levels *)b)->device);
}

/* The step that the last window ended in, by workload. */
static struct map load_begun(struct recorder *r, int64_t from_ms)
{
    struct map begun = {0};
    if (from_ms == r->docket->time.from_ms || !r->docket->levels.count)
        return begun;
    struct db_rows *rows = db_query(r->db,
                                    "SELECT workload, ranks FROM signals s WHERE from_ms = $1 AND "
                                    "(SELECT stream FROM workloads WHERE id = s.workload) = $2",
                                    DB_VALUES(db_integer(from_ms), db_integer(r->job->stream)));
    while (db_next(rows)) {
        int64_t workload = db_integer_at(rows, 0);
        struct text ranks = db_bytes_at(rows, 1);
        struct buffer *own = alloc_zeroed(1, sizeof *own);
        buffer_add(own, ranks.at, ranks.length);
        map_put(&begun, (struct text){(const char *)&workload, sizeof workload})->value = own;
    }
    return begun;
}

static void free_ranks(void *packed)
{
    buffer_release(packed);
    free(packed);
}

static void add_begun(const struct map *begun, int64_t workload, rank_list *ranks)
{
    struct rank_levels rank;
    const struct buffer *packed =
        map_get(begun, (struct text){(const char *)&workload, sizeof workload});
    if (packed)
        for (struct text rest = {packed->data, packed->length}; signals_unpack(&rest, &rank);)
            ARRAY_PUSH(*ranks, rank);
}

static void write_row(struct recorder *r, int64_t from_ms, int64_t workload, rank_list *ranks)
{
    struct db_value values[3] = {db_integer(from_ms), db_integer(workload)};
    ARRAY_SORT(*ranks, by_device);
    r->key.length = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        if (i + 1 < ranks->count && ranks->items[i + 1].device == ranks->items[i].device)
            levels_merge(&ranks->items[i + 1].levels, &ranks->items[i].levels);
        else
            signals_pack(&r->key, &ranks->items[i]);
    }
    values[2] = db_bytes((struct text){r->key.data, r->key.length});
    db_run(r->db,
           "INSERT INTO signals (from_ms, workload, ranks) VALUES ($1, $2, $3) "
           "ON CONFLICT (from_ms, workload) DO UPDATE SET ranks = $3",
           values, COUNT_OF(values));
}

static void record_levels(struct recorder *r, int64_t step_ms)
{
    rank_list ranks = {0};
    struct map begun = load_begun(r, instant_floor(r->docket->time.from_ms, step_ms));
    ARRAY_SORT(r->docket->levels, by_row);
    for (size_t i = 0; i < r->docket->levels.count; i++) {
        const struct docket_levels *l = &r->docket->levels.items[i];
        int64_t workload = r->audit->workloads.items[l->workload].standing.id;
        ARRAY_PUSH(ranks, (struct rank_levels){r->device_ids[l->device], l->levels});
        if (i + 1 < r->docket->levels.count && by_row(l, l + 1) == 0)
            continue;
        if (l->step * step_ms < r->docket->time.from_ms)
            add_begun(&begun, workload, &ranks);
        if (workload)
            write_row(r, l->step * step_ms, workload, &ranks);
        ranks.count = 0;
    }
    map_release(&begun, free_ranks);
    free(ranks.items);
}

static void record_loss(struct recorder *r, int64_t workload, const struct journal *j,
                        int64_t step_ms)
{
    struct span time = {r->docket->time.from_ms - LOSS_LAG_MS, r->docket->time.to_ms};
    for (size_t i = 0; j->has_loss && i < j->marks.count; i++) {
        const struct mark *m = &j->marks.items[i];
        if (m->time_ms >= time.from_ms && m->time_ms < time.to_ms)
            db_run(r->db,
                   "UPDATE signals SET loss = $3 WHERE from_ms = $1 AND workload = $2 AND loss IS "
                   "NULL",
                   DB_VALUES(db_integer(instant_floor(m->time_ms, step_ms)), db_integer(workload),
                             db_real(m->loss)));
    }
    for (size_t i = 0; i < j->bad_runs.count; i++) {
        struct span bad = j->bad_runs.items[i].time;
        for (int64_t at_ms = instant_floor(MAX(bad.from_ms, r->docket->time.from_ms), step_ms);
             bad.to_ms >= r->docket->time.from_ms && at_ms <= MIN(bad.to_ms, time.to_ms);
             at_ms += step_ms)
            db_run(r->db, "UPDATE signals SET diverged = 1 WHERE from_ms = $1 AND workload = $2",
                   DB_VALUES(db_integer(at_ms), db_integer(workload)));
    }
}

void record_signals(struct recorder *r)
{
    int64_t step_ms = levels_step_ms(r->audit->settings->slot_ms);
    record_levels(r, step_ms);
    for (size_t i = 0; r->docket->keeps_levels && i < r->audit->workloads.count; i++) {
        const struct workload *w = &r->audit->workloads.items[i];
        if (w->standing.id && w->trainings.count && !w->trainings.items[0]->journal->times_doubtful)
            record_loss(r, w->standing.id, w->trainings.items[0]->journal, step_ms);
    }
}
