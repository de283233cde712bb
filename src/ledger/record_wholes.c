/* record_wholes.c - joins the parts that streams have of one job. */
#include "ledger/recorder.h"

/* Streams are judged at different times, so a part that lives is taken to go on for a while. A
 * tenant's own stream is no site, since it could claim to be part of anyone's job. */
void record_wholes(struct recorder *r)
{
    for (size_t i = 0; !r->job->tenant && i < r->audit->workloads.count; i++) {
        const struct workload *w = &r->audit->workloads.items[i];
        if (w->standing.id && w->terms.is_multisite)
            db_run(r->db,
                   "UPDATE workloads SET whole = coalesce((SELECT min(p.whole) FROM workloads p "
                   "WHERE p.key = workloads.key AND p.until_ms + p.live * $2 > workloads.since_ms "
                   "AND workloads.until_ms + workloads.live * $2 > p.since_ms), whole, id) "
                   "WHERE id = $1",
                   DB_VALUES(db_integer(w->standing.id), db_integer(DAY_MS)));
    }
}
