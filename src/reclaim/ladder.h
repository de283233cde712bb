/* ladder.h - takes workloads from notice to stop, and back. All its memory is the ledger's table
 * `actions`, so it may be killed at any moment. */
#ifndef GPUREAP_RECLAIM_LADDER_H
#define GPUREAP_RECLAIM_LADDER_H

#include "base/map.h"
#include "ledger/db.h"
#include "reclaim/guard.h"

/* One scheduler to act through. */
struct lever {
    const struct actor_ops *ops;
    void *actor;
    enum scheduler_kind kind;
    const char *cluster; /* NULL if it goes by its own name. */
    const char *name;    /* Tells it from the others, also after a restart. */
    bool is_local;       /* It is no scheduler, and has this machine's processes. */
};

struct surroundings {
    void *context;
    int64_t (*now_ms)(void *context), (*monotonic_ms)(void *context);
    /* The text lasts until the next call. */
    struct glimpse (*glimpse)(void *context, int64_t stream, int64_t workload);
    /* Whether the policy's quality query, for that workload, meets its target. */
    bool (*is_good)(void *context, const char *cluster, const char *namespace, const char *name);
    /* Optional. Whether this instance may act on the stream, throughout the pass. */
    bool (*leads)(void *context, int64_t stream);
    bool shares_clock; /* Something else moves the ledger's steady clock on. */
};

/* For one thread. Set the first five before each pass, and start the rest as zeros. */
struct ladder {
    struct db *db;
    const struct settings *settings;
    const struct guard *guards;
    struct surroundings world;
    ARRAY(struct lever) levers;

    int64_t ticked_ms, steady_ms;
    struct map rests;     /* By action: until when its scheduler is left in peace. */
    struct map held_gpus; /* By stream, during a pass. */
    struct map fellows;   /* By stream and time, during a pass. */
    struct map supplies;  /* By stream and cluster, during a pass and until an action moves. */
    struct error failure;
    bool has_moved;   /* The latest pass changed some action's rung. */
    bool is_watching; /* It left one that will move with no word from anyone. */
};

/* These two may run at once, each with a ladder of its own. The first goes up to the stop. The
 * second resumes, and sees what became of stops. They fail only if the ledger does. */
int ladder_climb(struct ladder *l, struct error *err);
int ladder_descend(struct ladder *l, struct error *err);

void ladder_release(struct ladder *l);

#endif
