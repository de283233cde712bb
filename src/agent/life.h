/* life.h - the signs of life that a GPU cannot show: CPU time, I/O and typing. */
#ifndef GPUREAP_AGENT_LIFE_H
#define GPUREAP_AGENT_LIFE_H

#include "agent/procs.h"

/* Of all of a holder's processes, at one time. Start from life_no_pulse. */
struct host_pulse {
    double cpu_seconds, faults;
    double io_bytes;  /* NaN if this user may not read it. */
    int64_t typed_ms; /* The last input on any of their terminals; 0 if there is none. */
};

struct host_pulse life_no_pulse(void);
void life_add_process(struct host_pulse *pulse, const struct proc *p, bool is_contained);

/* All zeros to begin with. */
struct life {
    /* Since it was first seen. */
    double cpu_seconds, io_bytes, lively_seconds;
    bool knows_io;

    struct host_pulse last;
    int64_t last_ms;
    double usual_cores;
};

/* `now_ms` is by the monotonic clock. */
void life_note(struct life *l, struct host_pulse pulse, int64_t now_ms);
/* Whether it has been using the CPU lately, if only to spin. */
bool life_is_busy(const struct life *l);

#endif
