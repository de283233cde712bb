#include "model/settings.h"

#include "model/contract.h"
#include "model/power_settings.h"
#include "model/price_list.h"
#include "model/signal.h"

void settings_init(struct settings *s)
{
    const int64_t percent = PERCENT;
    *s = (struct settings){
        .slot_ms = MINUTE_MS,
        .lateness_ms = 5 * MINUTE_MS,
        .poll_interval_ms = MINUTE_MS,
        .history_ms = 7 * DAY_MS,
        .retention_ms = 35 * DAY_MS,
        .signal_retention_ms = 7 * DAY_MS,
        .baselines = 1,
        .notices = notice_settings_default(),
        .policy = policy_default(),
        .prices = {"USD", UNPRICED, 1300000, UNPRICED, UNPRICED, UNPRICED},
        .classes =
            {
                [CLASS_UNCLASSIFIED] = {5 * percent, 0, 6 * HOUR_MS, 0},
                [CLASS_TRAINING] = {10 * percent, 30 * MINUTE_MS, 2 * HOUR_MS, 0},
                [CLASS_FINE_TUNING] = {5 * percent, 30 * MINUTE_MS, 4 * HOUR_MS, 0},
                [CLASS_BATCH_INFERENCE] = {5 * percent, 0, 6 * HOUR_MS, 0},
                [CLASS_SERVING] = {0, 0, 48 * HOUR_MS, 0},
                [CLASS_DEV] = {1 * percent, 0, 24 * HOUR_MS, 0},
            },
        .hang_suspect_after_ms = 10 * MINUTE_MS,
        .hang_zombie_after_ms = 30 * MINUTE_MS,
    };
}

static void release_sources(struct settings *s)
{
    for (size_t i = 0; i < s->leases.count; i++) {
        for (int field = 0; field < LEASE_FIELD_COUNT; field++)
            free(s->leases.items[i].fields[field]);
        free(s->leases.items[i].file);
    }
    for (size_t i = 0; i < s->counters.count; i++) {
        free(s->counters.items[i].metric);
        free(s->counters.items[i].workload);
    }
    for (size_t i = 0; i < s->servers.count; i++)
        prometheus_source_release(&s->servers.items[i]);
    for (size_t i = 0; i < s->scrapes.count; i++)
        scrape_source_release(&s->scrapes.items[i]);
    for (size_t i = 0; i < s->schedulers.count; i++)
        scheduler_source_release(&s->schedulers.items[i]);
    for (size_t i = 0; i < s->log_patterns.count; i++)
        free(s->log_patterns.items[i].text);
    for (size_t i = 0; i < s->gauges.count; i++) {
        free(s->gauges.items[i].metric);
        free(s->gauges.items[i].workload);
    }
    free(s->gauges.items);
    free(s->log_patterns.items);
    free(s->leases.items);
    free(s->counters.items);
    free(s->servers.items);
    free(s->scrapes.items);
    free(s->schedulers.items);
    free(s->staff);
}

void settings_release(struct settings *s)
{
    release_sources(s);
    rules_release(&s->class_rules);
    server_settings_release(&s->server);
    rules_release(&s->attribute_rules);
    notice_settings_release(&s->notices);
    policy_release(&s->policy);
    power_settings_destroy(s->power);
    price_list_destroy(s->price_list);
    contracts_destroy(s->contracts);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        free(s->labels[i]);
    for (size_t i = 0; i < s->models.count; i++)
        free(s->models.items[i].name);
    free(s->models.items);
}

bool settings_in_dollars(const struct settings *s)
{
    return strcmp(s->prices.currency, "USD") == 0;
}

static void lay_over(struct gpu_spec *spec, const struct model_settings *m)
{
    if (m->limit_watts >= 0)
        spec->limit_watts = m->limit_watts;
    if (m->idle_watts >= 0)
        spec->idle_watts = m->idle_watts;
    if (m->working_watts >= 0)
        spec->working_watts = m->working_watts;
    if (m->desktop >= 0)
        spec->desktop = m->desktop;
}

struct gpu_spec settings_spec(const struct settings *s, const char *model)
{
    struct gpu_spec spec = *catalogue_find(model);
    spec.hourly_millionths = price_list_standing(s, model).hourly;

    /* Broad names first, so that "H100 PCIe" has the last word over "H100". */
    for (int words = 1, most = 1; words <= most; words++) {
        for (size_t i = 0; i < s->models.count; i++) {
            int matched = catalogue_match(s->models.items[i].name, model);
            most = MAX(most, matched);
            if (matched == words)
                lay_over(&spec, &s->models.items[i]);
        }
    }
    return spec;
}

int64_t settings_kwh_price(const struct settings *s)
{
    return s->prices.kwh == UNPRICED && settings_in_dollars(s) ? 107000 : s->prices.kwh;
}
