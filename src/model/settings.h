/* settings.h - everything that the configuration file and the flags can decide. */
#ifndef GPUREAP_MODEL_SETTINGS_H
#define GPUREAP_MODEL_SETTINGS_H

#include "base/alloc.h"
#include "base/error.h"
#include "base/instant.h"
#include "base/zone.h"
#include "model/catalogue.h"
#include "model/config_server.h"
#include "model/notices.h"
#include "model/policy.h"
#include "model/rule.h"
#include "model/sources.h"

struct class_policy {
    int64_t idle_below; /* In hundredths of a percent. 0: any activity beyond probes is work. */
    int64_t suspect_after_ms; /* 0: half of zombie_after_ms. */
    int64_t zombie_after_ms;
    int64_t grace_ms; /* 0: the policy's. */
};

enum counter_role { COUNTER_REQUESTS, COUNTER_TOKENS, COUNTER_IN_FLIGHT, COUNTER_ROLE_COUNT };

struct counter_settings {
    char *metric, *workload;
    enum counter_role role;
    int64_t is_proxy;
};

enum gauge_role {
    GAUGE_NONE,
    GAUGE_STEP,
    GAUGE_LOSS,
    GAUGE_LEARNING_RATE,
    GAUGE_TOKENS,
    GAUGE_TOTAL_STEPS,
    GAUGE_TRANSFER, /* A counter of bytes on disk or network, or of the agent's signs of life. */
};

struct gauge_settings {
    char *metric, *workload;
    enum gauge_role role;
};

struct log_pattern {
    char *text;
    size_t line;
};

enum lease_field {
    LEASE_TENANT,
    LEASE_HOSTS,
    LEASE_UUIDS,
    LEASE_FROM,
    LEASE_TO,
    LEASE_CLUSTER,
    LEASE_FIELD_COUNT
};

/* One lease as it was written, or a file of them. */
struct lease_settings {
    char *fields[LEASE_FIELD_COUNT];
    char *file;
    size_t line;
};

/* What the configuration says of a model. Numbers that it leaves out are -1. */
struct model_settings {
    char *name;
    int64_t limit_watts, idle_watts, working_watts, hourly_millionths, desktop;
    int64_t purchase_millionths, lifetime_ms;
    size_t line;
};

/* Amounts are in millionths. */
struct prices {
    char currency[4];
    int64_t kwh; /* UNPRICED: the default, which only US dollars have. */
    int64_t pue;
    int64_t every_gpu_hour, other_gpu_hour; /* For all models, and for those with no price. */
    int64_t grid_factor;                    /* kg of CO2e for each kWh; or UNPRICED. */
};

struct settings {
    int64_t slot_ms;
    struct zone zone; /* The site's. A command lays --timezone over it, and puts it in use. */
    /* For the service. */
    int64_t lateness_ms, poll_interval_ms, history_ms, retention_ms, signal_retention_ms;
    struct prices prices;
    struct price_list *price_list; /* See model/price_list.h. Either may be NULL. */
    struct contracts *contracts;   /* See model/contract.h. */
    struct class_policy classes[CLASS_COUNT];
    int64_t hang_suspect_after_ms, hang_zombie_after_ms;
    enum workload_class default_class;
    bool held; /* The whole input is one workload's. */
    bool has_default_class;
    double parameters; /* Of the model that a job trains, where it does not say; or 0. */
    int64_t baselines; /* 0: judge by the thresholds alone. */
    rule_list class_rules, attribute_rules;
    char *labels[ATTRIBUTE_COUNT]; /* Keys parted by commas; NULL for the usual ones. */
    char *staff;
    struct notice_settings notices;
    struct policy policy;
    struct server_settings server;
    struct power_settings *power; /* See model/config_power.h. NULL if nothing is said of it. */
    ARRAY(struct lease_settings) leases;
    ARRAY(struct counter_settings) counters;
    ARRAY(struct gauge_settings) gauges;
    int64_t reads_job_logs;
    ARRAY(struct log_pattern) log_patterns;
    ARRAY(struct prometheus_source) servers;
    ARRAY(struct scrape_source) scrapes;
    ARRAY(struct scheduler_source) schedulers;
    ARRAY(struct model_settings) models;
};

void settings_init(struct settings *s);
void settings_release(struct settings *s);

/* The catalogue's entry for the model, with what the settings say laid over it. Its price is
 * the one outside the price list: see cost/rate.h. */
struct gpu_spec settings_spec(const struct settings *s, const char *model);
static inline int64_t settings_grace_ms(const struct settings *s, enum workload_class class)
{
    return s->classes[class].grace_ms ? s->classes[class].grace_ms : s->policy.grace_ms;
}

/* The built-in prices hold only then. */
bool settings_in_dollars(const struct settings *s);
/* The price of a kWh, or UNPRICED. */
int64_t settings_kwh_price(const struct settings *s);
#endif
