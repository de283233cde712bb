/* record_usage.c - brings the episodes and their usage into line with a window's bookings.
 *
 * An open episode is booked whole in every window. The ledger remembers what it was given, and
 * posts the difference, so its rows always add up to what an audit would say. */
#include "base/figure.h"
#include "cost/price.h"
#include "ledger/recorder.h"

/* One episode on one device. */
struct line {
    struct episode_key key;
    struct payer payer;
    struct span time;
    struct usage booked; /* While open. */
    struct amounts priced, settled;
};

typedef ARRAY(struct line) line_list;

/* The bookings of one line. */
struct update {
    struct line line;
    const struct booking *first;
    struct usage closed, firm;
    struct amounts repriced; /* What it was posted at, less what it would cost now. */
    bool is_open;
};

struct reconciling {
    struct recorder *recorder;
    span_list *gaps;     /* By GPU. */
    int64_t *sorted_ids; /* Of the devices. */
    line_list before;    /* The run's. */
    struct line next;    /* The first of a later run; its key's run is 0 at the end. */
    ARRAY(struct update) updates;
    span_list pauses, work_gaps; /* The run's; and room for those with one GPU's gaps. */
};

static int by_line(const void *left, const void *right)
{
    const struct booking *a = left, *b = right;
    int order = episode_key_order(&a->key, &b->key);
    return order ? order : ORDER(a->device, b->device);
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static bool is_among(int64_t number, const int64_t *sorted, size_t count)
{
    return count && bsearch(&number, sorted, count, sizeof number, by_number);
}

static span_list *gaps_of(const struct reconciling *g, const struct booking *b)
{
    return &g->gaps[g->recorder->audit->devices.items[b->device].gpu];
}

/* An episode of work reaches across its pauses, which are episodes of their own. The list lasts
 * until the next call. */
static const span_list *gaps_in(struct reconciling *g, const struct update *u)
{
    const span_list *own = gaps_of(g, u->first);
    if (u->line.key.part != PART_WHOLE || u->line.payer.verdict > VERDICT_STARVED ||
        !g->pauses.count)
        return own;
    g->work_gaps.count = 0;
    for (size_t i = 0; i < own->count + g->pauses.count; i++)
        spans_add(&g->work_gaps, i < own->count ? own->items[i] : g->pauses.items[i - own->count]);
    spans_tidy(&g->work_gaps);
    return &g->work_gaps;
}

/* New time lies at the end of its episode, back as far as it takes to hold it. */
static struct span place_growth(const struct update *u, int64_t gpu_ms, const span_list *gaps)
{
    int64_t length_ms = (int64_t)((double)gpu_ms / MAX(u->first->share, 1e-6F) + 0.5);
    struct span time = {u->line.time.to_ms - MAX(length_ms, 1), u->line.time.to_ms};
    for (size_t i = gaps->count; i-- > 0 && gaps->items[i].to_ms > time.from_ms;)
        time.from_ms -= span_ms(span_common(gaps->items[i], (struct span){TIME_NONE, time.to_ms}));
    return span_common(time, u->line.time);
}

/* What was posted keeps the price that it had then. */
static struct amounts price_anew(struct reconciling *g, const struct update *u,
                                 const struct line *old, struct usage usage)
{
    struct span time =
        old->priced.of[AMOUNT_GPU_MS]
            ? place_growth(u, MAX(usage.gpu_ms - old->booked.gpu_ms, 0), gaps_in(g, u))
            : u->line.time;
    struct amounts now = recorder_price(g->recorder, u->first, usage, time),
                   then = recorder_price(g->recorder, u->first, old->booked, time);
    amounts_add(&now, &then, -1);
    amounts_add(&now, &old->priced, 1);
    return amounts_over(&now, &(struct amounts){{0}});
}

/* The engine of a stream leaves the price list to the ledger. */
static struct amounts price_as_engine(const struct reconciling *g, const struct update *u,
                                      struct usage usage)
{
    const struct audit *a = g->recorder->audit;
    return amounts_of(price_usage(&usage, &a->devices.items[u->first->device].spec, a->settings));
}

/* The price may have changed within the line, so a part of it has the line's mean price. */
static struct amounts price_part(struct reconciling *g, const struct update *u, struct usage part,
                                 const struct amounts *total)
{
    struct amounts amounts = price_as_engine(g, u, part);
    int64_t all_ms = total->of[AMOUNT_GPU_MS];
    for (int i = AMOUNT_OPPORTUNITY_COST;
         g->recorder->audit->settings->price_list && all_ms && i <= AMOUNT_UNPRICED_MS; i++)
        amounts.of[i] = figure_scale(total->of[i], part.gpu_ms, all_ms);
    return amounts;
}

/* Of a line that is partly closed, only the rest stays open. */
static void settle(struct reconciling *g, struct update *u, const struct amounts *total)
{
    struct line *line = &u->line;
    struct amounts closed = u->is_open ? price_part(g, u, u->closed, total) : *total,
                   firm = price_part(g, u, u->firm, total);
    amounts_add(&firm, &closed, 1);
    struct amounts more = amounts_over(&firm, &line->settled);
    postings_settle(&g->recorder->postings, &line->payer, &more);
    amounts_add(&line->settled, &more, 1);
    line->settled = amounts_over(&line->settled, &closed);
    line->priced = amounts_over(total, &closed);
}

static void post_update(struct reconciling *g, struct update *u, const struct line *old)
{
    static const struct line none;
    struct line *line = &u->line;
    struct usage usage = u->closed;
    bool is_new = !old;
    old = old ? old : &none;
    usage_add(&usage, &line->booked);
    struct amounts total = price_anew(g, u, old, usage), less = amounts_over(&old->priced, &total),
                   more = amounts_over(&total, &old->priced);
    struct amounts now = price_as_engine(g, u, usage);
    for (int i = AMOUNT_ENERGY_COST; i <= AMOUNT_UNPRICED_MS; i++)
        u->repriced.of[i] = total.of[i] - now.of[i];
    if (!is_new && memcmp(&old->payer, &line->payer, sizeof old->payer) != 0)
        postings_move(&g->recorder->postings, &old->payer, &line->payer, old->time);
    if (!amounts_are_zero(&less))
        postings_take_back(&g->recorder->postings, &line->payer, less, old->time);
    const span_list *gaps = gaps_in(g, u);
    postings_add(&g->recorder->postings, &line->payer, more,
                 is_new ? line->time : place_growth(u, more.of[AMOUNT_GPU_MS], gaps), gaps);
    recorder_count(g->recorder, u->first->workload, old->payer.verdict, &old->priced, -1);
    recorder_count(g->recorder, u->first->workload, line->payer.verdict, &total, 1);
    if (old->payer.verdict == line->payer.verdict)
        amounts_add(&line->settled, &old->settled, 1);
    settle(g, u, &total);
    line->time = is_new || !u->is_open ? line->time : span_around(line->time, old->time);
    if (u->is_open)
        pack_bytes(&g->recorder->after, line, sizeof *line);
}

static void gather_updates(struct reconciling *g, const struct booking *b,
                           const struct booking *end)
{
    g->updates.count = g->pauses.count = 0;
    for (; b < end; b++) {
        if (b->verdict >= VERDICT_UNKNOWN)
            continue;
        if (!g->updates.count || by_line(g->updates.items[g->updates.count - 1].first, b) != 0)
            ARRAY_PUSH(g->updates, (struct update){.line = {.key = b->key,
                                                            .payer = recorder_payer(g->recorder, b),
                                                            .time = b->time},
                                                   .first = b});
        struct update *u = &g->updates.items[g->updates.count - 1];
        u->line.time = span_around(u->line.time, b->time);
        u->is_open |= b->open;
        usage_add(b->open ? &u->line.booked : &u->closed, &b->usage);
        if (b->open)
            usage_add(&u->firm, &b->firm);
        if (b->key.part == PART_WHOLE && b->verdict > VERDICT_STARVED)
            spans_add(&g->pauses, b->time);
    }
    spans_tidy(&g->pauses);
}

static int order_lines(const struct line *a, const struct line *b)
{
    int order = episode_key_order(&a->key, &b->key);
    return order ? order : ORDER(a->payer.device, b->payer.device);
}

static int by_saved_line(const void *a, const void *b)
{
    return order_lines(a, b);
}

static int by_key(const void *a, const void *b)
{
    return episode_key_order(a, b);
}

/* These take anything that starts with a line. */
static void *find_line(const struct line *line, void *all, size_t count, size_t size)
{
    return count ? bsearch(line, all, count, size, by_saved_line) : NULL;
}

static const struct line *find_episode(const struct line *line, const void *all, size_t count,
                                       size_t size)
{
    return count ? bsearch(line, all, count, size, by_key) : NULL;
}

/* Its time has gone to another episode, which is not to settle it again. */
static void withdraw(struct reconciling *g, const struct line *old, uint32_t workload)
{
    postings_take_back(&g->recorder->postings, &old->payer, old->priced, old->time);
    recorder_count(g->recorder, workload, old->payer.verdict, &old->priced, -1);
    for (size_t i = 0; i < g->updates.count && !amounts_are_zero(&old->settled); i++) {
        struct line *heir = &g->updates.items[i].line;
        if (heir->payer.device == old->payer.device && heir->payer.verdict == old->payer.verdict) {
            amounts_add(&heir->settled, &old->settled, 1);
            return;
        }
    }
}

static void finalise(struct reconciling *g, const struct line *old)
{
    struct amounts rest = amounts_over(&old->priced, &old->settled);
    postings_settle(&g->recorder->postings, &old->payer, &rest);
}

static void remove_episode(struct recorder *r, int64_t id)
{
    db_run(r->db, "DELETE FROM episodes WHERE id = $1", DB_VALUES(db_integer(id)));
    db_run(r->db, "DELETE FROM findings WHERE id = $1", DB_VALUES(db_integer(id)));
}

/* The engine forgets a device that has long been silent. Its usage stays, and unless it is plain
 * work it goes on sharing its episode's fate. */
static bool is_forgotten(const struct reconciling *g, const struct line *old)
{
    return !is_among(old->payer.device, g->sorted_ids, g->recorder->audit->devices.count);
}

static bool follows_episode(const struct reconciling *g, const struct line *old)
{
    return is_forgotten(g, old) &&
           !(old->payer.verdict == VERDICT_WORKING && old->settled.of[AMOUNT_GPU_MS]) &&
           find_episode(old, g->updates.items, g->updates.count, sizeof *g->updates.items);
}

static void post_forgotten(struct reconciling *g, const struct update *lead, bool is_open)
{
    struct recorder *r = g->recorder;
    const struct line *old =
        find_episode(&lead->line, g->before.items, g->before.count, sizeof *old);
    while (old && old > g->before.items && by_key(old - 1, old) == 0)
        old--;
    for (; old && old < g->before.items + g->before.count && by_key(old, lead) == 0; old++) {
        struct line line = *old;
        if (!follows_episode(g, old))
            continue;
        line.payer.verdict = lead->line.payer.verdict;
        if (line.payer.verdict != old->payer.verdict)
            postings_move(&g->recorder->postings, &old->payer, &line.payer, old->time);
        recorder_count(g->recorder, lead->first->workload, old->payer.verdict, &old->priced, -1);
        recorder_count(g->recorder, lead->first->workload, line.payer.verdict, &old->priced, 1);
        amounts_add(&r->episodes.items[r->episodes.count - 1].beyond, &old->priced, 1);
        if (is_open)
            pack_bytes(&r->after, &line, sizeof line);
        else
            finalise(g, &line);
    }
}

static void review_unbooked(struct reconciling *g)
{
    bool is_kept = false;
    for (size_t i = 0; i < g->before.count; i++) {
        const struct line *old = &g->before.items[i];
        bool is_final = !g->updates.count || is_forgotten(g, old);
        if (is_final && !follows_episode(g, old))
            finalise(g, old);
        else if (!is_final &&
                 !find_line(old, g->updates.items, g->updates.count, sizeof *g->updates.items))
            withdraw(g, old, g->updates.items[0].first->workload);
        is_kept |= is_final || old->key.part == PART_OWNERLESS ||
                   find_episode(old, g->updates.items, g->updates.count, sizeof *g->updates.items);
        if (i + 1 < g->before.count && by_key(old, old + 1) == 0)
            continue;
        if (!is_kept)
            remove_episode(g->recorder, old->payer.episode);
        is_kept = false;
    }
}

static int64_t name_episode(struct reconciling *g, const struct line *line)
{
    const struct line *old = find_episode(line, g->before.items, g->before.count, sizeof *old);
    if (old)
        return old->payer.episode;
    return line->key.part == PART_OWNERLESS ? line->key.run + 1
                                            : docket_take_ids(g->recorder->docket, 1);
}

static void post_updates(struct reconciling *g)
{
    if (!g->updates.count)
        return;
    struct update *end = g->updates.items + g->updates.count;
    for (struct update *first = g->updates.items, *u; first < end; first = u) {
        int64_t id = name_episode(g, &first->line);
        struct span time = first->line.time;
        bool is_open = false;
        for (u = first; u < end && by_key(first, u) == 0; u++) {
            time = span_around(time, u->line.time);
            u->line.payer.episode = id;
            is_open |= u->is_open;
            post_update(g, u,
                        find_line(&u->line, g->before.items, g->before.count, sizeof(struct line)));
        }
        recorder_add_episode(g->recorder, first->line.key, &first->line.payer, time);
        post_forgotten(g, first, is_open);
        for (const struct update *own = first; own < u; own++)
            amounts_add(&g->recorder->episodes.items[g->recorder->episodes.count - 1].beyond,
                        &own->repriced, 1);
    }
}

static void read_next(struct reconciling *g)
{
    unpack_bytes(&g->recorder->before, &g->next, sizeof g->next);
}

/* A run with no bookings did not go on, and what it left open is final. */
static void reconcile_run(struct reconciling *g, int64_t run, const struct booking *first,
                          const struct booking *end)
{
    for (g->before.count = 0; g->next.key.run == run; read_next(g))
        ARRAY_PUSH(g->before, g->next);
    ARRAY_SORT(g->before, by_saved_line);
    gather_updates(g, first, end);
    if (g->updates.count > 1)
        qsort(g->updates.items, g->updates.count, sizeof *g->updates.items, by_saved_line);
    review_unbooked(g);
    post_updates(g);
}

static void post_slotwise_bookings(struct reconciling *g)
{
    const struct recorder *r = g->recorder;
    for (size_t i = 0; i < r->docket->bookings.count; i++) {
        const struct booking *b = &r->docket->bookings.items[i];
        if (b->verdict < VERDICT_UNKNOWN)
            continue;
        recorder_post_slotwise(g->recorder, b);
        if (b->verdict != VERDICT_FREE && b->usage.gpu_ms * 10 >= span_ms(b->time) * 9)
            spans_add(gaps_of(g, b), b->time);
    }
    for (size_t i = 0; i < r->audit->devices.count; i++)
        spans_tidy(&g->gaps[i]);
}

static void reconcile_runs(struct reconciling *g)
{
    const struct docket *d = g->recorder->docket;
    const struct booking *b = d->bookings.items;
    size_t at = 0;
    while (at < d->bookings.count && !b[at].key.run)
        at++;
    for (read_next(g); at < d->bookings.count || g->next.key.run;) {
        int64_t run = at < d->bookings.count ? b[at].key.run : INT64_MAX;
        run = g->next.key.run ? MIN(run, g->next.key.run) : run;
        size_t first = at;
        while (at < d->bookings.count && b[at].key.run == run)
            at++;
        reconcile_run(g, run, b ? b + first : NULL, b ? b + at : NULL);
    }
    pack_bytes(&g->recorder->after, &(struct line){0}, sizeof(struct line));
}

void record_usage(struct recorder *r)
{
    size_t devices = r->audit->devices.count;
    struct reconciling g = {.recorder = r,
                            .gaps = alloc_zeroed(devices, sizeof *g.gaps),
                            .sorted_ids = alloc_zeroed(devices, sizeof *g.sorted_ids)};
    memcpy(g.sorted_ids, r->device_ids, devices * sizeof *g.sorted_ids);
    qsort(g.sorted_ids, devices, sizeof *g.sorted_ids, by_number);
    post_slotwise_bookings(&g);
    ARRAY_SORT(r->docket->bookings, by_line);
    reconcile_runs(&g);

    for (size_t i = 0; i < devices; i++)
        free(g.gaps[i].items);
    free(g.gaps);
    free(g.sorted_ids);
    free(g.before.items);
    free(g.updates.items);
    free(g.pauses.items);
    free(g.work_gaps.items);
}
