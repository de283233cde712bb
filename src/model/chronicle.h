/* chronicle.h - the course of the series that tell of no GPU: request counters, training
 * metrics and kube-state-metrics. Each is kept as stretches in which it stood still or kept
 * changing. */
#ifndef GPUREAP_MODEL_CHRONICLE_H
#define GPUREAP_MODEL_CHRONICLE_H

#include "base/map.h"
#include "base/span.h"
#include "model/course.h"
#include "model/settings.h"

/* Samples further apart than this leave the time between them unknown. */
#define CHRONICLE_MOST_GAP_MS (5 * MINUTE_MS + 30 * SECOND_MS)

struct stretch {
    int64_t first_ms, last_ms; /* Of its first and last samples. */
    double first, last;
    double rise;  /* As a counter, across resets. */
    bool changes; /* Each sample differs from the one before. Otherwise none does. */
};

struct series_label {
    const char *name, *value;
};

struct chronicle_series {
    const char *name;
    size_t label_count;
    struct series_label *labels;
    /* In time order once the chronicle is sealed. Neighbours with no gap between them share a
     * sample. None if only its labels were read, or its samples have no time. */
    ARRAY(struct stretch) stretches;
    /* With a role, a short rest between changes may count as changing. A loss's stretches are of 1
     * where it is not finite, else 0. A transfer changes when it passes 1 MB a second. The other
     * gauges but the step have no stretches. */
    enum gauge_role role;
    struct course course; /* Of a gauge, but for a transfer. */
    int64_t told_ms;      /* In a stream: when a source last told of it. */
};

/* All zeros is empty. Not thread-safe. */
struct chronicle {
    ARRAY(struct chronicle_series *) series;
    struct map by_key, strings;
    size_t key_bytes;
    const struct settings *settings; /* Optional. Names more gauges. */
};

/* The series, added if it is new. Its key is its name, then each label's name and value, each
 * ended by a NUL. */
struct chronicle_series *chronicle_series(struct chronicle *c, struct text key);
/* Samples may come in any order and more than once, and take least room in time order. */
void chronicle_add(struct chronicle_series *s, int64_t time_ms, double value);
/* For a stream's series, whose stretches are in order. The points are too. Those in a time that it
 * knows already are passed over, so that none counts twice. */
void chronicle_add_news(struct chronicle_series *s, const struct point *points, size_t count,
                        int64_t now_ms);
void chronicle_seal(struct chronicle *c);
void chronicle_release(struct chronicle *c);

/* The value of the first of `names`, parted by '|', that the series has; else NULL. Equal text has
 * one address. */
const char *chronicle_label(const struct chronicle_series *s, const char *names);

#endif
