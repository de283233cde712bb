#include "model/config_notices.h"

#define TEXT(name, type, member)                                                                   \
    {                                                                                              \
        name, offsetof(struct type, member), .parse = value_copy                                   \
    }
#define PATH(name, type, member)                                                                   \
    {                                                                                              \
        name, offsetof(struct type, member), .form = KEY_PATH                                      \
    }
#define LIST(name, type, member)                                                                   \
    {                                                                                              \
        name, offsetof(struct type, member), .form = KEY_LIST                                      \
    }
#define DURATION(name, type, member)                                                               \
    {                                                                                              \
        name, offsetof(struct type, member), .parse = value_duration                               \
    }
#define SECRET(name, type, member)                                                                 \
    {name, .read = refuse_secret}, PATH(name "_file", type, member##_file),                        \
        TEXT(name "_env", type, member##_env)

#define SERVER_KEYS(type)                                                                          \
    TEXT("username", type, access.username), SECRET("password", type, access.password),            \
        PATH("ca_file", type, access.ca_file), PATH("cert_file", type, access.cert_file),          \
        PATH("key_file", type, access.key_file), DURATION("timeout", type, access.timeout_ms)

int config_parse_mode(const char *text, void *into, struct error *err)
{
    int mode = value_choose(text, (const char *const[]){"observe", "notify", "enforce"}, 3, err);
    *(enum tenant_mode *)into = (enum tenant_mode)(MODE_OBSERVE + MAX(mode, 0));
    return mode < 0 ? -1 : 0;
}

static int refuse_secret(struct config *c, const yaml_node_t *node)
{
    return error_set(c->err,
                     "line %zu: a secret does not belong in the configuration; end the key in "
                     "_file or _env, and name where it is",
                     keys_line(node));
}

static const struct key email_keys[] = {LIST("email", channel_settings, addresses), {0}};

static const struct key slack_keys[] = {
    SECRET("slack", channel_settings, url),
    PATH("ca_file", channel_settings, access.ca_file),
    DURATION("timeout", channel_settings, access.timeout_ms),
    {0},
};

static const struct key webhook_keys[] = {
    TEXT("webhook", channel_settings, access.url),
    PATH("webhook_file", channel_settings, url_file),
    TEXT("webhook_env", channel_settings, url_env),
    SECRET("secret", channel_settings, secret),
    SECRET("token", channel_settings, access.token),
    SERVER_KEYS(channel_settings),
    {0},
};

static const struct key alertmanager_keys[] = {
    TEXT("alertmanager", channel_settings, access.url),
    DURATION("resend", channel_settings, resend_ms),
    TEXT("org_id", channel_settings, access.tenant),
    SECRET("token", channel_settings, access.token),
    SERVER_KEYS(channel_settings),
    {0},
};

/* The keys that say what kind a channel is. */
static const struct {
    const char *name;
    enum channel_kind kind;
    const struct key *keys;
} leading_keys[] = {
    {"email", CHANNEL_EMAIL, email_keys},
    {"slack", CHANNEL_SLACK, slack_keys},
    {"slack_file", CHANNEL_SLACK, slack_keys},
    {"slack_env", CHANNEL_SLACK, slack_keys},
    {"webhook", CHANNEL_WEBHOOK, webhook_keys},
    {"webhook_file", CHANNEL_WEBHOOK, webhook_keys},
    {"webhook_env", CHANNEL_WEBHOOK, webhook_keys},
    {"alertmanager", CHANNEL_ALERTMANAGER, alertmanager_keys},
};

static int read_channel(struct config *c, const yaml_node_t *node)
{
    size_t found = 0, which = 0;
    for (size_t i = 0; i < COUNT_OF(leading_keys); i++) {
        if (keys_find(c, node, leading_keys[i].name)) {
            found++;
            which = i;
        }
    }
    if (found != 1)
        return error_set(c->err,
                         "line %zu: each item of \"notify\" needs just one of the keys email, "
                         "slack_file, slack_env, webhook, webhook_file, webhook_env and "
                         "alertmanager",
                         keys_line(node));
    struct channel_settings channel = {
        .kind = leading_keys[which].kind, .resend_ms = 5 * MINUTE_MS, .line = keys_line(node)};
    int rc = keys_read(c, node, leading_keys[which].keys, &channel);
    ARRAY_PUSH(c->settings->notices.channels, channel);
    return rc;
}

int config_read_notify(struct config *c, const yaml_node_t *node)
{
    return keys_read_items(c, node, "notify", read_channel);
}

static int read_verdict(struct config *c, const yaml_node_t *node)
{
    static const char *const names[] = {"starved", "suspect", "zombie"};
    static const enum verdict verdicts[] = {VERDICT_STARVED, VERDICT_SUSPECT, VERDICT_ZOMBIE};
    int i = value_choose(node->type == YAML_SCALAR_NODE ? keys_text(node) : "", names, 3, c->err);
    if (i < 0)
        return error_prefix(c->err, "line %zu: about", keys_line(node));
    c->settings->notices.verdicts |= 1U << verdicts[i];
    return 0;
}

static int read_about(struct config *c, const yaml_node_t *node)
{
    c->settings->notices.verdicts = 0;
    return keys_read_items(c, node, "about", read_verdict);
}

static int parse_attempts(const char *text, void *into, struct error *err)
{
    return value_whole_between(text, 1, 100, into, err);
}

static const struct key mail_keys[] = {
    TEXT("server", mail_settings, access.url),
    TEXT("from", mail_settings, from),
    {"starttls", offsetof(struct mail_settings, starttls), .parse = value_switch},
    SERVER_KEYS(mail_settings),
    {0},
};

static const struct key address_keys[] = {
    TEXT("template", address_settings, template),
    PATH("file", address_settings, file),
    LIST("domains", address_settings, domains),
    LIST("fallback", address_settings, fallback),
    {0},
};

static const struct key template_keys[] = {
    PATH("subject", notice_settings, templates[TEMPLATE_SUBJECT]),
    PATH("digest", notice_settings, templates[TEMPLATE_DIGEST]),
    PATH("finding", notice_settings, templates[TEMPLATE_FINDING]),
    PATH("idle", notice_settings, templates[TEMPLATE_IDLE]),
    PATH("cleared", notice_settings, templates[TEMPLATE_CLEARED]),
    {0},
};

int config_read_notices(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        {"email", offsetof(struct notice_settings, mail), .keys = mail_keys},
        {"addresses", offsetof(struct notice_settings, addresses), .keys = address_keys},
        {"notify", .read = config_read_notify},
        {"trial", offsetof(struct notice_settings, is_trial), .parse = value_switch},
        {"terminals", offsetof(struct notice_settings, terminals), .parse = value_switch},
        {"about", .read = read_about},
        {"templates", .keys = template_keys},
        DURATION("gather", notice_settings, gather_ms),
        DURATION("digest", notice_settings, digest_ms),
        DURATION("clear_after", notice_settings, clear_after_ms),
        DURATION("repeat_after", notice_settings, repeat_after_ms),
        DURATION("retry_after", notice_settings, retry_after_ms),
        {"attempts", offsetof(struct notice_settings, attempts), .parse = parse_attempts},
        {0},
    };
    c->settings->notices.is_given = true;
    return keys_read(c, node, keys, &c->settings->notices);
}
