/* notifier.h - tells people of the ledger's findings, on threads of its own. All that it knows is
 * in the ledger. outbox.h counts the notices that wait and that failed. */
#ifndef GPUREAP_NOTIFY_NOTIFIER_H
#define GPUREAP_NOTIFY_NOTIFIER_H

#include "model/setup.h"

struct notifier;

/* Reads the templates, addresses and secrets, and contacts nobody. */
int notifier_check(const struct setup *setup, struct error *err);

/* The folder must have a ledger. It makes the same check, and takes its own hold on the setup. */
struct notifier *notifier_start(const char *folder, struct setup *setup, struct error *err);
/* It does nothing until then, since a ledger may have only one at work. These three are
 * thread-safe. */
void notifier_turn_on(struct notifier *n);
/* If the check fails, it logs why and goes on as before. */
void notifier_reload(struct notifier *n, struct setup *setup);
/* Says that the ledger has changed. It may be called as often as that happens. */
void notifier_wake(struct notifier *n);
/* Waits a few seconds at most for what is being sent. Accepts NULL. */
void notifier_stop(struct notifier *n);

#endif
