#include "books/savings.h"

#include <math.h>

#include "base/figure.h"
#include "books/freed.h"
#include "cost/rate.h"

/* One saving, and whose the GPU had been. */
struct appraisal {
    const struct brief *brief;
    const struct freed *freed;
    char *model, *tenant;
    int64_t price; /* On the latest day that counted. */
    bool has_counted;
};

struct hours {
    int64_t seen_ms, worked_ms;
};

/* Of one workload on the device. */
struct held {
    int64_t workload;
    span_list holds;
};

static char *copy_at(struct db_rows *rows, int column)
{
    struct text text = text_of(db_text_at(rows, column));
    return alloc_string(text.length ? text.at : "", text.length);
}

static void read_holds(const struct appraisal *a, int64_t workload, struct held *h)
{
    h->workload = workload;
    h->holds.count = 0;
    struct db_rows *rows = db_query(
        a->brief->db,
        "SELECT since_ms, coalesce(until_ms, $3) FROM holds WHERE workload = $1 AND device = $2",
        DB_VALUES(db_integer(workload), db_integer(a->freed->device),
                  db_integer(a->brief->known.to_ms)));
    while (db_next(rows))
        ARRAY_PUSH(h->holds, (struct span){db_integer_at(rows, 0), db_integer_at(rows, 1)});
}

static struct span saved_in(const struct appraisal *a, struct span day)
{
    return span_common(span_common(day, a->freed->time), a->brief->known);
}

/* Of a workload's work on the device on that day: the part within the saving, if it came only once
 * the device was freed. The ledger keeps whole days, so the work is spread evenly over its holds.
 */
static int64_t work_within(const struct appraisal *a, const span_list *holds, int64_t work_ms,
                           struct span day)
{
    int64_t held_ms = 0, within_ms = 0;
    for (size_t i = 0; i < holds->count; i++) {
        held_ms += span_ms(span_common(holds->items[i], day));
        if (holds->items[i].from_ms >= a->freed->ended_ms - a->brief->settings->slot_ms)
            within_ms += span_ms(span_common(holds->items[i], saved_in(a, day)));
    }
    return held_ms ? figure_scale(work_ms, within_ms, held_ms) : 0;
}

/* The days are named one by one, since the table's key starts with them. */
static struct db_rows *find_use(const struct appraisal *a, const span_list *days)
{
    const struct brief *b = a->brief;
    struct buffer sql = {0};
    buffer_add_string(
        &sql,
        "SELECT d.from_ms, d.workload, d.gpu_ms, CASE WHEN d.verdict IN ('working', 'starved') "
        "AND ($3 IS NULL OR a.tenant = $3) AND ($4 IS NULL OR a.owner = $4) THEN 1 ELSE 0 END "
        "FROM days d JOIN accounts a ON a.id = d.account WHERE d.device = $1 AND d.workload <> "
        "$2 AND d.verdict NOT IN ('unknown', 'unavailable') AND d.gpu_ms > 0 AND d.from_ms IN (");
    for (size_t i = 0; i < days->count; i++)
        buffer_format(&sql, "%s%lld", i ? "," : "", (long long)days->items[i].from_ms);
    buffer_add_string(&sql, ") ORDER BY d.workload");
    struct db_rows *rows =
        db_query(b->db, buffer_string(&sql),
                 DB_VALUES(db_integer(a->freed->device), db_integer(a->freed->workload),
                           db_text(b->own_tenant), db_text(b->own_owner)));
    buffer_release(&sql);
    return rows;
}

/* What became of the device on each day. Time in which it was out of sight or down saved nothing.
 * The caller frees the result. */
static struct hours *read_days(const struct appraisal *a, const span_list *days)
{
    struct hours *all = alloc_zeroed(days->count, sizeof *all);
    struct held held = {0};
    for (struct db_rows *rows = find_use(a, days); db_next(rows);) {
        size_t day = spans_after(days, db_integer_at(rows, 0));
        all[day].seen_ms += db_integer_at(rows, 2);
        if (!db_integer_at(rows, 3))
            continue;
        if (held.workload != db_integer_at(rows, 1))
            read_holds(a, db_integer_at(rows, 1), &held);
        all[day].worked_ms += work_within(a, &held.holds, db_integer_at(rows, 2), days->items[day]);
    }
    free(held.holds.items);
    return all;
}

static void add_day(struct appraisal *a, struct span day, struct hours h, struct savings *s)
{
    struct span time = saved_in(a, day);
    int64_t freed_ms = MIN(h.seen_ms, llround(a->freed->share * (double)span_ms(time))),
            reused_ms = MIN(h.worked_ms, freed_ms);
    if (!freed_ms)
        return;
    a->has_counted = true;
    a->price = rate_find(a->brief->settings, a->model, a->tenant,
                         calendar_wall(a->brief->zone, day.from_ms))
                   .hourly;
    s->freed_ms += freed_ms;
    s->reused_ms += reused_ms;
    if (a->price == UNPRICED) {
        s->unpriced_ms += freed_ms;
        return;
    }
    s->freed_worth += figure_scale(a->price, freed_ms, HOUR_MS);
    s->reused_worth += figure_scale(a->price, reused_ms, HOUR_MS);
}

static void add_days(struct appraisal *a, const span_list *all_days, struct savings *s)
{
    size_t first = spans_after(all_days, a->freed->time.from_ms);
    span_list days = {0};
    for (size_t i = first; i < all_days->count && all_days->items[i].from_ms < a->freed->time.to_ms;
         i++)
        if (span_ms(saved_in(a, all_days->items[i])) > 0)
            ARRAY_PUSH(days, all_days->items[i]);
    struct hours *hours = days.count ? read_days(a, &days) : NULL;
    for (size_t i = 0; i < days.count; i++)
        add_day(a, days.items[i], hours[i], s);
    free(hours);
    free(days.items);
}

/* Over the hold's last two days: as a zombie, if it was one. */
static void add_power(const struct appraisal *a, struct savings *s)
{
    const struct brief *b = a->brief;
    const struct freed *f = a->freed;
    struct db_rows *rows = db_query(
        b->db,
        "SELECT sum(energy_mj), sum(metered_ms), sum(estimated_mj) FROM days WHERE from_ms IN ($1, "
        "$2) AND device = $3 AND workload = $4 AND metered_ms > 0 GROUP BY verdict = 'zombie' "
        "ORDER BY verdict = 'zombie' DESC",
        DB_VALUES(db_integer(calendar_start(b->zone, CALENDAR_DAY, f->ended_ms - 1, -1)),
                  db_integer(calendar_start(b->zone, CALENDAR_DAY, f->ended_ms - 1, 0)),
                  db_integer(f->device), db_integer(f->workload)));
    if (!db_next(rows)) {
        s->unmetered_gpus += f->share;
        return;
    }
    s->watts += f->share * db_real_at(rows, 0) / db_real_at(rows, 1);
    s->is_power_estimated |= db_integer_at(rows, 2) > 0;
    db_end(rows);
}

static void add_gpu(const struct appraisal *a, struct savings *s)
{
    double share = a->freed->share;
    s->gpus += share;
    add_power(a, s);
    if (a->price == UNPRICED)
        s->unpriced_gpus += share;
    else
        s->monthly_worth += figure_scale(a->price, llround(share * SAVINGS_MONTH_MS), HOUR_MS);
}

static void read_names(struct appraisal *a)
{
    struct db_rows *rows =
        db_query(a->brief->db,
                 "SELECT model, tenant FROM devices d, workloads w WHERE d.id = $1 AND w.id = $2",
                 DB_VALUES(db_integer(a->freed->device), db_integer(a->freed->workload)));
    while (db_next(rows)) {
        a->model = copy_at(rows, 0);
        a->tenant = copy_at(rows, 1);
    }
}

static span_list list_days(const struct brief *b, struct span time)
{
    span_list days = {0};
    for (struct span day = calendar_span(b->zone, CALENDAR_DAY, time.from_ms, 0);
         day.from_ms < time.to_ms; day = calendar_span(b->zone, CALENDAR_DAY, day.to_ms, 0))
        ARRAY_PUSH(days, day);
    return days;
}

struct savings savings_read(const struct brief *b, struct span time)
{
    struct savings s = {0};
    freed_list all = freed_find(b, time);
    span_list days = list_days(b, time);
    int64_t counted_device = 0;
    /* Backwards, so that a device's latest saving stands for it. */
    for (size_t i = all.count; i-- > 0;) {
        const struct freed *f = &all.items[i];
        struct appraisal a = {.brief = b, .freed = f};
        read_names(&a);
        if (a.model)
            add_days(&a, &days, &s);
        bool is_over = f->is_cut_short && f->time.to_ms <= time.to_ms;
        if (a.has_counted && f->device != counted_device && !is_over)
            add_gpu(&a, &s);
        counted_device = a.has_counted ? f->device : counted_device;
        free(a.model);
        free(a.tenant);
    }
    free(days.items);
    free(all.items);
    return s;
}

void savings_explain(const struct brief *b, string_list *method)
{
    string_list_format(method,
                       "A saving starts once a stop or a task has really ended a hold, and counts "
                       "for %s, or until a resume, or until Slurm would have ended the job or "
                       "reservation anyway; an undone stop saved nothing, and no GPU-hour counts "
                       "twice. Hours used are those in which other work%s then ran on the same "
                       "GPUs. A month is 730 hours.",
                       duration_phrase(b->settings->notices.reports.saving_ms).text,
                       b->own_tenant || b->own_owner ? " of yours" : "");
}
