#include "model/config.h"

#include <errno.h>
#include <stdio.h>

#include "model/config_contracts.h"
#include "model/config_notices.h"
#include "model/config_policy.h"
#include "model/config_power.h"
#include "model/config_prices.h"
#include "model/config_progress.h"
#include "model/config_reports.h"
#include "model/config_shape.h"
#include "model/config_sources.h"
#include "model/config_workloads.h"
#include "model/power_settings.h"

static int read_classes(struct config *c, const yaml_node_t *node)
{
    static const struct key policy_keys[] = {
        {"idle_below", offsetof(struct class_policy, idle_below), .parse = value_percent},
        {"suspect_after", offsetof(struct class_policy, suspect_after_ms), .parse = value_duration},
        {"zombie_after", offsetof(struct class_policy, zombie_after_ms), .parse = value_duration},
        {"grace", offsetof(struct class_policy, grace_ms), .parse = value_duration},
        {0},
    };
    struct key keys[CLASS_COUNT + 1] = {0};
    for (size_t i = 0; i < CLASS_COUNT; i++)
        keys[i] =
            (struct key){class_names[i], i * sizeof(struct class_policy), .keys = policy_keys};
    return keys_read(c, node, keys, c->settings->classes);
}

static const struct key hang_keys[] = {
    {"suspect_after", offsetof(struct settings, hang_suspect_after_ms), .parse = value_duration},
    {"zombie_after", offsetof(struct settings, hang_zombie_after_ms), .parse = value_duration},
    {0},
};

static int parse_zone(const char *text, void *into, struct error *err)
{
    return zone_read(into, text, err);
}

static const struct key top_keys[] = {
    {"timezone", offsetof(struct settings, zone), .parse = parse_zone},
    {"slot", offsetof(struct settings, slot_ms), .parse = value_slot},
    {"lateness", offsetof(struct settings, lateness_ms), .parse = value_duration},
    {"poll_interval", offsetof(struct settings, poll_interval_ms), .parse = value_duration},
    {"history", offsetof(struct settings, history_ms), .parse = value_duration},
    {"retention", offsetof(struct settings, retention_ms), .parse = value_duration},
    {"signal_retention", offsetof(struct settings, signal_retention_ms), .parse = value_duration},
    {"prices", offsetof(struct settings, prices), .keys = config_price_keys},
    {"contracts", .read = config_read_contracts},
    {"billing", .read = config_read_billing},
    {"catalogue", .read = config_read_catalogue},
    {"telemetry", .read = config_read_telemetry},
    {"schedulers", .read = config_read_schedulers},
    {"leases", .read = config_read_leases},
    {"requests", .read = config_read_requests},
    {"logs", .keys = config_log_keys},
    {"training_metrics", .read = config_read_training_metrics},
    {"staff", .read = config_read_staff},
    {"tenants", .read = config_read_tenants},
    {"mode", offsetof(struct settings, notices.mode), .parse = config_parse_mode},
    {"notices", .read = config_read_notices},
    {"reports", .read = config_read_reports},
    {"power", .read = config_read_power},
    {"reclaim", .read = config_read_reclaim},
    {"quotas", .read = config_read_quotas},
    {"attribute", .read = config_read_attribute},
    {"labels", offsetof(struct settings, labels), .keys = config_label_keys},
    {"classify", .read = config_read_classify},
    {"classes", .read = read_classes},
    {"hang", .keys = hang_keys},
    {"server", .read = config_read_server},
    {"baselines", offsetof(struct settings, baselines), .parse = value_switch},
    {0},
};

static int syntax_error(const yaml_parser_t *parser, struct text yaml, struct error *err)
{
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < parser->problem_offset && i < yaml.length; i++)
            line += yaml.at[i] == '\n';
    const char *hint = parser->error == YAML_READER_ERROR   ? "; save the file as UTF-8"
                       : memchr(yaml.at, '\t', yaml.length) ? "; indent with spaces, not tabs"
                                                            : "";
    return error_set(err, "line %zu: not valid YAML: %s%s", line,
                     parser->problem ? parser->problem : "unreadable", hint);
}

static void open_parser(yaml_parser_t *parser, struct text yaml)
{
    if (!yaml_parser_initialize(parser))
        abort();
    yaml_parser_set_input_string(parser, (const unsigned char *)yaml.at, yaml.length);
}

static int check_shape(struct text yaml, struct error *err)
{
    yaml_parser_t parser;
    open_parser(&parser, yaml);
    struct config_shape shape = {0};
    int rc = 0;
    for (yaml_event_type_t type = YAML_NO_EVENT; rc == 0 && type != YAML_STREAM_END_EVENT;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            rc = syntax_error(&parser, yaml, err);
            break;
        }
        type = event.type;
        rc = config_shape_check(&shape, &event, err);
        yaml_event_delete(&event);
    }
    config_shape_release(&shape);
    yaml_parser_delete(&parser);
    return rc;
}

static int check_order(const char *where, int64_t suspect_ms, int64_t usual_suspect_ms,
                       int64_t zombie_ms, struct error *err)
{
    if (suspect_ms == usual_suspect_ms || suspect_ms <= zombie_ms)
        return 0;
    return error_set(err, "%s: suspect_after (%s) is longer than zombie_after (%s)", where,
                     duration_phrase(suspect_ms).text, duration_phrase(zombie_ms).text);
}

static int check_thresholds(const struct settings *s, struct error *err)
{
    struct settings usual;
    settings_init(&usual);
    for (int i = 0; i < CLASS_COUNT; i++)
        if (check_order(class_names[i], s->classes[i].suspect_after_ms,
                        usual.classes[i].suspect_after_ms, s->classes[i].zombie_after_ms, err) < 0)
            return -1;
    return check_order("hang", s->hang_suspect_after_ms, usual.hang_suspect_after_ms,
                       s->hang_zombie_after_ms, err);
}

static int parse_in_folder(struct settings *s, struct text yaml, struct text folder,
                           struct error *err)
{
    if (check_shape(yaml, err) < 0)
        return -1;
    yaml_parser_t parser;
    open_parser(&parser, yaml);
    struct config c = {.settings = s, .folder = folder, .err = err};
    int rc = 0;
    if (yaml_parser_load(&parser, &c.document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&c.document);
        if (root)
            rc = keys_read(&c, root, top_keys, s);
        yaml_document_delete(&c.document);
    } else {
        rc = syntax_error(&parser, yaml, err);
    }
    yaml_parser_delete(&parser);
    power_settings_find_servers(s);
    return rc < 0 || config_check_prices(s, err) < 0 ? -1 : check_thresholds(s, err);
}

int config_parse(struct settings *s, struct text yaml, struct error *err)
{
    return parse_in_folder(s, yaml, text_of(""), err);
}

int config_load(struct settings *s, const char *path, struct error *err)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_set(err, "%s: %s", path, strerror(errno));
    struct buffer yaml = {0};
    yaml.length =
        fread(buffer_reserve(&yaml, LIMIT_CONFIG_BYTES + 1), 1, LIMIT_CONFIG_BYTES + 1, file);
    const char *slash = strrchr(path, '/');
    int rc;
    if (ferror(file))
        rc = error_set(err, "%s", strerror(errno));
    else if (yaml.length > LIMIT_CONFIG_BYTES)
        rc = error_set(err, "larger than the limit of 1 MiB for a configuration");
    else
        rc = parse_in_folder(s, (struct text){yaml.data, yaml.length},
                             text_between(path, slash ? slash + 1 : path), err);
    fclose(file);
    buffer_release(&yaml);
    return rc < 0 ? error_prefix(err, "%s", path) : 0;
}
