#include "model/config_prices.h"

#include "base/date.h"
#include "base/figure.h"
#include "model/price_list.h"

enum { MOST_PRICES = 2000 }; /* Each is checked against every other. */

static struct model_settings *add_model(struct config *c, const yaml_node_t *key)
{
    char *name = alloc_string(keys_text(key), strlen(keys_text(key)));
    ARRAY_PUSH(c->settings->models,
               (struct model_settings){name, -1, -1, -1, -1, -1, -1, -1, keys_line(key)});
    return &c->settings->models.items[c->settings->models.count - 1];
}

static int read_model(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                      void *context)
{
    static const struct key keys[] = {
        {"power_limit", offsetof(struct model_settings, limit_watts), .parse = value_watts},
        {"idle_power", offsetof(struct model_settings, idle_watts), .parse = value_watts},
        {"working_power", offsetof(struct model_settings, working_watts), .parse = value_watts},
        {"gpu_hour", offsetof(struct model_settings, hourly_millionths), .parse = value_price},
        {"desktop", offsetof(struct model_settings, desktop), .parse = value_switch},
        {0},
    };
    (void)context;
    return keys_read(c, value, keys, add_model(c, key));
}

int config_read_catalogue(struct config *c, const yaml_node_t *node)
{
    return keys_read_pairs(c, node, read_model, NULL);
}

static int read_price(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                      void *context)
{
    (void)context;
    int64_t *price = strcmp(keys_text(key), "default") == 0 ? &c->settings->prices.other_gpu_hour
                                                            : &add_model(c, key)->hourly_millionths;
    return keys_read_scalar(c, key, value, value_price, price);
}

static int read_gpu_hour(struct config *c, const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE || keys_is_empty(node))
        return keys_read_pairs(c, node, read_price, NULL);
    if (value_price(keys_text(node), &c->settings->prices.every_gpu_hour, c->err) < 0)
        return error_prefix(c->err, "line %zu: gpu_hour", keys_line(node));
    return 0;
}

static int parse_model(const char *text, void *into, struct error *err)
{
    if (!catalogue_match(text, text) || strpbrk(text, "*?") || text_is(text_of(text), "default"))
        return error_set(err, "expected the words of a model's name, such as H100, not \"%.80s\"",
                         text);
    return value_copy(text, into, err);
}

static int parse_up_to(const char *text, int64_t most, const char *what, int64_t *into,
                       struct error *err)
{
    return figure_parse_millionths(text_trim(text_of(text)), into) && *into <= most * MILLION
               ? 0
               : error_set(err, "expected %s, not \"%.80s\"", what, text);
}

static int parse_purchase(const char *text, void *into, struct error *err)
{
    return parse_up_to(text, 1000000000,
                       "one GPU's price, up to 1000000000 and with no symbol, such as 30000", into,
                       err);
}

static int parse_grid_factor(const char *text, void *into, struct error *err)
{
    return parse_up_to(text, 2, "kg of CO2e for each kWh, from 0 to 2, such as 0.38", into, err);
}

/* The bounds catch "36m", which is minutes. */
static int parse_lifetime(const char *text, void *into, struct error *err)
{
    int64_t *ms = into;
    return duration_parse(text_of(text), ms) && *ms >= 30 * DAY_MS && *ms <= 30 * YEAR_MS
               ? 0
               : error_set(err, "expected 30d to 30y, such as 4y, not \"%.80s\"", text);
}

static int read_purchase(struct config *c, const yaml_node_t *key, const yaml_node_t *value,
                         void *context)
{
    static const struct key keys[] = {
        {"price", offsetof(struct model_settings, purchase_millionths), .parse = parse_purchase},
        {"lifetime", offsetof(struct model_settings, lifetime_ms), .parse = parse_lifetime},
        {0},
    };
    (void)context;
    struct model_settings *m = add_model(c, key);
    if (keys_read_scalar(c, key, key, parse_model, &m->name) < 0 ||
        keys_read(c, value, keys, m) < 0)
        return -1;
    if (m->purchase_millionths < 0 || m->lifetime_ms < 0)
        return error_set(c->err, "line %zu: the purchase of %.80s has no \"%s\"", m->line, m->name,
                         m->purchase_millionths < 0 ? "price" : "lifetime");
    return 0;
}

static int read_purchases(struct config *c, const yaml_node_t *node)
{
    return keys_read_pairs(c, node, read_purchase, NULL);
}

int config_parse_day(const char *text, void *into, struct error *err)
{
    struct date date;
    if (!date_parse(text_trim(text_of(text)), DATE_ORDER_UNKNOWN, &date) || !date.has_day ||
        date.needs_order || date.zoned || date.ms % DAY_MS)
        return error_set(err, "expected a day, such as 2026-03-01, not \"%.80s\"", text);
    *(int64_t *)into = date.ms;
    return 0;
}

static int read_listed(struct config *c, const yaml_node_t *node)
{
    static const struct key keys[] = {
        {"model", offsetof(struct listed_price, model), .parse = parse_model},
        {"tenant", offsetof(struct listed_price, tenant), .parse = value_copy},
        {"from", offsetof(struct listed_price, days.from_ms), .parse = config_parse_day},
        {"to", offsetof(struct listed_price, days.to_ms), .parse = config_parse_day},
        {"gpu_hour", offsetof(struct listed_price, hourly), .parse = value_price},
        {0},
    };
    struct price_list *list = c->settings->price_list;
    struct listed_price p = {NULL, NULL, {TIME_NONE, TIME_NEVER}, UNPRICED, keys_line(node)};
    int rc = keys_read(c, node, keys, &p);
    ARRAY_PUSH(list->prices, p);
    if (rc < 0)
        return -1;
    if (p.hourly == UNPRICED)
        return error_set(c->err, "line %zu: this price has no \"gpu_hour\"", p.line);
    if (span_ms(p.days) <= 0)
        return error_set(c->err, "line %zu: \"to\" must be after \"from\"", p.line);
    if (list->prices.count > MOST_PRICES)
        return error_set(c->err, "line %zu: past the limit of %d prices", p.line, MOST_PRICES);
    return 0;
}

static int read_list(struct config *c, const yaml_node_t *node)
{
    if (!c->settings->price_list)
        c->settings->price_list = alloc_zeroed(1, sizeof *c->settings->price_list);
    return keys_read_items(c, node, "list", read_listed);
}

const struct key config_price_keys[] = {
    {"currency", offsetof(struct prices, currency), .parse = value_currency},
    {"kwh", offsetof(struct prices, kwh), .parse = value_price},
    {"pue", offsetof(struct prices, pue), .parse = value_pue},
    {"grid_factor", offsetof(struct prices, grid_factor), .parse = parse_grid_factor},
    {"gpu_hour", .read = read_gpu_hour},
    {"purchase", .read = read_purchases},
    {"list", .read = read_list},
    {0},
};

static bool is_same_model(const char *a, const char *b)
{
    return a && b ? catalogue_match(a, b) && catalogue_match(b, a) : a == b;
}

static bool is_same_subject(const struct listed_price *a, const struct listed_price *b)
{
    return (a->tenant && b->tenant ? strcmp(a->tenant, b->tenant) == 0 : a->tenant == b->tenant) &&
           is_same_model(a->model, b->model);
}

static struct phrase day_phrase(int64_t wall_ms)
{
    return instant_format(wall_ms, "%Y-%m-%d");
}

/* Against the earlier prices of its model and tenant. One with no end gives way to it. */
static int check_listed(const struct price_list *list, const struct listed_price *p,
                        struct error *err)
{
    const struct listed_price *longest = NULL;
    for (const struct listed_price *q = list->prices.items;
         q && q < list->prices.items + list->prices.count; q++) {
        if (q == p || q->days.from_ms > p->days.from_ms || !is_same_subject(p, q))
            continue;
        if (q->days.from_ms == p->days.from_ms)
            return error_set(
                err, "line %zu: line %zu prices the same model and tenant from the same day",
                q->line, p->line);
        if (q->days.to_ms != TIME_NEVER && q->days.to_ms > p->days.from_ms)
            return error_set(err, "line %zu: this price starts before that of line %zu ends, on %s",
                             p->line, q->line, day_phrase(q->days.to_ms).text);
        longest = !longest || q->days.to_ms > longest->days.to_ms ? q : longest;
    }
    if (longest && longest->days.to_ms < p->days.from_ms)
        return error_set(
            err,
            "line %zu: no price holds from %s, where that of line %zu ends, until this "
            "one starts; \"to\" is the first day without the price",
            p->line, day_phrase(longest->days.to_ms).text, longest->line);
    return 0;
}

/* An entry for all tenants and all time would leave the same price outside the list with no use. */
static int check_against_standing(const struct settings *s, const struct listed_price *p,
                                  struct error *err)
{
    if (p->tenant || p->days.from_ms != TIME_NONE || p->days.to_ms != TIME_NEVER)
        return 0;
    bool differs =
        !p->model && s->prices.every_gpu_hour != UNPRICED && s->prices.every_gpu_hour != p->hourly;
    for (size_t i = 0; i < s->models.count; i++) {
        const struct model_settings *m = &s->models.items[i];
        differs |= m->hourly_millionths >= 0 && m->hourly_millionths != p->hourly &&
                   (!p->model || is_same_model(m->name, p->model));
    }
    return differs ? error_set(err,
                               "line %zu: \"gpu_hour\" outside the list gives another price; give "
                               "this one a tenant or a date, or remove one of them",
                               p->line)
                   : 0;
}

static bool both_differ(int64_t a, int64_t b)
{
    return a >= 0 && b >= 0 && a != b;
}

static int check_model(const struct model_settings *all, const struct model_settings *m,
                       struct error *err)
{
    if (m - all >= MOST_PRICES)
        return error_set(err, "line %zu: past the limit of %d models", m->line, MOST_PRICES);
    for (const struct model_settings *other = all; other < m; other++)
        if ((both_differ(m->hourly_millionths, other->hourly_millionths) ||
             both_differ(m->purchase_millionths, other->purchase_millionths) ||
             both_differ(m->lifetime_ms, other->lifetime_ms)) &&
            is_same_model(m->name, other->name))
            return error_set(err, "line %zu: line %zu gives %.80s another price", m->line,
                             other->line, m->name);
    return 0;
}

int config_check_prices(const struct settings *s, struct error *err)
{
    const struct price_list *list = s->price_list;
    for (size_t i = 0; i < s->models.count; i++)
        if (check_model(s->models.items, &s->models.items[i], err) < 0)
            return -1;
    for (size_t i = 0; list && i < list->prices.count; i++)
        if (check_listed(list, &list->prices.items[i], err) < 0 ||
            check_against_standing(s, &list->prices.items[i], err) < 0)
            return -1;
    return 0;
}
