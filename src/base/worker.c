#include "base/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/instant.h"

struct worker {
    worker_job *job;
    void *context;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    atomic_bool dismissed;
    const struct deadline *limit;
};

static _Thread_local struct worker *current;

static void rest(struct worker *w, int64_t rest_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t nanoseconds = until.tv_nsec + rest_ms % 1000 * 1000000;
    until.tv_sec += rest_ms / 1000 + nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&w->lock);
    while (!w->woken && pthread_cond_timedwait(&w->changed, &w->lock, &until) == 0)
        continue;
    w->woken = false;
    pthread_mutex_unlock(&w->lock);
}

static void *work(void *worker)
{
    struct worker *w = current = worker;
    while (!w->dismissed) {
        int64_t rest_ms = w->job(w->context);
        if (rest_ms > 0)
            rest(w, rest_ms);
    }
    return NULL;
}

static void destroy(struct worker *w)
{
    pthread_cond_destroy(&w->changed);
    pthread_mutex_destroy(&w->lock);
    free(w);
}

struct worker *worker_start(worker_job *job, void *context, struct error *err)
{
    struct worker *w = alloc_zeroed(1, sizeof *w);
    pthread_condattr_t monotonic;
    w->job = job;
    w->context = context;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&w->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&w->lock, NULL);
    int cause = pthread_create(&w->thread, NULL, work, w);
    if (cause == 0)
        return w;
    error_write(err, "cannot start a thread: %s", strerror(cause));
    destroy(w);
    return NULL;
}

void worker_wake(struct worker *w)
{
    pthread_mutex_lock(&w->lock);
    w->woken = true;
    pthread_cond_signal(&w->changed);
    pthread_mutex_unlock(&w->lock);
}

void worker_dismiss(struct worker *w)
{
    if (!w)
        return;
    w->dismissed = true;
    worker_wake(w);
}

void worker_stop(struct worker *w)
{
    if (!w)
        return;
    worker_dismiss(w);
    pthread_join(w->thread, NULL);
    destroy(w);
}

struct worker *worker_current(void)
{
    return current;
}

void worker_adopt(struct worker *w)
{
    current = w;
}

bool deadline_has_passed(const struct deadline *d)
{
    return instant_monotonic() > d->monotonic_ms || instant_now() > d->wall_ms;
}

void worker_limit(const struct deadline *d)
{
    current->limit = d;
}

bool worker_is_dismissed(void)
{
    return current &&
           (current->dismissed || (current->limit && deadline_has_passed(current->limit)));
}
