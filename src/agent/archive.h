/* archive.h - the last two minutes of each device's readings, and its health. Thread-safe. */
#ifndef GPUREAP_AGENT_ARCHIVE_H
#define GPUREAP_AGENT_ARCHIVE_H

#include <pthread.h>

#include "agent/gpu.h"
#include "base/instant.h"

#define ARCHIVE_SPAN_MS (2 * MINUTE_MS)
/* A device that has not answered for so long is hung. */
#define ARCHIVE_SILENCE_MS (5 * SECOND_MS)

/* Initialise the lock, and leave the rest zero. */
struct archive {
    pthread_mutex_t lock;
    ARRAY(struct record *) records; /* By maker, index and instance. */
};

/* As a vendor's `read` gives them. `problem` may be NULL. */
void archive_post(struct archive *a, const gpu_look_list *looks, enum gpu_health health,
                  const char *problem);
/* Sets the health of all of one maker's devices, until each is posted again. Those that were never
 * named are forgotten. */
void archive_doubt(struct archive *a, bool is_amd, enum gpu_health health, const char *problem);
void archive_release(struct archive *a);

struct device_state {
    struct gpu_look look; /* Its readings are over the time that was asked for. */
    enum gpu_health health;
    char problem[200];
    bool is_sliced;
    int64_t idle_since_ms; /* Or since it was first seen so; TIME_NONE unless it is idle. */
};

typedef ARRAY(struct device_state) device_state_list;

/* A device that is not well has no readings but its XID, and no processes. */
device_state_list archive_read(struct archive *a, int64_t window_ms);
void device_states_release(device_state_list *list);

/* Empty if it is well, or still starting. */
struct error device_state_trouble(const struct device_state *d);

#endif
