/* cast.h - everyone who holds GPUs, and when each has which device. A member is one pod or one run
 * of a job; a group is the workload that members roll up to. */
#ifndef GPUREAP_ENGINE_CAST_H
#define GPUREAP_ENGINE_CAST_H

#include "base/arena.h"
#include "engine/holders.h"
#include "engine/stray.h"
#include "engine/traffic.h"
#include "model/roster.h"

#define NO_MEMBER UINT32_MAX
/* A whole device, in parts that any likely number of sharers divides. */
#define WHOLE_SHARE 720720

/* From this time on, the group should be seen on this many devices. */
struct need {
    int64_t from_ms;
    int devices;
    double gpus;
};

struct group {
    struct workload workload;  /* Its names, as a pattern for the audit's. */
    const struct claim *claim; /* The latest; or NULL if only labels tell of it. */
    const char *account, *partition, *lease_tenant;
    struct span time;
    ARRAY(struct need) needs; /* Changes at first, and levels once the cast is settled. */
    struct traffic *traffic;  /* What proxies saw; or NULL. */
    bool straddles_leases;    /* So that it has no one tenant. */
    uint32_t earlier;         /* The group of the same name before it, plus one; or 0. */
    bool counts_requests;     /* Some member has counters of its own. */
    bool has_counter;         /* One of those is more than a gauge. */
    ARRAY(uint32_t) members;
};

struct member {
    uint32_t group;
    const struct claim *claim; /* Or NULL. */
    const char *unit;          /* The pod's name, the job's id, or a process's host and name. */
    const char *uid;           /* A pod's; or NULL. */
    struct span time;
    struct traffic *traffic; /* Its own counters; or NULL. */
    struct traffic *sidecar; /* What a proxy saw go to this pod; or NULL. */
};

/* In order of rank. */
enum tenure_kind {
    TENURE_LABELLED, /* Holds only while the device's samples carry `label`. */
    TENURE_PLACED,
    TENURE_DOUBTED, /* The member may have this device, or another of its host's. */
    TENURE_RESERVED,
    TENURE_LEASED,
};

struct tenure {
    struct span time;
    enum tenure_kind kind;
    uint32_t member, label;
    int32_t share; /* Of WHOLE_SHARE, if the scheduler gave it only a part; else 0. */
};

typedef ARRAY(struct tenure) tenure_list;

struct cast_device {
    tenure_list tenures;     /* By start, once the cast is settled. */
    span_list outages;       /* While nobody was still running there. */
    struct traffic *traffic; /* For whoever holds it, where the counters can be nobody else's. */
    struct traffic *nearby;  /* Of its host's servers, for a holder that is no pod or job. */
};

struct cast {
    ARRAY(struct group) groups;
    ARRAY(struct member) members;
    struct cast_device *devices; /* As many as the audit's. */
    size_t device_count;
    ARRAY(struct traffic *) traffics;
    struct strays strays;
    struct arena amended; /* Shallow copies of the claims whose ends linking changed. */
    struct map groups_by_id, members_by_key;
    struct buffer id;
};

/* Who a member is. With a claim, `holder` may be NULL. A member that has only a holder joins the
 * workload of `sibling`, if that is given. */
struct casting {
    const struct claim *claim, *sibling;
    const struct holder *holder;
    const char *cluster, *lease_tenant;
    const struct device *leased; /* A lease is a workload for each GPU. */
};

/* The member, added with its group if it is new. */
uint32_t cast_member(struct cast *c, struct casting who, struct audit *audit);

static inline struct group *cast_group_of(const struct cast *c, uint32_t member)
{
    return &c->groups.items[c->members.items[member].group];
}

/* Whether its pods are all alike, with no leader or head among them. */
static inline bool group_is_of_replicas(const struct group *g)
{
    return text_is_any(text_of(g->workload.owner_kind), "Deployment|ReplicaSet|Rollout|DaemonSet");
}

/* Notes that the member has so many devices, which are so many GPUs, for that time. */
void cast_add_need(struct cast *c, uint32_t member, struct span time, int devices, double gpus);
/* Widens the member's time, and its group's. */
void cast_extend(struct cast *c, uint32_t member, struct span time);
/* Call once all is added. */
void cast_settle(struct cast *c, struct audit *audit);
void cast_release(struct cast *c);

/* The name under which the parts of one job, in several clusters, are judged whole; or empty. */
struct text cast_multisite_name(const struct claim *claim);

#endif
