#include "base/outline.h"

#include "base/buffer.h"

/* How much comes before the next comma outside brackets. False if they do not all close. */
static bool measure_item(struct text t, size_t *length)
{
    int64_t depth = 0;
    size_t i = 0;
    for (; i < t.length && depth >= 0 && (depth || t.at[i] != ','); i++) {
        char c = t.at[i];
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (c == '"')
            for (i++; i < t.length && t.at[i] != '"'; i++)
                i += t.at[i] == '\\';
    }
    *length = MIN(i, t.length);
    return depth == 0 && i <= t.length;
}

struct text outline_take_item(struct text *list)
{
    struct text item = *list;
    measure_item(*list, &item.length);
    *list = text_after(*list, MIN(item.length + 1, list->length));
    return item;
}

static bool take_inside(struct text *t, char opening, char closing)
{
    *t = text_trim(*t);
    if (t->length < 2 || t->at[0] != opening || t->at[t->length - 1] != closing)
        return false;
    *t = text_trim((struct text){t->at + 1, t->length - 2});
    return true;
}

/* The place among the keys of a member that holds an array, whose inside it gives; else `count`. */
static size_t find_list(struct text member, const char *const *keys, size_t count,
                        struct text *list)
{
    struct text key = text_cut(&member, ':');
    size_t i = 0;
    if (!take_inside(&key, '"', '"') || !take_inside(&member, '[', ']'))
        return count;
    while (i < count && !text_equal(key, text_of(keys[i])))
        i++;
    *list = member;
    return i;
}

yajl_val outline_parse(struct text json, const char *const *keys, size_t count, struct text *lists,
                       struct error *err)
{
    struct buffer outline = {0};
    struct text members = json, list;
    const char *copied = json.at;
    memset(lists, 0, count * sizeof *lists);
    bool is_object = take_inside(&members, '{', '}');
    for (struct text member = members; is_object && members.length; member = members) {
        is_object = measure_item(members, &member.length);
        members = text_after(members, MIN(member.length + 1, members.length));
        size_t i = is_object ? find_list(member, keys, count, &list) : count;
        if (i == count || lists[i].at)
            continue;
        lists[i] = list;
        buffer_add(&outline, copied, (size_t)(list.at - copied));
        copied = list.at + list.length;
    }
    if (outline.length) {
        buffer_add(&outline, copied, (size_t)(json.at + json.length - copied));
        json = (struct text){outline.data, outline.length};
    }
    yajl_val root = tree_parse(json, err);
    buffer_release(&outline);
    return root;
}
