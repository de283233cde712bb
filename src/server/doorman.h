/* doorman.h - gives this machine's users tokens of their own, so that they can answer a notice with
 * no set-up. Root and the service's own user get an admin's. Others see only their own workloads.
 */
#ifndef GPUREAP_SERVER_DOORMAN_H
#define GPUREAP_SERVER_DOORMAN_H

#include "base/error.h"

struct doorman;

struct doorman *doorman_start(const char *folder, const char *url, struct error *err);
void doorman_stop(struct doorman *d); /* Accepts NULL. */

#endif
