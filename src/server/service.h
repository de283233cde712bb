/* service.h - the running service, as its routes see it. All of this is thread-safe. */
#ifndef GPUREAP_SERVER_SERVICE_H
#define GPUREAP_SERVER_SERVICE_H

#include "model/setup.h"
#include "net/remote_write.h"

struct service;

const char *service_folder(const struct service *s);
/* The configuration now in force. Release it soon. */
struct setup *service_setup(struct service *s);
/* False, with the reason, while it is starting or cannot write its ledger. A dead source does not
 * make it so. The reason names no tenant's data. */
bool service_is_ready(struct service *s, struct error *why);

/* These say that the table `orders` has changed, and that there may be news to tell. */
void service_wake_ladder(struct service *s);
void service_wake_notifier(struct service *s);

/* One source's health. The counts are since the start. */
struct source_health {
    char kind[16]; /* "prometheus", "scrape", "remote-write", "local", or a scheduler. */
    char name[256];
    char cluster[128], tenant[128]; /* Empty for none. The tenant is the one who sends it. */
    bool is_up;
    struct error problem; /* Empty if there is none. One that is up may have one. */
    int64_t heard_ms;     /* Its latest success; or TIME_NONE. */
    int64_t samples, late_samples, dropped_samples;
};

typedef ARRAY(struct source_health) source_health_list;

/* Of all instances. The caller frees the items. */
source_health_list service_sources(struct service *s);

/* One of the instances that share a ledger. */
struct instance_health {
    struct error name;
    bool is_up, is_this, has_chair;
    string_list streams; /* That it leads. */
};

typedef ARRAY(struct instance_health) instance_list;

/* Empty if the ledger is not shared. */
instance_list service_instances(struct service *s);
void instance_list_release(instance_list *all);

enum { LIMIT_STREAM_NAME_BYTES = 100 };

/* A remote write 1.0 request. Its names are NULL for none. */
struct delivery {
    const char *cluster;
    const char *tenant; /* The sender's, if it is not the operator. */
    struct text body;
};

/* Returns the HTTP status: 204 once the samples are on the disk; 400, 403 or 413 if sending them
 * again is no use; 503 if it is. The error is for the sender to read. */
int service_receive(struct service *s, const struct delivery *delivery, struct error *err);

#endif
