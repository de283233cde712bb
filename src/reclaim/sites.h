/* sites.h - a job that spans sites has a climb at each, perhaps led by another instance. They agree
 * through the ledger: each says when it is ready, and acts only while all the others are. */
#ifndef GPUREAP_RECLAIM_SITES_H
#define GPUREAP_RECLAIM_SITES_H

#include "reclaim/climb.h"

/* For the step that comes next: its checkpoint, or else its stop. */
enum sites sites_ask(struct ladder *l, const struct climb *c, const struct dossier *d);

/* How often one that is ready looks at its fresh data again. Its word lasts a little longer. */
static inline int64_t sites_rest_ms(const struct settings *s)
{
    return MIN(s->slot_ms, MINUTE_MS) / 2;
}

#endif
