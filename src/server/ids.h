/* ids.h - the ids that a window gives to new workloads, devices and episodes. */
#ifndef GPUREAP_SERVER_IDS_H
#define GPUREAP_SERVER_IDS_H

#include "server/service_state.h"

/* Ids from here on are never stored. */
#define IDS_UNREAL (INT64_C(1) << 60)

/* For one window. Set the service, and leave the rest zero. */
struct ids {
    struct service *service;
    int64_t next, end, block;
    struct error failure; /* If set, some were unreal, and the window must not be committed. */
};

/* As a docket's take_ids. */
int64_t ids_take(void *ids, int count);

#endif
