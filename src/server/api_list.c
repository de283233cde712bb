#include "server/api_list.h"

#include "base/date.h"
#include "base/number.h"
#include "server/api_parts.h"

enum { USUAL_LIMIT = 100, MOST_LIMIT = 500, USUAL_EXAMINED = 5000 };

int api_parse_time(const char *text, void *into, struct error *err)
{
    return date_read_moment(text_of(text), &(struct zone){0}, into, err);
}

int api_parse_id(const char *text, void *into, struct error *err)
{
    return number_parse_whole(text_of(text), TIME_NEVER, into)
               ? 0
               : error_set(err, "expected a number, not \"%.80s\"", text);
}

static int parse_limit(const char *text, void *into, struct error *err)
{
    return value_whole_between(text, 1, MOST_LIMIT, into, err);
}

int api_read_limit(struct request *r, int64_t *limit)
{
    *limit = USUAL_LIMIT;
    return request_read(r, "limit", parse_limit, limit);
}

void api_open_page(struct request *r)
{
    json_open_object(&r->json, NULL);
    json_open_array(&r->json, "items");
}

void api_end_items(struct request *r, const char *next)
{
    json_close(&r->json);
    json_string(&r->json, "next", next);
}

/* A failure is left in the request. */
static struct db_value read_filter(struct request *r, const struct filter *f, const char *text)
{
    static value_parser *const parsers[] = {
        [FILTER_ID] = api_parse_id, [FILTER_TIME] = api_parse_time, [FILTER_SWITCH] = value_switch};
    int64_t number = 0;
    if (f->type == FILTER_TEXT || r->err.text[0])
        return db_text(text);
    if (f->type == FILTER_WORD) {
        int chosen = value_choose(text, f->words, f->word_count, &r->err);
        if (chosen < 0)
            error_write_prefix(&r->err, "%s", f->name);
        return db_text(chosen < 0 ? NULL : f->words[chosen]);
    }
    request_read(r, f->name, parsers[f->type], &number);
    return db_integer(number);
}

static const struct filter *find_leader(const struct request *r, const struct filter *filters)
{
    for (const struct filter *f = filters; f->name; f++)
        if (f->index > (request_is_confined(r) ? INDEX_WIDE : INDEX_NONE) &&
            request_parameter(r, f->name))
            return f;
    return NULL;
}

/* Adds the conditions that an index serves, or else the rest. */
static void add_filters(struct request *r, struct query *q, const struct filter *filters,
                        bool indexed)
{
    const struct filter *leader = find_leader(r, filters);
    bool is_narrow = leader && leader->index == INDEX_NARROW;
    for (const struct filter *f = filters; f->name; f++) {
        const char *text = request_parameter(r, f->name);
        struct db_value value = text ? read_filter(r, f, text) : QUERY_NO_VALUE;
        const char *sql = indexed == (f == leader)                 ? f->sql
                          : indexed && value.integer && !is_narrow ? f->hint
                                                                   : NULL;
        if (text && sql) {
            query_add(q, " AND ");
            query_bind(q, sql, value);
        }
    }
}

static void add_indexed(struct request *r, struct query *q, const struct listing *l)
{
    buffer_format(&q->sql, " FROM %s WHERE ", l->table);
    if (l->confine)
        l->confine(q);
    else
        query_add(q, "{own}");
    add_filters(r, q, l->filters, true);
}

void api_add_conditions(struct request *r, struct query *q, const struct listing *l)
{
    add_indexed(r, q, l);
    add_filters(r, q, l->filters, false);
}

/* Each row is an id, and whether it passes. The scope is never left to the second, so that a cursor
 * is always a row of the caller's own. */
static struct db_rows *find_rows(struct request *r, const struct listing *l, int64_t after,
                                 int64_t most)
{
    struct query q = query_start(r, "SELECT id, CASE WHEN 1 = 1");
    add_filters(r, &q, l->filters, false);
    query_add(&q, " THEN 1 ELSE 0 END");
    add_indexed(r, &q, l);
    query_bind(&q, l->oldest_first ? " AND id > ? ORDER BY id" : " AND id < ? ORDER BY id DESC",
               db_integer(after));
    query_bind(&q, " LIMIT ?", db_integer(most));
    return query_run(&q);
}

int api_list(struct request *r, const struct listing *l)
{
    int64_t limit, last = l->oldest_first ? 0 : INT64_MAX;
    int64_t budget = l->most_examined ? l->most_examined : USUAL_EXAMINED;
    if (api_read_limit(r, &limit) || request_read(r, "after", api_parse_id, &last))
        return 400;
    struct db_rows *rows = find_rows(r, l, last, budget + 1);
    if (r->err.text[0])
        return 400;

    bool has_more = false;
    api_open_page(r);
    while (db_next(rows)) {
        bool passes = db_integer_at(rows, 1);
        has_more = !budget-- || (passes && !limit--);
        if (has_more)
            break;
        last = db_integer_at(rows, 0);
        if (passes)
            l->write(r, last);
    }
    db_end(rows);
    struct phrase next;
    snprintf(next.text, sizeof next.text, "%lld", (long long)last);
    api_end_items(r, has_more ? next.text : NULL);
    if (l->has_costs)
        api_write_prices(r);
    json_close(&r->json);
    return 200;
}
