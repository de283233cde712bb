/* outline.h - reads a JSON object whose long lists would not fit in memory as one tree. */
#ifndef GPUREAP_BASE_OUTLINE_H
#define GPUREAP_BASE_OUTLINE_H

#include "base/tree.h"

/* As tree_parse, but the object's arrays under `keys` come out empty. lists[i] becomes the part of
 * `json` that was inside the i-th, which has not been checked yet. */
yajl_val outline_parse(struct text json, const char *const *keys, size_t count, struct text *lists,
                       struct error *err);

/* Takes the next item off such a list. */
struct text outline_take_item(struct text *list);

#endif
