#include "report/summary.h"

#include <math.h>
#include <stdio.h>

#include "base/figure.h"
#include "cost/price.h"
#include "cost/rate.h"
#include "report/listed.h"
#include "report/low_use.h"
#include "report/words.h"

double summary_share_wasted(const struct audit *a)
{
    int64_t known_ms = audit_known_ms(a);
    return known_ms > 0 ? (double)a->verdict_ms[VERDICT_ZOMBIE] / (double)known_ms : NAN;
}

char *summary_cost(const struct audit *a, const struct cost *c)
{
    struct buffer out = {0};
    buffer_format(&out, "%s GPU-hours, ", figure_rounded(hours_of(c->usage.gpu_ms)).text);
    if (price_knows_opportunity(c))
        buffer_format(&out, "%s%s", figure_money(c->opportunity, a->settings->prices.currency).text,
                      c->unpriced_ms ? " for those with a price" : "");
    else
        buffer_add_string(&out, "unpriced");
    return buffer_take(&out);
}

double summary_share_linked(const struct audit *a, bool certainly)
{
    int64_t all_ms = 0, linked_ms = 0;
    for (enum link link = 0; link < LINK_COUNT; link++) {
        bool counts =
            certainly ? link_is_certain(link) : link != LINK_NONE && link != LINK_CANDIDATES;
        all_ms += a->claimed_ms[link];
        linked_ms += counts ? a->claimed_ms[link] : 0;
    }
    return all_ms ? (double)linked_ms / (double)all_ms : NAN;
}

char *summary_links(const struct audit *a)
{
    double linked = summary_share_linked(a, false), certain = summary_share_linked(a, true);
    struct buffer out = {0};
    if (isnan(linked))
        return NULL;
    buffer_format(&out, "Of the GPU time that was given out, %.1f%% is linked to its GPUs",
                  floor(1000 * linked) / 10);
    if (certain < linked)
        buffer_format(&out, ", and %.1f%% for certain", floor(1000 * certain) / 10);
    if (a->claimed_ms[LINK_NONE])
        buffer_format(&out, "; %s GPU-hours have no telemetry",
                      figure_rounded(hours_of(a->claimed_ms[LINK_NONE])).text);
    buffer_add_char(&out, '.');
    return buffer_take(&out);
}

struct cost summary_waste_of_kind(const struct audit *a, const char *kind, size_t *findings)
{
    struct cost waste = {0};
    *findings = 0;
    for (const struct finding *f = a->findings.items;
         f && f < a->findings.items + a->findings.count; f++) {
        if (f->episode.verdict != VERDICT_ZOMBIE ||
            verdict_kind(VERDICT_ZOMBIE, f->cause, a->workloads.items[f->workload].class) != kind)
            continue;
        cost_add(&waste, &f->cost);
        ++*findings;
    }
    return waste;
}

int64_t summary_waited_ms(const struct audit *a)
{
    int64_t waited_ms = 0;
    for (size_t i = 0; i < a->findings.count; i++)
        waited_ms += a->findings.items[i].episode.verdict == VERDICT_ZOMBIE
                         ? a->findings.items[i].waited_ms
                         : 0;
    return waited_ms;
}

static void tell_schedulers(const struct audit *a, string_list *out)
{
    int gpus = 0;
    for (size_t i = 0; i < a->waiting.count; i++)
        gpus += a->waiting.items[i].count;
    if (a->knows_queue && a->verdict_ms[VERDICT_ZOMBIE])
        string_list_format(
            out, "Other work is known to have waited for GPUs during %s of the zombies' GPU-hours.",
            figure_rounded(hours_of(summary_waited_ms(a))).text);
    if (a->waiting.count)
        string_list_format(out, "%zu job%s waiting for %d GPU%s.", a->waiting.count,
                           a->waiting.count == 1 ? " or pod is" : "s or pods are", gpus,
                           gpus == 1 ? "" : "s");
    char *links = summary_links(a);
    if (links)
        ARRAY_PUSH(*out, links);
}

static void tell_filters(const struct audit *a, string_list *out)
{
    struct buffer line = {0};
    buffer_format(&line, "This is of the %zu workload%s with", a->workloads.count,
                  a->workloads.count == 1 ? "" : "s");
    for (size_t i = 0; i < a->filters.count; i++)
        buffer_format(&line, "%s %s", i ? "," : "", a->filters.items[i]);
    buffer_add_char(&line, '.');
    ARRAY_PUSH(*out, buffer_take(&line));
}

static void tell_no_gpus(const struct audit *a, string_list *out)
{
    if (a->filters.count && !a->workloads.count)
        string_list_format(out, "No workload passes the filters");
    else if (a->trainings.count && !a->workloads.count)
        string_list_format(out, "No verdict: there is no GPU telemetry, only the jobs' own output");
    else
        string_list_format(out,
                           "No verdict: there is no GPU telemetry, so %zu workload%s unmeasured",
                           a->workloads.count, a->workloads.count == 1 ? " is" : "s are");
}

static void tell_snapshot(const struct audit *a, string_list *out)
{
    static const char *const words[LOOK_COUNT] = {"unknown", "busy", "idle with memory held",
                                                  "idle", "empty"};
    size_t counts[LOOK_COUNT] = {0}, listed = 0;
    for (size_t i = 0; i < a->devices.count; i++) {
        counts[a->devices.items[i].latest.look] += a->devices.items[i].listed;
        listed += a->devices.items[i].listed;
    }
    struct buffer line = {0};
    buffer_format(&line, "A snapshot of %zu GPU%s", a->gpus, a->gpus == 1 ? "" : "s");
    if (listed != a->gpus)
        buffer_format(&line, " in %zu devices", listed);
    for (int i = 1, shown = 0; i <= LOOK_COUNT; i++)
        if (counts[i % LOOK_COUNT])
            buffer_format(&line, "%s %zu %s", shown++ ? "," : ":", counts[i % LOOK_COUNT],
                          words[i % LOOK_COUNT]);
    ARRAY_PUSH(*out, buffer_take(&line));
    string_list_format(out, "Waste takes time to show, so there is no verdict on it here. Audit a "
                            "log of some hours to get one.");
}

static void tell_waste(const struct audit *a, string_list *out)
{
    const struct cost *waste = &a->costs[VERDICT_ZOMBIE];
    struct cost year = price_yearly(waste, audit_span_ms(a));
    char *now = summary_cost(a, waste), *yearly = summary_cost(a, &year);
    string_list_format(out, "%s%% of %s GPU time was wasted: %s",
                       figure_rounded(100 * summary_share_wasted(a)).text,
                       a->filters.count                                           ? "the chosen"
                       : a->verdict_ms[VERDICT_UNKNOWN] * 100 > audit_known_ms(a) ? "the known"
                                                                                  : "all",
                       now);
    string_list_format(out, "At this rate, a year wastes %s.", yearly);
    free(now);
    free(yearly);

    if (!price_knows_energy(waste))
        return;
    struct buffer line = {0};
    buffer_format(&line, "Zombies drew %s%s kWh", waste->usage.estimated_mj ? "an estimated " : "",
                  figure_rounded(kwh_of(waste->usage.energy_mj)).text);
    if (price_knows_energy_cost(waste, a->settings))
        buffer_format(&line, ", which cost %s",
                      figure_money(waste->energy, a->settings->prices.currency).text);
    buffer_add_char(&line, '.');
    ARRAY_PUSH(*out, buffer_take(&line));
}

static void tell_no_waste(const struct audit *a, string_list *out)
{
    int64_t threshold_ms = a->settings->classes[a->settings->default_class].zombie_after_ms;
    if (audit_known_ms(a) == 0) {
        string_list_format(out, "No verdict: all %s GPU-hours are unknown",
                           figure_rounded(hours_of(a->verdict_ms[VERDICT_UNKNOWN])).text);
        return;
    }
    string_list_format(out, "No zombies: 0%% wasted, of %s GPU-hours seen",
                       figure_rounded(hours_of(audit_known_ms(a))).text);
    if (audit_span_ms(a) < threshold_ms)
        string_list_format(
            out, "The input covers %s; an idle %s workload takes %s to become a zombie.",
            duration_phrase(audit_span_ms(a)).text, class_names[a->settings->default_class],
            duration_phrase(threshold_ms).text);
}

static bool names_processes(const struct audit *a)
{
    for (size_t i = 0; i < a->workloads.count; i++)
        if (hold_is_on_host(a->workloads.items[i].hold))
            return true;
    return false;
}

string_list summary_headline(const struct audit *a)
{
    static const enum verdict beside[] = {VERDICT_SUSPECT, VERDICT_STARVED};
    string_list out = {0};
    if (!a->gpus)
        tell_no_gpus(a, &out);
    else if (audit_is_snapshot(a))
        tell_snapshot(a, &out);
    else if (a->verdict_ms[VERDICT_ZOMBIE])
        tell_waste(a, &out);
    else
        tell_no_waste(a, &out);

    for (size_t i = 0; i < COUNT_OF(beside); i++) {
        if (!a->verdict_ms[beside[i]])
            continue;
        char *cost = summary_cost(a, &a->costs[beside[i]]);
        string_list_format(&out, "%s, and not counted as waste: %s.",
                           beside[i] == VERDICT_SUSPECT ? "Suspect" : "Starved", cost);
        free(cost);
    }
    low_use_tell(a, &out);
    if (a->filters.count)
        tell_filters(a, &out);
    else
        tell_schedulers(a, &out);
    if (a->verdict_ms[VERDICT_FREE] && !a->settings->held &&
        isnan(summary_share_linked(a, false)) && a->gpus <= 8 && audit_span_ms(a) < 7 * DAY_MS &&
        !names_processes(a))
        string_list_format(&out,
                           "Empty GPUs count as free. If this is one job's own log, add --held.");
    return out;
}

static int by_model(const void *a, const void *b)
{
    return text_compare_naturally((*(const struct device *const *)a)->model,
                                  (*(const struct device *const *)b)->model);
}

device_list summary_models(const struct audit *a)
{
    device_list models = {0};
    for (size_t i = 0; i < a->devices.count; i++)
        ARRAY_PUSH(models, &a->devices.items[i]);
    ARRAY_SORT(models, by_model);
    size_t kept = 0;
    for (size_t i = 0; i < models.count; i++)
        if (kept == 0 || models.items[kept - 1]->model != models.items[i]->model)
            models.items[kept++] = models.items[i];
    models.count = kept;
    return models;
}

char *summary_prices(const struct audit *a)
{
    const struct prices *p = &a->settings->prices;
    struct buffer out = {0};
    device_list models = summary_models(a);
    bool from_catalogue = false, unpriced = false;
    for (size_t i = 0; i < models.count; i++) {
        const struct device *d = models.items[i];
        struct rate rate = listed_at_start(a, d);
        int64_t price = rate.hourly;
        unpriced |= price == UNPRICED;
        from_catalogue |= rate.source == RATE_CATALOGUE;
        buffer_format(&out, "%s %s%s; ", d->model ? d->model : "unnamed GPUs",
                      price == UNPRICED ? "unpriced" : figure_price(price, p->currency).text,
                      price == UNPRICED ? "" : " an hour");
    }
    free(models.items);

    int64_t kwh = settings_kwh_price(a->settings);
    buffer_format(&out, "%s%s; PUE %s.",
                  kwh == UNPRICED ? "energy unpriced" : figure_price(kwh, p->currency).text,
                  kwh == UNPRICED ? "" : " a kWh", figure_millionths(p->pue).text);
    listed_say(&out, a);
    if (from_catalogue)
        buffer_add_string(&out,
                          " Built-in GPU prices are indicative rents as of " CATALOGUE_DATE ".");
    if (from_catalogue || unpriced)
        buffer_add_string(&out, " Give yours with --price-per-gpu-hour or --config.");
    if (a->costs[VERDICT_ZOMBIE].opportunity)
        buffer_add_string(&out, " The cost of GPU-hours is a ceiling: it assumes that other work "
                                "could have used them.");
    return buffer_take(&out);
}

void summary_device_heads(const struct audit *a, const char *heads[DEVICE_CELLS])
{
    static const char *const now[] = {"util", "memory", "of", "power", "state"};
    static const char *const over_time[] = {"mean util", "most memory", "energy", "zombie",
                                            "at the end"};
    memcpy(heads, audit_is_snapshot(a) ? now : over_time, sizeof now);
}

static struct phrase with_unit(bool known, struct phrase figure, const char *unit)
{
    struct phrase p = {"-"};
    if (known)
        snprintf(p.text, sizeof p.text, "%.30s%.16s", figure.text, unit);
    return p;
}

void summary_device_cells(const struct audit *a, const struct device *d,
                          struct phrase cells[DEVICE_CELLS])
{
    cells[0] = with_unit(d->util_ms > 0, figure_grouped(device_mean_util(d), 0), "%");
    cells[1] = with_unit(d->max_memory_mib != NOT_KNOWN, words_memory(d->max_memory_mib), "");
    if (audit_is_snapshot(a)) {
        cells[2] =
            with_unit(d->memory_total_mib != NOT_KNOWN, words_memory(d->memory_total_mib), "");
        cells[3] = with_unit(d->latest.power != NOT_KNOWN,
                             figure_grouped((double)d->latest.power / WATT, 0), " W");
    } else {
        cells[2] = with_unit(d->usage.metered_ms > 0, figure_rounded(kwh_of(d->usage.energy_mj)),
                             d->usage.estimated_mj ? " kWh est." : " kWh");
        cells[3] = with_unit(d->util_ms > 0,
                             figure_rounded(hours_of(d->verdict_ms[VERDICT_ZOMBIE])), " h");
    }
    snprintf(cells[4].text, sizeof cells[4].text, "%s", look_names[d->latest.look]);
}

struct cost summary_held_cost(const struct audit *a, const struct workload *w)
{
    struct cost all = {0};
    for (size_t i = 0; i < w->stakes.count; i++) {
        const struct stake *s = &w->stakes.items[i];
        struct usage held = {0};
        for (enum verdict v = 0; v < VERDICT_UNKNOWN; v++)
            held.gpu_ms += s->verdict_ms[v];
        struct rate rate = rate_find(a->settings, a->devices.items[s->device].model, w->tenant,
                                     calendar_wall(&a->settings->zone, a->to_ms));
        struct cost cost = rate_cost(a->settings, &held, rate.hourly);
        cost_add(&all, &cost);
    }
    return all;
}
