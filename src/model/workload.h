/* workload.h - what one would stop, whose it is, and what became of its GPU time. */
#ifndef GPUREAP_MODEL_WORKLOAD_H
#define GPUREAP_MODEL_WORKLOAD_H

#include "model/peak.h"
#include "model/settings.h"
#include "model/trace.h"
#include "model/training.h"
#include "model/usage.h"
#include "model/vitals.h"

enum hold_kind {
    HOLD_INFERRED,
    HOLD_DECLARED,
    HOLD_POD,
    HOLD_JOB,
    HOLD_RESERVATION,
    HOLD_LEASE,
    HOLD_PROCESS, /* With its workers. These two are as the agent finds them. */
    HOLD_CONTAINER,
    HOLD_COUNT
};

static inline bool hold_is_on_host(enum hold_kind hold)
{
    return hold == HOLD_PROCESS || hold == HOLD_CONTAINER;
}

/* How its GPUs were found, the surest first. */
enum link {
    LINK_NONE, /* Nobody is named, or nothing was looked for. */
    LINK_LABEL,
    LINK_DEVICE, /* By UUID or minor number. */
    LINK_WHOLE_NODE,
    LINK_INDEX, /* The scheduler's numbering was taken for the driver's. */
    LINK_MEMORY,
    LINK_CANDIDATES,
    LINK_COUNT
};

enum class_source {
    CLASS_BY_DEFAULT,
    CLASS_BY_LABEL,
    CLASS_BY_COMMENT,
    CLASS_BY_RULE,
    CLASS_BY_FLAG,
    CLASS_BY_GUESS,
    CLASS_SOURCE_COUNT
};

extern const char *const hold_names[HOLD_COUNT];
extern const char *const link_names[LINK_COUNT]; /* NULL for LINK_NONE. */
extern const char *const class_source_names[CLASS_SOURCE_COUNT];

/* Only such a link may notify or bill anyone. */
static inline bool link_is_certain(enum link link)
{
    return link >= LINK_LABEL && link <= LINK_WHOLE_NODE;
}

static inline bool class_is_declared(enum class_source source)
{
    return source != CLASS_BY_DEFAULT && source != CLASS_BY_GUESS;
}

/* What bears on stopping a workload. What is not known is 0 or NULL. */
struct terms {
    const char *unit,
        *unit_uid;      /* Its newest pod or job that a scheduler said runs; or its process. */
    int64_t started_ms; /* Of its newest. */
    int64_t expires_ms; /* When its scheduler would end that anyway. */
    int64_t estimate_ms, exempt_until_ms; /* By its own word, as are the rest. */
    const char *exempt_reason;
    bool checkpoints;
    bool is_multisite; /* So there may be more of it than is in sight. */
};

/* A workload's time on one device. */
struct stake {
    size_t device;
    int64_t verdict_ms[VERDICT_COUNT];
    struct cost waste;
};

/* What only a stream needs to know of a workload, at the end of a window. */
struct standing {
    int64_t id;        /* 0 if the window has nothing to say of it. */
    uint64_t identity; /* A hash of what tells it from others of its name. */
    const char *contact;
    bool live;
    int64_t idle_since_ms, idle_ms; /* The latter is 0 unless all of it is idle. */
};

/* Text belongs to the audit, and is NULL if not known. */
struct workload {
    const char *id, *name, *cluster, *namespace;
    const char *owner_kind, *title; /* "Deployment"; a job's name. */
    const char *tenant, *owner, *team, *project, *cost_centre;
    bool tenant_is_local; /* It is a namespace or account, which another cluster may have too. */
    bool leased;          /* A lease decided its tenant. */
    enum hold_kind hold;
    enum link link;
    enum workload_class class;
    enum class_source class_source;
    const char *class_reason;
    bool unmeasured;            /* It held GPUs, and no telemetry tells of them. */
    bool shared;                /* A GPU's readings were others' too. */
    bool has_requests;          /* Request counters are tied to it. */
    double requests;            /* That they counted; NAN if its part is not known. */
    int64_t ownerless_ms;       /* Since when its owner has been gone; or TIME_NEVER. */
    int64_t claimed_ms;         /* GPU time in the period, by the scheduler's account. */
    ARRAY(size_t) candidates;   /* Devices that it may have had. */
    ARRAY(const char *) may_be; /* For an inferred hold: the workloads that it may belong to. */

    ARRAY(struct training *) trainings; /* The fullest first. */
    double parameters;                  /* Of its model, by its label or the flag; or 0. */
    bool spans_sites;                   /* So that it has no one cluster. */
    struct moments work;                /* Of its time at work. */
    const struct peak *peak;            /* Of its GPUs, if they are all whole and alike. */

    double gpus;          /* The most that it held at once. */
    enum verdict verdict; /* Its latest. */
    int64_t since_ms, until_ms, verdict_until_ms;
    int64_t verdict_ms[VERDICT_COUNT];
    int xid_events;
    ARRAY(struct stake) stakes;
    size_t first_finding, finding_count; /* In time order. */
    struct trace *trace;                 /* Only if it was asked for. */
    struct standing standing;
    struct terms terms;
};

void workload_release(struct workload *w);

#endif
