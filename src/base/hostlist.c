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

/* Replaces each stem by itself followed by `text` and then each number of "1-3,07". */
static int multiply(string_list *stems, struct text text, struct text ranges, struct error *err)
{
    string_list longer = {0};
    int rc = ranges.length ? 0 : error_set(err, "empty brackets");
    for (size_t i = 0; rc == 0 && i < stems->count; i++) {
        for (struct text rest = ranges; rc == 0 && rest.length;) {
            struct text range = text_trim(text_cut(&rest, ',')), last = range,
                        first = text_cut(&last, '-');
            int64_t low, high;
            if (first.length > 18 || !number_parse_whole(first, INT32_MAX, &low) ||
                !number_parse_whole(first.length < range.length ? last : first, INT32_MAX, &high) ||
                low > high)
                rc = error_set(err, "\"%.*s\" is no range of numbers", TEXT_ARG(range));
            else if ((int64_t)longer.count + high - low >= LIMIT_HOSTS)
                rc = refuse_size(err);
            else if ((rc = check_length(stems->items[i], text.length + first.length, err)) == 0)
                for (int64_t n = low; n <= high; n++)
                    string_list_format(&longer, "%s%.*s%0*lld", stems->items[i], (int)text.length,
                                       text.at, (int)first.length, (long long)n);
        }
    }
    string_list_release(stems);
    *stems = longer;
    return rc;
}

static int expand_item(struct text item, string_list *hosts, struct error *err)
{
    string_list stems = {0};
    string_list_format(&stems, "%s", "");
    int rc = 0;
    while (rc == 0 && item.length && memchr(item.at, '[', item.length)) {
        struct text text = text_cut(&item, '[');
        if (item.length && memchr(item.at, ']', item.length))
            rc = multiply(&stems, text, text_cut(&item, ']'), err);
        else
            rc = error_set(err, "a bracket is not closed");
    }
    for (size_t i = 0; rc == 0 && i < stems.count; i++)
        rc = check_length(stems.items[i], item.length, err);
    if (rc == 0 && hosts->count + stems.count > LIMIT_HOSTS)
        rc = refuse_size(err);
    for (size_t i = 0; rc == 0 && i < stems.count; i++)
        string_list_format(hosts, "%s%.*s", stems.items[i], (int)item.length,
                           item.length ? item.at : "");
    string_list_release(&stems);
    return rc;
}

int hostlist_expand(struct text list, string_list *hosts, struct error *err)
{
    for (struct text rest = list; rest.length;) {
        struct text item = take_item(&rest);
        if (item.length && expand_item(item, hosts, err) < 0)
            return error_prefix(err, "host list \"%.*s\"", TEXT_ARG(list));
    }
    return 0;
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
