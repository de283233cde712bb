/* api_status.c - /api/v1/status: all that matters now, in one answer. */
#include <math.h>

#include "ledger/ledger.h"
#include "ledger/orders.h"
#include "server/api_parts.h"
#include "server/api_reclaim.h"
#include "server/api_sources.h"
#include "server/present.h"
#include "server/routes.h"
#include "server/sums.h"
#include "server/waste_now.h"

enum { MOST_WORST = 10, MOST_UPCOMING = 10, MOST_TROUBLED = 10, MOST_STREAMS = 100 };

static void write_caller(struct request *r)
{
    const struct grant *g = &r->grant;
    json_open_object(&r->json, "caller");
    json_string(&r->json, "role", role_names[g->role]);
    json_string(&r->json, "tenant", g->tenant[0] ? g->tenant : NULL);
    json_string(&r->json, "user", g->user[0] ? g->user : NULL);
    json_close(&r->json);
}

/* From the month's start, or from its first hour with any usage. */
static double find_elapsed_hours(const struct request *r, int64_t month_ms)
{
    int64_t from_ms = query_number(r, "SELECT min(from_ms) FROM hours WHERE from_ms >= ?",
                                   db_integer(month_ms)),
            to_ms = query_number(r, "SELECT max(judged_until_ms) FROM streams", QUERY_NO_VALUE);
    return from_ms && to_ms > from_ms ? (double)(to_ms - from_ms) / HOUR_MS : NAN;
}

static void write_month(struct request *r)
{
    struct sums sums = {.request = r};
    int64_t from_ms = sums_month(&sums, r->now_ms, 0);
    sums_open(&sums);
    sums_read(&sums, from_ms, sums_month(&sums, from_ms, 1));
    json_open_object(&r->json, "month");
    json_time(&r->json, "from", from_ms);
    json_number(&r->json, "elapsed_hours", find_elapsed_hours(r, from_ms));
    sum_write(r, sums.groups.count ? sums.groups.items : &(struct sum){0});
    json_close(&r->json);
    sums_release(&sums);
}

static void write_worst(struct request *r)
{
    struct db_rows *rows = query_rows(
        r,
        "SELECT id FROM findings WHERE open = 1 AND ongoing = 1 AND {own} AND NOT {stale} ORDER BY "
        "CASE verdict WHEN 'zombie' THEN 0 WHEN 'suspect' THEN 1 ELSE 2 END, gpu_ms DESC, id LIMIT "
        "?",
        db_integer(MOST_WORST));
    json_open_array(&r->json, "worst");
    while (db_next(rows))
        api_write_finding(r, db_integer_at(rows, 0), false);
    json_close(&r->json);
}

static void write_reclaim(struct request *r)
{
    struct json_writer *w = &r->json;
    struct order pause;
    json_open_object(w, "reclaim");
    json_bool(w, "paused", order_load(r->db, orders_find_pause(r->db, r->now_ms), &pause));
    json_time(w, "paused_until", pause.until_ms ? pause.until_ms : TIME_NONE);
    json_string(w, "pause_reason", request_is_confined(r) ? NULL : pause.reason);
    order_release(&pause);
    bool is_cut = api_write_actions(
        r, "upcoming",
        "SELECT id FROM actions WHERE id IN (SELECT id FROM actions WHERE rung <> 'ended') AND "
        "rung NOT IN ('held', 'stopped') AND " SQL_IS_OWN " ORDER BY due_ms NULLS FIRST, id",
        0, MOST_UPCOMING);
    is_cut |= api_write_orders(r, "requests",
                               "SELECT id FROM orders WHERE state = 'requested' AND " SQL_IS_OWN
                               " ORDER BY id",
                               0, MOST_UPCOMING);
    json_bool(w, "truncated", is_cut);
    json_close(w);
}

static void write_sources(struct request *r)
{
    source_health_list sources = api_find_sources(r);
    int64_t up = 0, room = MOST_TROUBLED;
    json_open_object(&r->json, "sources");
    json_open_array(&r->json, "troubled");
    for (size_t i = 0; i < sources.count; i++) {
        up += sources.items[i].is_up;
        if ((!sources.items[i].is_up || sources.items[i].problem.text[0]) && room-- > 0)
            api_write_source(r, &sources.items[i]);
    }
    json_close(&r->json);
    json_integer(&r->json, "up", up);
    json_integer(&r->json, "down", (int64_t)sources.count - up);
    json_close(&r->json);
    free(sources.items);
}

static void write_streams(struct request *r)
{
    struct db_rows *rows = api_find_streams(r);
    json_open_array(&r->json, "streams");
    for (int i = 0; i < MOST_STREAMS && db_next(rows); i++) {
        const char *cluster = db_text_at(rows, 0), *tenant = db_text_at(rows, 1);
        json_open_object(&r->json, NULL);
        json_string(&r->json, "cluster", cluster[0] ? cluster : NULL);
        json_string(&r->json, "tenant", tenant[0] ? tenant : NULL);
        json_time(&r->json, "judged_until", db_time_at(rows, 2));
        json_bool(&r->json, "fresh", db_integer_at(rows, 3));
        json_close(&r->json);
    }
    json_close(&r->json);
    db_end(rows);
}

static void write_instances(struct request *r)
{
    instance_list all = request_is_confined(r) ? (instance_list){0} : service_instances(r->service);
    json_open_array(&r->json, "instances");
    for (size_t i = 0; i < all.count; i++) {
        const struct instance_health *h = &all.items[i];
        json_open_object(&r->json, NULL);
        json_string(&r->json, "name", h->name.text);
        json_bool(&r->json, "up", h->is_up);
        json_bool(&r->json, "answering", h->is_this);
        json_bool(&r->json, "chair", h->has_chair);
        json_strings(&r->json, "streams", &h->streams);
        json_close(&r->json);
    }
    json_close(&r->json);
    instance_list_release(&all);
}

int route_status(struct request *r)
{
    struct json_writer *w = &r->json;
    struct error why = {""};
    bool is_ready = service_is_ready(r->service, &why);
    json_open_object(w, NULL);
    json_integer(w, "schema", 1);
    json_string(w, "version", GPUREAP_VERSION);
    json_time(w, "now", r->now_ms);
    json_bool(w, "simulated", ledger_is_simulated(r->db));
    json_bool(w, "ready", is_ready);
    json_string(w, "problem", is_ready ? NULL : why.text);
    write_caller(r);
    present_write_gpus(r);
    present_write(r, NULL);
    waste_now_write(r);
    write_month(r);
    write_worst(r);
    write_reclaim(r);
    write_sources(r);
    write_streams(r);
    write_instances(r);
    api_write_prices(r);
    json_close(w);
    return 200;
}
