/* power_ledger.c - puts the ledger's GPUs in their racks: their sums, and their load step by step.
 */
#include "books/power_survey.h"

struct placed {
    int64_t id;
    bool is_slice;
    int64_t last_ms;
    const char *model, *cluster, *host_name;
    struct host_survey *host; /* NULL if it is not on the map. */
    struct gpu_spec spec;
};

struct gathering {
    struct power_survey *survey;
    ARRAY(struct placed) devices; /* By id. */
    struct map names;
    struct map strays; /* Hosts of GPUs that are in no rack. */
    const char *first_stray, *twin;
};

static const char *keep(struct gathering *g, const char *name)
{
    struct map_entry *entry = name ? map_put(&g->names, text_of(name)) : NULL;
    string_list *kept = &g->survey->names;
    if (entry && !entry->value) {
        string_list_format(kept, "%s", name);
        entry->value = kept->items[kept->count - 1];
    }
    return entry ? entry->value : NULL;
}

static void read_devices(struct gathering *g)
{
    const struct power_survey *s = g->survey;
    struct placed last = {0};
    struct db_rows *rows = db_query(
        s->brief->db, "SELECT id, gpu, until_ms, model, cluster, host FROM devices ORDER BY id",
        NULL, 0);
    while (db_next(rows)) {
        struct placed d = {db_integer_at(rows, 0), !db_is_null(rows, 1),
                           .last_ms = db_integer_at(rows, 2)};
        d.model = keep(g, db_text_at(rows, 3));
        d.cluster = keep(g, db_text_at(rows, 4));
        d.host_name = keep(g, db_text_at(rows, 5));
        const struct host *h = site_find_host(&s->site, d.host_name, d.cluster);
        d.spec = last.id && last.model == d.model ? last.spec
                                                  : settings_spec(s->brief->settings, d.model);
        d.host = h ? &s->hosts[h->place] : NULL;
        ARRAY_PUSH(g->devices, d);
        last = d;
    }
}

/* A host is as its latest GPUs were, whether or not it is heard in this period. */
static void describe_hosts(struct gathering *g)
{
    int64_t *latest_ms = alloc_zeroed(g->survey->site.hosts.count + 1, sizeof *latest_ms);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < g->devices.count; i++) {
            const struct placed *d = &g->devices.items[i];
            if (!d->host || d->is_slice)
                continue;
            int64_t *last_ms = &latest_ms[d->host->host->place];
            *last_ms = MAX(*last_ms, d->last_ms);
            if (!pass || d->last_ms + DAY_MS < *last_ms)
                continue;
            d->host->gpus++;
            d->host->model = d->model;
            d->host->spec = d->spec;
        }
    }
    free(latest_ms);
}

static int by_id(const void *id, const void *device)
{
    return ORDER(*(const int64_t *)id, ((const struct placed *)device)->id);
}

static struct placed *find_device(const struct gathering *g, int64_t id)
{
    return g->devices.count
               ? bsearch(&id, g->devices.items, g->devices.count, sizeof *g->devices.items, by_id)
               : NULL;
}

static void hear(struct gathering *g, const struct placed *d)
{
    struct host_survey *h = d->host;
    if (h->is_heard && h->cluster && d->cluster && h->cluster != d->cluster)
        g->twin = h->host->name;
    h->cluster = d->cluster;
    h->is_heard = true;
}

static void add_held(struct held_power *to, struct db_rows *rows, const struct gpu_spec *spec,
                     double time_ms)
{
    double gpus = db_real_at(rows, 2) / time_ms, metered = db_real_at(rows, 3) / time_ms,
           watts = db_real_at(rows, 4) / time_ms;
    to->gpus += gpus;
    to->metered_gpus += metered;
    to->watts += watts;
    if (strcmp(db_text_at(rows, 1), verdict_names[VERDICT_UNKNOWN]) == 0)
        to->unknown_gpus += gpus;
    if (strcmp(db_text_at(rows, 1), verdict_names[VERDICT_ZOMBIE]) != 0 || !(gpus > 0))
        return;
    to->zombie_gpus += gpus;
    to->zombie_metered_gpus += metered;
    to->zombie_watts += watts;
    to->zombie_estimated_watts += db_real_at(rows, 5) / time_ms;
    to->zombie_rated_watts += spec->limit_watts ? gpus * (double)spec->limit_watts : NAN;
    to->working_gpus += spec->working_watts ? watts / (double)spec->working_watts : NAN;
}

static void read_days(struct gathering *g)
{
    struct power_survey *s = g->survey;
    struct db_rows *rows = db_query(
        s->brief->db,
        "SELECT device, verdict, sum(gpu_ms), sum(metered_ms), sum(energy_mj), sum(estimated_mj) "
        "FROM days WHERE from_ms >= $1 AND from_ms < $2 GROUP BY device, verdict ORDER BY device, "
        "verdict",
        DB_VALUES(db_integer(s->brief->period.from_ms), db_integer(s->brief->period.to_ms)));
    while (db_next(rows)) {
        const struct placed *d = find_device(g, db_integer_at(rows, 0));
        if (!d)
            continue;
        const struct rack *rack = d->host ? d->host->host->rack : NULL;
        add_held(&s->held, rows, &d->spec, (double)span_ms(s->time));
        add_held(&s->racks[rack ? rack->place : s->site.racks.count].held, rows, &d->spec,
                 (double)span_ms(s->time));
        if (d->host && !text_is_any(text_of(db_text_at(rows, 1)), "unknown|unavailable"))
            hear(g, d);
        if (!rack && d->host_name) {
            map_put(&g->strays, text_of(d->host_name));
            g->first_stray = g->first_stray ? g->first_stray : d->host_name;
        }
    }
}

static void end_step(struct power_survey *s, size_t step)
{
    for (struct host_survey *h = s->hosts; h < s->hosts + s->site.hosts.count; h++) {
        struct load load = load_of_host(&h->sums, s->axis.step_ms, &h->spec);
        double metered = curve_at(&h->host->meter, step);
        h->sums = (struct host_sums){0};
        if (!(load.gpus > 0))
            continue;
        h->heard_steps++;
        h->heard_until = step + 1;
        h->odd_steps += load.odd_watts != 0;
        if (h->host->rack)
            load_add(&s->racks[h->host->rack->place].loads[step], &load, 1);
        if (metered > 0 && load.util_gpus > 0.9 * (double)h->gpus && load.odd_watts == 0 &&
            load.busy_gpus <= 0.01 * load.util_gpus)
            h->idle_watts += (metered - h->idle_watts) / (double)++h->idle_steps;
    }
}

static void read_draws(struct gathering *g)
{
    struct power_survey *s = g->survey;
    size_t step = 0;
    struct db_rows *rows =
        db_query(s->brief->db,
                 "SELECT from_ms, device, util_known_ms, util_ms, metered_ms, energy_mj FROM draws "
                 "WHERE from_ms >= $1 AND from_ms < $2 ORDER BY from_ms",
                 DB_VALUES(db_integer(s->axis.from_ms), db_integer(s->time.to_ms)));
    while (db_next(rows)) {
        const struct placed *d = find_device(g, db_integer_at(rows, 1));
        size_t own = (size_t)((db_integer_at(rows, 0) - s->axis.from_ms) / s->axis.step_ms);
        if (own != step)
            end_step(s, step);
        step = own;
        if (!d || !d->host)
            continue;
        hear(g, d);
        d->host->sums.util_known_ms += db_integer_at(rows, 2);
        d->host->sums.util_ms += db_integer_at(rows, 3);
        d->host->sums.metered_ms += db_integer_at(rows, 4);
        d->host->sums.energy_mj += db_integer_at(rows, 5);
    }
    end_step(s, step);
}

static void warn(const struct gathering *g)
{
    const struct power_survey *s = g->survey;
    string_list *warnings = &s->document->warnings;
    int64_t kept_ms = db_number(s->brief->db, "SELECT min(from_ms) FROM draws", NULL, 0);
    if (!s->site.racks.count)
        return;
    if (g->strays.count)
        string_list_format(warnings,
                           "Hosts with GPUs that are not on the map of racks: %zu, such "
                           "as %s.",
                           g->strays.count, g->first_stray);
    if (g->twin)
        string_list_format(warnings,
                           "Two clusters have a host named %s, and both were put in one "
                           "rack. Give the map a \"cluster\" for each.",
                           g->twin);
    if (!s->brief->is_from_inputs && kept_ms > s->time.from_ms + DAY_MS)
        string_list_format(warnings,
                           "The ledger keeps the GPUs' readings only from %s on, by its "
                           "retention, so no earlier time is fitted.",
                           calendar_name(s->brief->zone, CALENDAR_DAY, kept_ms).text);
}

void power_read_ledger(struct power_survey *s)
{
    struct gathering g = {.survey = s};
    read_devices(&g);
    describe_hosts(&g);
    read_days(&g);
    if (s->site.hosts.count)
        read_draws(&g);
    warn(&g);
    free(g.devices.items);
    map_release(&g.names, NULL);
    map_release(&g.strays, NULL);
}
