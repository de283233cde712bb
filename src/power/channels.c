#include "power/channels.h"

#include "base/hostlist.h"

enum { MOST_CELLS = 32 << 20, NAMED_STRANGERS = 3 };

#define MOST_RACK_WATTS 5e6
#define MOST_HOST_WATTS 2e5

struct gathered {
    double watts;
    uint32_t count;
};

struct channel {
    struct rack *rack; /* One of these two. */
    struct host *host;
    size_t place;       /* Among the racks, and then the hosts. */
    char *pdu, *source; /* The former is empty for a whole rack's or a host's. */
    struct gathered *steps;
};

static void note_stranger(struct channels *c, struct text name)
{
    struct map_entry *entry = map_put(&c->strangers, name);
    if (!entry->value && c->first_strangers.count < NAMED_STRANGERS)
        string_list_format(&c->first_strangers, "%.*s", TEXT_ARG(name));
    entry->value = c;
}

static struct host *find_host(struct channels *c, const struct meter_names *n)
{
    char *name = alloc_string(n->host.at, n->host.length),
         *cluster = n->cluster.length ? alloc_string(n->cluster.at, n->cluster.length) : NULL;
    struct host *h = site_find_bmc(c->site, n->host, cluster);
    if (!h && !c->site->racks.count && c->site->hosts.count < LIMIT_HOSTS)
        h = site_add_host(c->site, site_host_of_bmc(name));
    free(name);
    free(cluster);
    return h;
}

struct channel *channels_find(struct channels *c, const struct meter_names *n)
{
    struct channel found = {0};
    const char *listed = NULL;
    if (n->host.length)
        found.host = find_host(c, n);
    else if (!(found.rack = site_find_pdu(c->site, n->pdu, &listed)))
        found.rack = site_find_rack(c->site, n->rack.length ? n->rack : n->pdu);
    if (!found.rack && !found.host) {
        note_stranger(c, n->host.length ? n->host : n->rack.length ? n->rack : n->pdu);
        return NULL;
    }
    found.place = found.rack ? found.rack->place : c->site->racks.count + found.host->place;
    struct text pdu = listed ? text_of(listed) : found.rack ? n->pdu : text_of("");
    struct buffer key = {0};
    buffer_format(&key, "%zu %.*s\n%.*s\n%.*s", found.place, TEXT_WHOLE(pdu), (int)n->source.length,
                  n->source.at, (int)n->feed.length, n->feed.length ? n->feed.at : "");
    struct map_entry *entry = map_put(&c->by_identity, (struct text){key.data, key.length});
    buffer_release(&key);
    c->is_full |= !entry->value && (c->all.count + 1) * c->axis->steps > MOST_CELLS;
    if (!entry->value && !c->is_full) {
        found.pdu = alloc_string(pdu.length ? pdu.at : "", pdu.length);
        found.source = alloc_string(n->source.at, n->source.length);
        entry->value = memcpy(alloc_zeroed(1, sizeof found), &found, sizeof found);
        ARRAY_PUSH(c->all, entry->value);
    }
    return entry->value;
}

/* A BMC that cannot measure says 0, and a PDU -1. An unused feed really draws nothing. */
void channels_add(struct channels *c, struct channel *channel, int64_t time_ms, double watts)
{
    const struct axis *a = c->axis;
    if (!channel || isnan(watts) || (channel->host && watts == 0))
        return;
    if (time_ms < a->from_ms || time_ms >= axis_time(a, a->steps)) {
        c->outside++;
    } else if (watts < 0 || watts > (channel->host ? MOST_HOST_WATTS : MOST_RACK_WATTS)) {
        c->dropped++;
    } else {
        if (!channel->steps)
            channel->steps = alloc_zeroed(a->steps, sizeof *channel->steps);
        struct gathered *g = &channel->steps[(time_ms - a->from_ms) / a->step_ms];
        g->watts += watts;
        g->count++;
        c->kept++;
    }
}

/* A step needs half of the usual number of readings. A sparse one stands until the next is due. */
static struct curve draw_curve(const struct channel *channel, const struct axis *a)
{
    struct curve curve = curve_unknown(a);
    figure_list counts = {0}, gaps = {0};
    for (size_t i = 0, last = SIZE_MAX; i < a->steps; i++) {
        if (!channel->steps[i].count)
            continue;
        ARRAY_PUSH(counts, channel->steps[i].count);
        if (last != SIZE_MAX)
            ARRAY_PUSH(gaps, (double)(i - last));
        last = i;
    }
    double usual = figures_take_quantile(&counts, 0.5);
    curve.stride = gaps.count > 1 ? (size_t)figures_take_quantile(&gaps, 0.5) : 1;
    free(gaps.items);
    for (size_t i = 0; i < a->steps; i++) {
        const struct gathered *g = &channel->steps[i];
        for (size_t k = i; g->count * 2 >= usual && k < MIN(i + curve.stride, a->steps); k++)
            curve.watts[k] = (float)(g->watts / g->count);
    }
    return curve;
}

static int by_meter(const struct channel *a, const struct channel *b)
{
    return a->place != b->place ? ORDER(a->place, b->place) : strcmp(a->pdu, b->pdu);
}

static int by_source(const void *left, const void *right)
{
    const struct channel *a = *(struct channel *const *)left, *b = *(struct channel *const *)right;
    return by_meter(a, b) ? by_meter(a, b) : strcmp(a->source, b->source);
}

struct meter {
    struct curve curve;
    int feeds;
};

/* Takes one meter's channels from *at on. Its best source is the one that saw most energy, which
 * is also the whole host's beside its processors'. */
static struct meter take_meter(const struct channels *c, size_t *at)
{
    struct channel *const *all = c->all.items;
    struct meter best = {0};
    double most = -1;
    for (size_t first = *at; *at < c->all.count && !by_meter(all[first], all[*at]);) {
        struct meter sum = {0};
        for (size_t lead = *at; *at < c->all.count && !by_source(&all[lead], &all[*at]); ++*at) {
            if (!all[*at]->steps)
                continue;
            struct curve feed = draw_curve(all[*at], c->axis);
            curve_add(&sum.curve, &feed, c->axis);
            free(feed.watts);
            sum.feeds++;
        }
        struct curve_summary s = curve_summary(&sum.curve, c->axis);
        double energy = s.known ? s.mean * (double)s.known : 0;
        bool is_better = sum.feeds && energy > most;
        free(is_better ? best.curve.watts : sum.curve.watts);
        best = is_better ? sum : best;
        most = is_better ? energy : most;
    }
    return best;
}

static bool is_listed(const struct rack *r, const char *pdu)
{
    for (size_t i = 0; i < r->pdus.count; i++)
        if (strcmp(r->pdus.items[i], pdu) == 0)
            return true;
    return false;
}

/* A reading of the whole rack sorts first, and outranks its PDUs. */
static void sum_rack(struct channels *c, size_t *at)
{
    struct rack *r = c->all.items[*at]->rack;
    size_t listed = 0;
    bool is_whole = false;
    while (*at < c->all.count && c->all.items[*at]->rack == r) {
        const char *pdu = c->all.items[*at]->pdu;
        struct meter m = take_meter(c, at);
        if (m.feeds && !is_whole) {
            curve_add(&r->meter, &m.curve, c->axis);
            r->feeds += m.feeds;
            listed += is_listed(r, pdu);
            is_whole = !pdu[0];
        }
        free(m.curve.watts);
    }
    if (!r->feeds || is_whole || listed == r->pdus.count)
        return;
    string_list_format(c->warnings,
                       "Only %zu of the %zu PDUs of %s have readings, so its draw is unknown.",
                       listed, r->pdus.count, r->name);
    curve_add(&r->meter, &(struct curve){0}, c->axis);
}

static void warn_of_rest(struct channels *c)
{
    struct buffer names = {0};
    for (size_t i = 0; i < c->first_strangers.count; i++)
        buffer_format(&names, "%s%s", i ? ", " : "", c->first_strangers.items[i]);
    if (c->strangers.count > NAMED_STRANGERS)
        buffer_format(&names, " and %zu more", c->strangers.count - NAMED_STRANGERS);
    if (c->strangers.count)
        string_list_format(c->warnings,
                           "Readings of what is not on the map of racks were left out: %s. A PDU "
                           "or a BMC with a name of its own belongs under \"pdus\" or \"bmcs\".",
                           buffer_string(&names));
    buffer_release(&names);
    if (c->dropped)
        string_list_format(c->warnings, "Impossible power readings were dropped: %lld.",
                           (long long)c->dropped);
    if (c->outside && !c->kept)
        string_list_format(c->warnings, "All the power readings lie outside the time judged.");
}

int channels_finish(struct channels *c, struct error *err)
{
    if (c->is_full)
        return error_set(err, "more than the limit of %zu series of power for this period",
                         MOST_CELLS / c->axis->steps);
    ARRAY_SORT(c->all, by_source);
    for (size_t at = 0; at < c->all.count;) {
        struct host *h = c->all.items[at]->host;
        if (h)
            h->meter = take_meter(c, &at).curve;
        else
            sum_rack(c, &at);
    }
    warn_of_rest(c);
    return 0;
}

void channels_warn_of_damage(struct channels *c, const char *path, int64_t rows, int64_t first_line,
                             const char *why)
{
    if (rows)
        string_list_format(c->warnings, "%s: skipped %lld damaged row%s (line %lld: %s).", path,
                           (long long)rows, rows == 1 ? "" : "s", (long long)first_line, why);
}

void channels_release(struct channels *c)
{
    for (size_t i = 0; i < c->all.count; i++) {
        free(c->all.items[i]->pdu);
        free(c->all.items[i]->source);
        free(c->all.items[i]->steps);
        free(c->all.items[i]);
    }
    free(c->all.items);
    map_release(&c->by_identity, NULL);
    map_release(&c->by_series, free);
    map_release(&c->strangers, NULL);
    string_list_release(&c->first_strangers);
}
