/* tree.h - reads JSON documents as trees. Every lookup accepts NULL, so they can be chained. */
#ifndef GPUREAP_BASE_TREE_H
#define GPUREAP_BASE_TREE_H

#include <stdint.h>
#include <yajl/yajl_tree.h>

#include "base/error.h"
#include "base/text.h"

/* A value takes some 100 bytes of memory, however short its text. */
#define LIMIT_TREE_VALUES 1000000

/* Release the result with yajl_tree_free. NULL if it is not valid JSON, nests over 100 deep, or has
 * too many values. */
yajl_val tree_parse(struct text json, struct error *err);

/* One key, which may hold dots; or a path of keys, as in "spec.nodeName". NULL if absent. */
yajl_val tree_member(yajl_val object, const char *key);
yajl_val tree_at(yajl_val root, const char *path);

/* The text of a string or a number. NULL for anything else, and for an empty string. */
const char *tree_text(yajl_val value);
static inline const char *tree_text_at(yajl_val root, const char *path)
{
    return tree_text(tree_at(root, path));
}

/* Of an array; 0 and NULL for anything else. */
size_t tree_length(yajl_val array);
yajl_val tree_item(yajl_val array, size_t i);

#endif
