/* roster.h - what schedulers and leases say: who was given which GPUs, who waited for some, and
 * which hosts were out of service. All text is the roster's own, from roster_keep, so equal text
 * has one address; what is not known is NULL. */
#ifndef GPUREAP_MODEL_ROSTER_H
#define GPUREAP_MODEL_ROSTER_H

#include "base/map.h"
#include "base/span.h"
#include "model/checks.h"
#include "model/journal.h"

/* No roster has the last: a process or a container is only ever the target of an action. */
enum claim_kind { CLAIM_JOB, CLAIM_POD, CLAIM_RESERVATION, CLAIM_LEASE, CLAIM_PROCESS };

/* A claim's part of one host, or one GPU by its UUID. */
struct placement {
    const char *host, *uuid;
    /* In the scheduler's own units: GPUs, MIG slices, or turns on a time-sliced GPU. 0 if it is not
     * known how a job's GPUs were spread over its hosts. */
    int count;
    bool whole_host; /* All of its GPUs, however many. */
    /* Bits for the devices, by minor number as in Slurm's IDX, or by name as in DRA's "gpu-3". */
    uint64_t indices;
    const char *profile; /* "1g.10gb", if the units are MIG slices and the claim says so. */
    int sharers;         /* How many claims split each unit, if the claim says so; else 0. */
};

/* A label or annotation. Keys are compared with all punctuation alike, as Prometheus spells them.
 */
struct tag {
    const char *key, *value;
};

/* One unbroken allocation: one run of a job, one pod, one reservation or one lease. */
struct claim {
    enum claim_kind kind;
    const char *cluster;
    /* What telemetry calls it: the raw job id as in SLURM_JOB_ID, or the pod's name. */
    const char *unit, *unit_uid;
    /* The workload that it is part of: "4711", "4711_3" for an array's task, the leader's id for a
     * heterogeneous job; the top owner's name, or the pod's if it has none. */
    const char *name;
    const char *owner_kind; /* Of the top owner: "Deployment". NULL for a bare pod. */
    const char *namespace, *user, *account, *partition;
    const char *title, *comment,
        *image;         /* A job's name and comment; a pod's GPU container's image. */
    const char *tenant; /* A lease's. */
    /* Where its log is: a job's files; the API server that listed a pod, and its GPU container. */
    const char *output, *errors, *server, *container;
    bool interactive;
    struct span time; /* It ends at TIME_NEVER while it lasts. */
    /* If later than its end: nothing recorded that end, and it may have held on until this time. */
    int64_t may_last_ms;
    /* It may have ended at any moment of its time, so only a label shows that it held. */
    bool hides_end;
    bool is_live;       /* A scheduler that was asked during this audit told of it. */
    int64_t limit_ms;   /* When a running job was due to be stopped; 0 if not known. */
    int64_t created_ms; /* Of the workload; 0 if not known. */
    int count;          /* Units over all its placements; 0 if not known. */
    ARRAY(struct placement) placements;
    ARRAY(struct tag)
    tags; /* The first with a key wins: the pod's, its owners', its namespace's. */
    ARRAY(const char *) services; /* The Services that select the pod. */
};

/* A scheduler takes this long to start work even when GPUs are free. */
#define QUEUED_AFTER_MS (2 * MINUTE_MS)

/* A job or pod that could have run, but for want of GPUs. */
struct wait {
    const char *cluster, *name, *tenant, *user;
    int count;
    struct span time;
};

/* What a node's units were until it was divided in another way. The members are as a node's. */
struct past_units {
    int64_t until_ms;
    int gpus, capacity, replicas;
    const char *profile;
};

typedef ARRAY(struct past_units) past_units_list;

struct node {
    const char *cluster, *name;
    const char *alias;    /* Another name that telemetry may know it by. */
    int gpus;             /* Physical; 0 if not known. */
    int capacity;         /* In the scheduler's units; 0 if not known. */
    int replicas;         /* Turns on each time-sliced GPU; 0 if not known. */
    const char *profile;  /* Set if each plain unit is a MIG slice of this size. */
    int cpus;             /* 0 if not known. */
    uint64_t allocated;   /* As a placement's indices: the GPUs given out when it was looked at. */
    span_list outages;    /* Down, drained, cordoned or under maintenance. */
    const char *reason;   /* For the latest outage. */
    past_units_list past; /* The earliest first. */
    /* For Slurm, until it is settled: the outages whose ends accounting recorded, and those that
     * still lasted when a file was saved. */
    span_list ended_events, saved_outages;
};

/* What a scheduler has read but cannot settle until it has read everything. */
struct unsettled {
    void *data;
    void (*release)(void *data);
};

/* All zeros is empty. Not thread-safe. */
struct roster {
    ARRAY(struct claim *) claims;
    ARRAY(struct wait) waits;
    ARRAY(struct node *) nodes;
    journal_list journals;
    bool knows_queue;         /* Waiting work was looked for, so that none means none. */
    int64_t sampled_until_ms; /* The end of the GPUs' samples; 0 or less if not known. */
    check_list checks;
    struct unsettled kubernetes;
    string_list warnings;
    struct map strings, claims_by_key, nodes_by_key, waits_by_key;
};

/* A copy that lasts as long as the roster. Empty text gives NULL. */
const char *roster_keep(struct roster *r, struct text text);
/* That copy, if one has been made; else NULL. */
const char *roster_kept(const struct roster *r, struct text text);

/* Takes over the claim's arrays. A claim told twice (by cluster, kind, namespace, unit, and UID or
 * else overlapping time) becomes one: what the first lacks comes from the second, placements that
 * name devices win, as do a recorded end and a user's name over a number. Returns the roster's own.
 */
struct claim *roster_add_claim(struct roster *r, struct claim claim);
/* The claim that this one would be joined to if it were added, or NULL. */
struct claim *roster_find_claim(const struct roster *r, const struct claim *claim);
/* When the next run of the same unit began; TIME_NEVER if there is none. */
int64_t roster_next_start(const struct roster *r, const struct claim *claim);
/* A copy of another roster's claim, with this one's text, to be added or released. */
struct claim roster_copy_claim(struct roster *r, const struct claim *other);
/* One told twice counts once. */
void roster_add_wait(struct roster *r, struct wait wait);
/* The node, added if it is new. Its names are from roster_keep. */
struct node *roster_node(struct roster *r, const char *cluster, const char *name);
void roster_release(struct roster *r);

/* A shallow copy, with the units that it had at that time. */
struct node node_at(const struct node *node, int64_t time_ms);

/* The value of the first tag with that key, or NULL. */
const char *claim_tag(const struct claim *c, struct text key);
/* Each of its own texts in turn, and then NULL. Saved claims rest on the order. */
const char **claim_text(struct claim *c, size_t place);
/* For one that was not added. */
void claim_release(struct claim *c);

#endif
