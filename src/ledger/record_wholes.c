/* record_wholes.c - joins the parts that streams have of one job. */
#include "ledger/recorder.h"

/* The parts are one tenant's, or each that of its cluster's namespace or account of one name.
 * Streams are judged at different times, so a part that lives is taken to go on for a while. */
static void join(struct recorder *r, const struct workload *w)
{
    db_run(r->db,
           "UPDATE workloads SET whole_id = coalesce((SELECT min(p.whole_id) FROM workloads p "
           "WHERE p.key = workloads.key AND coalesce(p.tenant, '') IN (coalesce(workloads.tenant, "
           "''), p.cluster || '/' || $3) AND p.until_ms + p.live * $2 > workloads.since_ms AND "
           "workloads.until_ms + workloads.live * $2 > p.since_ms), whole_id, id) WHERE id = $1",
           DB_VALUES(db_integer(w->standing.id), db_integer(DAY_MS),
                     db_text(w->tenant_is_local ? w->tenant : NULL)));
}

/* A tenant's own stream is no site, since it could claim to be part of anyone's job. */
void record_wholes(struct recorder *r)
{
    for (size_t i = 0; !r->job->tenant && i < r->audit->workloads.count; i++) {
        const struct workload *w = &r->audit->workloads.items[i];
        if (w->standing.id && w->terms.is_multisite)
            join(r, w);
    }
}
