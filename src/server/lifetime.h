/* lifetime.h - starts, reloads and stops the service, from its main thread. */
#ifndef GPUREAP_SERVER_LIFETIME_H
#define GPUREAP_SERVER_LIFETIME_H

#include "server/member.h"
#include "server/service.h"
#include "simulate/world.h"

struct service_options {
    const char *folder; /* Its ledger is there, and locked. */
    bool is_demo;
    bool is_drill;              /* It starts no thread: the caller feeds and judges its streams. */
    struct world_options fleet; /* A demo's, but for its time. */
    struct monitor *monitor;    /* Optional, and borrowed: of this machine's own GPUs. */
    struct member *member;      /* The same: where instances may share the ledger. */
    /* Optional, and called from any thread: when there may be news to tell; and once this instance
     * has the chair, which it then keeps. */
    void (*on_news)(void *context), (*on_chair)(void *context);
    void *context;
};

/* Holds the setup. Returns once it has taken up its streams. */
struct service *service_start(const struct service_options *options, struct setup *setup,
                              struct error *err);
/* Whether a service could run on it. Contacts nothing. */
int service_check(const struct setup *setup, struct error *err);
/* After a failure the old setup stays. */
int service_reload(struct service *s, struct setup *setup, struct error *err);
void service_stop(struct service *s); /* Accepts NULL. */

#endif
