/* climb.h - one row of `actions`, with its workload; and the ways to change it. Each change is a
 * transaction of its own. After one fails, the rest of the pass changes nothing. */
#ifndef GPUREAP_RECLAIM_CLIMB_H
#define GPUREAP_RECLAIM_CLIMB_H

#include "reclaim/ladder.h"

enum rung {
    RUNG_HELD,
    RUNG_NOTICE,
    RUNG_GRACE,
    RUNG_CHECKPOINT,
    RUNG_STOPPING,
    RUNG_STOPPED,
    RUNG_HANDED,
    RUNG_ENDED,
    RUNG_COUNT
};

/* The text is the climb's own, from climb_keep. */
struct climb {
    struct map strings;

    /* Its workload. */
    int64_t workload, stream, whole; /* The last is 0 unless its job spans sites. */
    const char *tenant, *team;
    struct target present; /* Its unit is NULL if no scheduler that was asked tells of it. */
    bool is_live, is_leased;
    double gpus;

    /* Its row; the id is 0 if there is none yet. */
    int64_t id, since_ms, rung_steady_ms, stopped_ms, saved_ms;
    double freed_gpus;
    enum reason reason;
    enum rung rung;
    const char *key, *guard, *words, *undo, *scheduler, *identity;
    bool is_delivered, is_final, is_partial, checkpoints, needs_approval, is_saved;
    struct target target;
};

const char *climb_keep(struct climb *c, const char *text);
/* With that row, if `action` is not 0. */
void climb_load(struct ladder *l, struct climb *c, int64_t workload, int64_t action);
void climb_release(struct climb *c);

/* Each returns whether the ledger took it. */
bool climb_open(struct ladder *l, struct climb *c,
                const struct dossier *d); /* Or renews a held one. */
bool climb_hold(struct ladder *l, struct climb *c, const char *guard, const char *why);
bool climb_note_ready(struct ladder *l, const struct climb *c);
/* `text` may be NULL. `due_ms` is 0 to leave it. */
bool climb_move(struct ladder *l, struct climb *c, enum rung rung, int64_t due_ms,
                const char *text);
bool climb_end(struct ladder *l, struct climb *c, const char *outcome, const char *why);
/* `lever` is NULL for a task. */
bool climb_keep_plan(struct ladder *l, struct climb *c, const struct lever *lever,
                     const struct plan *plan);
bool climb_note_saved(struct ladder *l, struct climb *c, const char *text);
/* Asks a person, unless that was done since the latest warning. */
bool climb_request(struct ladder *l, struct climb *c, const char *kind);

/* For a change that depends on what is read in its transaction. The second also commits. */
bool climb_begin(struct ladder *l);
bool climb_finish_move(struct ladder *l, struct climb *c, enum rung rung, int64_t due_ms,
                       const char *text);
/* Ends the transaction, and keeps the first failure of the pass. */
bool climb_commit(struct ladder *l);

const struct lever *climb_lever(const struct ladder *l, const struct climb *c); /* Or NULL. */
struct action climb_action(const struct ladder *l, const struct climb *c, const char *reason);
/* Asks its scheduler to undo its stop. There must be a lever. */
enum outcome climb_resume(struct ladder *l, const struct climb *c, const char *reason,
                          struct error *why);
/* Undoes what is left of a stop that does not stand, such as a paused autoscaler. False if that is
 * to be tried again. */
bool climb_tidy_up(struct ladder *l, const struct climb *c);

/* A scheduler that said no, or nothing, is not asked again at once. */
void climb_rest(struct ladder *l, const struct climb *c, int64_t rest_ms);
bool climb_is_resting(struct ladder *l, const struct climb *c);

/* Empties one of the ladder's maps. */
void ladder_forget(struct map *memory);

static inline bool ladder_leads(const struct ladder *l, int64_t stream)
{
    return !l->world.leads || l->world.leads(l->world.context, stream);
}

static inline int64_t ladder_now_ms(const struct ladder *l)
{
    return l->world.now_ms(l->world.context);
}

#endif
