/* member.h - this process as one of the instances that share a ledger on PostgreSQL. A thread of
 * its own shows the others that it lives, and strikes off any that has stopped doing so. */
#ifndef GPUREAP_SERVER_MEMBER_H
#define GPUREAP_SERVER_MEMBER_H

#include "base/worker.h"
#include "ledger/crew.h"
#include "ledger/pool.h"

struct member {
    struct instance own;
    struct pool *pool;    /* For short transactions apart, from any thread. */
    struct deadline sure; /* Until then nobody can have struck it off, so it may act. */
    db_loss_fn *on_lost;

    /* Its thread's. */
    struct db *db;
    struct worker *worker;
    int64_t beaten_ms;
    ARRAY(struct sighting) sightings;
    struct error problem;
};

struct member_options {
    const char *folder;   /* Borrowed. */
    const char *clusters; /* As in struct instance. */
    bool is_alone;        /* It is refused if there are others, and so are they from then on. */
    db_loss_fn *on_lost;
};

/* Call it before the process opens its other connections. */
struct member *member_join(const struct member_options *options, struct error *err);
/* Once all its work has stopped. Its posts are vacant at once. Accepts NULL. */
void member_leave(struct member *m);

#endif
