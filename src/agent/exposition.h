/* exposition.h - a snapshot as metrics, under dcgm-exporter's names wherever it has one. */
#ifndef GPUREAP_AGENT_EXPOSITION_H
#define GPUREAP_AGENT_EXPOSITION_H

#include "agent/monitor.h"
#include "base/buffer.h"

enum exposition_form {
    EXPOSE_PAGE,  /* Prometheus text, as for /metrics. */
    EXPOSE_LOG,   /* The same with times, and no comments. */
    EXPOSE_WRITE, /* The body of a remote write, for which `out` must be empty. */
};

void exposition_write(const struct snapshot *s, enum exposition_form form, struct buffer *out);

#endif
