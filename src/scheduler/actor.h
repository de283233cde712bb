/* actor.h - stops and resumes workloads through a scheduler. Each kind is a table of functions.
 *
 * An actor keeps nothing between calls that a restart would need: that is all in the plan's `undo`,
 * which the ledger holds before anything is changed. Any call's reply may be lost. Each call checks
 * afresh that the workload is still the same one, and gives up soon once its worker is dismissed.
 */
#ifndef GPUREAP_SCHEDULER_ACTOR_H
#define GPUREAP_SCHEDULER_ACTOR_H

#include "base/error.h"
#include "model/policy.h"
#include "model/roster.h"
#include "model/sources.h"

/* A workload as its scheduler last told of it. The members are as a claim's. All the text comes
 * from users. */
struct target {
    enum claim_kind kind;
    const char *cluster; /* The name that the source, or else the scheduler, gives. */
    const char *namespace, *name, *owner_kind;
    const char *unit, *unit_uid; /* One of its pods that was running; or its job. */
    int64_t started_ms;          /* Of that unit. */
    const char *spare_units; /* Only these replicas are idle, parted by commas; NULL if all are. */
};

/* Text is owned. */
struct plan {
    bool is_final;       /* Nothing can undo it: a cancellation, or an eviction of a bare pod. */
    bool is_partial;     /* The workload keeps some of its GPUs: spare replicas, a reservation. */
    bool checkpoints;    /* The workload declared how to ask it to save. */
    bool needs_approval; /* A reservation. */
    double share;        /* Of its GPUs that the stop frees, above 0 and up to 1. */
    char *words;         /* What will be done, for people: "requeue and hold job 4711". One line. */
    char *identity;      /* Of its owner and version, which a new pod does not change; or NULL. */
    char *undo; /* JSON, for the actor alone: identity, what to change, and the values before. */
};

/* One climb of the ladder. */
struct action {
    const struct target *target;
    const struct policy *policy;
    const char *key;    /* Random hex, the same in every call. It marks what this action did. */
    const char *undo;   /* The plan's. NULL while planning. */
    const char *reason; /* One line, to leave where the owner will look. */
};

/* With all but the first two, the error says why in one line. */
enum outcome {
    OUTCOME_DONE,
    OUTCOME_WAITING,  /* Not yet; ask again. */
    OUTCOME_GONE,     /* It has ended, or another has its name. */
    OUTCOME_DECLINED, /* Nothing was changed, and it should not or cannot be done as things are. */
    OUTCOME_UNSURE,   /* No answer, or a passing fault. A change may or may not have been made. */
};

/* What became of a stop. */
enum aftermath {
    AFTERMATH_UNTOUCHED, /* This action's stop did not take effect. */
    AFTERMATH_STOPPED,
    AFTERMATH_UNDONE, /* It did, and something else has started the workload again. */
    AFTERMATH_GONE,
    AFTERMATH_UNSURE,
};

struct actor_ops {
    /* Borrows the source, and contacts nothing. The result is for one thread at a time. */
    void *(*open)(const struct scheduler_source *source);
    void (*close)(void *actor);

    /* Changes nothing. Called before the notice, and again just before each stop. A final plan is
     * declined unless the policy may cancel. *plan starts as zeros. */
    enum outcome (*plan)(void *actor, const struct action *a, struct plan *plan, struct error *err);
    /* Called at most once for an action. DONE if it has saved already, WAITING once it is asked,
     * and DECLINED if the checkpoint failed. A hook may take up to the policy's time-out. */
    enum outcome (*ask_checkpoint)(void *actor, const struct action *a, struct error *err);
    /* The same answers. Only a word given since this action asked counts. */
    enum outcome (*await_checkpoint)(void *actor, const struct action *a, struct error *err);
    /* Called again only after `look` said UNTOUCHED. Never WAITING. */
    enum outcome (*stop)(void *actor, const struct action *a, struct error *err);
    /* Changes nothing. */
    enum aftermath (*look)(void *actor, const struct action *a, struct error *err);
    /* Undoes all that `stop` did. It may be called again until it is DONE, also after it was. */
    enum outcome (*resume)(void *actor, const struct action *a, struct error *err);
};

extern const struct actor_ops slurm_actor, kube_actor;

void plan_release(struct plan *p);

/* Runs the policy's hook of that name, with no shell. After its own arguments come the target's
 * name, namespace (or ""), unit and the action's key. DONE if it exits with 0, else DECLINED. */
enum outcome actor_run_hook(const struct action *a, struct text name, struct error *err);

#endif
