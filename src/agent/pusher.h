/* pusher.h - sends a report to the service at each interval. While that is away they wait in a
 * buffer, and the oldest give way. */
#ifndef GPUREAP_AGENT_PUSHER_H
#define GPUREAP_AGENT_PUSHER_H

#include "agent/monitor.h"
#include "net/access.h"

struct push_options {
    struct access access;
    const char *cluster; /* Optional. */
    int64_t buffer_bytes;
};

struct pusher;

/* Borrows the options. Reads the token, and contacts nothing. */
struct pusher *pusher_start(struct monitor *m, const struct push_options *options,
                            struct error *err);
void pusher_stop(struct pusher *p); /* Accepts NULL. */

#endif
