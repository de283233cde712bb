/* spare_memory.h - how much more of the host's RAM a process could take. */
#ifndef GPUREAP_AGENT_SPARE_MEMORY_H
#define GPUREAP_AGENT_SPARE_MEMORY_H

#include <stdint.h>
#include <sys/types.h>

/* In bytes: what the machine has available, or less if a cgroup's limit is nearer. -1 if it is not
 * known. */
int64_t spare_memory(pid_t pid);

#endif
