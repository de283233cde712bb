#include "books/focus.h"

#include "base/escape.h"
#include "base/figure.h"
#include "books/groups.h"
#include "model/contract.h"

enum { MOST_ROWS = 100000 }; /* They are held in memory, at about 2 kB each. */

static const char *const keys[] = {"BillingAccountId",
                                   "BillingAccountName",
                                   "BillingCurrency",
                                   "BillingPeriodStart",
                                   "BillingPeriodEnd",
                                   "ChargePeriodStart",
                                   "ChargePeriodEnd",
                                   "ChargeCategory",
                                   "ChargeClass",
                                   "ChargeFrequency",
                                   "ProviderName",
                                   "PublisherName",
                                   "InvoiceIssuerName",
                                   "ServiceCategory",
                                   "ServiceName",
                                   "ChargeDescription",
                                   "SkuId",
                                   "SkuPriceId",
                                   "PricingQuantity",
                                   "PricingUnit",
                                   "ConsumedQuantity",
                                   "ConsumedUnit",
                                   "ListUnitPrice",
                                   "ContractedUnitPrice",
                                   "ListCost",
                                   "ContractedCost",
                                   "EffectiveCost",
                                   "BilledCost",
                                   "Tags",
                                   "x_Verdict",
                                   "x_Class",
                                   "x_Cluster",
                                   "x_Model",
                                   "x_Priced",
                                   "x_CarbonKg",
                                   "x_Simulated"};

/* What the two rows of a share differ in. */
struct item {
    const char *service, *sku, *unit;
    int64_t quantity, consumed, price, list_price, cost, list_cost;
    struct cell carbon;
};

static void add_account(struct grid *g, const struct brief *b, const struct document *d,
                        const struct tallied *e)
{
    const char *provider = contracts_or_usual(b->settings->contracts)->provider;
    struct cell who = cell_text(provider ? provider : "GPU fleet");
    struct span month = calendar_span(b->zone, CALENDAR_MONTH, e->day_ms, 0);
    struct phrase nobody;
    snprintf(nobody.text, sizeof nobody.text, "(%s)",
             sort_of(e) == SORT_ATTRIBUTED ? "no tenant" : sort_names[sort_of(e)]);
    bool is_billed = sort_of(e) == SORT_ATTRIBUTED && e->account->tenant[0];
    struct cell account = cell_text(is_billed ? e->account->tenant : nobody.text);
    GRID_ADD(g, account, account, cell_text(d->currency), cell_time(month.from_ms),
             cell_time(month.to_ms), cell_time(e->day_ms),
             cell_time(calendar_start(b->zone, CALENDAR_DAY, e->day_ms, 1)), cell_text("Usage"),
             CELL_NONE, cell_text("Usage-Based"), who, who, who, cell_text("Compute"));
}

/* FOCUS has no way to say that a cost is not known, so that is 0, and said in words. A SkuPriceId
 * must outlast a change of price, and be the same for all accounts, so it is the SkuId. */
static void add_item(struct grid *g, const struct tallied *e, const struct item *it)
{
    struct buffer words = {0};
    bool is_priced = it->price != UNPRICED;
    struct cell cost = cell_money(it->cost);
    buffer_format(&words, "%s, %s%s", it->sku, verdict_names[e->verdict],
                  is_priced ? "" : " (no price is configured)");
    GRID_ADD(g, cell_text(it->service), cell_text(buffer_string(&words)), cell_text(it->sku),
             cell_text(it->sku), cell_exact(it->quantity), cell_text(it->unit),
             cell_exact(it->consumed), cell_text(it->unit), cell_price(MAX(it->list_price, 0)),
             cell_price(MAX(it->price, 0)), cell_money(it->list_cost), cost, cost, cost);
    buffer_release(&words);
}

static void add_tags(struct grid *g, const struct account *a)
{
    struct buffer tags = {0};
    for (enum grouping_key key = BY_TEAM; key <= BY_OWNER; key++) {
        if (!grouping_name(a, key)[0])
            continue;
        buffer_format(&tags, "%c\"%s\":", tags.length ? ',' : '{', grouping_keys[key]);
        escape_json(&tags, grouping_name(a, key));
    }
    if (tags.length)
        buffer_add_char(&tags, '}');
    GRID_ADD(g, cell_text(buffer_string(&tags)));
    buffer_release(&tags);
}

static void add_row(struct grid *g, const struct brief *b, const struct document *d,
                    const struct tallied *e, struct item it)
{
    add_account(g, b, d, e);
    add_item(g, e, &it);
    add_tags(g, e->account);
    GRID_ADD(g, cell_text(verdict_names[e->verdict]), cell_text(e->account->class),
             cell_text(e->account->cluster), cell_text(e->account->model),
             cell_flag(it.price != UNPRICED), it.carbon, cell_flag(d->is_simulated));
}

/* The list price is what a tenant with no price of its own pays, where one is configured. */
static struct item hours_of(const struct brief *b, const struct share *s)
{
    const struct tallied *e = s->entry;
    struct rate list = e->rate.is_own ? rate_find(b->settings, e->account->model, NULL,
                                                  calendar_wall(b->zone, e->day_ms))
                                      : e->rate;
    list = list.source > RATE_CATALOGUE ? list : e->rate;
    return (struct item){"GPU time",
                         e->account->model[0] ? e->account->model : "Unnamed GPU",
                         "GPU-Hours",
                         s->of[PORTION_HOURS],
                         s->of[PORTION_HOURS],
                         e->rate.hourly,
                         list.hourly,
                         s->of[PORTION_COST],
                         rate_cost(b->settings, &e->cost.usage, list.hourly).opportunity,
                         CELL_NONE};
}

/* The GPU consumes the kWh, and the site pays for those times the PUE. */
static struct item energy_of(const struct settings *settings, const struct share *s)
{
    int64_t price = settings_kwh_price(settings), cost = s->of[PORTION_ENERGY_COST];
    return (struct item){
        "GPU energy",
        "Energy",
        "kWh",
        figure_scale(s->of[PORTION_KWH], settings->prices.pue, MILLION),
        s->of[PORTION_KWH],
        price,
        price,
        cost,
        cost,
        cell_if(settings->prices.grid_factor != UNPRICED, cell_exact(s->of[PORTION_CARBON]))};
}

int focus_add(const struct brief *b, const share_list *shares, struct document *d,
              struct error *err)
{
    if (2 * shares->count > MOST_ROWS)
        return error_set(err,
                         "FOCUS is past the limit of %d rows; ask for fewer days, or one tenant",
                         MOST_ROWS);
    struct grid *g = document_add_grid(d, "focus", NULL, NULL);
    g->has_fixed_columns = true;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        grid_add_column(g, (struct column){.key = keys[i]});
    for (const struct share *s = shares->items; s && s < shares->items + shares->count; s++) {
        add_row(g, b, d, s->entry, hours_of(b, s));
        if (s->entry->cost.usage.energy_mj)
            add_row(g, b, d, s->entry, energy_of(b->settings, s));
    }
    return 0;
}
