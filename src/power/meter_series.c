#include "power/meter_series.h"

#include "telemetry/metric.h"

static const struct meter_metric usual_metrics[] = {
    /* Names for recording rules. */
    {"rack_power_watts", METER_RACK, .watts = 1},
    {"rack_power_kw", METER_RACK, .watts = 1000},
    {"pdu_power_watts", METER_PDU, .watts = 1},
    {"pdu_power_kw", METER_PDU, .watts = 1000},
    {"host_power_watts", METER_HOST, .watts = 1},
    /* snmp_exporter: APC, CyberPower, Raritan's two MIBs, Server Technology's two, and HPE iLO. */
    {"rPDU2DeviceStatusPower", METER_PDU, .watts = 10},
    {"ePDU2DeviceStatusPowerLoad", METER_PDU, .watts = 1},
    {"inletActivePower", METER_PDU, .watts = 1},
    {"measurementsInletSensorValue", METER_PDU, 1, .selector = "sensorType=activePower"},
    {"infeedPower", METER_PDU, .watts = 1},
    {"st4InputCordActivePower", METER_PDU, .watts = 1},
    {"cpqHePowerMeterCurrReading", METER_HOST, .watts = 1},
    /* ipmi_exporter, idrac_exporter and redfish_exporter. */
    {"ipmi_dcmi_power_consumption_watts", METER_HOST, .watts = 1},
    {"ipmi_dcmi_power_consumption_current_watts", METER_HOST, .watts = 1},
    {"ipmi_power_watts", METER_HOST, 1, .selector = "name=\"Pwr Consumption\""},
    {"idrac_power_control_consumed_watts", METER_HOST, .watts = 1},
    {"redfish_chassis_power_average_consumed_watts", METER_HOST, .watts = 1},
};

static const char *const host_labels[] = {"Hostname", "hostname", "host",     "node",
                                          "nodename", "target",   "instance", NULL};
static const char *const pdu_labels[] = {"pdu", "target", "instance", "hostname", "host", NULL};

/* These change when an exporter restarts, or differ between a pair of Prometheus servers. */
static const char passing_labels[] = "instance|job|pod|container|endpoint|service|namespace|"
                                     "prometheus|prometheus_replica|replica|receive_replica";

static bool is_replaced(const struct power_settings *p, const struct meter_metric *usual)
{
    for (size_t i = 0; i < p->metrics.count; i++)
        if ((p->metrics.items[i].kind == METER_HOST) == (usual->kind == METER_HOST))
            return true;
    return false;
}

const struct meter_metric *meter_metric_find(const struct power_settings *p, struct text name)
{
    for (size_t i = 0; i < p->metrics.count; i++)
        if (text_equal(name, text_of(p->metrics.items[i].name)))
            return &p->metrics.items[i];
    for (size_t i = 0; name.length && i < COUNT_OF(usual_metrics); i++)
        if (name.at[0] == usual_metrics[i].name[0] &&
            text_equal(name, text_of(usual_metrics[i].name)) && !is_replaced(p, &usual_metrics[i]))
            return &usual_metrics[i];
    return NULL;
}

void meter_metric_names(const struct power_settings *p, string_list *names)
{
    for (size_t i = 0; i < p->metrics.count; i++)
        string_list_format(names, "%s", p->metrics.items[i].name);
    for (size_t i = 0; i < COUNT_OF(usual_metrics); i++)
        if (!is_replaced(p, &usual_metrics[i]))
            string_list_format(names, "%s", usual_metrics[i].name);
}

static bool is_selected(const struct meter_metric *m, struct text key)
{
    matcher_list matchers = {0};
    bool passes = !m->selector || matchers_parse(&matchers, m->selector, &(struct error){""}) == 0;
    for (size_t i = 0; i < matchers.count; i++)
        passes &= text_equal(series_key_find(key, matchers.items[i].label),
                             text_of(matchers.items[i].value)) ==
                  (matchers.items[i].match == MATCH_EQUAL);
    matchers_release(&matchers);
    return passes;
}

/* "10.0.0.1" of "https://10.0.0.1:443/". */
static struct text address_in(struct text key, const char *label)
{
    struct text value = series_key_find(key, label);
    const char *slashes = value.length ? memmem(value.at, value.length, "://", 3) : NULL;
    if (slashes) {
        value = text_between(slashes + 3, value.at + value.length);
        value = text_cut(&value, '/');
    }
    return metric_without_port(value);
}

/* The first that is on the map; else the first that is there. */
static struct text find_name(const struct channels *c, const struct meter_metric *m,
                             struct text key)
{
    struct text first = {0};
    const char *listed;
    if (m->label)
        return address_in(key, m->label);
    for (const char *const *label = m->kind == METER_HOST ? host_labels : pdu_labels; *label;
         label++) {
        struct text name = address_in(key, *label);
        if (m->kind == METER_HOST ? site_find_bmc(c->site, name, NULL) != NULL
                                  : site_find_pdu(c->site, name, &listed) != NULL)
            return name;
        first = first.length ? first : name;
    }
    return first;
}

static void add_lasting_labels(struct buffer *out, struct text key)
{
    for (text_cut(&key, 0); key.length;) {
        struct text name = text_cut(&key, 0), value = text_cut(&key, 0);
        if (!text_is_any(name, passing_labels))
            buffer_format(out, " %.*s=%.*s", TEXT_WHOLE(name), TEXT_WHOLE(value));
    }
}

/* A PDU's series are its inlets, which add up. A host's are its parts or the whole, which don't. */
static struct channel *find_channel(struct channels *c, const struct meter_metric *m,
                                    struct text key)
{
    struct buffer labels = {0};
    struct meter_names names = {
        .rack = series_key_find(key, m->kind == METER_RACK && m->label ? m->label : "rack"),
        .cluster = series_key_find(key, "cluster")};
    buffer_add_string(&labels, m->name);
    add_lasting_labels(&labels, key);
    names.feed = text_of(buffer_string(&labels));
    names.source = m->kind == METER_HOST ? names.feed : text_of(m->name);
    if (m->kind != METER_RACK)
        *(m->kind == METER_HOST ? &names.host : &names.pdu) = find_name(c, m, key);
    if (!names.host.length && !names.pdu.length && (m->kind == METER_HOST || !names.rack.length))
        names.rack = text_of(m->name); /* For the warning. */
    struct channel *channel = channels_find(c, &names);
    buffer_release(&labels);
    return channel;
}

const struct meter_series *meter_series_find(struct channels *c, struct text key)
{
    struct map_entry *entry = map_put(&c->by_series, key);
    if (entry->value)
        return entry->value;
    struct meter_series *s = entry->value = alloc_zeroed(1, sizeof *s);
    const struct meter_metric *m = meter_metric_find(c->settings, text_of(entry->key));
    if (m && is_selected(m, key))
        *s = (struct meter_series){find_channel(c, m, key), m->watts};
    return s;
}
