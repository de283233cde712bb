#include "base/tree.h"

#include "base/alloc.h"

enum { MOST_DEPTH = 100 };

/* yajl frees a tree by recursion, so a deep one would overflow the stack. A value follows each
 * comma, and each opening but that of an empty pair. */
static int check_size(struct text json, struct error *err)
{
    int64_t depth = 0, values = 1;
    bool quoted = false;
    for (size_t i = 0; i < json.length && depth <= MOST_DEPTH; i++) {
        char c = json.at[i];
        if (quoted && c == '\\') {
            i++;
        } else if (c == '"') {
            quoted = !quoted;
        } else if (!quoted) {
            bool opens = c == '[' || c == '{', closes = c == ']' || c == '}';
            depth += opens - closes;
            values += (opens || c == ',') - (closes && i && strchr("[{", json.at[i - 1]));
        }
    }
    if (depth > MOST_DEPTH)
        return error_set(err, "JSON nested more than %d deep", MOST_DEPTH);
    if (values <= LIMIT_TREE_VALUES)
        return 0;
    return depth
               ? error_set(err, "not valid JSON: it is cut short")
               : error_set(err, "a JSON object is past the limit of %d values", LIMIT_TREE_VALUES);
}

yajl_val tree_parse(struct text json, struct error *err)
{
    if (check_size(json, err) < 0)
        return NULL;
    char problem[256] = "", *copy = alloc_string(json.length ? json.at : "", json.length);
    yajl_val root = yajl_tree_parse(copy, problem, sizeof problem);
    free(copy);
    /* Later lines quote the document, which may hold a secret. */
    if (!root)
        error_set(err, "not valid JSON: %.*s", (int)strcspn(problem, "\n"), problem);
    return root;
}

static yajl_val find_member(yajl_val object, struct text key)
{
    for (size_t i = 0; YAJL_IS_OBJECT(object) && i < object->u.object.len; i++)
        if (text_equal(text_of(object->u.object.keys[i]), key))
            return object->u.object.values[i];
    return NULL;
}

yajl_val tree_member(yajl_val object, const char *key)
{
    return find_member(object, text_of(key));
}

yajl_val tree_at(yajl_val root, const char *path)
{
    for (struct text rest = text_of(path); root && rest.length;)
        root = find_member(root, text_cut(&rest, '.'));
    return root;
}

const char *tree_text(yajl_val value)
{
    if (YAJL_IS_NUMBER(value))
        return value->u.number.r;
    return YAJL_IS_STRING(value) && value->u.string[0] ? value->u.string : NULL;
}

size_t tree_length(yajl_val array)
{
    return YAJL_IS_ARRAY(array) ? array->u.array.len : 0;
}

yajl_val tree_item(yajl_val array, size_t i)
{
    return i < tree_length(array) ? array->u.array.values[i] : NULL;
}
