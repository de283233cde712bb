/* pidfd.h - holds on to one process, so that a PID that is used again is never hit. */
#ifndef GPUREAP_AGENT_PIDFD_H
#define GPUREAP_AGENT_PIDFD_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* No two processes of one boot have both the same. */
struct process_mark {
    pid_t pid;
    int64_t start; /* In clock ticks. */
};

enum { PIDFD_FAILED = -1, PIDFD_GONE = -2 };

/* A descriptor for the caller to close, of a process that we may signal; or one of those two. */
int pidfd_take(struct process_mark mark, struct error *err);
/* Whether it has not yet ended, after waiting for up to that long for it to. */
bool pidfd_lives(int fd, int wait_ms);
int pidfd_signal(int fd, int signal);

#endif
