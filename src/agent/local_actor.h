/* local_actor.h - stops a process or a container of this machine: by suspending it if that can be
 * done safely, and else by the policy's signal. */
#ifndef GPUREAP_AGENT_LOCAL_ACTOR_H
#define GPUREAP_AGENT_LOCAL_ACTOR_H

#include "agent/monitor.h"
#include "scheduler/actor.h"

/* Its `open` is NULL: this takes its place, and borrows the monitor. */
extern const struct actor_ops local_actor;
void *local_actor_open(struct monitor *m);

#endif
