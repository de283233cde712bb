#include "scheduler/leases.h"

#include "base/date.h"
#include "base/hostlist.h"
#include "base/sheet.h"

static const char *const column_names[LEASE_FIELD_COUNT] = {
    [LEASE_TENANT] = "tenant|customer|client",
    [LEASE_HOSTS] = "hosts|host|hostname|hostnames|nodes|node|server|servers",
    [LEASE_UUIDS] = "uuids|uuid|gpuuuid|gpuuuids",
    [LEASE_FROM] = "from|start|startdate|starttime|starts|since|begin|leasestart|validfrom",
    [LEASE_TO] = "to|end|enddate|endtime|ends|until|expires|expiry|leaseend|validto",
    [LEASE_CLUSTER] = "cluster|site",
};

/* Each is compared with all the others of its host or GPU. */
enum { MOST_LEASES_OF_ONE = 10000 };

typedef ARRAY(const struct claim *) claim_list;

struct reading {
    struct roster *roster;
    const struct zone *zone;
    struct map by_place; /* A claim_list for each host or UUID. */
    size_t places;
};

static int check_rivals(struct reading *r, const struct claim *lease, const struct placement *p,
                        struct error *err)
{
    struct buffer key = {0};
    struct text name = p->uuid ? text_of(p->uuid) : host_short_name(p->host);
    for (size_t i = 0; i < name.length; i++)
        buffer_add_char(&key, lower(name.at[i]));
    struct map_entry *entry = map_put(&r->by_place, text_of(buffer_string(&key)));
    buffer_release(&key);
    claim_list *others = entry->value =
        entry->value ? entry->value : alloc_zeroed(1, sizeof *others);
    if (others->count == MOST_LEASES_OF_ONE)
        return error_set(err, "%.80s has more leases than the limit of %d", lease->name,
                         MOST_LEASES_OF_ONE);
    for (size_t i = 0; i < others->count; i++) {
        const struct claim *other = others->items[i];
        if (other->tenant != lease->tenant && span_overlaps(other->time, lease->time) &&
            (p->uuid || (other->cluster == lease->cluster &&
                         host_matches(other->placements.items[0].host, p->host))))
            return error_set(err, "%.80s is leased to both \"%.80s\" and \"%.80s\" at once",
                             p->uuid ? p->uuid : p->host, other->tenant, lease->tenant);
    }
    ARRAY_PUSH(*others, lease);
    return 0;
}

/* A claim for each host or GPU, since each is judged alone. */
static int add_places(struct reading *r, struct claim lease, struct text list, bool by_uuid,
                      struct error *err)
{
    string_list names = {0};
    char *plain = alloc_string(list.length ? list.at : "", list.length);
    for (char *c = plain; (c = strpbrk(c, ";\r\n")); c++)
        *c = ' ';
    int rc = hostlist_expand(text_of(plain), &names, err);
    free(plain);
    if (rc == 0 && (r->places += names.count) > LIMIT_LISTED_NAMES)
        rc = error_set(err, "the leases name more hosts and GPUs in all than the limit of %d",
                       LIMIT_LISTED_NAMES);
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        struct claim one = lease;
        one.unit = one.name = roster_keep(r->roster, text_of(names.items[i]));
        struct placement p = {.host = one.name, .whole_host = true};
        if (by_uuid || (text_starts(text_of(one.name), "GPU-") && strlen(one.name) == 40))
            p = (struct placement){.uuid = one.name, .count = 1};
        ARRAY_PUSH(one.placements, p);
        rc = check_rivals(r, roster_add_claim(r->roster, one), &p, err);
    }
    string_list_release(&names);
    return rc;
}

static int add_lease(struct reading *r, const struct text fields[LEASE_FIELD_COUNT],
                     struct error *err)
{
    struct claim lease = {.kind = CLAIM_LEASE,
                          .tenant = roster_keep(r->roster, fields[LEASE_TENANT]),
                          .cluster = roster_keep(r->roster, fields[LEASE_CLUSTER]),
                          .time = {TIME_NONE, TIME_NEVER}};
    if (!lease.tenant || (!fields[LEASE_HOSTS].length && !fields[LEASE_UUIDS].length))
        return error_set(err, "a lease needs a tenant, and hosts or uuids");
    if ((fields[LEASE_FROM].length &&
         date_read_moment(fields[LEASE_FROM], r->zone, &lease.time.from_ms, err) < 0) ||
        (fields[LEASE_TO].length &&
         date_read_moment(fields[LEASE_TO], r->zone, &lease.time.to_ms, err) < 0))
        return -1;
    if (lease.time.from_ms >= lease.time.to_ms)
        return error_set(
            err, "the lease ends before it begins (a date alone means the start of that day)");
    return add_places(r, lease, fields[LEASE_HOSTS], false, err) < 0
               ? -1
               : add_places(r, lease, fields[LEASE_UUIDS], true, err);
}

/* A date under a heading that is not known may be the lease's end. */
static int check_cells(const struct cells *row, size_t width,
                       const size_t columns[LEASE_FIELD_COUNT], struct error *err)
{
    struct date date;
    if (row->list.count > width)
        return error_set(err, "more cells than the header has; put a list of hosts in quotes");
    for (size_t i = 0; i < row->list.count &&
                       (columns[LEASE_FROM] == NO_COLUMN || columns[LEASE_TO] == NO_COLUMN);
         i++)
        if (i != columns[LEASE_FROM] && i != columns[LEASE_TO] &&
            date_parse(cells_at(row, i), DATE_ORDER_UNKNOWN, &date) && date.has_day)
            return error_set(
                err, "column %zu holds a date; head a lease's dates \"from\" and \"to\"", i + 1);
    return 0;
}

static int read_rows(struct reading *r, struct sheet *sheet, struct error *err)
{
    size_t columns[LEASE_FIELD_COUNT];
    if (!sheet_find_header(sheet, column_names, LEASE_FIELD_COUNT,
                           1 << LEASE_HOSTS | 1 << LEASE_UUIDS, columns))
        return error_set(err, "expected a header such as \"tenant,hosts,uuids,from,to\"");
    size_t width = sheet->cells.width;
    while (sheet_next(sheet)) {
        struct text fields[LEASE_FIELD_COUNT];
        for (int i = 0; i < LEASE_FIELD_COUNT; i++)
            fields[i] = cells_at(&sheet->cells, columns[i]);
        if (check_cells(&sheet->cells, width, columns, err) < 0 || add_lease(r, fields, err) < 0)
            return error_prefix(err, "line %lld", (long long)sheet->line);
    }
    return 0;
}

static int read_entry(struct reading *r, const struct lease_settings *entry, struct error *err)
{
    if (entry->file) {
        struct sheet sheet;
        int rc = sheet_open(&sheet, entry->file, err) < 0 ? -1 : read_rows(r, &sheet, err);
        sheet_close(&sheet);
        return rc < 0 ? error_prefix(err, "leases: %s", entry->file) : 0;
    }
    struct text fields[LEASE_FIELD_COUNT];
    for (int i = 0; i < LEASE_FIELD_COUNT; i++)
        fields[i] = text_of(entry->fields[i]);
    return add_lease(r, fields, err) < 0
               ? error_prefix(err, "leases: line %zu of the configuration", entry->line)
               : 0;
}

static void release_claims(void *list)
{
    free(((claim_list *)list)->items);
    free(list);
}

int leases_read(const struct settings *settings, const struct zone *zone, struct roster *roster,
                struct error *err)
{
    struct reading r = {.roster = roster, .zone = zone};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < settings->leases.count; i++)
        rc = read_entry(&r, &settings->leases.items[i], err);
    map_release(&r.by_place, release_claims);
    return rc;
}
