/* api_fleet.c - /api/v1/fleet: every GPU's verdict at once, by host, with a digit for each. */
#include "power/site.h"
#include "server/api_devices.h"
#include "server/present.h"
#include "server/routes.h"

struct host_cells {
    int64_t id; /* Of its first device. */
    struct buffer cluster, name, digits;
};

static const char *or_null(struct buffer *b)
{
    return b->length ? buffer_string(b) : NULL;
}

static void write_host(struct request *r, const struct site *site, struct host_cells *h)
{
    const struct host *known =
        h->name.length ? site_find_host(site, or_null(&h->name), or_null(&h->cluster)) : NULL;
    json_open_object(&r->json, NULL);
    json_integer(&r->json, "id", h->id);
    json_string(&r->json, "cluster", or_null(&h->cluster));
    json_string(&r->json, "rack", known && known->rack ? known->rack->name : NULL);
    json_string(&r->json, "host", or_null(&h->name));
    json_string(&r->json, "gpus", or_null(&h->digits));
    json_close(&r->json);
    h->cluster.length = h->name.length = h->digits.length = 0;
}

static bool holds(const struct buffer *b, const char *text)
{
    return text_equal((struct text){b->data, b->length}, text_of(text));
}

static void write_hosts(struct request *r, const struct site *site)
{
    struct host_cells h = {0};
    struct query q = query_start(r, "SELECT id, coalesce(cluster, ''), coalesce(host, ''), ");
    api_add_device_verdict(&q);
    query_add(&q, " FROM devices WHERE +live = 1 AND ");
    api_add_device_is_cell(&q);
    query_add(&q, " AND ");
    api_add_device_is_seen(&q);
    query_add(&q, " ORDER BY cluster NULLS FIRST, host NULLS FIRST, gpu_index NULLS FIRST, id");
    for (struct db_rows *rows = query_run(&q); db_next(rows);) {
        const char *cluster = db_text_at(rows, 1), *name = db_text_at(rows, 2);
        if (h.digits.length && !(holds(&h.name, name) && holds(&h.cluster, cluster)))
            write_host(r, site, &h);
        if (!h.digits.length) {
            h.id = db_integer_at(rows, 0);
            buffer_add_string(&h.cluster, cluster);
            buffer_add_string(&h.name, name);
        }
        buffer_add_char(&h.digits, (char)('0' + verdict_named(db_text_at(rows, 3))));
    }
    if (h.digits.length)
        write_host(r, site, &h);
    buffer_release(&h.cluster);
    buffer_release(&h.name);
    buffer_release(&h.digits);
}

/* The map may be a file, which can have been spoilt since it was checked. Its error may name
 * another's hosts. */
int route_fleet(struct request *r)
{
    struct site site = {0};
    struct error cause = {""};
    if (r->setup->settings.power && site_read(&site, r->setup->settings.power, &cause) < 0) {
        site_release(&site);
        site = (struct site){0};
    }
    json_open_object(&r->json, NULL);
    api_write_verdict_key(r);
    json_string(&r->json, "problem",
                !cause.text[0]           ? NULL
                : request_is_confined(r) ? "the map of racks cannot be read"
                                         : cause.text);
    json_open_array(&r->json, "hosts");
    write_hosts(r, &site);
    json_close(&r->json);
    json_close(&r->json);
    site_release(&site);
    return 200;
}
