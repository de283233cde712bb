/* api_devices.c - /api/v1/devices. A confined caller sees those that they hold now or send, and
 * nothing in them that someone else's work may have caused. */
#include "server/api_devices.h"

#include "server/api_list.h"
#include "server/api_parts.h"
#include "server/routes.h"

enum { MOST_HOLDERS = 100 };

#define HOLDS "FROM holds WHERE device = devices.id AND holds.until_ms IS NULL"
#define IS_OWN_HOLD "EXISTS (SELECT 1 FROM workloads w WHERE w.id = workload AND {own})"
#define IS_SILENT "live = 0 OR {stale}"
#define IS_SHARED "EXISTS (SELECT 1 " HOLDS " AND NOT " IS_OWN_HOLD ")"
#define WORST_OWN                                                                                  \
    "(SELECT verdict FROM workloads WHERE id IN (SELECT workload " HOLDS ") AND " SQL_IS_OWN " "   \
    "ORDER BY CASE verdict WHEN 'zombie' THEN 0 WHEN 'suspect' THEN 1 WHEN 'starved' THEN 2 "      \
    "WHEN 'quiet' THEN 3 WHEN 'working' THEN 4 ELSE 5 END LIMIT 1)"
#define VERDICT "CASE WHEN " IS_SILENT " THEN 'unknown' ELSE verdict END"
#define CONFINED_VERDICT                                                                           \
    "CASE WHEN " IS_SILENT " THEN 'unknown' WHEN " IS_SHARED " THEN COALESCE(" WORST_OWN           \
    ", 'unknown') ELSE verdict END"

static const struct field fields[] = {
    {"id", .type = FIELD_INTEGER},         {"key", .type = FIELD_TEXT},
    {"name", .type = FIELD_TEXT},          {"cluster", .type = FIELD_TEXT},
    {"host", .type = FIELD_TEXT},          {"index", "gpu_index", FIELD_INTEGER},
    {"model", .type = FIELD_TEXT},         {"profile", .type = FIELD_TEXT},
    {"gpu", .type = FIELD_INTEGER},        {"memory_total_mib", .type = FIELD_INTEGER},
    {"live", .type = FIELD_BOOL},          {"first_seen", "since_ms", FIELD_TIME},
    {"last_seen", "until_ms", FIELD_TIME}, {0},
};

static const struct field holder_fields[] = {
    {"id", "w.id", FIELD_INTEGER}, {"name", .type = FIELD_TEXT},  {"tenant", .type = FIELD_TEXT},
    {"owner", .type = FIELD_TEXT}, {"share", .type = FIELD_REAL}, {0},
};

static void write_readings(struct request *r, int64_t id)
{
    static const struct field readings[] = {
        {"util_pct", "util", FIELD_HUNDREDTHS},
        {"memory_mib", .type = FIELD_INTEGER},
        {"power_watts", "power_mw", FIELD_THOUSANDTHS},
        {0},
    };
    struct query q = api_select(r, readings);
    query_bind(&q, " FROM devices WHERE id = ? AND NOT (" IS_SILENT ")", db_integer(id));
    query_add(&q, request_is_confined(r) ? " AND NOT " IS_SHARED : "");
    struct db_rows *row = query_run(&q);
    json_open_object(&r->json, "latest");
    if (db_next(row))
        api_write_fields(r, row, readings);
    else
        for (const struct field *f = readings; f->key; f++)
            json_literal(&r->json, f->key, "null");
    json_close(&r->json);
    db_end(row);
}

void api_add_device_verdict(struct query *q)
{
    query_add(q, request_is_confined(q->request) ? CONFINED_VERDICT : VERDICT);
}

void api_add_device_is_cell(struct query *q)
{
    const struct request *r = q->request;
    if (!request_is_confined(r))
        query_add(q, "+gpu IS NULL");
    else if (r->grant.role != ROLE_TENANT)
        query_add(q, "1 = 1");
    else
        query_bind(q, "(gpu IS NULL OR stream NOT IN (SELECT id FROM streams WHERE tenant = ?))",
                   db_text(r->grant.tenant));
}

void api_write_verdict_key(struct request *r)
{
    json_open_array(&r->json, "verdicts");
    for (enum verdict v = 0; v < VERDICT_COUNT; v++)
        json_string(&r->json, NULL, verdict_names[v]);
    json_close(&r->json);
}

static void write_device(struct request *r, int64_t id)
{
    struct query q = api_select(r, fields);
    query_add(&q, ", ");
    api_add_device_verdict(&q);
    query_bind(&q, " FROM devices WHERE id = ?", db_integer(id));
    for (struct db_rows *row = query_run(&q); db_next(row);) {
        json_open_object(&r->json, NULL);
        json_string(&r->json, "verdict", db_text_at(row, api_write_fields(r, row, fields)));
        write_readings(r, id);
        api_write_array(r, "workloads", holder_fields,
                        " FROM holds h CROSS JOIN workloads w WHERE h.device = ? AND "
                        "h.until_ms IS NULL AND w.id = h.workload AND {own} ORDER BY w.id",
                        id, MOST_HOLDERS);
        json_close(&r->json);
    }
}

void api_add_device_is_seen(struct query *q)
{
    const struct grant *g = &q->request->grant;
    if (!request_is_confined(q->request)) {
        query_add(q, "{own}");
        return;
    }
    query_add(q, "id IN (SELECT device FROM holds WHERE until_ms IS NULL AND workload IN "
                 "(SELECT id FROM workloads WHERE live = 1 AND {own})");
    if (g->role == ROLE_TENANT)
        query_bind(q,
                   " UNION ALL SELECT id FROM devices WHERE stream IN "
                   "(SELECT id FROM streams WHERE tenant = ?)",
                   db_text(g->tenant));
    query_add(q, ")");
}

int route_devices(struct request *r)
{
    bool is_confined = request_is_confined(r);
    const struct filter filters[] = {
        {"workload",
         "id IN (SELECT device FROM holds WHERE workload = ? AND until_ms IS NULL AND " IS_OWN_HOLD
         ")",
         FILTER_ID, .index = INDEX_NARROW},
        {"neighbour", SQL_IS_NEIGHBOUR, FILTER_ID, .index = INDEX_NARROW},
        {"host", .sql = "host = ?"},
        {"cluster", .sql = "cluster = ?"},
        {"model", .sql = "model = ?"},
        {"live", "live = ?", .type = FILTER_SWITCH},
        {"verdict", is_confined ? CONFINED_VERDICT " = ?" : VERDICT " = ?",
         FILTER_WORDS(verdict_names)},
        {0},
    };
    return api_list(r, &(struct listing){"devices", filters, write_device, api_add_device_is_seen,
                                         .oldest_first = true,
                                         .most_examined = is_confined ? 5000 : 50000});
}
