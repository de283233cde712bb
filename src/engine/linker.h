/* linker.h - what the steps of linking share. */
#ifndef GPUREAP_ENGINE_LINKER_H
#define GPUREAP_ENGINE_LINKER_H

#include "base/arena.h"
#include "engine/link.h"

/* The clocks of a scheduler and an exporter differ, and an exporter's labels lag. */
#define LINK_SLACK_MS (2 * MINUTE_MS)

/* A device whose samples carried a claim's label, the time for which it should be seen, and the
 * part of that for which it was. */
struct labelled {
    size_t device;
    uint32_t member;
    struct span time, seen;
};

struct claim_state {
    const struct claim *claim;
    struct claim_state *namesake; /* The next with the same unit. */
    ARRAY(struct labelled) labelled;
    uint32_t member; /* Set for a reservation. */
};

/* A claim's part of a host, when it is not known which of the GPUs those are. */
struct riddle {
    uint32_t member;
    struct span time;
    int count; /* 0 if not known. */
    uint64_t indices;
    uint64_t minors; /* The GPUs that have those numbers in /dev, as bits by place; or 0. */
    bool divided;    /* It has slices or turns, so a GPU's memory is not its own. */
    bool hides_end;  /* As the claim's. */
    bool may_last;   /* Its end is only where the news of it ends. */
    double gpus;
    /* The answer: bits by place among the host's GPUs. With LINK_CANDIDATES, those it may have. */
    enum link link;
    uint64_t chosen;
};

typedef ARRAY(struct riddle) riddle_list;

struct linker {
    struct cast *cast;
    struct hosts *hosts;
    const struct fleet *fleet;
    const struct roster *roster;
    struct audit *audit;
    struct span period, asked;
    struct claim_state *states; /* One for each of the roster's claims, by start. */
    struct map seen_clusters;   /* The telemetry's name for each of the roster's. */
    struct map riddles;         /* A riddle_list by host. */
    struct map reservations;    /* The claim_state of each one's latest row. */
    struct arena stand_ins;
};

/* In this order: */
void link_overruns(struct linker *l);
void link_leases(struct linker *l);
void link_labels(struct linker *l);
void link_counts(struct linker *l);
void link_places(struct linker *l);
void link_riddles(struct linker *l, int threads);
void link_tenants(struct linker *l);
void link_presumed_ends(struct linker *l);

/* The lease's tenant, if only that keeps a workload apart from another tenant's of the same name.
 * `claim` may be NULL. */
const char *linker_lease_scope(const struct linker *l, const struct claim *claim, size_t device,
                               int64_t time_ms);
/* The host's node as it was when the claim began; all zeros if there is none. */
struct node linker_node(const struct linker *l, const struct claim *claim, const char *host);
/* How many GPUs the host's telemetry suggests. */
int linker_count_seen(const struct linker *l, const struct host *host);
int linker_count_slices(const struct linker *l, const struct host *host);
/* The claim's cluster, by the telemetry's name for it if there is one. */
const char *linker_cluster(struct linker *l, const struct claim *claim);
/* How many turns a GPU of the placement is split into; 1 if it is not shared. */
int linker_turns(struct linker *l, const struct claim *claim, const struct placement *p);
/* Counts GPUs as linked in that way, or as unmeasured for LINK_NONE. */
void linker_count(struct linker *l, uint32_t member, struct span time, double gpus, enum link link);

/* Whether the claim belongs in this audit. */
bool linker_concerns(const struct linker *l, const struct claim *claim);

#endif
