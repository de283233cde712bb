/* schedulers.h - fills a roster from whichever schedulers are named, saved or at hand. */
#ifndef GPUREAP_SCHEDULER_SCHEDULERS_H
#define GPUREAP_SCHEDULER_SCHEDULERS_H

#include "scheduler/scheduler.h"

/* Whether a file that starts so is some scheduler's saved output. */
bool schedulers_recognise(struct text start);
/* For such a file. */
int schedulers_read_saved(struct saved_output *saved, struct roster *roster, struct error *err);

/* A failure is a failed check too, and its error names the scheduler. */
int schedulers_read_live(const struct scheduler_source *source, struct span period,
                         struct roster *roster, struct error *err);
bool schedulers_is_at_hand(enum scheduler_kind kind);

/* Call once, when all has been read and the chronicle is sealed. */
void schedulers_finish(const struct chronicle *chronicle, struct roster *roster);

#endif
