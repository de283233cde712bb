/* sample.h - how readers hand samples to the engine. */
#ifndef GPUREAP_MODEL_SAMPLE_H
#define GPUREAP_MODEL_SAMPLE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/instant.h"
#include "model/signal.h"

enum label {
    /* Which device. */
    LABEL_UUID,
    LABEL_SERIAL,
    LABEL_HOST,
    LABEL_INDEX,
    LABEL_BUS,
    LABEL_INSTANCE, /* A MIG slice or an AMD partition of that GPU. */
    LABEL_ORIGIN,   /* The host that the file's path suggests, for input that names none. */
    /* What it is. */
    LABEL_MODEL,
    LABEL_PROFILE,
    LABEL_DISPLAY,
    LABEL_MINOR,   /* Its number in /dev, which is how schedulers count. */
    LABEL_REPLICA, /* Which of several servers scraped it. */
    LABEL_ADDRESS, /* Its exporter's, where another label names the host. */
    /* Who holds it. */
    LABEL_CLUSTER,
    LABEL_NAMESPACE,
    LABEL_POD,
    LABEL_POD_UID,
    LABEL_JOB,
    LABEL_USER,
    LABEL_ACCOUNT,
    LABEL_PARTITION,
    LABEL_EXPORTER_POD, /* A pod known to be the exporter, which holds nothing. */
    /* The agent's: see model/agent_names.h. Keys store these numbers, so new ones go last. */
    LABEL_HOLDER,
    LABEL_HOLDER_KIND,
    LABEL_HOLDER_ID,
    LABEL_HOLDER_STARTED,
    LABEL_ASIDE, /* One of the two below: the samples are no readings of their signal. */
    LABEL_COUNT
};

#define ASIDE_PEAK "peak" /* They only raise the peak of the device's activity. */
#define ASIDE_ROLL "roll" /* They only say who holds the device. */

/* Empty text is an absent label. */
struct labels {
    struct text of[LABEL_COUNT];
};

static inline bool labels_name_device(const struct labels *l)
{
    return l->of[LABEL_UUID].length || l->of[LABEL_SERIAL].length || l->of[LABEL_INDEX].length ||
           l->of[LABEL_BUS].length;
}

/* Appends bytes that are equal only for equal labels. */
void labels_key(const struct labels *labels, struct buffer *key);

/* The labels of such a key, borrowed from it. */
struct labels labels_of_key(struct text key);

#define LIMIT_LABEL_BYTES 1024
#define LIMIT_DEVICES 100000
#define LIMIT_SERIES 2000000
#define LIMIT_SERIES_BYTES (1 << 30)
#define LIMIT_SPAN_YEARS 10

/* Refuses a label past the limit. */
int labels_check(const struct labels *labels, struct error *err);

/* A batch is a run of words. Each sample takes its series' handle, its time (TIME_NONE if it has
 * none), and one value for each of the series' signals, in their order. */
enum { SAMPLE_HEAD_WORDS = 2, SAMPLE_MOST_WORDS = SAMPLE_HEAD_WORDS + SIGNAL_COUNT };

/* One reader's way into the engine, used by one thread at a time. Samples may come in any order,
 * and are cheapest in time order within each series. They count only once committed. */
struct sink {
    /* A handle that lasts until `forget`; -1 past a limit. */
    int (*series)(struct sink *s, const struct labels *labels, signal_set signals,
                  struct error *err);
    void (*add)(struct sink *s, const int64_t *words, size_t count);
    /* Samples for the chronicle, under a key as chronicle_series takes. There may be none. */
    void (*note)(struct sink *s, struct text key, const struct point *points, size_t count);
    /* Forgets what was added since the last commit. */
    void (*discard)(struct sink *s);
    /* Quick, so that readers can take turns at it. */
    int (*commit)(struct sink *s, struct error *err);
    /* The slow part of a commit, which others need not wait for. Follows each commit. */
    int (*settle)(struct sink *s, struct error *err);
    /* Ends all handles, so that series that have ended take no room. Only after a commit. */
    void (*forget)(struct sink *s);
};

#endif
