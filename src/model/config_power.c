#include "model/config_power.h"

#include "model/config_sources.h"
#include "model/power_settings.h"
#include "net/http.h"

#define FIELD(name, field, ...)                                                                    \
    {                                                                                              \
        name, offsetof(struct rack_settings, fields[field]), __VA_ARGS__                           \
    }

static const struct key rack_keys[] = {
    FIELD("rack", RACK_NAME, .parse = value_copy),
    FIELD("hosts", RACK_HOSTS, .form = KEY_LIST),
    FIELD("pdus", RACK_PDUS, .form = KEY_LIST),
    FIELD("budget_kw", RACK_BUDGET, .parse = value_copy),
    FIELD("cooling_kw", RACK_COOLING, .parse = value_copy),
    FIELD("other_kw", RACK_OTHER, .parse = value_copy),
    FIELD("bmcs", RACK_BMCS, .form = KEY_LIST),
    FIELD("gpus", RACK_GPUS, .parse = value_copy),
    FIELD("model", RACK_MODEL, .parse = value_copy),
    FIELD("idle_watts", RACK_IDLE, .parse = value_copy),
    FIELD("cluster", RACK_CLUSTER, .parse = value_copy),
    {0},
};

static int read_rack(struct config *c, const yaml_node_t *node)
{
    struct rack_settings rack = {.line = keys_line(node)};
    int rc = node->type == YAML_SCALAR_NODE
                 ? keys_read_scalar(c, node, node, value_copy, &rack.file)
                 : keys_read(c, node, rack_keys, &rack);
    keys_anchor_path(c, &rack.file);
    ARRAY_PUSH(c->settings->power->racks, rack);
    return rc;
}

/* "r1: gpu[1-4]", or "r1: {hosts: ...}". */
static int read_named_rack(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                           void *context)
{
    (void)context;
    struct rack_settings rack = {.line = keys_line(key)};
    int rc = keys_read_scalar(c, key, key, value_copy, &rack.fields[RACK_NAME]);
    if (rc == 0)
        rc = value->type == YAML_MAPPING_NODE
                 ? keys_read(c, value, rack_keys + 1, &rack)
                 : keys_read_list(c, key, value, &rack.fields[RACK_HOSTS]);
    ARRAY_PUSH(c->settings->power->racks, rack);
    return rc;
}

static int read_racks(struct config *c, const yaml_node_t *node)
{
    if (node->type == YAML_MAPPING_NODE)
        return keys_read_pairs(c, node, read_named_rack, NULL);
    return node->type == YAML_SCALAR_NODE && !keys_is_empty(node)
               ? read_rack(c, node)
               : keys_read_items(c, node, "racks", read_rack);
}

static int read_source(struct config *c, const yaml_node_t *node)
{
    struct power_settings *p = c->settings->power;
    char *name = NULL;
    if (node->type == YAML_MAPPING_NODE) {
        ARRAY_PUSH(p->servers, (struct prometheus_source){0});
        return config_read_prometheus(c, node, &p->servers.items[p->servers.count - 1]);
    }
    if (keys_read_scalar(c, node, node, value_copy, &name) < 0)
        return -1;
    string_list *list = http_is_url(name) ? &p->urls : &p->files;
    if (list == &p->files)
        keys_anchor_path(c, &name);
    ARRAY_PUSH(*list, name);
    return 0;
}

static int read_sources(struct config *c, const yaml_node_t *node)
{
    return node->type == YAML_SEQUENCE_NODE || keys_is_empty(node)
               ? keys_read_items(c, node, "readings", read_source)
               : read_source(c, node);
}

static int parse_kind(const char *text, void *into, struct error *err)
{
    int kind =
        value_choose(text, (const char *const[]){"rack", "pdu", "host"}, METER_KIND_COUNT, err);
    *(enum meter_kind *)into = (enum meter_kind)MAX(kind, 0);
    return kind < 0 ? -1 : 0;
}

static int parse_unit(const char *text, void *into, struct error *err)
{
    double *watts = into;
    *watts = power_unit(text_of(text));
    if (*watts > 0 || (power_parse(text_of(text), MARK_POINT, 0, watts) && *watts > 0))
        return 0;
    return error_set(err, "expected W, kW, or a multiple such as \"10 W\", not \"%.80s\"", text);
}

static int parse_selector(const char *text, void *into, struct error *err)
{
    matcher_list matchers = {0};
    int rc = matchers_parse(&matchers, text, err);
    for (size_t i = 0; rc == 0 && i < matchers.count; i++)
        if (matchers.items[i].match > MATCH_NOT_EQUAL)
            rc = error_set(err, "a metric's selector takes = and !=, and no pattern");
    matchers_release(&matchers);
    return rc < 0 ? -1 : value_copy(text, into, err);
}

static int read_metric(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        {"metric", offsetof(struct meter_metric, name), .parse = value_copy},
        {"of", offsetof(struct meter_metric, kind), .parse = parse_kind},
        {"unit", offsetof(struct meter_metric, watts), .parse = parse_unit},
        {"label", offsetof(struct meter_metric, label), .parse = value_copy},
        {"selector", offsetof(struct meter_metric, selector), .parse = parse_selector},
        {0},
    };
    struct meter_metric metric = {.kind = METER_KIND_COUNT};
    int rc = keys_read(c, node, keys, &metric);
    ARRAY_PUSH(c->settings->power->metrics, metric);
    if (rc == 0 && (!metric.name || strpbrk(metric.name, "{( ") ||
                    metric.kind == METER_KIND_COUNT || !(metric.watts > 0)))
        return error_set(c->err,
                         "line %zu: expected \"{metric: NAME, of: rack, pdu or host, unit: "
                         "W or kW}\", with the name alone",
                         keys_line(node));
    return rc;
}

static int read_metrics(struct config *c, const yaml_node_t *node)
{
    return keys_read_items(c, node, "metrics", read_metric);
}

static int parse_date_order(const char *text, void *into, struct error *err)
{
    int chosen = value_choose(text, (const char *const[]){"dmy", "mdy"}, 2, err);
    *(enum date_order *)into = chosen ? DATE_MONTH_FIRST : DATE_DAY_FIRST;
    return MIN(chosen, 0);
}

#define AT(member) offsetof(struct power_settings, member)

int config_read_power(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        {"racks", .read = read_racks},
        {"readings", .read = read_sources},
        {"metrics", .read = read_metrics},
        {"budget_kw", AT(budget_watts), .parse = power_parse_kilowatts},
        {"cooling_kw", AT(cooling_watts), .parse = power_parse_kilowatts},
        {"rack_budget_kw", AT(rack_budget_watts), .parse = power_parse_kilowatts},
        {"timeout", AT(timeout_ms), .parse = value_duration},
        {"idle_after", AT(idle_after_ms), .parse = value_duration},
        {"date_order", AT(date_order), .parse = parse_date_order},
        {0},
    };
    return keys_read(c, node, keys, power_settings_of(c->settings));
}
