/* dossier.h - all that the guards know of one reason to stop one workload. Plain data, but for the
 * text, which is borrowed. */
#ifndef GPUREAP_RECLAIM_DOSSIER_H
#define GPUREAP_RECLAIM_DOSSIER_H

#include "model/workload.h"
#include "scheduler/actor.h"

enum reason { REASON_ZOMBIE, REASON_SPARE_REPLICAS, REASON_TIME_LIMIT, REASON_COUNT };
enum approval { APPROVAL_NOT_NEEDED, APPROVAL_LACKING, APPROVAL_GIVEN };
/* What the other sites of its job say. Ready ones have passed all their own guards just now. */
enum sites { SITES_NO_OTHER, SITES_UNSEEN, SITES_DISAGREE, SITES_AGREE, SITES_READY };

extern const char *const reason_names[REASON_COUNT];

/* How a workload looks on samples that are too new to have been judged. All zeros is unseen. */
struct glimpse {
    int64_t workload, until_ms;
    bool is_known, is_working;
    int64_t idle_since_ms, zombie_since_ms, spare_since_ms; /* 0 if it is not. */
    char *spare_units;
    int64_t exempt_until_ms, estimate_ms; /* As it declares them now. */
};

struct dossier {
    const struct settings *settings;
    int64_t now_ms;
    int64_t exempt_until_ms, estimate_ms; /* As it declares them. */

    enum reason reason;
    enum workload_class class;
    int64_t finding, since_ms;
    bool is_current; /* The reason holds, on telemetry that is up to date. */
    /* Of a finding. For a limit, seen_ms is how long it has been idle. */
    enum cause cause;
    int64_t until_ms, seen_ms, interval_ms;
    bool is_corroborated, has_ceased;
    bool is_superseded, is_relieved; /* The latter if its successor serves, and well enough. */
    const char *spare_units;
    int64_t limit_ms; /* When its time limit is up; TIME_NEVER if it has given no estimate. */

    enum sites sites;
    bool is_certain, is_enforced, is_exempt, is_paused;
    /* Of its cluster: those that went idle when it did, and all that are held. */
    struct {
        int64_t workloads;
        double gpus, held_gpus;
    } fellows;

    bool is_delivered;
    int64_t graced_ms; /* Since then, by a clock that does not jump. */
    enum approval approval;
    int64_t recent_actions; /* Others', in the last hour. A job's sites count as one. */
    double wanted_gpus;     /* By waiting work that it could help to start. */

    /* Found out just before acting. */
    int64_t saved_ms; /* When its checkpoint, which may have looked like life, ended; or 0. */
    struct glimpse glimpse;
    enum outcome plan;
    bool is_intent_kept;
};

/* When a declared class's limit on age is up, with no extension. TIME_NEVER if it needs an estimate
 * and has none, and 0 if it has no such limit. */
int64_t dossier_age_limit_ms(const struct time_limits *limits, enum workload_class class,
                             int64_t started_ms, int64_t estimate_ms);

/* How near in time two workloads must go idle to have done so together. */
static inline int64_t dossier_together_ms(const struct settings *s)
{
    return 10 * s->slot_ms;
}

/* How long work must have waited, since a scheduler takes a while even when GPUs are free. */
static inline int64_t dossier_least_wait_ms(const struct settings *s)
{
    return MIN(2 * MINUTE_MS, 2 * s->slot_ms);
}

/* Whether `a` is to be stopped before `b`: the team that has lost fewer lately, then the class that
 * matters less, then the longer idle. */
bool dossier_goes_first(const struct dossier *a, int64_t a_team_losses, const struct dossier *b,
                        int64_t b_team_losses);

enum tenant_mode dossier_mode(const struct settings *s, const char *tenant);
bool dossier_needs_approval(const struct settings *s, const char *tenant);

#endif
