#include "net/query_reply.h"

#include <math.h>
#include <stdio.h>
#include <yajl/yajl_parse.h>

#include "base/number.h"

enum { MOST_DEPTH = 16, MOST_SERIES_POINTS = 16 << 20, MOST_BARREN_BYTES = 4 << 20 };
enum { MOST_LABELS_BYTES = 1 << 20 };

/* What a value is, by where it stands. */
enum place {
    PLACE_OTHER,
    PLACE_REPLY,
    PLACE_STATUS,
    PLACE_ERROR,
    PLACE_IS_PARTIAL,
    PLACE_WARNINGS,
    PLACE_DATA,
    PLACE_LIST, /* Data that is an array: of names, or of sets of labels. */
    PLACE_RESULTS,
    PLACE_RESULT,
    PLACE_LABELS,
    PLACE_POINTS,
    PLACE_POINT,
};

struct query_reply {
    yajl_handle parser;
    series_visitor *visit;
    void *context;
    int depth;
    enum place inside[MOST_DEPTH + 1], next; /* The latter is the value's after a key. */
    struct buffer label;
    struct series_key key;
    ARRAY(struct point) points;
    bool has_time, has_data, failed;
    int64_t time_ms;
    size_t barren_bytes; /* Fed since the last sample or series. */
    const char *limit;   /* The one that it passed. */
    char error[400], partial[400];
};

static enum place place_of_value(const struct query_reply *r)
{
    switch (r->inside[r->depth]) {
    case PLACE_LIST:
        return PLACE_LABELS;
    case PLACE_RESULTS:
        return PLACE_RESULT;
    case PLACE_POINTS:
        return PLACE_POINT;
    case PLACE_REPLY:
    case PLACE_DATA:
    case PLACE_RESULT:
        return r->next;
    default:
        return r->depth ? PLACE_OTHER : PLACE_REPLY;
    }
}

static int on_key(void *context, const unsigned char *bytes, size_t length)
{
    static const struct {
        const char *key;
        enum place in, place;
    } keys[] = {
        {"metric", PLACE_RESULT, PLACE_LABELS},       {"values", PLACE_RESULT, PLACE_POINTS},
        {"value", PLACE_RESULT, PLACE_POINT},         {"result", PLACE_DATA, PLACE_RESULTS},
        {"result", PLACE_REPLY, PLACE_RESULTS},       {"data", PLACE_REPLY, PLACE_DATA},
        {"status", PLACE_REPLY, PLACE_STATUS},        {"error", PLACE_REPLY, PLACE_ERROR},
        {"isPartial", PLACE_REPLY, PLACE_IS_PARTIAL}, {"warnings", PLACE_REPLY, PLACE_WARNINGS},
    };
    struct query_reply *r = context;
    r->label.length = 0;
    buffer_add(&r->label, bytes, length);
    r->next = PLACE_OTHER;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].in == r->inside[r->depth] && strcmp(buffer_string(&r->label), keys[i].key) == 0)
            r->next = keys[i].place;
    return 1;
}

static int pass_limit(struct query_reply *r, const char *limit)
{
    r->limit = limit;
    return 0;
}

static int enter(struct query_reply *r, enum place place)
{
    if (r->depth == MOST_DEPTH)
        return pass_limit(r, "16 levels of nesting");
    r->has_data |= place == PLACE_LIST || place == PLACE_RESULTS;
    r->has_time = false;
    r->inside[++r->depth] = place;
    return 1;
}

static int on_open_object(void *context)
{
    return enter(context, place_of_value(context));
}

/* A file may hold the array of results alone. */
static int on_open_array(void *context)
{
    enum place place = place_of_value(context);
    return enter(context, place == PLACE_DATA    ? PLACE_LIST
                          : place == PLACE_REPLY ? PLACE_RESULTS
                                                 : place);
}

static int send_series(struct query_reply *r)
{
    size_t count = r->points.count;
    r->points.count = r->barren_bytes = 0;
    return r->visit(r->context, series_key_take(&r->key), r->points.items, count);
}

static int on_close(void *context)
{
    struct query_reply *r = context;
    enum place left = r->inside[r->depth--];
    return left == PLACE_RESULT || (left == PLACE_LABELS && r->inside[r->depth] == PLACE_LIST)
               ? send_series(r)
               : 1;
}

static int take_point(struct query_reply *r, struct text text)
{
    struct number n;
    bool is_number = number_parse(text, &n);
    r->has_time = !r->has_time;
    if (r->has_time)
        return is_number && number_fixed(n, 3, &r->time_ms);
    double value = is_number ? number_value(n) : text_has(text, "Inf") ? INFINITY : NAN;
    ARRAY_PUSH(r->points, (struct point){r->time_ms, value});
    r->barren_bytes = 0;
    return r->points.count <= MOST_SERIES_POINTS || pass_limit(r, "16777216 samples in a series");
}

static int on_text(void *context, const char *bytes, size_t length)
{
    struct query_reply *r = context;
    struct text text = {bytes, length};
    enum place in = r->inside[r->depth];
    int shown = (int)MIN(length, sizeof r->error);
    if (in == PLACE_POINT)
        return take_point(r, text);
    if (in == PLACE_LABELS)
        series_key_add(&r->key, (struct text){r->label.data, r->label.length}, text);
    if (r->key.labels.length > MOST_LABELS_BYTES)
        return pass_limit(r, "1 MiB of labels in a series");
    if (in == PLACE_LIST) {
        series_key_add(&r->key, text_of("__name__"), text);
        return send_series(r);
    }
    /* PromQL's own remarks are about the query, and say nothing of missing data. */
    if (in == PLACE_WARNINGS && !text_starts(text, "PromQL "))
        snprintf(r->partial, sizeof r->partial, "%.*s ", shown, bytes);
    if (in == PLACE_REPLY && r->next == PLACE_ERROR)
        snprintf(r->error, sizeof r->error, "%.*s", shown, bytes);
    r->failed |= in == PLACE_REPLY && r->next == PLACE_STATUS && !text_is(text, "success");
    return 1;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
    return on_text(context, (const char *)bytes, length);
}

static int on_null(void *context)
{
    struct query_reply *r = context;
    r->has_data |= r->inside[r->depth] == PLACE_REPLY && r->next == PLACE_DATA;
    return r->inside[r->depth] == PLACE_POINT ? take_point(r, text_of("")) : 1;
}

static int on_boolean(void *context, int value)
{
    struct query_reply *r = context;
    if (value && place_of_value(r) == PLACE_IS_PARTIAL && !r->partial[0])
        snprintf(r->partial, sizeof r->partial, "some of its stores did not answer");
    return 1;
}

struct query_reply *query_reply_create(series_visitor *visit, void *context, bool several)
{
    static const yajl_callbacks callbacks = {on_null,  on_boolean,    NULL,           NULL,
                                             on_text,  on_string,     on_open_object, on_key,
                                             on_close, on_open_array, on_close};
    struct query_reply *r = alloc_zeroed(1, sizeof *r);
    r->visit = visit;
    r->context = context;
    r->parser = yajl_alloc(&callbacks, NULL, r);
    yajl_config(r->parser, yajl_dont_validate_strings, 1);
    yajl_config(r->parser, yajl_allow_multiple_values, several);
    return r;
}

void query_reply_destroy(struct query_reply *r)
{
    if (!r)
        return;
    yajl_free(r->parser);
    buffer_release(&r->label);
    series_key_release(&r->key);
    free(r->points.items);
    free(r);
}

bool query_reply_feed(struct query_reply *r, struct text bytes)
{
    r->barren_bytes += bytes.length;
    if (yajl_parse(r->parser, (const unsigned char *)bytes.at, bytes.length) != yajl_status_ok)
        return false;
    return r->barren_bytes <= MOST_BARREN_BYTES || pass_limit(r, "4 MiB with no sample");
}

int query_reply_finish(struct query_reply *r, struct error *err)
{
    if (r->limit)
        return error_set(err, "the JSON is past the limit of %s", r->limit);
    if (r->failed)
        return error_set(err, "the query failed: %s",
                         r->error[0] ? r->error : "no reason was given");
    if (yajl_complete_parse(r->parser) != yajl_status_ok || r->depth)
        return error_set(err, r->has_data ? "the JSON is damaged or cut short"
                                          : "the reply is not the JSON of Prometheus's API");
    return r->has_data ? 0 : error_set(err, "the reply is not the JSON of Prometheus's API");
}

const char *query_reply_partial(const struct query_reply *r)
{
    return r->partial[0] ? r->partial : NULL;
}
