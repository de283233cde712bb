#include "base/hostlist.h"

#include <strings.h>

#include "base/number.h"

/* Takes what precedes the next comma or blank outside brackets. */
static struct text take_item(struct text *rest)
{
    size_t length = 0;
    for (bool inside = false; length < rest->length; length++) {
        char c = rest->at[length];
        if (!inside && (c == ',' || is_blank(c)))
            break;
        inside = c == '[' || (inside && c != ']');
    }
    struct text item = {rest->at, length};
    *rest = text_after(*rest, MIN(length + 1, rest->length));
    return item;
}

static int refuse_size(struct error *err)
{
    return error_set(err, "more hosts than the limit of %d", LIMIT_HOSTS);
}

static int check_length(const char *stem, size_t more, struct error *err)
{
    return strlen(stem) + more > LIMIT_HOST_BYTES
               ? error_set(err, "a name is longer than %d bytes", LIMIT_HOST_BYTES)
               : 0;
}

struct range {
    int64_t low, high;
    size_t width;
};

/* Takes "1-3" off "1-3,07". */
static int take_range(struct text *ranges, struct range *out, struct error *err)
{
    struct text range = text_trim(text_cut(ranges, ',')), last = range,
                first = text_cut(&last, '-');
    out->width = first.length;
    if (first.length > 18 || !number_parse_whole(first, INT32_MAX, &out->low) ||
        !number_parse_whole(first.length < range.length ? last : first, INT32_MAX, &out->high) ||
        out->low > out->high)
        return error_set(err, "\"%.*s\" is no range of numbers", TEXT_ARG(range));
    return 0;
}

/* Takes text and the brackets after it off an item. 0 if it has no more brackets. */
static int take_part(struct text *item, struct text *text, struct text *ranges, struct error *err)
{
    if (!item->length || !memchr(item->at, '[', item->length))
        return 0;
    *text = text_cut(item, '[');
    if (!item->length || !memchr(item->at, ']', item->length))
        return error_set(err, "a bracket is not closed");
    *ranges = text_cut(item, ']');
    return ranges->length ? 1 : error_set(err, "empty brackets");
}

static int count_item(struct text item, struct error *err)
{
    int64_t count = 1;
    int found;
    for (struct text text, ranges; (found = take_part(&item, &text, &ranges, err)) > 0;) {
        int64_t numbers = 0;
        for (struct range r; ranges.length && numbers <= LIMIT_HOSTS; numbers += r.high - r.low + 1)
            if (take_range(&ranges, &r, err) < 0)
                return -1;
        if ((count *= numbers) > LIMIT_HOSTS)
            return refuse_size(err);
    }
    return found < 0 ? -1 : (int)count;
}

static int count_list(struct text list, size_t before, struct error *err)
{
    int count = 0;
    while (list.length) {
        struct text item = take_item(&list);
        int more = item.length ? count_item(item, err) : 0;
        if (more < 0)
            return -1;
        if (before + (size_t)(count += more) > LIMIT_HOSTS)
            return refuse_size(err);
    }
    return count;
}

int hostlist_count(struct text list)
{
    return count_list(list, 0, &(struct error){""});
}

/* Replaces each stem by itself followed by `text` and then each number of "1-3,07". */
static int multiply(string_list *stems, struct text text, struct text ranges, struct error *err)
{
    string_list longer = {0};
    struct range r;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < stems->count; i++)
        for (struct text rest = ranges; rc == 0 && rest.length;)
            if ((rc = take_range(&rest, &r, err)) == 0 &&
                (rc = check_length(stems->items[i], text.length + r.width, err)) == 0)
                for (int64_t n = r.low; n <= r.high; n++)
                    string_list_format(&longer, "%s%.*s%0*lld", stems->items[i], (int)text.length,
                                       text.at, (int)r.width, (long long)n);
    string_list_release(stems);
    *stems = longer;
    return rc;
}

static int expand_item(struct text item, string_list *hosts, struct error *err)
{
    string_list stems = {0};
    string_list_format(&stems, "%s", "");
    int rc = 0;
    for (struct text text, ranges; rc == 0 && take_part(&item, &text, &ranges, err) > 0;)
        rc = multiply(&stems, text, ranges, err);
    for (size_t i = 0; rc == 0 && i < stems.count; i++)
        rc = check_length(stems.items[i], item.length, err);
    for (size_t i = 0; rc == 0 && i < stems.count; i++)
        string_list_format(hosts, "%s%.*s", stems.items[i], (int)item.length,
                           item.length ? item.at : "");
    string_list_release(&stems);
    return rc;
}

int hostlist_expand(struct text list, string_list *hosts, struct error *err)
{
    int rc = count_list(list, hosts->count, err) < 0 ? -1 : 0;
    for (struct text rest = list; rc == 0 && rest.length;) {
        struct text item = take_item(&rest);
        rc = item.length ? expand_item(item, hosts, err) : 0;
    }
    return rc < 0 ? error_prefix(err, "host list \"%.*s\"", TEXT_ARG(list)) : 0;
}

struct text host_short_name(const char *host)
{
    struct text name = text_of(host);
    return !host || strspn(host, "0123456789.") == name.length ? name : text_cut(&name, '.');
}

bool host_matches(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    size_t length_a = strlen(a), length_b = strlen(b), common = MIN(length_a, length_b);
    const char *rest = (length_a > length_b ? a : b) + common;
    return strncasecmp(a, b, common) == 0 && (!*rest || *rest == '.') &&
           host_short_name(a).length == host_short_name(b).length;
}
