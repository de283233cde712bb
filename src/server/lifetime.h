/* lifetime.h - starts, reloads and stops the service, from its main thread. */
#ifndef GPUREAP_SERVER_LIFETIME_H
#define GPUREAP_SERVER_LIFETIME_H

#include "server/service.h"
#include "simulate/world.h"

struct service_options {
    const char *folder; /* Its ledger is there, and locked. */
    bool is_demo;
    bool is_drill;              /* It starts no thread: the caller feeds and judges its streams. */
    struct world_options fleet; /* A demo's, but for its time. */
    struct monitor *monitor;    /* Optional, and borrowed: of this machine's own GPUs. */
    /* Optional. Called from any thread once a window is committed. */
    void (*on_commit)(void *context);
    void *context;
};

/* Holds the setup. Returns once all that was acknowledged before has been read back. */
struct service *service_start(const struct service_options *options, struct setup *setup,
                              struct error *err);
/* Whether a service could run on it. Contacts nothing. */
int service_check(const struct setup *setup, struct error *err);
/* After a failure the old setup stays. */
int service_reload(struct service *s, struct setup *setup, struct error *err);
void service_stop(struct service *s); /* Accepts NULL. */

#endif
