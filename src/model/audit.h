/* audit.h - the result of an audit: what the engine fills and the reports read. */
#ifndef GPUREAP_MODEL_AUDIT_H
#define GPUREAP_MODEL_AUDIT_H

#include "base/map.h"
#include "model/docket.h"
#include "model/episode.h"
#include "model/input.h"
#include "model/peak.h"
#include "model/settings.h"
#include "model/signal.h"
#include "model/staff.h"
#include "model/timeline.h"
#include "model/workload.h"

#define NOT_KNOWN (-1)
/* The weight in a mean of a sample that stands for no time: enough only if there is no other. */
#define LONE_SAMPLE_MS 1e-9

/* What one look at a device shows, with no claim about how long it has been so. */
enum look { LOOK_UNKNOWN, LOOK_BUSY, LOOK_HELD_IDLE, LOOK_IDLE, LOOK_EMPTY, LOOK_COUNT };

extern const char *const look_names[LOOK_COUNT];

/* Ways in which telemetry was not to be believed. */
enum fault {
    FAULT_FROZEN,
    FAULT_LATCHED,
    FAULT_PROFILING_STUCK,
    FAULT_UTIL_STUCK,
    FAULT_CONTRADICTION,
    FAULT_COUNT
};

struct xid_event {
    int64_t at_ms;
    int code;
};

enum { MOST_XID_EVENTS = 100 };

/* A GPU, or a slice of one. Text that is not known is NULL, and a number NOT_KNOWN. */
struct device {
    const char *id, *name, *host, *model, *instance, *profile, *cluster;
    const char *address; /* At which its exporter was scraped, if that is not `host`. */
    int index, minor;
    bool is_amd, is_nvidia, has_display, drives_no_display;
    bool is_die, shares_card_with_next; /* See engine/dies.h. */
    size_t gpu; /* The place of its whole GPU among the devices; its slices follow that. */
    size_t slice_count;
    bool listed; /* False for a GPU that is only ever seen as its slices. */
    struct gpu_spec spec;
    const struct peak *peak; /* Or NULL. */

    signal_set signals;
    double util_area, util_ms;
    int32_t max_memory_mib, memory_total_mib;
    struct usage usage;
    int64_t verdict_ms[VERDICT_COUNT];
    int64_t fault_slots[FAULT_COUNT];
    ARRAY(struct xid_event) xids;
    struct {
        enum look look;
        int32_t util, memory_mib, power;
    } latest;
    struct span seen; /* In a stream: from its first sample to its last. */
};

static inline bool device_may_drive_display(const struct device *d)
{
    return d->has_display || ((d->spec.desktop || !d->model) && !d->drives_no_display);
}

/* Why requests leave a finding no more than a suspect. */
enum caution_kind {
    CAUTION_NONE,
    CAUTION_LONE_GAUGE,    /* Only a gauge of requests in flight speaks of a hang. */
    CAUTION_WHOLE_COUNT,   /* Nothing counts the requests of this replica apart. */
    CAUTION_STRAY_COUNTER, /* A counter that rose, and is tied to nobody, may be its own. */
};

struct caution {
    enum caution_kind why;
    const char *counter; /* The stray one. */
};

struct finding {
    size_t workload;
    enum cause cause;
    struct episode episode;
    bool resumed, ongoing;
    bool desktop; /* Held back from zombie, since the memory may be a desktop's. */
    struct caution caution;
    const char *successor; /* The id of the workload that superseded it. */
    struct cost cost;
    int64_t waited_ms; /* Of its GPU time: while other work waited for GPUs. */
    ARRAY(size_t) devices;
    struct sketch sketch;
    struct symptoms symptoms;
    /* The devices that stopped this long before the rest; with no lead, that did not spin. */
    ARRAY(size_t) first_stopped;
    int64_t first_lead_ms;
    /* In a stream. The latter is when a suspect that goes on so is a zombie; or 0. */
    struct episode_key key;
    int64_t zombie_at_ms;
    const char *spare_units; /* The replicas that are wholly in it, parted by commas; or NULL. */
    int32_t interval_ms;     /* Between its latest samples. */
};

/* Each GPU's time by verdict, in columns of equal length. */
struct heat_map {
    int columns; /* 0: not kept. */
    int64_t column_ms;
    struct heat_cell {
        float known_ms, verdict_ms[VERDICT_COUNT];
    } * cells; /* By device, then column. Slices count towards their GPU. */
};

struct audit {
    const struct settings *settings;
    const char *simulation;    /* Says how the data was simulated; NULL for real data. */
    const struct staff *staff; /* NULL if it is not known who is here. */
    const char *explained;     /* Workloads of this name get a trace. Optional. */
    int64_t from_ms, to_ms;    /* TIME_NONE if no sample has a time. */
    struct input_report input;
    /* Set by the caller for a ledger. Then nothing is sorted or added up, and in a stream the hours
     * are only those that the window booked. */
    struct docket *docket;

    size_t gpus;
    ARRAY(struct device) devices;
    ARRAY(struct workload) workloads; /* By id. */
    ARRAY(struct finding) findings;   /* By workload. */
    ARRAY(struct training) trainings; /* Their journals are the roster's. */
    struct usage usage;
    int64_t verdict_ms[VERDICT_COUNT];
    struct cost costs[VERDICT_COUNT]; /* Of the verdicts that make findings. */
    /* GPU time that schedulers and leases gave out, by how it was linked. LINK_NONE is unmeasured.
     */
    int64_t claimed_ms[LINK_COUNT];
    bool knows_queue;
    ARRAY(struct wait) waiting; /* Still, and longest first. */
    size_t refused_classes;
    string_list filters; /* If there are any, the totals are those of the workloads that passed. */
    struct heat_map heat;
    struct map strings;
};

/* A copy that lasts as long as the audit. NULL stays NULL. */
const char *audit_keep(struct audit *a, const char *text);
/* Sorts the workloads and findings, and adds up the totals. */
void audit_finish(struct audit *a);
void audit_release(struct audit *a);

/* Where judging starts. In a stream, the time before it was judged by earlier windows. */
static inline int64_t audit_judged_from_ms(const struct audit *a)
{
    return a->docket ? a->docket->time.from_ms : a->from_ms;
}

/* A stream remembers the series of a workload for some time after its end. */
static inline bool audit_has_passed(const struct audit *a, int64_t time_ms)
{
    return a->docket && !a->docket->is_whole && time_ms < a->docket->time.from_ms;
}

int64_t audit_span_ms(const struct audit *a);
/* All the GPU time that has a verdict, unknown included. */
int64_t audit_total_ms(const struct audit *a);
/* GPU time that has a verdict other than unknown. */
int64_t audit_known_ms(const struct audit *a);
/* Too short a time was seen for any verdict that needs time. */
bool audit_is_snapshot(const struct audit *a);
/* In percent; NaN if not known. */
double device_mean_util(const struct device *d);
void finding_release(struct finding *f);
/* Adds it unless it is there. */
void finding_add_device(struct finding *f, size_t device);

/* The findings, worst first. The caller frees the array. */
const struct finding **audit_worst_first(const struct audit *a);

#endif
