/* record.h - enters one window of a stream, or a whole audit, in the ledger,
 * inside the caller's transaction. */
#ifndef GPUREAP_LEDGER_RECORD_H
#define GPUREAP_LEDGER_RECORD_H

#include "ledger/db.h"
#include "model/audit.h"

struct recording_job {
    struct db *db;
    int64_t stream;
    const char *tenant; /* All of the stream's time is this tenant's; or NULL. */
    const struct audit *audit;
    /* Each returns a JSON object, which the recorder frees. */
    char *(*describe_workload)(const struct audit *a, const struct workload *w);
    char *(*describe_finding)(const struct audit *a, const struct finding *f);
    /* What the last window left open, and what this one does. The caller releases the latter. */
    struct text open_before;
    struct buffer open_after;
    bool has_leases; /* Then only they say whose a GPU is while its verdict is unknown. */
};

/* Takes the writers' turn as late as it can. Reorders the docket. Fails only if `open_before` is
 * damaged; the commit tells of the rest. */
int record_window(struct recording_job *job, struct error *err);

#endif
