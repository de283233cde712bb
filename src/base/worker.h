/* worker.h - a thread that does one job again and again, and rests in between. */
#ifndef GPUREAP_BASE_WORKER_H
#define GPUREAP_BASE_WORKER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct worker;

/* Returns how many milliseconds to rest. */
typedef int64_t worker_job(void *context);

struct worker *worker_start(worker_job *job, void *context, struct error *err);
/* Ends its rest; or its next, if it is at work. */
void worker_wake(struct worker *w);
/* Asks it to stop, without waiting. These two accept NULL. */
void worker_dismiss(struct worker *w);
/* Asks, waits for the job to return, and frees it. */
void worker_stop(struct worker *w);

/* The calling thread's worker; NULL if it is none's. Slow calls, such as requests and commands,
 * give up once that is dismissed. */
struct worker *worker_current(void);
/* For a thread that helps a worker's. */
void worker_adopt(struct worker *w);
/* By two clocks, since the monotonic one stands still while a machine is suspended. Thread-safe. */
struct deadline {
    _Atomic int64_t monotonic_ms, wall_ms;
};

bool deadline_has_passed(const struct deadline *d);
/* For a worker's own thread. While the deadline has passed it counts as dismissed, but goes on
 * being given its job. */
void worker_limit(const struct deadline *d);
/* Whether the calling thread should give up. */
bool worker_is_dismissed(void);

#endif
