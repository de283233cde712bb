#include "server/wholes.h"

enum { MOST_SITES = 256 };

static const struct field site_fields[] = {
    {"workload", "id", FIELD_INTEGER},
    {"name", .type = FIELD_TEXT},
    {"cluster", .type = FIELD_TEXT},
    {"gpus", .type = FIELD_REAL},
    {"live", .type = FIELD_BOOL},
    {"verdict", SQL_WORKLOAD_VERDICT, FIELD_TEXT},
    {"idle_since", SQL_WORKLOAD_IDLE_SINCE, FIELD_TIME},
    {0},
};

/* It is one of those that pass the filters in which parts may differ. */
void wholes_add_once(struct query *q)
{
    static const char *const columns[] = {"cluster", "tenant",      "owner", "team",
                                          "project", "cost_centre", "class"};
    query_add(q, "(whole_id IS NULL OR id = (SELECT id FROM workloads p WHERE p.whole_id = "
                 "workloads.whole_id AND {own}");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const char *wanted = request_parameter(q->request, columns[i]);
        if (!wanted)
            continue;
        buffer_format(&q->sql, " AND coalesce(%s, '') = ", columns[i]);
        query_bind(q, "?", db_text(wanted));
    }
    query_add(q, " ORDER BY live DESC, id LIMIT 1))");
}

bool wholes_has_parts(const struct request *r, int64_t workload)
{
    return query_number(r, "SELECT count(*) FROM " SQL_PARTS " AS parts", db_integer(workload)) > 1;
}

/* It is of no stream, since its verdict has weighed which are out of date. */
void wholes_add_source(struct query *q, int64_t workload)
{
    query_bind(q,
               " FROM (SELECT id, key, name, NULL AS cluster, namespace, tenant, owner, team, "
               "project, cost_centre, class, hold, detail, 0 AS stream, " SQL_WHOLE_VERDICT
               " AS verdict FROM workloads WHERE id = ? AND {own}) AS one, ",
               db_integer(workload));
    query_bind(q,
               "(SELECT min(certain) AS certain, sum(gpus) AS gpus, max(live) AS live, "
               "min(since_ms) AS since_ms, max(until_ms) AS until_ms, CASE WHEN sum(live) = "
               "count(" SQL_WORKLOAD_IDLE_SINCE ") THEN max(idle_since_ms) END AS idle_since_ms, "
               "sum(working_ms) AS working_ms, sum(starved_ms) AS starved_ms, sum(quiet_ms) AS "
               "quiet_ms, sum(suspect_ms) AS suspect_ms, sum(zombie_ms) AS zombie_ms, "
               "sum(unknown_ms) AS unknown_ms, sum(waste_opportunity) AS waste_opportunity FROM "
               "workloads WHERE id IN " SQL_PARTS ") AS sums",
               db_integer(workload));
}

void wholes_write_sites(struct request *r, int64_t workload, bool has_parts)
{
    if (has_parts)
        api_write_array(r, "sites", site_fields,
                        " FROM workloads WHERE id IN " SQL_PARTS " ORDER BY id", workload,
                        MOST_SITES);
    else
        json_strings(&r->json, "sites", &(string_list){0});
}
