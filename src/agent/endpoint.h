/* endpoint.h - serves /metrics. Each scraper gets means and peaks over the time between its own
 * scrapes, so that nothing falls between two. */
#ifndef GPUREAP_AGENT_ENDPOINT_H
#define GPUREAP_AGENT_ENDPOINT_H

#include "agent/monitor.h"

#define ENDPOINT_USUAL_ADDRESS ":9400"

struct endpoint;

/* Logs "listening on URL". `first_window_ms` is for a scraper that has not been before. */
struct endpoint *endpoint_start(struct monitor *m, const char *address, int64_t first_window_ms,
                                struct error *err);
void endpoint_stop(struct endpoint *e); /* Accepts NULL. */

#endif
