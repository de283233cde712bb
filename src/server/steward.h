/* steward.h - takes this instance's share of the posts and gives up what is more than that, and
 * passes word between the instances. */
#ifndef GPUREAP_SERVER_STEWARD_H
#define GPUREAP_SERVER_STEWARD_H

#include "server/service_state.h"

/* Returns once it has taken what is its share now. */
struct steward *steward_start(struct service *s, struct error *err);
void steward_stop(struct steward *st); /* Accepts NULL. */

#endif
