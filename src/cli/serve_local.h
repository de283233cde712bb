/* serve_local.h - what "serve --local" decides for a machine that has no set-up. */
#ifndef GPUREAP_CLI_SERVE_LOCAL_H
#define GPUREAP_CLI_SERVE_LOCAL_H

#include "agent/monitor.h"
#include "ledger/db.h"
#include "model/settings.h"

/* Where the ledger goes if no folder is given. The caller frees it. */
char *serve_local_folder(struct error *err);

/* Before the configuration is read, and after. */
void serve_local_prepare(struct settings *s);
void serve_local_settle(struct settings *s);

struct monitor *serve_local_watch(const struct settings *s, struct error *err);
/* On a ledger with no token, makes an admin's and prints a link to the dashboard. */
int serve_local_welcome(struct db *db, const char *url, struct error *err);

#endif
