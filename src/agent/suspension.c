#include "agent/suspension.h"

#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/spare_memory.h"
#include "base/process.h"
#include "base/worker.h"

#define LOCK_TIMEOUT_MS "10000"
#define STATE_TIMEOUT_MS (20 * SECOND_MS)
#define GIB (INT64_C(1) << 30)
/* Every CUDA process maps a little of the unified memory driver. */
#define MOST_PLAIN_UVM_BYTES (INT64_C(4) << 20)
/* The tool came with 550, but until 570 it cannot give up on work that never ends. */
enum { LEAST_DRIVER = 570 };

enum cuda_state { CUDA_RUNNING, CUDA_LOCKED, CUDA_CHECKPOINTED, CUDA_GONE, CUDA_UNKNOWN };

static const char *program_of(const struct policy *p)
{
    return p->processes.cuda_checkpoint ? p->processes.cuda_checkpoint : "cuda-checkpoint";
}

/* With no action it asks for the state. Returns 0, PIDFD_GONE or -1. */
static int run(const struct suspension *s, const char *action, struct buffer *output,
               struct error *err)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", s->process.pid);
    bool locks = action && strcmp(action, "lock") == 0;
    const char *const asking[] = {program_of(s->policy), "--get-state", "--pid", pid, NULL},
                      *const acting[] = {
                          program_of(s->policy),      "--action",      action, "--pid", pid,
                          locks ? "--timeout" : NULL, LOCK_TIMEOUT_MS, NULL};
    int fd = pidfd_take(s->process, err);
    if (fd < 0)
        return fd;
    int64_t timeout_ms = MAX(action ? s->policy->checkpoint_timeout_ms : 0, STATE_TIMEOUT_MS);
    int rc =
        process_run(&(struct process){action ? acting : asking, NULL, timeout_ms}, output, err);
    rc = pidfd_lives(fd, 0) ? rc : PIDFD_GONE;
    close(fd);
    return rc;
}

static int act(const struct suspension *s, const char *action, struct error *err)
{
    struct buffer output = {0};
    int rc = run(s, action, &output, err);
    buffer_release(&output);
    return rc;
}

static enum cuda_state ask_state(const struct suspension *s, struct error *err)
{
    static const char *const names[] = {"running", "locked", "checkpointed"};
    struct buffer output = {0};
    int rc = run(s, NULL, &output, err);
    struct text word = text_trim(text_of(buffer_string(&output)));
    enum cuda_state state = rc == PIDFD_GONE ? CUDA_GONE : CUDA_UNKNOWN;
    for (enum cuda_state i = 0; rc == 0 && i < COUNT_OF(names); i++)
        state = text_is(word, names[i]) ? i : state;
    if (state == CUDA_UNKNOWN)
        error_write(err, "cuda-checkpoint gives its state as \"%.*s\"", TEXT_ARG(word));
    buffer_release(&output);
    return state;
}

static const char *find_machine_limit(const struct suspension *s, const struct gpu_name *gpu)
{
    const char *program = program_of(s->policy);
    struct utsname machine;
    if (!s->policy->processes.may_suspend)
        return "reclaim.processes.suspend is off";
    if (gpu->is_amd)
        return "cuda-checkpoint is for NVIDIA's GPUs";
    if (strchr(program, '/') ? access(program, X_OK) < 0 : !process_is_on_path(program))
        return "cuda-checkpoint is not installed";
    if (uname(&machine) < 0 || strcmp(machine.machine, "x86_64") != 0)
        return "cuda-checkpoint is for x86-64 only";
    return strtol(gpu->driver, NULL, 10) < LEAST_DRIVER ? "the driver is older than 570" : NULL;
}

static const char *find_process_limit(const struct quarry *q)
{
    struct proc_maps maps = proc_read_maps(q->use.pid);
    if (q->uses > 1)
        return "it has several GPU processes, or several GPUs";
    if (q->use.contexts != CONTEXT_COMPUTE || q->device.look.name.instance >= 0)
        return "it uses graphics, MPS or a MIG slice";
    if (q->is_halted)
        return "it is stopped, as by Ctrl-Z";
    if (!(q->device.look.readings.of[READING_PEAK] < 50))
        return "a kernel is running on its GPU, and would have to end first";
    if (!maps.has_driver)
        return "its memory map does not show CUDA";
    return maps.has_ipc || maps.uvm_bytes > MOST_PLAIN_UVM_BYTES
               ? "it uses unified memory, or shares GPU memory with another process"
               : NULL;
}

int suspension_check(const struct suspension *s, const struct quarry *q, struct error *err)
{
    const char *limit = find_machine_limit(s, &q->device.look.name);
    limit = limit ? limit : find_process_limit(q);
    if (limit)
        return error_set(err, "%s", limit);
    int64_t needed = q->use.bytes + q->use.bytes / 10 + GIB, spare = spare_memory(q->use.pid);
    if (q->use.bytes < 0 || spare < 0)
        return error_set(err, "it is not known whether its GPU memory fits the free RAM");
    if (spare < needed)
        return error_set(err, "it would need %.1f GiB of RAM, and %.1f GiB is free for it",
                         (double)needed / GIB, (double)spare / GIB);
    return ask_state(s, err) == CUDA_RUNNING
               ? 0
               : error_set(err, "it is locked or checkpointed already");
}

static enum outcome end(const struct suspension *s, struct error *err)
{
    enum cuda_state state = ask_state(s, err);
    if (state == CUDA_CHECKPOINTED && act(s, "restore", err) == 0)
        state = CUDA_LOCKED;
    if (state == CUDA_LOCKED && act(s, "unlock", err) == 0)
        state = CUDA_RUNNING;
    if (state == CUDA_LOCKED || state == CUDA_CHECKPOINTED)
        state = ask_state(s, err);
    return state == CUDA_RUNNING   ? OUTCOME_DONE
           : state == CUDA_GONE    ? OUTCOME_GONE
           : state == CUDA_UNKNOWN ? OUTCOME_UNSURE
                                   : OUTCOME_DECLINED;
}

static enum outcome start(const struct suspension *s, struct error *err)
{
    if (act(s, "lock", err) == 0 && act(s, "checkpoint", err) == 0)
        return OUTCOME_DONE;
    if (ask_state(s, err) == CUDA_CHECKPOINTED)
        return OUTCOME_DONE;
    enum outcome undone = end(s, err);
    return undone == OUTCOME_DONE   ? OUTCOME_DECLINED
           : undone == OUTCOME_GONE ? undone
                                    : OUTCOME_UNSURE;
}

/* A service that is told to stop waits for these, or the process would be left locked. */
static enum outcome see_through(enum outcome (*change)(const struct suspension *, struct error *),
                                const struct suspension *s, struct error *err)
{
    struct worker *own = worker_current();
    worker_adopt(NULL);
    enum outcome outcome = change(s, err);
    worker_adopt(own);
    return outcome;
}

enum outcome suspension_start(const struct suspension *s, struct error *err)
{
    return see_through(start, s, err);
}

enum outcome suspension_end(const struct suspension *s, struct error *err)
{
    return see_through(end, s, err);
}

enum aftermath suspension_look(const struct suspension *s, struct error *err)
{
    static const enum aftermath of[] = {[CUDA_RUNNING] = AFTERMATH_UNTOUCHED,
                                        [CUDA_LOCKED] = AFTERMATH_UNTOUCHED,
                                        [CUDA_CHECKPOINTED] = AFTERMATH_STOPPED,
                                        [CUDA_GONE] = AFTERMATH_GONE,
                                        [CUDA_UNKNOWN] = AFTERMATH_UNSURE};
    return of[ask_state(s, err)];
}
