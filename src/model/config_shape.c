#include "model/config_shape.h"

#include "base/alloc.h"

enum { MOST_ANCHORS = 1000, MOST_EXPANDED_BYTES = 4 << 20 };

/* Where the size of what it names is kept; NULL if there is no anchor. */
static size_t *note_anchor(struct config_shape *s, const yaml_char_t *name)
{
    if (!name)
        return NULL;
    struct map_entry *entry = map_put(&s->anchors, text_of((const char *)name));
    s->anchor_count++;
    return entry->value = entry->value ? entry->value : alloc_zeroed(1, sizeof(size_t));
}

static void add_bytes(struct config_shape *s, size_t *anchored, size_t bytes)
{
    s->bytes += bytes;
    if (anchored)
        *anchored = bytes;
}

static int open_level(struct config_shape *s, const yaml_char_t *anchor, struct error *err)
{
    if (s->depth == CONFIG_MOST_DEPTH)
        return error_set(err, "nested more than %d deep", CONFIG_MOST_DEPTH);
    s->open[s->depth].anchored = note_anchor(s, anchor);
    s->open[s->depth++].bytes_before = s->bytes++;
    return 0;
}

static int measure(struct config_shape *s, const yaml_event_t *e, struct error *err)
{
    const size_t *named;
    switch (e->type) {
    case YAML_MAPPING_START_EVENT:
        return open_level(s, e->data.mapping_start.anchor, err);
    case YAML_SEQUENCE_START_EVENT:
        return open_level(s, e->data.sequence_start.anchor, err);
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        if (s->open[--s->depth].anchored)
            *s->open[s->depth].anchored = s->bytes - s->open[s->depth].bytes_before;
        return 0;
    case YAML_SCALAR_EVENT:
        add_bytes(s, note_anchor(s, e->data.scalar.anchor), e->data.scalar.length + 1);
        return 0;
    case YAML_ALIAS_EVENT:
        named = map_get(&s->anchors, text_of((const char *)e->data.alias.anchor));
        if (named && !*named)
            return error_set(err, "an alias is inside what it stands for");
        s->bytes += named ? *named : 0;
        return 0;
    default:
        s->documents += e->type == YAML_DOCUMENT_START_EVENT;
        return 0;
    }
}

int config_shape_check(struct config_shape *s, const yaml_event_t *event, struct error *err)
{
    int rc = measure(s, event, err);
    if (s->documents > 1 && s->depth > 0)
        rc = error_set(err, "a second YAML document; keep the settings in one");
    else if (s->anchor_count > MOST_ANCHORS)
        rc = error_set(err, "more anchors than the limit of %d", MOST_ANCHORS);
    else if (s->bytes > MOST_EXPANDED_BYTES)
        rc = error_set(err, "with its aliases written out, it is past the limit of 4 MiB");
    return rc < 0 ? error_prefix(err, "line %zu", event->start_mark.line + 1) : 0;
}

void config_shape_release(struct config_shape *s)
{
    map_release(&s->anchors, free);
}
