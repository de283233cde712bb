/* config_shape.h - what is checked of a configuration's YAML before it is loaded. */
#ifndef GPUREAP_MODEL_CONFIG_SHAPE_H
#define GPUREAP_MODEL_CONFIG_SHAPE_H

#include <yaml.h>

#include "base/error.h"
#include "base/map.h"

enum { CONFIG_MOST_DEPTH = 16 };

/* All zeros to begin with. */
struct config_shape {
    int depth, documents, anchor_count;
    size_t bytes;       /* Of what has been read, with each alias written out. */
    struct map anchors; /* To the bytes that each stands for. */
    struct {
        size_t *anchored, bytes_before;
    } open[CONFIG_MOST_DEPTH];
};

/* Takes each event in turn. libyaml's time grows with the square of the depth, and of the number of
 * anchors; and what an alias stands for is read again each time. */
int config_shape_check(struct config_shape *s, const yaml_event_t *event, struct error *err);
void config_shape_release(struct config_shape *s);

#endif
