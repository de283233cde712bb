#include "model/config_policy.h"

#include <math.h>

#include "net/http.h"

#define KEY(name, member, parser)                                                                  \
    {                                                                                              \
        name, offsetof(struct policy, member), .parse = (parser)                                   \
    }

static int parse_on_failure(const char *text, void *into, struct error *err)
{
    int chosen =
        value_choose(text, (const char *const[]){"stop", "go-on-if-hung", "go-on"}, 3, err);
    *(enum on_failure *)into = (enum on_failure)MAX(chosen, 0);
    return chosen < 0 ? -1 : 0;
}

static int parse_count(const char *text, void *into, struct error *err)
{
    return value_whole_between(text, 1, 1000000000, into, err);
}

static int parse_number(const char *text, void *into, struct error *err)
{
    char *end;
    *(double *)into = strtod(text, &end);
    return end > text && !*end && isfinite(*(double *)into)
               ? 0
               : error_set(err, "expected a number, not \"%s\"", text);
}

static int parse_url(const char *text, void *into, struct error *err)
{
    if (!http_is_url(text) || strpbrk(text, "@?# \t\r\n"))
        return error_set(err, "expected a URL such as https://gpureap.example.org:9477");
    return value_copy(text, into, err);
}

static int read_argument(struct config *c, const yaml_node_t *node)
{
    hook_list *hooks = &c->settings->policy.hooks;
    if (node->type != YAML_SCALAR_NODE)
        return error_set(c->err, "line %zu: a hook's argument must be text", keys_line(node));
    string_list_format(&hooks->items[hooks->count - 1].arguments, "%s", keys_text(node));
    return 0;
}

static int read_hook(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                     void *context)
{
    hook_list *hooks = context;
    ARRAY_PUSH(*hooks, (struct hook){.name = alloc_string(keys_text(key), strlen(keys_text(key)))});
    if (value->type == YAML_SEQUENCE_NODE && keys_read_items(c, value, "hooks", read_argument) < 0)
        return -1;
    string_list *arguments = &hooks->items[hooks->count - 1].arguments;
    if (!arguments->count)
        return error_set(c->err,
                         "line %zu: a hook is a list of a program and its arguments, such as "
                         "[/usr/local/bin/save, --now]",
                         keys_line(value));
    if (strchr(arguments->items[0], '/'))
        keys_anchor_path(c, &arguments->items[0]);
    return 0;
}

static int read_hooks(struct config *c, const yaml_node_t *node)
{
    return keys_read_pairs(c, node, read_hook, &c->settings->policy.hooks);
}

static int read_quality(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        KEY("query", quality.query, value_copy), KEY("at_least", quality.least, parse_number), {0}};
    if (!keys_find(c, node, "query") || !keys_find(c, node, "at_least"))
        return error_set(c->err, "line %zu: quality needs both query and at_least",
                         keys_line(node));
    return keys_read(c, node, keys, &c->settings->policy);
}

static const struct key limit_keys[] = {
    KEY("enabled", limits.is_enabled, value_switch),
    KEY("dev", limits.dev_ms, value_duration),
    KEY("training_margin", limits.training_margin, value_percent),
    KEY("serving_notice", limits.serving_notice_ms, value_duration),
    KEY("serving", limits.serving_ms, value_duration),
    {0},
};

static const struct key process_keys[] = {
    KEY("suspend", processes.may_suspend, value_switch),
    {"cuda_checkpoint", offsetof(struct policy, processes.cuda_checkpoint), .form = KEY_PATH},
    KEY("signal", processes.signal, policy_parse_signal),
    {0},
};

static const struct key bound_keys[] = {
    KEY("snooze", most_snooze_ms, value_duration),
    KEY("exempt", most_exempt_ms, value_duration),
    KEY("extend", most_extend_ms, value_duration),
    {0},
};

int config_read_reclaim(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        KEY("grace", grace_ms, value_duration),
        KEY("serving_after", serving_after_ms, value_duration),
        KEY("actions_per_hour", actions_per_hour, parse_count),
        KEY("outage_share", outage_share, value_percent),
        KEY("checkpoint_timeout", checkpoint_timeout_ms, value_duration),
        KEY("on_checkpoint_failure", on_checkpoint_failure, parse_on_failure),
        KEY("cancel", may_cancel, value_switch),
        KEY("only_on_demand", only_on_demand, value_switch),
        KEY("approve", needs_approval, value_switch),
        KEY("url", url, parse_url),
        {"hooks", .read = read_hooks},
        {"quality", .read = read_quality},
        {"time_limits", .keys = limit_keys},
        {"processes", .keys = process_keys},
        {"bounds", .keys = bound_keys},
        {0},
    };
    const struct time_limits *limits = &c->settings->policy.limits;
    if (keys_read(c, node, keys, &c->settings->policy) < 0)
        return -1;
    if (c->settings->policy.processes.signal && keys_find(c, node, "cancel") &&
        !c->settings->policy.may_cancel)
        return error_set(
            c->err, "line %zu: a signal ends a process for good, which \"cancel: false\" forbids",
            keys_line(node));
    if (limits->serving_notice_ms > limits->serving_ms)
        return error_set(c->err, "line %zu: time_limits: serving_notice is longer than serving",
                         keys_line(node));
    return 0;
}

static int read_quota(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                      void *context)
{
    static const struct key keys[] = {
        {"gpus", offsetof(struct quota, gpus), .parse = parse_count},
        {"gpu_hours", offsetof(struct quota, gpu_hours), .parse = parse_count},
        {"namespaces", offsetof(struct quota, namespaces), .form = KEY_LIST},
        {"accounts", offsetof(struct quota, accounts), .form = KEY_LIST},
        {0},
    };
    struct policy *p = context;
    struct quota q = {.team = alloc_string(keys_text(key), strlen(keys_text(key)))};
    int rc = keys_read(c, value, keys, &q);
    ARRAY_PUSH(p->quotas, q);
    return rc == 0 && !q.gpus && !q.gpu_hours
               ? error_set(c->err, "line %zu: a quota needs gpus or gpu_hours", keys_line(key))
               : rc;
}

int config_read_quotas(struct config *c, const yaml_node_t *node)
{
    return keys_read_pairs(c, node, read_quota, &c->settings->policy);
}
