/* bank.h - samples one maker's GPUs into an archive, each on a thread of its own. Any call to a
 * driver may hang for good, so nothing here ever waits for one: a thread that is stuck is left
 * behind. */
#ifndef GPUREAP_AGENT_BANK_H
#define GPUREAP_AGENT_BANK_H

#include "agent/archive.h"

struct bank;

/* Borrows the archive until it is stopped. */
struct bank *bank_start(const struct vendor *vendor, struct archive *archive, struct error *err);
void bank_stop(struct bank *b); /* Within a second. Accepts NULL. */

struct bank_state {
    bool has_tried;       /* It has opened the driver, failed to, or waited long enough. */
    bool is_absent;       /* The machine has no such driver. */
    struct error problem; /* With the driver as a whole. */
};

struct bank_state bank_state(struct bank *b);

#endif
