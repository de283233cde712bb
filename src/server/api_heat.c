/* api_heat.c - /api/v1/heat: some hosts' GPUs over time. Each cell has the verdict of most of its
 * time; a confined caller's has only their own. */
#include "base/number.h"
#include "ledger/posting.h"
#include "server/api_devices.h"
#include "server/api_list.h"
#include "server/api_parts.h"
#include "server/present.h"
#include "server/routes.h"

enum { MOST_HOSTS = 64, MOST_DEVICES = 8192, MOST_COLUMNS = 96, MOST_LOOKS = 400000 };

/* A device whose time goes to a row: its own, or its GPU's. */
struct member {
    int64_t device, row;
};

struct heat {
    struct request *request;
    ARRAY(int64_t) hosts;
    ARRAY(struct member) members;
    struct span time;
    int64_t step_ms, stride_ms; /* The latter is between the quarters that are read. */
    struct map verdicts; /* By episode: its place in verdict_names; or NULL if it is not shown. */
};

static int parse_hosts(const char *text, void *into, struct error *err)
{
    struct heat *h = into;
    for (struct text rest = text_of(text); rest.length;) {
        int64_t id;
        if (!number_parse_whole(text_cut(&rest, ','), TIME_NEVER, &id))
            return error_set(err, "expected ids from /api/v1/fleet, parted by commas");
        if (h->hosts.count == MOST_HOSTS)
            return error_set(err, "past the limit of %d", MOST_HOSTS);
        ARRAY_PUSH(h->hosts, id);
    }
    return 0;
}

static void find_members(struct heat *h, int64_t host)
{
    struct query q = query_start(h->request, "SELECT id, CASE WHEN ");
    api_add_device_is_cell(&q);
    query_bind(&q, " THEN id ELSE gpu END AS own FROM devices WHERE " SQL_IS_NEIGHBOUR " AND ",
               db_integer(host));
    query_bind(&q, "(+live = 1 OR (gpu IS NOT NULL AND until_ms > ?)) AND ",
               db_integer(h->time.from_ms));
    api_add_device_is_seen(&q);
    query_bind(&q, " ORDER BY gpu_index NULLS FIRST, own LIMIT ?", db_integer(MOST_DEVICES + 1));
    for (struct db_rows *rows = query_run(&q); db_next(rows);)
        ARRAY_PUSH(h->members, (struct member){db_integer_at(rows, 0), db_integer_at(rows, 1)});
}

static int read_heat(struct request *r, struct heat *h)
{
    h->time = (struct span){TIME_NONE, r->now_ms};
    if (request_read(r, "hosts", parse_hosts, h) ||
        request_read(r, "from", api_parse_time, &h->time.from_ms) ||
        request_read(r, "to", api_parse_time, &h->time.to_ms))
        return 400;
    if (h->time.from_ms == TIME_NONE)
        h->time.from_ms = h->time.to_ms - DAY_MS;
    h->time = (struct span){instant_floor(h->time.from_ms, QUARTER_MS),
                            instant_floor(h->time.to_ms, QUARTER_MS)};
    if (span_ms(h->time) <= 0)
        return request_fail(r, 400, "from must be a quarter of an hour or more before to");
    for (size_t i = 0; i < h->hosts.count; i++)
        find_members(h, h->hosts.items[i]);
    if (h->members.count > MOST_DEVICES)
        return request_fail(r, 400, "those hosts are past the limit of %d devices", MOST_DEVICES);
    int64_t quarters = span_ms(h->time) / QUARTER_MS;
    h->step_ms = (quarters + MOST_COLUMNS - 1) / MOST_COLUMNS * QUARTER_MS;
    h->stride_ms =
        MIN((quarters * (int64_t)h->members.count / MOST_LOOKS + 1) * QUARTER_MS, h->step_ms);
    return 0;
}

static const char *const *find_verdict(const struct request *r, int64_t episode)
{
    const char *const *name = NULL;
    struct db_rows *row = query_rows(r,
                                     "SELECT verdict FROM episodes WHERE id = ? AND EXISTS (SELECT "
                                     "1 FROM workloads w WHERE w.id = workload AND {own})",
                                     db_integer(episode));
    while (db_next(row))
        name = &verdict_names[verdict_named(db_text_at(row, 0))];
    if (name || request_is_confined(r))
        return name;
    return &verdict_names[episode == EPISODE_FREE          ? VERDICT_FREE
                          : episode == EPISODE_UNAVAILABLE ? VERDICT_UNAVAILABLE
                                                           : VERDICT_UNKNOWN];
}

static void add_quarter(struct heat *h, int64_t device, int64_t from_ms, int64_t *verdict_ms)
{
    struct db_rows *rows = db_query(
        h->request->db, "SELECT episode, gpu_ms FROM usage WHERE from_ms = $1 AND device = $2",
        DB_VALUES(db_integer(from_ms), db_integer(device)));
    while (db_next(rows)) {
        int64_t episode = db_integer_at(rows, 0);
        size_t known = h->verdicts.count;
        struct map_entry *entry =
            map_put(&h->verdicts, (struct text){(const char *)&episode, sizeof episode});
        if (h->verdicts.count > known)
            entry->value = (void *)find_verdict(h->request, episode);
        if (entry->value)
            verdict_ms[(const char *const *)entry->value - verdict_names] += db_integer_at(rows, 1);
    }
}

static char find_digit(struct heat *h, const struct member *first, const struct member *end,
                       int64_t from_ms)
{
    int64_t verdict_ms[VERDICT_COUNT] = {0};
    for (const struct member *m = first; m < end; m++)
        for (int64_t at_ms = from_ms; at_ms < MIN(from_ms + h->step_ms, h->time.to_ms);
             at_ms += h->stride_ms)
            add_quarter(h, m->device, at_ms, verdict_ms);
    int most = 0;
    for (int v = 1; v < VERDICT_COUNT; v++)
        most = verdict_ms[v] > verdict_ms[most] ? v : most;
    return (char)(verdict_ms[most] > 0 ? '0' + most : '.');
}

static void write_row(struct heat *h, const struct member *first, const struct member *end)
{
    static const struct field fields[] = {
        {"id", .type = FIELD_INTEGER},   {"cluster", .type = FIELD_TEXT},
        {"host", .type = FIELD_TEXT},    {"index", "gpu_index", FIELD_INTEGER},
        {"profile", .type = FIELD_TEXT}, {0}};
    struct request *r = h->request;
    char digits[MOST_COLUMNS + 1] = "";
    for (int64_t i = 0; i * h->step_ms < span_ms(h->time); i++)
        digits[i] = find_digit(h, first, end, h->time.from_ms + i * h->step_ms);
    struct query q = api_select(r, fields);
    query_bind(&q, " FROM devices WHERE id = ?", db_integer(first->row));
    for (struct db_rows *row = query_run(&q); db_next(row);) {
        json_open_object(&r->json, NULL);
        api_write_fields(r, row, fields);
        json_string(&r->json, "cells", digits);
        json_close(&r->json);
    }
}

static void write_heat(struct request *r, struct heat *h)
{
    json_open_object(&r->json, NULL);
    api_write_verdict_key(r);
    json_time(&r->json, "from", h->time.from_ms);
    json_integer(&r->json, "step_seconds", h->step_ms / SECOND_MS);
    json_bool(&r->json, "sampled", h->stride_ms > QUARTER_MS);
    json_open_array(&r->json, "gpus");
    for (size_t first = 0, end = 0; first < h->members.count; first = end) {
        while (end < h->members.count && h->members.items[end].row == h->members.items[first].row)
            end++;
        write_row(h, h->members.items + first, h->members.items + end);
    }
    json_close(&r->json);
    json_close(&r->json);
}

int route_heat(struct request *r)
{
    struct heat h = {.request = r};
    int status = read_heat(r, &h);
    if (!status)
        write_heat(r, &h);
    free(h.hosts.items);
    free(h.members.items);
    map_release(&h.verdicts, NULL);
    return status ? status : 200;
}
