#include "scheduler/kube_document.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>
#include <yaml.h>

#include "base/alloc.h"
#include "base/date.h"

enum { MOST_DEPTH = 100 };

struct level {
    yajl_val value;
    char *key; /* Of the member whose value comes next. */
    int64_t line;
};

struct builder {
    kube_item_fn *take; /* If NULL, `first` is kept instead. */
    void *context;
    yajl_val first;
    struct error *err;
    struct level levels[MOST_DEPTH];
    int depth;
    int64_t line, values; /* The latter since an item was last let go. */
    /* For finding the line in JSON. */
    yajl_handle json;
    struct text text;
    size_t counted;
};

static yajl_val new_value(yajl_type type)
{
    yajl_val value = alloc_zeroed(1, sizeof *value);
    value->type = type;
    return value;
}

/* Room doubles whenever the count reaches a power of two. */
static void *grow(void *items, size_t count)
{
    return count & (count - 1) ? items : alloc_resize(items, count ? count * 2 : 1, sizeof(void *));
}

static void attach(struct level *parent, yajl_val value)
{
    yajl_val to = parent->value;
    if (to->type == yajl_t_array) {
        to->u.array.values = grow(to->u.array.values, to->u.array.len);
        to->u.array.values[to->u.array.len++] = value;
        return;
    }
    to->u.object.keys = grow(to->u.object.keys, to->u.object.len);
    to->u.object.values = grow(to->u.object.values, to->u.object.len);
    to->u.object.keys[to->u.object.len] = parent->key;
    to->u.object.values[to->u.object.len++] = value;
    parent->key = NULL;
}

static bool is_in_list(const struct builder *b)
{
    const char *key = b->levels[0].key;
    return b->depth > 0 && b->levels[b->depth - 1].value->type == yajl_t_array &&
           (b->depth == 1 || (b->depth == 2 && key && strcmp(key, "items") == 0));
}

static bool refuse(struct builder *b, const char *problem)
{
    error_set(b->err, "line %" PRId64 ": %s", b->line, problem);
    return false;
}

/* The functions that build return whether to go on. This one takes over the value. */
static bool add_value(struct builder *b, yajl_val value, int64_t line)
{
    int rc = 0;
    if (++b->values > LIMIT_TREE_VALUES) {
        yajl_tree_free(value);
        return refuse(b, "an object is past the limit of 1000000 values");
    }
    if (b->take && (b->depth == 0 || is_in_list(b))) {
        struct kube_item item = {value, b->depth ? b->levels[0].value : NULL, line};
        rc = b->take(b->context, &item, b->err);
        yajl_tree_free(value);
        b->values = 0;
    } else if (b->depth) {
        attach(&b->levels[b->depth - 1], value);
    } else if (b->first) {
        yajl_tree_free(value);
    } else {
        b->first = value;
    }
    return rc == 0;
}

static bool awaits_key(const struct builder *b)
{
    const struct level *top = b->depth ? &b->levels[b->depth - 1] : NULL;
    return top && top->value->type == yajl_t_object && !top->key;
}

static bool add_scalar(struct builder *b, struct text text, bool is_null)
{
    if (awaits_key(b)) {
        b->levels[b->depth - 1].key = alloc_string(text.at, text.length);
        return true;
    }
    yajl_val value = new_value(is_null ? yajl_t_null : yajl_t_string);
    if (!is_null)
        value->u.string = alloc_string(text.at, text.length);
    return add_value(b, value, b->line);
}

static bool open_level(struct builder *b, yajl_type type)
{
    if (awaits_key(b))
        return refuse(b, "a key must be plain text");
    if (b->depth == MOST_DEPTH)
        return refuse(b, "nested more than 100 deep");
    b->levels[b->depth++] = (struct level){new_value(type), NULL, b->line};
    return true;
}

static bool close_level(struct builder *b)
{
    struct level closed = b->levels[--b->depth];
    return add_value(b, closed.value, closed.line);
}

static struct builder *count_lines(struct builder *b, size_t offset)
{
    for (; b->counted < MIN(offset, b->text.length); b->counted++)
        b->line += b->text.at[b->counted] == '\n';
    return b;
}

static int on_null(void *b)
{
    return add_scalar(b, text_of(""), true);
}

static int on_boolean(void *b, int value)
{
    return add_scalar(b, text_of(value ? "true" : "false"), false);
}

static int on_number(void *b, const char *at, size_t length)
{
    return add_scalar(b, (struct text){at, length}, false);
}

static int on_string(void *b, const unsigned char *at, size_t length)
{
    return on_number(b, (const char *)at, length);
}

static int on_open(struct builder *b, yajl_type type)
{
    return open_level(count_lines(b, yajl_get_bytes_consumed(b->json)), type);
}

static int on_object(void *b)
{
    return on_open(b, yajl_t_object);
}

static int on_array(void *b)
{
    return on_open(b, yajl_t_array);
}

static int on_close(void *b)
{
    return close_level(b);
}

static bool read_json(struct builder *b)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,      NULL,
                                             on_number, on_string,  on_object, on_string,
                                             on_close,  on_array,   on_close};
    b->json = yajl_alloc(&callbacks, NULL, b);
    yajl_config(b->json, yajl_allow_multiple_values, 1);
    yajl_config(b->json, yajl_dont_validate_strings, 1);
    bool ok =
        yajl_parse(b->json, (const unsigned char *)b->text.at, b->text.length) == yajl_status_ok;
    if (!ok)
        refuse(count_lines(b, yajl_get_bytes_consumed(b->json)), "not valid JSON");
    else if (b->depth)
        ok = refuse(count_lines(b, b->text.length - 1), "the JSON is cut short");
    yajl_free(b->json);
    return ok;
}

static bool add_yaml_event(struct builder *b, const yaml_event_t *event)
{
    b->line = (int64_t)event->start_mark.line + 1;
    switch (event->type) {
    case YAML_SCALAR_EVENT: {
        struct text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
        return add_scalar(b, text,
                          event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                              (!text.length || text_is_any(text, "null|~")));
    }
    case YAML_MAPPING_START_EVENT:
        return open_level(b, yajl_t_object);
    case YAML_SEQUENCE_START_EVENT:
        return open_level(b, yajl_t_array);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        return !b->depth || close_level(b);
    case YAML_ALIAS_EVENT:
        return refuse(b, "YAML aliases are not read; write the value out");
    default:
        return true;
    }
}

static bool read_yaml(struct builder *b)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        abort();
    yaml_parser_set_input_string(&parser, (const unsigned char *)(b->text.at ? b->text.at : ""),
                                 b->text.length);
    bool ok = true;
    for (bool ended = false; ok && !ended;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) {
            error_set(b->err, "line %zu: not valid YAML: %s", parser.problem_mark.line + 1,
                      parser.problem ? parser.problem : "out of memory");
            ok = false;
            break;
        }
        ended = event.type == YAML_STREAM_END_EVENT;
        ok = add_yaml_event(b, &event);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

static int build(struct builder *b, struct text text)
{
    struct text start = text_trim(text);
    bool is_json = text_starts(start, "{") || text_starts(start, "[");
    b->line = 1;
    b->text = text;
    if (is_json) {
        count_lines(b, (size_t)(start.at - text.at))->text = start;
        b->counted = 0;
    }
    bool ok = is_json ? read_json(b) : read_yaml(b);
    while (b->depth--) {
        free(b->levels[b->depth].key);
        yajl_tree_free(b->levels[b->depth].value);
    }
    return ok ? 0 : -1;
}

int kube_documents_read(struct text text, kube_item_fn *take, void *context, struct error *err)
{
    return build(&(struct builder){.take = take, .context = context, .err = err}, text);
}

yajl_val kube_document_parse(struct text text, struct error *err)
{
    struct builder b = {.err = err};
    if (build(&b, text) == 0)
        return b.first ? b.first : new_value(yajl_t_null);
    yajl_tree_free(b.first);
    return NULL;
}

bool kube_is(yajl_val root, const char *path, const char *text)
{
    const char *value = tree_text_at(root, path);
    return value && strcmp(value, text) == 0;
}

int64_t kube_time_at(yajl_val root, const char *path)
{
    struct date date;
    const char *text = tree_text_at(root, path);
    return text && date_parse(text_of(text), DATE_ORDER_UNKNOWN, &date) && date.has_day
               ? MAX(date.ms, 0)
               : 0;
}

yajl_val kube_find(yajl_val array, const char *key, const char *text)
{
    for (size_t i = 0; i < tree_length(array); i++)
        if (kube_is(tree_item(array, i), key, text))
            return tree_item(array, i);
    return NULL;
}
