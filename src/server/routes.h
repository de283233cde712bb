/* routes.h - every route, and who may use it. A test holds docs/openapi.json to this table. */
#ifndef GPUREAP_SERVER_ROUTES_H
#define GPUREAP_SERVER_ROUTES_H

#include "server/request.h"

/* Returns the HTTP status. */
typedef int route_fn(struct request *r);

struct route {
    const char *method, *path; /* The path may hold {id}, or end in {report} or {file}. */
    route_fn *answer;
    unsigned roles; /* A bit for each. With none, it is open to all. */
    bool reads_ledger;
    bool writes_ledger;     /* In one transaction, which a refusal undoes. It takes a small body. */
    bool takes_link;        /* In place of a token. It answers with a page, even to refuse. */
    bool admits_link;       /* As "Authorization: Link KEY", for the link's own workload. */
    const char *parameters; /* Parted by spaces. */
    const char *content_type; /* NULL for JSON. */
    route_fn *check_body;     /* If it takes a body: refuses it by its headers, or returns 0. */
};

extern const struct route routes[]; /* Ends with an empty one. */

/* Sets the request's route and id. */
int routes_find(struct request *r, const char *method, const char *path);
/* Those that its path takes, given the last route with that path. */
const char *routes_methods(const struct route *route);

/* Accepts NULL. */
static inline bool routes_is_link_page(const struct route *route)
{
    return route && route->takes_link;
}

route_fn route_health, route_readiness, route_metrics;
route_fn route_write, route_check_write;
route_fn route_status, route_workloads, route_workload, route_findings, route_finding,
    route_devices, route_usage, route_tenants, route_events, route_sources, route_report;
route_fn route_actions, route_quotas, route_orders, route_order, route_give_order, route_approve,
    route_refuse, route_withdraw, route_pause, route_lift_pause;
route_fn route_session, route_sign_in, route_sign_out, route_signals, route_fleet, route_heat;
route_fn route_show_link, route_use_link, route_page;

#endif
