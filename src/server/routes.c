#include "server/routes.h"

#include "base/number.h"

#define READERS (1U << ROLE_ADMIN | 1U << ROLE_VIEWER | 1U << ROLE_TENANT | 1U << ROLE_USER)
#define WRITERS (1U << ROLE_ADMIN | 1U << ROLE_INGEST)
#define ADMINS (1U << ROLE_ADMIN)
#define DECIDERS (ADMINS | 1U << ROLE_TENANT)
#define ORDERERS (DECIDERS | 1U << ROLE_USER)
#define PLAIN "text/plain; charset=utf-8"

extern const char openapi_json[];

static int route_openapi(struct request *r)
{
    fputs(openapi_json, r->out);
    return 200;
}

const struct route routes[] = {
    {"GET", "/", .answer = route_page},
    {"GET", "/app/{file}", .answer = route_page},
    {"GET", "/healthz", route_health, .content_type = PLAIN},
    {"GET", "/readyz", route_readiness, .content_type = PLAIN},
    {"POST", "/api/v1/write", route_write, WRITERS, .parameters = "cluster",
     .check_body = route_check_write},
    {"GET", "/metrics", route_metrics, READERS & ~(1U << ROLE_USER), true,
     .content_type = "text/plain; version=0.0.4; charset=utf-8"},
    {"GET", "/api/v1/openapi.json", route_openapi, .roles = READERS},
    {"GET", "/api/v1/session", route_session, READERS, true, .admits_link = true},
    {"POST", "/api/v1/session", route_sign_in, READERS, .writes_ledger = true},
    {"POST", "/api/v1/session/end", route_sign_out, READERS, .writes_ledger = true},
    {"GET", "/api/v1/status", route_status, READERS, .reads_ledger = true},
    {"GET", "/api/v1/workloads", route_workloads, READERS, true,
     .parameters = "name live verdict class cluster namespace tenant owner team project "
                   "cost_centre from to limit after"},
    {"GET", "/api/v1/workloads/{id}", route_workload, READERS, true, .admits_link = true},
    {"GET", "/api/v1/workloads/{id}/signals", route_signals, READERS, true, .admits_link = true,
     .parameters = "from to"},
    {"GET", "/api/v1/findings", route_findings, READERS, true,
     .parameters =
         "ongoing open verdict kind cause workload cluster tenant owner search from to sort "
         "format limit after"},
    {"GET", "/api/v1/findings/{id}", route_finding, READERS, .reads_ledger = true},
    {"GET", "/api/v1/devices", route_devices, READERS, true,
     .parameters = "live verdict cluster host model workload neighbour limit after"},
    {"GET", "/api/v1/fleet", route_fleet, READERS, .reads_ledger = true},
    {"GET", "/api/v1/heat", route_heat, READERS, true, .parameters = "hosts from to"},
    {"GET", "/api/v1/usage", route_usage, READERS, true,
     .parameters = "by step from to cluster tenant team project cost_centre owner class model "
                   "limit after"},
    {"GET", "/api/v1/tenants", route_tenants, READERS, true, .parameters = "limit after"},
    {"GET", "/api/v1/events", route_events, READERS, true,
     .parameters = "action actor workload finding tenant owner from to limit after"},
    {"GET", "/api/v1/sources", route_sources, READERS, .parameters = "up limit after"},
    {"GET", "/api/v1/actions", route_actions, READERS, true,
     .parameters = "ongoing rung outcome workload name tenant owner team from to limit after"},
    {"GET", "/api/v1/orders", route_orders, READERS, true,
     .parameters = "state kind workload tenant owner team from to limit after"},
    {"POST", "/api/v1/orders", route_give_order, ORDERERS, .writes_ledger = true,
     .admits_link = true},
    {"GET", "/api/v1/orders/{id}", route_order, READERS, .reads_ledger = true},
    {"POST", "/api/v1/orders/{id}/approve", route_approve, DECIDERS, .writes_ledger = true},
    {"POST", "/api/v1/orders/{id}/refuse", route_refuse, DECIDERS, .writes_ledger = true},
    {"POST", "/api/v1/orders/{id}/withdraw", route_withdraw, ORDERERS, .writes_ledger = true,
     .admits_link = true},
    {"POST", "/api/v1/pause", route_pause, ADMINS, .writes_ledger = true},
    {"POST", "/api/v1/pause/lift", route_lift_pause, ADMINS, .writes_ledger = true},
    {"GET", "/api/v1/quotas", route_quotas, READERS, true, .parameters = "team"},
    {"GET", "/api/v1/reports/{report}", route_report, READERS, true,
     .parameters = "format period from to table tenant team by buy model top"},
    {"GET", LINK_PATH, route_show_link, .reads_ledger = true, .parameters = "key",
     .takes_link = true},
    {"POST", LINK_PATH, route_use_link, .writes_ledger = true, .parameters = "key",
     .takes_link = true},
    {0},
};

static bool matches(const char *pattern, const char *path, struct request *r)
{
    size_t fixed = strcspn(pattern, "{");
    if (!pattern[fixed])
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    if (text_is_any(text_of(pattern + fixed), "{report}|{file}"))
        return snprintf(r->word, sizeof r->word, "%s", path + fixed) > 0;
    struct text digits = {path + fixed, strspn(path + fixed, "0123456789")};
    return digits.length && strcmp(strchr(pattern, '}') + 1, digits.at + digits.length) == 0 &&
           number_parse_whole(digits, TIME_NEVER, &r->id);
}

const char *routes_methods(const struct route *route)
{
    return route > routes && strcmp(route[-1].path, route->path) == 0 ? "GET, POST" : route->method;
}

int routes_find(struct request *r, const char *method, const char *path)
{
    for (const struct route *route = routes; route->path; route++) {
        if (!matches(route->path, path, r))
            continue;
        r->route = route;
        if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
            return 0;
    }
    if (r->route)
        return request_fail(r, 405, "%s takes %s", r->route->path, routes_methods(r->route));
    return request_fail(r, 404, "there is no such route; /api/v1/openapi.json lists them");
}
