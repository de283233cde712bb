#include "model/policy.h"

#include <signal.h>

#include "model/signal.h"
#include "model/value.h"

struct policy policy_default(void)
{
    return (struct policy){.processes.may_suspend = 1,
                           .grace_ms = HOUR_MS,
                           .serving_after_ms = 72 * HOUR_MS,
                           .actions_per_hour = 10,
                           .outage_share = 50 * PERCENT,
                           .checkpoint_timeout_ms = 10 * MINUTE_MS,
                           .limits = {.dev_ms = DAY_MS,
                                      .training_margin = 50 * PERCENT,
                                      .serving_notice_ms = 48 * HOUR_MS,
                                      .serving_ms = 72 * HOUR_MS},
                           .most_snooze_ms = DAY_MS,
                           .most_exempt_ms = 14 * DAY_MS,
                           .most_extend_ms = 2 * DAY_MS};
}

void policy_release(struct policy *p)
{
    for (size_t i = 0; i < p->hooks.count; i++) {
        free(p->hooks.items[i].name);
        string_list_release(&p->hooks.items[i].arguments);
    }
    for (size_t i = 0; i < p->quotas.count; i++) {
        free(p->quotas.items[i].team);
        free(p->quotas.items[i].namespaces);
        free(p->quotas.items[i].accounts);
    }
    free(p->hooks.items);
    free(p->quotas.items);
    free(p->quality.query);
    free(p->url);
    free(p->processes.cuda_checkpoint);
}

static const char *const signal_names[] = {"TERM", "INT", "HUP", "QUIT", "USR1", "USR2", "KILL"};
static const int signals[COUNT_OF(signal_names)] = {SIGTERM, SIGINT,  SIGHUP, SIGQUIT,
                                                    SIGUSR1, SIGUSR2, SIGKILL};

int policy_parse_signal(const char *text, void *into, struct error *err)
{
    int chosen = value_choose(text + (text_starts(text_of(text), "SIG") ? strlen("SIG") : 0),
                              signal_names, COUNT_OF(signal_names), err);
    *(int64_t *)into = chosen < 0 ? 0 : signals[chosen];
    return chosen < 0 ? -1 : 0;
}

const char *policy_signal_name(int signal)
{
    size_t i = 0;
    while (i < COUNT_OF(signals) - 1 && signals[i] != signal)
        i++;
    return signal_names[i];
}
