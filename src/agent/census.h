/* census.h - who is on each device, kept from one look at the machine to the next. */
#ifndef GPUREAP_AGENT_CENSUS_H
#define GPUREAP_AGENT_CENSUS_H

#include "agent/holder.h"

#define CENSUS_NOBODY SIZE_MAX

/* A holder's place on a device. Times are by the monotonic clock. */
struct census_seat {
    char uuid[96];
    int instance;
    size_t holder;   /* CENSUS_NOBODY for the processes whose holder cannot be told. */
    int64_t bytes;   /* -1 if not known. */
    int64_t left_ms; /* When it was first seen to be empty; 0 while it is held. */
};

/* What others may read. It has those who left in the last ARCHIVE_SPAN_MS too. */
struct census_roll {
    ARRAY(struct gpu_holder) holders;
    ARRAY(struct census_seat) seats;
    int64_t taken_ms;
    bool has_guessed; /* A process that could not be seen was taken for the command's. */
};

/* A process on a device, in the latest count. */
struct census_use {
    size_t device, holder;
    struct gpu_process process;
    int64_t start; /* 0 if the process cannot be seen. */
};

/* All zeros to begin with. Not thread-safe. */
struct census {
    pid_t command; /* For the caller to set: see struct lineage. */
    struct census_roll roll;
    ARRAY(struct census_use) uses;
    struct procs procs;
};

void census_take(struct census *c, const device_state_list *devices);
void census_release(struct census *c);

struct census_roll census_copy_roll(const struct census_roll *roll);
void census_release_roll(struct census_roll *roll);

static inline bool census_seat_is_on(const struct census_seat *s, const struct gpu_name *device)
{
    return s->instance == device->instance && strcmp(s->uuid, device->uuid) == 0;
}

#endif
