/* metric_writer.h - writes series in each of the agent's forms. A metric's must come together. */
#ifndef GPUREAP_AGENT_METRIC_WRITER_H
#define GPUREAP_AGENT_METRIC_WRITER_H

#include "agent/exposition.h"

struct metric_name {
    const char *name, *type, *help;
};

/* Set the first three, and leave the rest zero. */
struct metric_writer {
    enum exposition_form form;
    int64_t time_ms;
    struct buffer *out;
    struct buffer labels; /* Of the next series: each name and value, ended by a NUL. */
    const char *latest;   /* The metric before. */
    struct buffer key, scratch, unpacked;
};

/* An empty value, or a negative number, is no label. */
void metric_label(struct metric_writer *w, const char *name, const char *value);
void metric_label_number(struct metric_writer *w, const char *name, int64_t value);
/* Uses up the labels. NaN is missing, and gives no series. */
void metric_put(struct metric_writer *w, const struct metric_name *m, double value);
void metric_writer_finish(struct metric_writer *w);

#endif
