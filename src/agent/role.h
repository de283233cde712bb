/* role.h - what a process is, by its command line. */
#ifndef GPUREAP_AGENT_ROLE_H
#define GPUREAP_AGENT_ROLE_H

#include "base/text.h"

enum process_role {
    PROCESS_PLAIN,
    PROCESS_WORKER,   /* It works for its parent. */
    PROCESS_LAUNCHER, /* Its descendants work for it. */
    PROCESS_KERNEL,   /* A notebook's. */
    /* From here on, a process is never a workload, nor part of one above it. */
    PROCESS_SHELL,   /* One that a person types into. */
    PROCESS_KEEPER,  /* Others' work lives in it: sshd, tmux, JupyterHub, an editor's server. */
    PROCESS_DESKTOP, /* The same, and it uses GPUs: Xorg, the MPS daemon, a browser. */
};

enum { COMMAND_BYTES = 200 };

struct program {
    enum process_role role;
    /* The program, script or module, fit for a label. Never an argument, which may be a secret. */
    char command[COMMAND_BYTES];
    char job[24]; /* If it is Slurm's slurmstepd: the job that it runs. */
};

/* `line` is as /proc/PID/cmdline has it, and `name` as /proc/PID/comm. */
struct program role_find(struct text line, const char *name);

#endif
