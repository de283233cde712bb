/* crew.h - the instances of the service that share a ledger on PostgreSQL, and the posts that
 * they hold: one for each stream, and the chair, which does what is done once for all.
 *
 * An instance loses a post only by giving it up, or by being struck off, and after that it can
 * commit nothing (db_claim). No call here waits for the writers' turn, which a paused instance may
 * have. */
#ifndef GPUREAP_LEDGER_CREW_H
#define GPUREAP_LEDGER_CREW_H

#include "base/alloc.h"
#include "ledger/db.h"

enum { POST_CHAIR = 0 };

struct instance {
    int64_t id, beat, orders, news;
    char *name, *clusters; /* The latter is NULL if it may lead any. */
    bool is_alone;
    bool is_silent; /* It has missed a few beats. */
    bool is_ailing; /* It could not take up a stream lately. */
    struct buffer sources;
};

struct post {
    int64_t stream, instance, gpus; /* A vacant one has no instance. */
    char *cluster, *tenant;         /* Empty for none. */
    bool is_full;
    int64_t term;
};

/* Both are by id. All zeros is empty. */
struct crew {
    ARRAY(struct instance) instances;
    ARRAY(struct post) posts;
};

/* Makes the tables if they are not there. Only that takes the writers' turn. */
int crew_lay_out(struct db *db, struct error *err);
bool crew_is_laid_out(struct db *db);

/* Sets the instance's id, and ties the process to it. */
int crew_join(struct db *db, struct instance *own, db_loss_fn *on_lost, struct error *err);
/* Returns 1; 0 if it has been struck off; or -1. */
int crew_beat(struct db *db, int64_t instance, struct error *err);
bool crew_is_connected(struct db *db, int64_t instance);
/* Ends its connections and vacates its posts, unless it has beaten since. Returns 1 if it did; 0 if
 * that is to be tried again; or -1. */
int crew_strike_off(struct db *db, const struct instance *other, struct error *err);
void crew_leave(struct db *db, int64_t instance);

/* The first reads only the instances, without their sources. Release the crew also on a failure. */
int crew_read_instances(struct db *db, struct crew *c, struct error *err);
int crew_read(struct db *db, struct crew *c, struct error *err);
const struct instance *crew_find(const struct crew *c, int64_t instance); /* NULL if absent. */
void crew_release(struct crew *c);

/* Takes one that is vacant, or its own anew. Returns the term; 0 if another has it; or -1. */
int64_t crew_take_post(struct db *db, int64_t instance, int64_t stream, struct error *err);
/* Failures of the next five stick, as in db.h. */
void crew_give_up_post(struct db *db, int64_t stream, int64_t term);
void crew_tell_of_post(struct db *db, int64_t stream, int64_t term, int64_t gpus, bool is_full);
void crew_tell_of_failure(struct db *db, int64_t instance);
void crew_tell_of_instance(struct db *db, const struct instance *own);
/* Moves the ladder's clock on. */
void crew_pass_time(struct db *db, int64_t elapsed_ms);

/* Returns the first of so many ids that are nobody else's; or -1. */
int64_t crew_reserve_ids(struct db *db, int64_t count, struct error *err);

#endif
