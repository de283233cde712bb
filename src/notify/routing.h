/* routing.h - who hears of which workload: the settings for notices, with their files and secrets
 * read. It never changes, and lasts until its last user lets go. */
#ifndef GPUREAP_NOTIFY_ROUTING_H
#define GPUREAP_NOTIFY_ROUTING_H

#include <stdatomic.h>

#include "model/setup.h"
#include "notify/channel.h"
#include "notify/directory.h"

struct addressee {
    const struct channel *channel;
    const char *recipient; /* An address, or the channel's key. */
    enum tie tie;
};

typedef ARRAY(struct addressee) addressee_list;

struct tenant_routing {
    enum tenant_mode mode;
    int64_t idle_alert_ms;
    addressee_list routes;
};

struct routing {
    const struct notice_settings *settings;
    const struct policy *policy;
    const char *currency;
    struct setup *setup;
    struct templates templates;
    struct directory directory;
    struct channel mail;                    /* Its ops are NULL if there is no server. */
    struct channel terminals;               /* The same if owners are not told there. */
    ARRAY(const struct channel *) channels; /* With those. */
    addressee_list operators;
    struct map tenants;
    struct map readers; /* Of reports: from each one's name to an addressee_list. */
    struct tenant_routing others;
    string_list addresses;  /* That the routes borrow. */
    int64_t least_alert_ms; /* Of the idle alerts; 0 if there is none. */
    struct phrase hash;     /* Changes with whatever decides who may be sent what. */
    string_list warnings;
    atomic_int users;
};

/* Borrows the settings. If they are a setup's, give that too, and it is held. */
struct routing *routing_open(const struct settings *s, struct setup *setup, struct error *err);
struct routing *routing_hold(struct routing *r);
void routing_release(struct routing *r); /* Accepts NULL. */

/* Never NULL. `name` may be. */
const struct tenant_routing *routing_tenant(const struct routing *r, const char *name);

/* Each recipient once. All zeros is empty, and the functions that fill it empty it first. */
struct audience {
    addressee_list routes;
    string_list addresses;
};

/* Who would hear of the party's workloads if its mode were `notify`, the operator aside. */
void routing_reach(const struct routing *r, const struct party *party, struct audience *out);
/* Who does hear. */
void routing_find(const struct routing *r, const struct party *party, enum topic topic,
                  bool is_trial, struct audience *out);
void audience_release(struct audience *a);

/* An address, a user's terminals, or the channel's title. */
const char *addressee_title(const struct channel *channel, const char *recipient);

#endif
