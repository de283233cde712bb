/* guard.h - the conditions of an action, each with a name. No I/O and no clock. */
#ifndef GPUREAP_RECLAIM_GUARD_H
#define GPUREAP_RECLAIM_GUARD_H

#include "reclaim/dossier.h"

/* A guard holds from its gate on. */
enum gate {
    GATE_WARN, /* Before a notice. */
    GATE_ACT,  /* Before a checkpoint or a stop, on what the ledger knows. */
    GATE_LAST, /* And on what was just asked of the telemetry and the scheduler. */
    GATE_STOP,
};

struct guard {
    const char *name;
    const char *(*refuse)(const struct dossier *d); /* Why not; or NULL. */
    enum gate gate;
    bool cancels_warning; /* Once it lets go, the owner is warned again. */
};

/* Held by this one, an action has passed all the others before the intent. */
#define GUARD_SITES_READY "sites-ready"

extern const struct guard guards[]; /* Ends with an empty one. */

struct refusal {
    const struct guard *guard; /* NULL if all passed. */
    const char *why;
};

struct refusal guards_check(const struct guard *list, enum gate gate, const struct dossier *d);

#endif
