#include "notify/notifier.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "ledger/ledger.h"
#include "notify/courier.h"
#include "notify/planner.h"

/* After a pass, the planner rests this many times as long, however often it is woken. */
enum { USUAL_REST_RATIO = 200, BACKLOG_REST_RATIO = 3, REST_AFTER_FAILURE_MS = 2000 };

struct notifier {
    pthread_mutex_t lock; /* For the next three. */
    struct routing *routing;
    struct worker *planning, *sending; /* NULL while they start and stop. */

    atomic_bool is_on;

    struct planner planner;
    int64_t next_pass_ms; /* The earliest, by the monotonic clock. */
    struct error planning_problem;

    struct courier courier;
    struct error sending_problem;
};

static struct routing *hold_routing(struct notifier *n)
{
    pthread_mutex_lock(&n->lock);
    struct routing *r = routing_hold(n->routing);
    pthread_mutex_unlock(&n->lock);
    return r;
}

static void wake(struct notifier *n, struct worker *const *worker)
{
    pthread_mutex_lock(&n->lock);
    if (*worker)
        worker_wake(*worker);
    pthread_mutex_unlock(&n->lock);
}

static void log_if_new(struct error *last, const struct error *err, const char *doing)
{
    if (err->text[0] && strcmp(last->text, err->text) != 0)
        log_say("cannot %s notices until the ledger works again: %s", doing, err->text);
    *last = *err;
}

static int64_t plan(void *notifier)
{
    struct notifier *n = notifier;
    int64_t start_ms = instant_monotonic();
    if (!n->is_on)
        return HOUR_MS;
    if (start_ms < n->next_pass_ms)
        return n->next_pass_ms - start_ms;
    struct routing *r = hold_routing(n);
    struct error err = {""};
    int queued = planner_pass(&n->planner, r, instant_now(), &err);
    int64_t most_ms = MIN(r->settings->gather_ms, MINUTE_MS), end_ms = instant_monotonic(),
            ratio = n->planner.has_backlog ? BACKLOG_REST_RATIO : USUAL_REST_RATIO;
    routing_release(r);
    log_if_new(&n->planning_problem, &err, "queue");
    if (queued > 0)
        wake(n, &n->sending);
    int64_t least_ms =
        queued < 0 ? REST_AFTER_FAILURE_MS : MIN((end_ms - start_ms + 1) * ratio, most_ms);
    n->next_pass_ms = end_ms + least_ms;
    if (n->planner.has_backlog)
        return least_ms;
    return MAX(least_ms, MIN(n->planner.due_ms - instant_now(), most_ms));
}

static int64_t send_due(void *notifier)
{
    struct notifier *n = notifier;
    if (!n->is_on)
        return HOUR_MS;
    struct routing *r = hold_routing(n);
    struct error err = {""};
    int64_t rest_ms = courier_step(&n->courier, r, &err);
    routing_release(r);
    log_if_new(&n->sending_problem, &err, "send");
    if (n->courier.has_ended_notices)
        wake(n, &n->planning);
    return rest_ms < 0 ? REST_AFTER_FAILURE_MS : rest_ms;
}

int notifier_check(const struct setup *setup, struct error *err)
{
    struct routing *r = routing_open(&setup->settings, NULL, err);
    int rc = r ? 0 : -1;
    routing_release(r);
    return rc;
}

static struct routing *open_and_warn(struct setup *setup, struct error *err)
{
    struct routing *r = routing_open(&setup->settings, setup, err);
    for (size_t i = 0; r && i < r->warnings.count; i++)
        log_say("warning: notices: %s", r->warnings.items[i]);
    return r;
}

static int open_parts(struct notifier *n, const char *folder, struct setup *setup,
                      struct error *err)
{
    n->routing = open_and_warn(setup, err);
    n->planner.db = n->routing ? ledger_open(folder, DB_WRITE, err) : NULL;
    n->courier.db = n->planner.db ? ledger_open(folder, DB_WRITE, err) : NULL;
    if (!n->courier.db)
        return -1;
    pthread_mutex_lock(&n->lock);
    n->sending = worker_start(send_due, n, err);
    n->planning = n->sending ? worker_start(plan, n, err) : NULL;
    pthread_mutex_unlock(&n->lock);
    return n->planning ? 0 : -1;
}

struct notifier *notifier_start(const char *folder, struct setup *setup, struct error *err)
{
    struct notifier *n = alloc_zeroed(1, sizeof *n);
    pthread_mutex_init(&n->lock, NULL);
    if (open_parts(n, folder, setup, err) == 0)
        return n;
    notifier_stop(n);
    return NULL;
}

void notifier_turn_on(struct notifier *n)
{
    n->is_on = true;
    wake(n, &n->planning);
    wake(n, &n->sending);
}

void notifier_reload(struct notifier *n, struct setup *setup)
{
    struct error err = {""};
    struct routing *r = open_and_warn(setup, &err);
    if (!r) {
        log_say("keeping the old settings for %s", err.text);
        return;
    }
    pthread_mutex_lock(&n->lock);
    struct routing *old = n->routing;
    n->routing = r;
    pthread_mutex_unlock(&n->lock);
    routing_release(old);
    wake(n, &n->planning);
    wake(n, &n->sending);
}

void notifier_wake(struct notifier *n)
{
    wake(n, &n->planning);
}

void notifier_stop(struct notifier *n)
{
    if (!n)
        return;
    pthread_mutex_lock(&n->lock);
    struct worker *planning = n->planning, *sending = n->sending;
    n->planning = n->sending = NULL;
    pthread_mutex_unlock(&n->lock);
    worker_dismiss(sending);
    worker_stop(planning);
    worker_stop(sending);
    courier_release(&n->courier);
    planner_release(&n->planner);
    db_close(n->courier.db);
    db_close(n->planner.db);
    routing_release(n->routing);
    pthread_mutex_destroy(&n->lock);
    free(n);
}
