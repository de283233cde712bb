/* watch.h - judges this machine's GPUs as they are read, with no service and no ledger. */
#ifndef GPUREAP_CLI_WATCH_H
#define GPUREAP_CLI_WATCH_H

#include "agent/monitor.h"
#include "cli/auditing.h"

/* Set `auditing`, which is prepared, and leave the rest zero. */
struct watch {
    struct auditing *auditing;
    struct head *head;
    int64_t began_ms, added_ms; /* By the monotonic clock. */
};

/* The flags that these commands take, into a struct auditing. */
extern const struct flag watch_flags[];

/* The time that the next snapshot should cover; 0 if none is due. Samples are kept each second at
 * first, so that a short run has enough of them. */
int64_t watch_due_ms(const struct watch *w, int64_t interval_ms);
void watch_add(struct watch *w, const struct snapshot *s);
/* All that was added so far. The caller releases the audit, even after a failure. */
int watch_judge(struct watch *w, struct audit *audit, struct error *err);
void watch_release(struct watch *w);

/* NULL if the audit has none for it. */
const struct workload *watch_find(const struct audit *a, const struct gpu_holder *h);

#endif
