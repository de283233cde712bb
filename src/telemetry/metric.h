/* metric.h - the metric and label names of dcgm-exporter, AMD's exporter and nvidia_gpu_exporter.
 */
#ifndef GPUREAP_TELEMETRY_METRIC_H
#define GPUREAP_TELEMETRY_METRIC_H

#include "model/settings.h"
#include "net/series.h"
#include "telemetry/field.h"

/* FIELD_SIGNAL, FIELD_LABEL for a metric that only describes the GPU, or FIELD_NONE. */
struct field metric_field(struct text name);

/* Whether the name could be one of those exporters', used by us or not. */
bool metric_is_of_gpu(struct text name);

/* The exporter of a metric that we use; NULL for any other. */
const char *metric_exporter(struct text name);
/* Whether it belongs in the chronicle: a request counter, a gauge of progress, or one of
 * kube-state-metrics that we use.
 */
bool metric_is_noted(const struct settings *settings, struct text name);
/* Before DCGM 4.7, these could hold 0 to 100. Labels may follow the name. */
bool metric_is_device_ratio(struct text series);
/* Such a reading, as a fraction. Hosts may differ, but percents are whole numbers, so what most
 * readings are decides only what could be either. */
static inline double metric_as_fraction(double raw, bool most_are_percent)
{
    bool is_whole = raw >= 1 && raw <= 100 && raw == (int)raw;
    return (raw >= 1 && most_are_percent) || (raw > 1 && is_whole) ? raw / 100 : raw;
}
/* The highest reading that is possible. A MIG slice's ratios can pass 1. */
int64_t metric_most(unsigned signal, const struct labels *labels);

struct metric_series {
    struct field field;
    struct labels labels; /* Borrowed from the text that was parsed, or from `unescaped`. */
    struct buffer unescaped;
};

/* The length of the NAME or NAME{LABELS} that t starts with; 0 if it is not well formed. */
size_t metric_series_length(struct text t);

/* Reads a whole NAME{LABELS}; the name may instead be the label __name__. Zero *out before its
 * first use, and release out->unescaped after its last. */
bool metric_series_parse(struct text t, struct metric_series *out);

/* The same from a series' key, which the labels are borrowed from. */
void metric_series_of_key(struct text key, struct metric_series *out);
/* The key of a whole NAME{LABELS} that is well formed, borrowed from *key. */
struct text metric_series_key(struct text t, struct series_key *key, struct buffer *unescaped);

/* The host of "node1:9400". */
struct text metric_without_port(struct text address);

/* Drops the pod labels if they name the exporter itself, as Prometheus adds them to every series.
 */
void metric_disown_exporter(struct labels *labels);

#endif
