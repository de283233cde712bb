/* power_settings.h - the power report's racks and budgets, and where its readings are. */
#ifndef GPUREAP_MODEL_POWER_SETTINGS_H
#define GPUREAP_MODEL_POWER_SETTINGS_H

#include "base/date.h"
#include "base/number.h"
#include "model/settings.h"
#include "model/value.h"
#include "net/series.h"

enum rack_field {
    RACK_NAME,
    RACK_HOSTS,
    RACK_PDUS,
    RACK_BUDGET,
    RACK_COOLING,
    RACK_OTHER,
    RACK_BMCS,
    RACK_GPUS,
    RACK_MODEL,
    RACK_IDLE,
    RACK_CLUSTER,
    RACK_FIELD_COUNT
};

/* A part of the map as it was written, or a file of them. */
struct rack_settings {
    char *fields[RACK_FIELD_COUNT];
    char *file;
    size_t line;
};

enum meter_kind { METER_RACK, METER_PDU, METER_HOST, METER_KIND_COUNT };

struct meter_metric {
    char *name;
    enum meter_kind kind;
    double watts;   /* In one of its units. */
    char *label;    /* That names its rack, PDU or host; NULL for the usual ones. */
    char *selector; /* Of = and != alone; or NULL. */
};

/* What is not given is 0. */
struct power_settings {
    double budget_watts, cooling_watts, rack_budget_watts;
    int64_t timeout_ms, idle_after_ms;
    enum date_order date_order;
    ARRAY(struct rack_settings) racks;
    ARRAY(struct meter_metric) metrics;
    string_list files;
    ARRAY(struct prometheus_source) servers;
    string_list urls;   /* Until power_settings_find_servers makes servers of them. */
    string_list inputs; /* An audit's, which may hold readings too. */
};

/* Adds them if there are none. */
struct power_settings *power_settings_of(struct settings *s);
/* Gives each URL the access settings of the telemetry's server at that address, if there is one. */
void power_settings_find_servers(struct settings *s);
void power_settings_forget_racks(struct power_settings *p);
void power_settings_forget_readings(struct power_settings *p);
void power_settings_destroy(struct power_settings *p); /* Accepts NULL. */

/* The watts in "W", "kW" or "MW"; 0 for any other word. */
double power_unit(struct text name);
/* Reads "17.3" or "17.3 kW" as watts. False if it is no number, or has no unit and `usual_unit` is
 * 0. */
bool power_parse(struct text t, enum decimal_mark mark, double usual_unit, double *watts);
/* Into a double, as watts above zero. */
value_parser power_parse_kilowatts;

#endif
