/* api_workloads.c - /api/v1/workloads, and one of them with its history. */
#include "server/api_list.h"
#include "server/api_parts.h"
#include "server/api_reclaim.h"
#include "server/routes.h"
#include "server/wholes.h"

enum {
    MOST_HOLDS = 2000,
    MOST_EPISODES = 1000,
    MOST_FINDINGS = 50,
    MOST_ACTIONS = 50,
    MOST_ORDERS = 200
};

static const struct field fields[] = {
    {"id", .type = FIELD_INTEGER},
    {"key", .type = FIELD_TEXT},
    {"name", .type = FIELD_TEXT},
    {"cluster", .type = FIELD_TEXT},
    {"namespace", .type = FIELD_TEXT},
    {"tenant", .type = FIELD_TEXT},
    {"owner", .type = FIELD_TEXT},
    {"team", .type = FIELD_TEXT},
    {"project", .type = FIELD_TEXT},
    {"cost_centre", .type = FIELD_TEXT},
    {"class", .type = FIELD_TEXT},
    {"hold", .type = FIELD_TEXT},
    {"link_certain", "certain", FIELD_BOOL},
    {"gpus", .type = FIELD_REAL},
    {"live", .type = FIELD_BOOL},
    {"verdict", SQL_WORKLOAD_VERDICT, FIELD_TEXT},
    {"first_seen", "since_ms", FIELD_TIME},
    {"last_seen", "until_ms", FIELD_TIME},
    {"idle_since", SQL_WORKLOAD_IDLE_SINCE, FIELD_TIME},
    {"gpu_hours", .type = FIELD_OPEN},
    {"working", "working_ms", FIELD_HOURS},
    {"starved", "starved_ms", FIELD_HOURS},
    {"quiet", "quiet_ms", FIELD_HOURS},
    {"suspect", "suspect_ms", FIELD_HOURS},
    {"zombie", "zombie_ms", FIELD_HOURS},
    {"unknown", "unknown_ms", FIELD_HOURS},
    {"free", "0", FIELD_HOURS},
    {"unavailable", "0", FIELD_HOURS},
    {"", .type = FIELD_CLOSE},
    {"waste", .type = FIELD_OPEN},
    {"gpu_hours", "zombie_ms", FIELD_HOURS},
    /* Waste that cost nothing had no price. */
    {"opportunity_cost", "CASE WHEN zombie_ms = 0 THEN 0 ELSE NULLIF(waste_opportunity, 0) END",
     FIELD_MONEY},
    {"", .type = FIELD_CLOSE},
    {0},
};

static const struct field hold_fields[] = {
    {"device", "h.device", FIELD_INTEGER},
    {"key", .type = FIELD_TEXT},
    {"host", .type = FIELD_TEXT},
    {"index", "gpu_index", FIELD_INTEGER},
    {"model", .type = FIELD_TEXT},
    {"share", .type = FIELD_REAL},
    {"since", "h.since_ms", FIELD_TIME},
    {"until", "h.until_ms", FIELD_TIME},
    {0},
};

static const struct field episode_fields[] = {
    {"id", "e.id", FIELD_INTEGER},
    {"part", .type = FIELD_TEXT},
    {"verdict", "e.verdict", FIELD_TEXT},
    {"cause", "(SELECT cause FROM findings WHERE id = e.id)", FIELD_TEXT},
    {"since", "e.since_ms", FIELD_TIME},
    {"until", "e.until_ms", FIELD_TIME},
    {0},
};

static bool write_findings(struct request *r, int64_t id)
{
    struct db_rows *rows =
        query_rows(r, "SELECT id FROM findings WHERE workload IN " SQL_PARTS " ORDER BY id DESC",
                   db_integer(id));
    int room = MOST_FINDINGS;
    json_open_array(&r->json, "findings");
    while (db_next(rows) && room-- > 0)
        api_write_finding(r, db_integer_at(rows, 0), true);
    json_close(&r->json);
    db_end(rows);
    return room < 0;
}

static void write_history(struct request *r, int64_t id)
{
    bool is_cut = api_write_array(r, "holds", hold_fields,
                                  " FROM holds h LEFT JOIN devices d ON d.id = h.device WHERE "
                                  "workload IN " SQL_PARTS " ORDER BY h.since_ms DESC, h.device",
                                  id, MOST_HOLDS);
    is_cut |= api_write_array(r, "episodes", episode_fields,
                              " FROM episodes e WHERE workload IN " SQL_PARTS
                              " ORDER BY since_ms DESC, id DESC",
                              id, MOST_EPISODES);
    is_cut |= write_findings(r, id);
    is_cut |= api_write_actions(
        r, "actions", "SELECT id FROM actions WHERE workload IN " SQL_PARTS " ORDER BY id DESC", id,
        MOST_ACTIONS);
    is_cut |= api_write_orders(
        r, "orders", "SELECT id FROM orders WHERE workload IN " SQL_PARTS " ORDER BY id DESC", id,
        MOST_ORDERS);
    json_bool(&r->json, "truncated", is_cut);
}

static bool write_workload(struct request *r, int64_t id, bool in_full)
{
    bool has_parts = wholes_has_parts(r, id);
    struct query q = api_select(r, fields);
    query_add(&q, in_full ? ", detail" : "");
    if (has_parts)
        wholes_add_source(&q, id);
    else
        query_bind(&q, " FROM workloads WHERE id = ? AND {own}", db_integer(id));
    struct db_rows *row = query_run(&q);
    if (!db_next(row))
        return false;
    json_open_object(&r->json, NULL);
    int column = api_write_fields(r, row, fields);
    wholes_write_sites(r, id, has_parts);
    if (in_full) {
        api_write_detail(r, db_bytes_at(row, column), fields,
                         "holds|episodes|findings|actions|orders|truncated|prices");
        write_history(r, id);
        api_write_prices(r);
    }
    json_close(&r->json);
    db_end(row);
    return true;
}

static void write_item(struct request *r, int64_t id)
{
    write_workload(r, id, false);
}

static const struct filter filters[] = {
    {"name",
     "id IN (SELECT id FROM workloads WHERE name = ? "
     "UNION ALL SELECT id FROM workloads WHERE key = ? UNION ALL SELECT id FROM workloads WHERE "
     "whole_id IN (SELECT whole_id FROM workloads WHERE name = ? AND {own}))",
     .index = INDEX_NARROW},
    {"owner", "owner = ?", .index = INDEX_WIDE},
    {"tenant", "tenant = ?", .index = INDEX_WIDE},
    {"live", "live = ?", FILTER_SWITCH, .hint = "live = 1"},
    {"verdict", SQL_WHOLE_VERDICT " = ?", FILTER_WORDS(verdict_names)},
    {"class", "class = ?", FILTER_WORDS(class_names)},
    {"cluster", .sql = "cluster = ?"},
    {"namespace", .sql = "namespace = ?"},
    {"team", .sql = "team = ?"},
    {"project", .sql = "project = ?"},
    {"cost_centre", .sql = "cost_centre = ?"},
    {"from", "until_ms > ?", .type = FILTER_TIME},
    {"to", "since_ms < ?", .type = FILTER_TIME},
    {0},
};

static void confine(struct query *q)
{
    query_add(q, "{own} AND ");
    wholes_add_once(q);
}

int route_workloads(struct request *r)
{
    return api_list(
        r, &(struct listing){"workloads", filters, write_item, confine, .has_costs = true});
}

int route_workload(struct request *r)
{
    return request_reaches(r, r->id) && write_workload(r, r->id, true)
               ? 200
               : request_fail(r, 404, "there is no such workload");
}
