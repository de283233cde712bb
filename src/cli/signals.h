/* signals.h - for the commands that run until they are told to stop. */
#ifndef GPUREAP_CLI_SIGNALS_H
#define GPUREAP_CLI_SIGNALS_H

#include <signal.h>
#include <stdint.h>

/* Call before any thread starts. Blocks SIGHUP, SIGINT and SIGTERM, so that only signals_await
 * hears of them. A closed pipe and a full disk become errors like any other. */
sigset_t signals_block(void);
/* The one of those that came; or 0 if none did in that time. */
int signals_await(const sigset_t *signals, int64_t wait_ms);

#endif
