#include "notify/routing.h"

#include <sodium.h>

#include "notify/address.h"

static const char needs_server[] = "e-mail needs a server, as in \"notices: {email: {server: "
                                   "smtp://mail:587, from: gpureap@example.org}}\"";

static void add_route(addressee_list *routes, struct addressee route)
{
    for (size_t i = 0; i < routes->count; i++)
        if (strcmp(routes->items[i].recipient, route.recipient) == 0)
            return;
    ARRAY_PUSH(*routes, route);
}

static void add_mail_routes(const struct routing *r, const string_list *addresses, enum tie tie,
                            addressee_list *routes)
{
    for (size_t i = 0; i < addresses->count; i++)
        add_route(routes, (struct addressee){&r->mail, addresses->items[i], tie});
}

static int add_addresses(struct routing *r, const struct channel_settings *s, enum tie tie,
                         addressee_list *routes, struct error *err)
{
    string_list addresses = {0};
    int rc = address_add_list(&addresses, text_of(s->addresses), err);
    if (rc == 0 && (!addresses.count || !r->mail.ops))
        rc = error_set(err, "%s", addresses.count ? needs_server : "email: expected an address");
    add_mail_routes(r, &addresses, tie, routes);
    for (size_t i = 0; i < addresses.count; i++)
        ARRAY_PUSH(r->addresses, addresses.items[i]);
    free(addresses.items);
    return rc < 0 ? error_prefix(err, "line %zu", s->line) : 0;
}

static addressee_list *reader_routes(struct routing *r, const char *reader)
{
    struct map_entry *entry = map_put(&r->readers, text_of(reader));
    return entry->value = entry->value ? entry->value : alloc_zeroed(1, sizeof(addressee_list));
}

static int add_channel(struct routing *r, const struct channel_settings *s, struct error *err)
{
    struct tenant_routing *tenant = s->tenant ? map_get(&r->tenants, text_of(s->tenant)) : NULL;
    addressee_list *routes = s->reader ? reader_routes(r, s->reader)
                             : tenant  ? &tenant->routes
                                       : &r->operators;
    enum tie tie = tenant ? TIE_TENANT : TIE_OPERATOR;
    if (s->kind == CHANNEL_EMAIL)
        return add_addresses(r, s, tie, routes, err);

    struct channel *c = alloc_zeroed(1, sizeof *c);
    size_t before = routes->count;
    ARRAY_PUSH(r->channels, c);
    if (channel_open(c, s, err) < 0)
        return -1;
    add_route(routes, (struct addressee){c, c->key, tie});
    if (routes->count == before)
        return error_set(err, "%s: this URL is in the list twice", c->title);
    if (s->kind == CHANNEL_WEBHOOK && !c->secret)
        string_list_format(&r->warnings, "%s is not signed; give it a secret_file", c->title);
    return 0;
}

static int add_tenants(struct routing *r, struct error *err)
{
    const struct notice_settings *s = r->settings;
    r->others.mode = s->mode;
    for (size_t i = 0; i < s->tenants.count; i++) {
        const struct tenant_policy *policy = &s->tenants.items[i];
        struct tenant_routing *t = alloc_zeroed(1, sizeof *t);
        t->mode = policy->mode ? policy->mode : s->mode;
        t->idle_alert_ms = policy->idle_alert_ms;
        map_put(&r->tenants, text_of(policy->name))->value = t;
        if (t->idle_alert_ms && (!r->least_alert_ms || t->idle_alert_ms < r->least_alert_ms))
            r->least_alert_ms = t->idle_alert_ms;
        if (!policy->name[0])
            return error_set(err, "a tenant needs a name");
    }
    return 0;
}

static int open_mail(struct routing *r, struct error *err)
{
    const struct notice_settings *s = r->settings;
    if (directory_open(&r->directory, &s->addresses, err) < 0)
        return error_prefix(err, "addresses");
    if (s->mail.access.url || s->mail.from) {
        ARRAY_PUSH(r->channels, &r->mail);
        return channel_open_mail(&r->mail, &s->mail, err) < 0 ? error_prefix(err, "email") : 0;
    }
    bool has_addresses = s->addresses.template || s->addresses.file || s->addresses.fallback;
    return has_addresses ? error_set(err, "addresses: %s", needs_server) : 0;
}

static void warn_of_modes(struct routing *r)
{
    const struct notice_settings *s = r->settings;
    bool enforces = s->mode == MODE_ENFORCE;
    for (size_t i = 0; i < s->tenants.count; i++) {
        const char *name = s->tenants.items[i].name;
        const struct tenant_routing *t = routing_tenant(r, name);
        enforces = enforces || t->mode == MODE_ENFORCE;
        if (t->mode == MODE_OBSERVE && t->routes.count && !t->idle_alert_ms)
            string_list_format(&r->warnings, "%s's channels get nothing while its mode is observe",
                               name);
        if (t->mode == MODE_OBSERVE && !t->routes.count && t->idle_alert_ms)
            string_list_format(&r->warnings, "%s gets no idle alert until it has a notify list",
                               name);
    }
    if (enforces && r->channels.count > (r->terminals.ops != NULL) && !r->policy->url)
        string_list_format(&r->warnings,
                           "warnings of a stop have no link until reclaim.url is set");
    if (s->is_trial)
        string_list_format(&r->warnings, "this is a trial: only the operator is told%s",
                           enforces ? ", so nothing is stopped" : "");
}

static void describe_routes(struct buffer *out, const addressee_list *routes)
{
    for (size_t i = 0; i < routes->count; i++)
        buffer_format(out, " %s", routes->items[i].recipient);
    buffer_add_char(out, '\n');
}

static void make_hash(struct routing *r)
{
    const struct notice_settings *s = r->settings;
    const char *texts[] = {s->addresses.template, s->addresses.domains, s->addresses.fallback};
    struct buffer all = {0};
    buffer_format(&all, "%d %d %d %u %llu", !r->mail.ops, (int)s->mode, (int)s->is_trial,
                  s->verdicts, (unsigned long long)r->directory.rows_hash);
    if (r->terminals.ops)
        buffer_add_string(&all, " terminals");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        buffer_format(&all, "\n%s", texts[i] ? texts[i] : "");
    describe_routes(&all, &r->operators);
    for (size_t i = 0; i < s->tenants.count; i++) {
        const struct tenant_routing *t = routing_tenant(r, s->tenants.items[i].name);
        buffer_format(&all, "%s %d %lld", s->tenants.items[i].name, (int)t->mode,
                      (long long)t->idle_alert_ms);
        describe_routes(&all, &t->routes);
    }
    for (size_t i = 0; i < s->reports.readers.count; i++) {
        buffer_format(&all, "%s %u", s->reports.readers.items[i].name, s->reports.sent);
        describe_routes(&all, reader_routes(r, s->reports.readers.items[i].name));
    }
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)all.data, all.length);
    sodium_bin2hex(r->hash.text, sizeof r->hash.text, hash, 8);
    buffer_release(&all);
}

static int fill(struct routing *r, struct error *err)
{
    const struct notice_settings *s = r->settings;
    if (sodium_init() < 0)
        return error_set(err, "cannot start libsodium");
    if (templates_load(&r->templates, s, err) < 0 || open_mail(r, err) < 0 ||
        add_tenants(r, err) < 0)
        return -1;
    if (s->terminals > 0) {
        channel_open_terminals(&r->terminals);
        ARRAY_PUSH(r->channels, &r->terminals);
    }
    for (size_t i = 0; i < s->channels.count; i++)
        if (add_channel(r, &s->channels.items[i], err) < 0)
            return -1;
    if (s->is_trial && !r->operators.count)
        return error_set(err, "a trial goes to the operator, so it needs a list such as "
                              "\"notify: [{email: ops@example.org}]\" beside it");
    warn_of_modes(r);
    make_hash(r);
    return 0;
}

struct routing *routing_open(const struct settings *s, struct setup *setup, struct error *err)
{
    struct routing *r = routing_hold(alloc_zeroed(1, sizeof *r));
    r->settings = &s->notices;
    r->policy = &s->policy;
    r->currency = s->prices.currency;
    r->setup = setup ? setup_hold(setup) : NULL;
    if (fill(r, err) == 0)
        return r;
    error_write_prefix(err, "notices");
    routing_release(r);
    return NULL;
}

struct routing *routing_hold(struct routing *r)
{
    r->users++;
    return r;
}

static void release_tenant(void *tenant)
{
    free(((struct tenant_routing *)tenant)->routes.items);
    free(tenant);
}

static void release_routes(void *routes)
{
    free(((addressee_list *)routes)->items);
    free(routes);
}

void routing_release(struct routing *r)
{
    if (!r || --r->users > 0)
        return;
    for (size_t i = 0; i < r->channels.count; i++) {
        struct channel *c = (struct channel *)r->channels.items[i];
        channel_release(c);
        if (c != &r->mail && c != &r->terminals)
            free(c);
    }
    free(r->channels.items);
    free(r->operators.items);
    map_release(&r->tenants, release_tenant);
    map_release(&r->readers, release_routes);
    string_list_release(&r->addresses);
    string_list_release(&r->warnings);
    directory_release(&r->directory);
    templates_release(&r->templates);
    setup_release(r->setup);
    free(r);
}

const struct tenant_routing *routing_tenant(const struct routing *r, const char *name)
{
    const struct tenant_routing *t = name ? map_get(&r->tenants, text_of(name)) : NULL;
    return t ? t : &r->others;
}

static void add_routes(addressee_list *to, const addressee_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_route(to, from->items[i]);
}

void routing_reach(const struct routing *r, const struct party *party, struct audience *out)
{
    audience_release(out);
    if (r->mail.ops)
        directory_find(&r->directory, party, &out->addresses);
    add_mail_routes(r, &out->addresses, TIE_OWNER, &out->routes);
    if (r->terminals.ops && party->owner) {
        string_list_format(&out->addresses, TERMINAL_PREFIX "%s", party->owner);
        add_route(&out->routes,
                  (struct addressee){&r->terminals, out->addresses.items[out->addresses.count - 1],
                                     TIE_OWNER});
    }
    add_routes(&out->routes, &routing_tenant(r, party->tenant)->routes);
    if (!out->routes.count)
        add_mail_routes(r, &r->directory.fallback, TIE_FALLBACK, &out->routes);
}

void routing_find(const struct routing *r, const struct party *party, enum topic topic,
                  bool is_trial, struct audience *out)
{
    const struct tenant_routing *tenant = routing_tenant(r, party->tenant);
    audience_release(out);
    if (topic == TOPIC_IDLE && !tenant->idle_alert_ms)
        return;
    if (!is_trial && tenant->mode != MODE_OBSERVE)
        routing_reach(r, party, out);
    else if (!is_trial && topic == TOPIC_IDLE)
        add_routes(&out->routes, &tenant->routes);
    add_routes(&out->routes, &r->operators);
}

void audience_release(struct audience *a)
{
    free(a->routes.items);
    string_list_release(&a->addresses);
    *a = (struct audience){0};
}

const char *addressee_title(const struct channel *channel, const char *recipient)
{
    return channel->ops == &email_channel || channel->ops == &terminal_channel ? recipient
                                                                               : channel->title;
}
