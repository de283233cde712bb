/* roster_store.h - keeps pods from one window to the next. Kubernetes forgets a deleted pod, so a
 * service that has just started would not know whose the GPUs were in the time that it has yet to
 * judge. */
#ifndef GPUREAP_MODEL_ROSTER_STORE_H
#define GPUREAP_MODEL_ROSTER_STORE_H

#include "base/pack.h"
#include "model/roster.h"

/* Those that an API server told of, and that last into `time`, which ends now. */
void roster_save_pods(const struct roster *r, struct span time, struct packer *out);
/* Adds those that the roster lacks. One that ran when it was saved ended between then and
 * `missed_ms`. */
void roster_recall_pods(struct roster *r, int64_t missed_ms, struct unpacker *in);

#endif
