#include "power/site.h"

#include "base/hostlist.h"
#include "base/sheet.h"

enum { LONGEST_NAME = 255, MOST_RACKS = 10000, MOST_PDUS_IN_RACK = 100, MOST_GPUS_IN_HOST = 1024 };

static const char *const column_names[RACK_FIELD_COUNT] = {
    [RACK_NAME] = "rack|rackname|rackid|cabinet",
    [RACK_HOSTS] = "hosts|host|hostname|hostnames|nodes|node|server|servers",
    [RACK_PDUS] = "pdus|pdu",
    [RACK_BUDGET] = "budgetkw|budget|rackbudgetkw|powerbudgetkw|capacitykw",
    [RACK_COOLING] = "coolingkw|cooling",
    [RACK_OTHER] = "otherkw",
    [RACK_BMCS] = "bmcs|bmc|bmcip|bmcaddress|ipmi",
    [RACK_GPUS] = "gpus|gpucount",
    [RACK_MODEL] = "model|gpumodel",
    [RACK_IDLE] = "idlewatts|idlew",
    [RACK_CLUSTER] = "cluster",
};

/* A name in lower case, as a map's key. */
struct folded {
    char text[LONGEST_NAME + 1];
};

static struct folded fold(struct text name)
{
    struct folded f = {""};
    for (size_t i = 0; i < name.length && i < LONGEST_NAME; i++)
        f.text[i] = lower(name.at[i]);
    return f;
}

static void *look_up(const struct map *m, struct text name)
{
    return map_get(m, text_of(fold(name).text));
}

static void **enter(struct map *m, struct text name)
{
    return &map_put(m, text_of(fold(name).text))->value;
}

static char *copy_if_any(struct text t)
{
    return t.length ? alloc_string(t.at, t.length) : NULL;
}

struct rack *site_find_rack(const struct site *s, struct text name)
{
    return look_up(&s->racks_by_name, name);
}

struct rack *site_find_pdu(const struct site *s, struct text name, const char **listed)
{
    struct folded whole = fold(name);
    struct rack *rack = look_up(&s->racks_by_pdu, host_short_name(whole.text));
    for (size_t i = 0; rack && i < rack->pdus.count; i++)
        if (host_matches(rack->pdus.items[i], whole.text)) {
            *listed = rack->pdus.items[i];
            return rack;
        }
    return NULL;
}

struct host *site_find_host(const struct site *s, const char *name, const char *cluster)
{
    struct host *h = name ? look_up(&s->hosts_by_name, host_short_name(name)) : NULL;
    while (h && !(host_matches(h->name, name) &&
                  (!h->cluster || !cluster || strcmp(h->cluster, cluster) == 0)))
        h = h->namesake;
    return h;
}

struct text site_host_of_bmc(const char *name)
{
    static const char affixes[] = "bmc|ipmi|idrac|drac|ilo|xcc|oob|mgmt|mgt";
    struct text whole = host_short_name(name);
    for (size_t i = 1; i + 1 < whole.length; i++) {
        struct text before = {whole.at, i}, after = text_after(whole, i + 1);
        if (whole.at[i] != '-' && whole.at[i] != '_')
            continue;
        if (text_is_any(before, affixes) || text_is_any(after, affixes))
            return text_is_any(after, affixes) ? before : after;
    }
    return whole;
}

/* A BMC is often in another domain, so a short name will do if only one host has it. */
struct host *site_find_bmc(const struct site *s, struct text name, const char *cluster)
{
    struct folded whole = fold(name);
    struct host *h = look_up(&s->hosts_by_bmc, name);
    h = h ? h : site_find_host(s, whole.text, cluster);
    if (h)
        return h;
    struct folded bare = fold(site_host_of_bmc(whole.text));
    h = site_find_host(s, bare.text, cluster);
    return h && (h->cluster ||
                 (h == look_up(&s->hosts_by_name, text_of(bare.text)) && !h->namesake))
               ? h
               : NULL;
}

struct host *site_add_host(struct site *s, struct text name)
{
    struct host *h = alloc_zeroed(1, sizeof *h);
    *h = (struct host){alloc_string(name.at, name.length), .place = s->hosts.count, .gpus = -1};
    void **first = enter(&s->hosts_by_name, host_short_name(h->name));
    h->namesake = *first;
    *first = h;
    ARRAY_PUSH(s->hosts, h);
    return h;
}

/* One row of the map. */
struct map_row {
    struct text fields[RACK_FIELD_COUNT];
    enum decimal_mark mark;
};

static int expand(struct site *s, struct text list, string_list *names, struct error *err)
{
    struct buffer plain = {0};
    for (size_t i = 0; i < list.length; i++)
        buffer_add_char(&plain, (char)(strchr(";\r\n", list.at[i]) ? ' ' : list.at[i]));
    int rc = hostlist_expand(text_of(buffer_string(&plain)), names, err);
    buffer_release(&plain);
    if (rc == 0 && (s->names_listed += names->count) > LIMIT_LISTED_NAMES)
        return error_set(err, "the map names more hosts, BMCs and PDUs in all than the limit of %d",
                         LIMIT_LISTED_NAMES);
    return rc;
}

/* A figure may be repeated on each of a rack's rows, but not contradicted. */
static int read_watts(const struct map_row *e, enum rack_field field, double *watts,
                      struct error *err)
{
    struct text name = text_of(column_names[field]), cell = e->fields[field];
    bool is_kw = field != RACK_IDLE;
    double given;
    name = text_cut(&name, '|');
    name.length -= strlen(is_kw ? "kw" : "watts");
    if (!cell.length)
        return 0;
    if (!power_parse(cell, is_kw ? e->mark : MARK_THOUSANDS, is_kw ? 1e3 : 1, &given) ||
        given < 0 || (given == 0 && field != RACK_OTHER) || given > 5e6)
        return error_set(err, "%.*s: expected %s, not \"%.*s\"", TEXT_ARG(name),
                         is_kw ? "kilowatts above zero and up to 5000" : "watts above zero",
                         TEXT_ARG(cell));
    if (*watts > 0 && fabs(*watts - given) > 0.5)
        return error_set(err, "%.*s: \"%.*s\" is not what was given before", TEXT_ARG(name),
                         TEXT_ARG(cell));
    *watts = given;
    return 0;
}

static int add_pdus(struct site *s, struct rack *rack, struct text list, struct error *err)
{
    string_list names = {0};
    int rc = expand(s, list, &names, err);
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        const char *listed = NULL;
        void **owner = enter(&s->racks_by_pdu, host_short_name(names.items[i]));
        if (*owner && *owner != rack)
            rc = error_set(err, "the PDU %.80s feeds both %.80s and %.80s", names.items[i],
                           ((struct rack *)*owner)->name, rack->name);
        else if (!site_find_pdu(s, text_of(names.items[i]), &listed))
            string_list_format(&rack->pdus, "%s", names.items[i]);
        if (rack->pdus.count > MOST_PDUS_IN_RACK)
            rc = error_set(err, "%.80s has more PDUs than the limit of %d", rack->name,
                           MOST_PDUS_IN_RACK);
        *owner = rack;
    }
    string_list_release(&names);
    return rc;
}

static int describe_host(struct host *h, const struct map_row *e, struct error *err)
{
    struct text gpus = e->fields[RACK_GPUS];
    if (gpus.length && !number_parse_whole(gpus, MOST_GPUS_IN_HOST, &h->gpus))
        return error_set(err, "gpus: expected how many each host has, not \"%.*s\"",
                         TEXT_ARG(gpus));
    h->model = h->model ? h->model : copy_if_any(e->fields[RACK_MODEL]);
    h->cluster = h->cluster ? h->cluster : copy_if_any(e->fields[RACK_CLUSTER]);
    return read_watts(e, RACK_IDLE, &h->idle_watts, err);
}

static int add_host(struct site *s, struct rack *rack, const struct map_row *e, const char *name,
                    const char *bmc, struct error *err)
{
    char *cluster = copy_if_any(e->fields[RACK_CLUSTER]);
    struct host *h = site_find_host(s, name, cluster);
    free(cluster);
    if (h && h->rack != rack)
        return error_set(err, "%.80s is in both %.80s and %.80s", name, h->rack->name, rack->name);
    if (!h && s->hosts.count == LIMIT_HOSTS)
        return error_set(err, "more hosts than the limit of %d", LIMIT_HOSTS);
    h = h ? h : site_add_host(s, text_of(name));
    h->rack = rack;
    void **owner = bmc ? enter(&s->hosts_by_bmc, text_of(bmc)) : NULL;
    if (owner && *owner && *owner != h)
        return error_set(err, "the BMC %.80s is of two hosts", bmc);
    if (owner)
        *owner = h;
    return describe_host(h, e, err);
}

static int add_hosts(struct site *s, struct rack *rack, const struct map_row *e, struct error *err)
{
    string_list names = {0}, bmcs = {0};
    int rc = expand(s, e->fields[RACK_HOSTS], &names, err) < 0
                 ? -1
                 : expand(s, e->fields[RACK_BMCS], &bmcs, err);
    if (rc == 0 && bmcs.count && bmcs.count != names.count)
        rc = error_set(err, "%zu BMCs for %zu hosts; give one for each, in the same order",
                       bmcs.count, names.count);
    for (size_t i = 0; rc == 0 && i < names.count; i++)
        rc = add_host(s, rack, e, names.items[i], bmcs.count ? bmcs.items[i] : NULL, err);
    string_list_release(&names);
    string_list_release(&bmcs);
    return rc;
}

static int add_entry(struct site *s, const struct map_row *e, struct error *err)
{
    struct text name = e->fields[RACK_NAME];
    if (!name.length || name.length > LONGEST_NAME)
        return error_set(err, "expected a rack's name, of up to %d bytes", LONGEST_NAME);
    struct rack *rack = site_find_rack(s, name);
    if (!rack && s->racks.count == MOST_RACKS)
        return error_set(err, "more racks than the limit of %d", MOST_RACKS);
    if (!rack) {
        rack = *enter(&s->racks_by_name, name) = alloc_zeroed(1, sizeof *rack);
        *rack = (struct rack){copy_if_any(name), .place = s->racks.count};
        ARRAY_PUSH(s->racks, rack);
    }
    return read_watts(e, RACK_BUDGET, &rack->budget_watts, err) < 0 ||
                   read_watts(e, RACK_COOLING, &rack->cooling_watts, err) < 0 ||
                   read_watts(e, RACK_OTHER, &rack->other_watts, err) < 0 ||
                   add_pdus(s, rack, e->fields[RACK_PDUS], err) < 0
               ? -1
               : add_hosts(s, rack, e, err);
}

static int read_sheet(struct site *s, struct sheet *sheet, struct error *err)
{
    size_t columns[RACK_FIELD_COUNT], before = s->racks.count + s->hosts.count;
    if (!sheet_find_header(sheet, column_names, RACK_FIELD_COUNT, 1 << RACK_NAME, columns) ||
        (columns[RACK_HOSTS] == NO_COLUMN && !before))
        return error_set(err, "expected a header such as \"rack,hosts,budget_kw\"");
    for (size_t width = sheet->cells.width; sheet_next(sheet);) {
        struct map_row e = {.mark = MARK_FRACTIONS};
        for (int i = 0; i < RACK_FIELD_COUNT; i++)
            e.fields[i] = cells_at(&sheet->cells, columns[i]);
        if (!e.fields[RACK_HOSTS].length &&
            text_is_any(e.fields[RACK_NAME], "total|totals|sum|site|```"))
            continue;
        if (sheet->cells.list.count > width)
            error_set(err, "more cells than the header has; put a list of hosts in quotes");
        else if (add_entry(s, &e, err) == 0)
            continue;
        return error_prefix(err, "line %lld", (long long)sheet->line);
    }
    return s->racks.count ? 0 : error_set(err, "it names no rack");
}

static int read_part(struct site *s, const struct rack_settings *part, struct error *err)
{
    struct map_row e = {.mark = MARK_FRACTIONS};
    for (int i = 0; i < RACK_FIELD_COUNT; i++)
        e.fields[i] = text_of(part->fields[i]);
    if (!part->file)
        return add_entry(s, &e, err) < 0
                   ? error_prefix(err, "line %zu of the configuration", part->line)
                   : 0;
    struct sheet sheet;
    int rc = sheet_open(&sheet, part->file, err) < 0 ? -1 : read_sheet(s, &sheet, err);
    sheet_close(&sheet);
    return rc < 0 ? error_prefix(err, "%s", part->file) : 0;
}

int site_read(struct site *s, const struct power_settings *settings, struct error *err)
{
    for (size_t i = 0; i < settings->racks.count; i++)
        if (read_part(s, &settings->racks.items[i], err) < 0)
            return error_prefix(err, "racks");
    for (size_t i = 0; i < s->racks.count; i++) {
        struct rack *r = s->racks.items[i];
        r->budget_watts = r->budget_watts > 0 ? r->budget_watts : settings->rack_budget_watts;
        r->cooling_watts = r->cooling_watts > 0 ? r->cooling_watts : r->budget_watts;
    }
    return 0;
}

int site_check(const struct power_settings *settings, struct error *err)
{
    struct site s = {0};
    int rc = settings ? site_read(&s, settings, err) : 0;
    site_release(&s);
    return rc;
}

void site_release(struct site *s)
{
    for (size_t i = 0; i < s->racks.count; i++) {
        struct rack *r = s->racks.items[i];
        string_list_release(&r->pdus);
        free(r->name);
        free(r->meter.watts);
        free(r);
    }
    for (size_t i = 0; i < s->hosts.count; i++) {
        struct host *h = s->hosts.items[i];
        free(h->name);
        free(h->cluster);
        free(h->model);
        free(h->meter.watts);
        free(h);
    }
    free(s->racks.items);
    free(s->hosts.items);
    map_release(&s->racks_by_name, NULL);
    map_release(&s->racks_by_pdu, NULL);
    map_release(&s->hosts_by_name, NULL);
    map_release(&s->hosts_by_bmc, NULL);
}
