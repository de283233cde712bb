/* words_advice.c - what to do about a finding. */
#include "report/words.h"

#include "base/escape.h"

static const char *const advice_now[CAUSE_COUNT] = {
    [CAUSE_IDLE] = "Ask the owner whether it is still needed, and stop it if not.",
    [CAUSE_NEVER_USED] =
        "Release the allocation, or ask the owner to request GPUs only when they are needed.",
    [CAUSE_SPARE_GPUS] =
        "Leave the workload running, and have it request only the GPUs that it uses.",
    [CAUSE_PROBE_ONLY] = "Check that nothing but health checks calls it, then scale it to zero.",
    [CAUSE_TRICKLE] = "Check its log for progress; if it is looping, stop it.",
    [CAUSE_HUNG] =
        "Take a stack trace of each rank (py-spy dump), then restart it from its last checkpoint.",
    [CAUSE_NO_TRAFFIC] = "Ask the owner whether anything still calls it, then scale it to zero.",
    [CAUSE_SUPERSEDED] =
        "Retire it, unless it is kept for a rollback; that can start from zero replicas.",
    [CAUSE_OWNERLESS] = "Find someone to take it over, or stop it if nobody will.",
    [CAUSE_DIVERGED] = "Stop it, and restart from a checkpoint before the first NaN with a lower "
                       "learning rate, gradient clipping or bf16.",
    [CAUSE_CONVERGED] = "Ask the owner whether the rest is worth its hours. If a learning-rate "
                        "decay is planned, it could begin now.",
    [CAUSE_OUTPACED] = "Ask the owner whether the sweep still needs this run; early stopping "
                       "(ASHA, median) would end such runs by itself.",
    [CAUSE_KEEP_ALIVE] =
        "Ask the owner what it computes. If it only holds the GPUs, offer a reservation instead.",
};

static const char *advice_afterwards(const struct finding *f)
{
    if (f->cause == CAUSE_SPARE_GPUS)
        return advice_now[f->cause];
    if (f->cause == CAUSE_DIVERGED)
        return "Nothing to stop now. Have the job end itself when its loss stays NaN.";
    if (f->cause == CAUSE_CONVERGED || f->cause == CAUSE_OUTPACED)
        return "Nothing to stop now. Early stopping would have freed these hours.";
    if (f->symptoms.measured)
        return "Nothing to stop now. Ask the owner what it was computing.";
    if (f->cause == CAUSE_HUNG)
        return "Nothing to stop now. Give its collectives a time-out that ends every rank, so that "
               "a hang ends the job.";
    if (f->resumed)
        return "Nothing to stop now. Ask the owner to free the GPU during long pauses.";
    return "It is no longer seen idle. Ask the owner why it sat there, or set a time limit for "
           "such work.";
}

static void add_command(struct buffer *out, const struct audit *a, const struct finding *f)
{
    const struct workload *w = &a->workloads.items[f->workload];
    const struct device *d = &a->devices.items[f->devices.items[0]];
    if (w->hold == HOLD_LEASE)
        return;
    const char *colon = hold_is_on_host(w->hold) ? strrchr(w->name, ':') : NULL;
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789abcdef")]) {
        buffer_format(out, " To see it: %s %s",
                      w->hold == HOLD_PROCESS ? "ps -f -p" : "docker inspect", colon + 1);
        return;
    }
    if (w->hold == HOLD_POD) {
        char *kind = alloc_string(w->owner_kind ? w->owner_kind : "pod",
                                  w->owner_kind ? strlen(w->owner_kind) : 3);
        for (char *c = kind; *c; c++)
            *c = (char)(is_letter(*c) || is_digit(*c) ? lower(*c) : '_');
        buffer_format(out, " To see it: kubectl describe %s", kind);
        free(kind);
        if (w->namespace) {
            buffer_add_string(out, " --namespace=");
            escape_shell(out, w->namespace);
        }
    } else if (w->hold == HOLD_JOB || w->hold == HOLD_RESERVATION) {
        buffer_format(out, " To see it: scontrol show %s", hold_names[w->hold]);
    } else {
        buffer_format(out, " To see what runs there: %s",
                      d->is_amd ? "amd-smi process" : "nvidia-smi");
        if (d->index != NOT_KNOWN && f->devices.count == 1)
            buffer_format(out, " %s %d", d->is_amd ? "-g" : "-i", d->index);
        return;
    }
    buffer_add_string(out, w->name[0] == '-' ? " -- " : " ");
    escape_shell(out, w->name);
}

char *words_advice(const struct audit *a, const struct finding *f)
{
    const struct workload *w = &a->workloads.items[f->workload];
    struct buffer out = {0};
    if (f->episode.verdict == VERDICT_STARVED) {
        words_advise_starved(&out, a, f);
        return buffer_take(&out);
    }
    if (f->desktop)
        buffer_add_string(&out, "If this is a desktop, nothing needs doing.");
    else if (f->ongoing && f->caution.why)
        buffer_add_string(&out, "Ask the owner whether it answers requests; its counters do not "
                                "settle that.");
    else if (f->ongoing && w->hold == HOLD_LEASE && !f->symptoms.measured)
        buffer_add_string(&out, "Tell the tenant that this GPU is going unused.");
    else if (f->ongoing && w->class == CLASS_SERVING &&
             (f->cause == CAUSE_SPARE_GPUS || f->cause == CAUSE_HUNG))
        buffer_add_string(
            &out, f->cause == CAUSE_HUNG
                      ? "Take a stack trace (py-spy dump), then restart the replica on these GPUs; "
                        "its health check does "
                        "not see this."
                      : "Leave it serving, and take away the replicas or GPUs that get no work.");
    else if (f->ongoing && f->episode.verdict == VERDICT_SUSPECT &&
             (f->cause < CAUSE_OWNERLESS || f->cause == CAUSE_DIVERGED))
        buffer_add_string(&out, "Ask the owner about it; it is too early to stop it.");
    else
        buffer_add_string(&out, f->ongoing ? advice_now[f->cause] : advice_afterwards(f));
    if (f->ongoing && w->terms.is_multisite && !w->spans_sites)
        buffer_add_string(&out, " It is one site's part of a job, so look at the others first.");
    if (f->ongoing && f->devices.count)
        add_command(&out, a, f);
    return buffer_take(&out);
}
