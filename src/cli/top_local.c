/* top_local.c - this machine's GPUs, judged on what has been seen since the view was opened. */
#include "cli/top_sources.h"
#include "report/summary.h"

struct spell {
    enum verdict verdict;
    int64_t since_ms;
};

struct filling {
    struct top_local *local;
    struct top *view;
    const struct snapshot *now;
};

static bool is_device(const struct device *d, const struct gpu_name *name)
{
    size_t length = strlen(name->uuid);
    return length && strncmp(d->id, name->uuid, length) == 0 &&
           (name->instance < 0 ? !d->id[length]
                               : d->instance && d->id[length] == '/' &&
                                     strtol(d->instance, NULL, 10) == name->instance);
}

/* The hold that the GPU's own readings suggest, if nobody is named. */
static const struct workload *find_nameless(const struct audit *a, const struct gpu_name *name)
{
    for (size_t i = a->workloads.count; i-- > 0;) {
        const struct workload *w = &a->workloads.items[i];
        if (w->hold == HOLD_INFERRED && w->stakes.count && w->until_ms >= a->to_ms - SECOND_MS &&
            is_device(&a->devices.items[w->stakes.items[0].device], name))
            return w;
    }
    return NULL;
}

static int64_t note_spell(struct top_local *l, const struct workload *w, int64_t now_ms)
{
    struct map_entry *entry = map_put(&l->spells, text_of(w->id));
    struct spell *s = entry->value;
    if (!s)
        *(s = entry->value = alloc_zeroed(1, sizeof *s)) = (struct spell){w->verdict, w->since_ms};
    if (s->verdict != w->verdict)
        *s = (struct spell){w->verdict, now_ms};
    return s->since_ms;
}

static void price(const struct audit *a, const struct workload *w, struct top_row *row)
{
    struct cost cost = summary_held_cost(a, w);
    if (cost.unpriced_ms)
        return;
    row->cost = cost.opportunity;
    row->waste = 0;
    for (size_t i = 0; i < w->stakes.count; i++)
        row->waste += w->stakes.items[i].waste.opportunity;
}

static bool covers(const struct audit *a, const struct finding *f, const struct gpu_name *name)
{
    for (size_t i = 0; i < f->devices.count; i++)
        if (is_device(&a->devices.items[f->devices.items[i]], name))
            return true;
    return false;
}

static void judge_row(struct filling *f, const struct device_state *d, const struct workload *w,
                      struct top_row *row)
{
    const struct audit *a = &f->local->audit;
    enum verdict worst = VERDICT_WORKING;
    row->verdict = verdict_names[w->verdict];
    row->since_ms = note_spell(f->local, w, f->now->time_ms);
    if (w->verdict == VERDICT_QUIET && d->idle_since_ms != TIME_NONE)
        row->since_ms = MAX(d->idle_since_ms, w->since_ms);
    for (size_t i = 0; i < w->finding_count; i++) {
        const struct finding *found = &a->findings.items[w->first_finding + i];
        if (!found->ongoing || found->episode.verdict <= worst || !covers(a, found, &d->look.name))
            continue;
        row->verdict = verdict_names[worst = found->episode.verdict];
        row->cause = cause_names[found->cause];
        row->since_ms = found->episode.since_ms;
    }
    price(a, w, row);
}

static struct top_row start_row(struct filling *f, const struct device_state *d)
{
    const struct gpu_name *name = &d->look.name;
    const double *of = d->look.readings.of;
    struct top_row row = top_blank_row();
    struct buffer gpu = {0};
    buffer_format(&gpu, "%s%d",
                  name->is_amd && !f->now->devices.items[0].look.name.is_amd ? "amd" : "",
                  name->index);
    if (name->instance >= 0)
        buffer_format(&gpu, "/%d %s", name->instance, name->profile);
    row.host = top_keep(f->view, f->now->host);
    row.gpu = top_keep(f->view, buffer_string(&gpu));
    row.model = top_keep(f->view, name->model);
    row.util_pct = isnan(of[READING_UTIL]) ? of[READING_GRAPHICS] : of[READING_UTIL];
    row.memory_mib = of[READING_USED_MIB];
    row.total_mib = of[READING_TOTAL_MIB];
    row.watts = of[READING_WATTS];
    row.verdict = verdict_names[VERDICT_UNKNOWN];
    buffer_release(&gpu);
    return row;
}

static void add_holder(struct filling *f, const struct device_state *d,
                       const struct census_seat *seat)
{
    const struct gpu_holder *h = &f->now->roll.holders.items[seat->holder];
    const struct workload *w = watch_find(&f->local->audit, h);
    struct top_row row = start_row(f, d);
    struct buffer name = {0};
    if (h->kind == HOLDER_JOB)
        buffer_format(&name, "job %s", h->id);
    else if (h->kind == HOLDER_POD)
        buffer_format(&name, "%s%s%s", h->name[0] ? h->namespace : "pod", h->name[0] ? "/" : " ",
                      h->name[0] ? h->name : h->id);
    row.holder = top_keep(f->view, name.length ? buffer_string(&name) : h->name);
    row.user = top_keep(f->view, h->user);
    row.memory_mib = seat->bytes < 0 ? row.memory_mib : (double)(seat->bytes >> 20);
    if (w)
        judge_row(f, d, w, &row);
    top_add(f->view, row, h->id);
    buffer_release(&name);
}

static void add_unheld(struct filling *f, const struct device_state *d)
{
    const struct workload *w =
        d->health == GPU_WELL ? find_nameless(&f->local->audit, &d->look.name) : NULL;
    struct top_row row = start_row(f, d);
    if (w) {
        row.holder = "(not known)";
        judge_row(f, d, w, &row);
    } else if (d->health != GPU_WELL) {
        row.cause = gpu_health_names[d->health];
    } else if (!isnan(row.util_pct) && !isnan(row.memory_mib)) {
        row.verdict = verdict_names[VERDICT_FREE];
    }
    top_add(f->view, row, w ? w->id : NULL);
}

static void add_device(struct filling *f, const struct device_state *d)
{
    const struct census_roll *roll = &f->now->roll;
    size_t before = f->view->rows.count;
    for (size_t i = 0; i < roll->seats.count; i++) {
        const struct census_seat *seat = &roll->seats.items[i];
        if (census_seat_is_on(seat, &d->look.name) && !seat->left_ms &&
            seat->holder != CENSUS_NOBODY &&
            roll->holders.items[seat->holder].kind != HOLDER_SYSTEM)
            add_holder(f, d, seat);
    }
    if (f->view->rows.count == before)
        add_unheld(f, d);
}

static int judge_if_due(struct top_local *l, struct error *err)
{
    int64_t window_ms = watch_due_ms(&l->watch, MONITOR_USUAL_INTERVAL_MS);
    if (!window_ms)
        return 0;
    struct snapshot s = monitor_snapshot(l->monitor, window_ms);
    l->began_ms = l->began_ms ? l->began_ms : s.time_ms;
    watch_add(&l->watch, &s);
    snapshot_release(&s);
    audit_release(&l->audit);
    l->audit = (struct audit){0};
    return watch_judge(&l->watch, &l->audit, err);
}

int top_local_fill(struct top_local *l, struct top *view, struct error *err)
{
    if (judge_if_due(l, err) < 0)
        return -1;
    struct snapshot now = monitor_snapshot(l->monitor, SECOND_MS);
    struct filling f = {l, view, &now};
    view->source = top_keep(view, now.host);
    view->currency = l->watch.auditing->settings.prices.currency;
    view->now_ms = now.time_ms;
    for (size_t i = 0; i < now.devices.count; i++)
        if (!now.devices.items[i].is_sliced)
            add_device(&f, &now.devices.items[i]);
    for (size_t i = 0; i < now.troubles.count; i++)
        string_list_format(&view->troubles, "%s", now.troubles.items[i]);
    string_list_format(
        &view->notes,
        "Verdicts and costs go by the last %s, since this view was opened. For history, "
        "run \"gpureap serve --local\" and add --service.",
        duration_phrase(instant_floor(MAX(now.time_ms - l->began_ms, SECOND_MS), SECOND_MS)).text);
    ARRAY_PUSH(view->notes, summary_prices(&l->audit));
    snapshot_release(&now);
    return 0;
}

void top_local_release(struct top_local *l)
{
    monitor_stop(l->monitor);
    audit_release(&l->audit);
    watch_release(&l->watch);
    map_release(&l->spells, free);
}
