/* suspension.h - moves a process's GPU memory to the host's RAM and back, with NVIDIA's
 * cuda-checkpoint. That takes a PID, so the process is held, and checked before each call. */
#ifndef GPUREAP_AGENT_SUSPENSION_H
#define GPUREAP_AGENT_SUSPENSION_H

#include "agent/quarry.h"

struct suspension {
    const struct policy *policy;
    struct process_mark process;
};

/* Fails, saying why, if any of the tool's stated limits is met: it may break a process that it
 * cannot move. */
int suspension_check(const struct suspension *s, const struct quarry *q, struct error *err);

/* As an actor's. A start that is DECLINED has left the process running. */
enum outcome suspension_start(const struct suspension *s, struct error *err);
enum aftermath suspension_look(const struct suspension *s, struct error *err);
enum outcome suspension_end(const struct suspension *s, struct error *err);

#endif
