#include "scheduler/kube_act_plan.h"

#define KUEUE_QUEUE "kueue.x-k8s.io/queue-name"
#define RETENTION "persistentVolumeClaimRetentionPolicy"

static bool is_running_workload_of(const void *uid, yajl_val workload)
{
    return kube_find(tree_at(workload, "metadata.ownerReferences"), "uid", uid) &&
           !kube_has_condition(workload, "Finished");
}

/* Kueue starts an admitted job again, so such a job is stopped through its Workload. */
static enum outcome add_suspension(struct kube_call *c, struct kube_plan *p, struct kube_link job)
{
    struct kube_handle h = job.handle;
    kube_objects found = {0};
    enum outcome outcome = kube_search(
        c, (struct kube_search){"Workload", NULL, is_running_workload_of, h.uid}, &found);
    yajl_val workload = found.count == 1 ? found.items[0] : NULL;
    free(found.items);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!workload && (found.count || kube_label_of(job.object, KUEUE_QUEUE)))
        return kube_decline(c, "Kueue manages %s %s, but has %zu Workloads for it, not one",
                            h.kind->name, h.name, found.count);
    if (kube_link_is(&job, "RayJob") &&
        !kube_is(job.object, "spec.shutdownAfterJobFinishes", "true"))
        return kube_decline(c, "RayJob %s cannot be suspended without shutdownAfterJobFinishes",
                            h.name);
    if (workload)
        kube_add_change(&p->changes,
                        (struct kube_link){kube_handle_of("Workload", workload), workload},
                        KUBE_KUEUE_ACTIVE, 0, true);
    kube_add_change(&p->changes, job, workload ? KUBE_NO_FIELD : h.kind->stop, 0, !workload);
    buffer_format(&p->words, "suspend %s %s%s", h.kind->name, h.name,
                  workload ? " through Kueue" : "");
    return OUTCOME_DONE;
}

/* Only the target pod's Job: another may have just begun. */
static enum outcome plan_cron_job(struct kube_call *c, struct kube_plan *p)
{
    struct kube_workload *w = &p->workload;
    struct kube_link cron = *kube_top(w), job = w->links[w->count - 2];
    int64_t all = 0, freed = 0;
    if (!kube_link_is(&job, "Job"))
        return kube_decline(c, "CronJob %s does not own it through a Job", cron.handle.name);
    for (size_t i = 0; i < w->members.count; i++) {
        struct kube_member *m = &w->members.items[i];
        m->may_go = kube_same(m->branch, job.handle.uid);
        all += m->gpus;
        freed += m->may_go ? m->gpus : 0;
    }
    if (!freed)
        return kube_fail(c, OUTCOME_GONE, "Job %s holds no GPUs", job.handle.name);
    p->share = (double)freed / (double)all;
    enum outcome outcome = add_suspension(c, p, job);
    bool is_suspended = kube_is(cron.object, "spec.suspend", "true");
    kube_add_change(&p->changes, cron, is_suspended ? KUBE_NO_FIELD : KUBE_SUSPEND, 0, false);
    if (!is_suspended)
        buffer_format(&p->words, " and its CronJob %s", cron.handle.name);
    return outcome;
}

static enum outcome plan_eviction(struct kube_call *c, struct kube_plan *p)
{
    struct kube_link pod = *kube_top(&p->workload);
    if (!c->action->policy->may_cancel)
        return kube_decline(c,
                            "pod %s has no owner, so it could not be resumed, and the policy "
                            "does not allow cancelling",
                            pod.handle.name);
    if (kube_label_of(pod.object, "kueue.x-k8s.io/pod-group-name"))
        return kube_decline(c, "pod %s is one of a Kueue group, whose others may need it",
                            pod.handle.name);
    kube_add_change(&p->changes, pod, KUBE_NO_FIELD, 0, false);
    kube_add_change(&p->changes, pod, KUBE_EVICTION, 0, true);
    buffer_format(&p->words, "evict pod %s", pod.handle.name);
    return OUTCOME_DONE;
}

/* A StatefulSet under another owner may be deleted, not scaled. */
static bool would_lose_volumes(const struct kube_workload *w)
{
    for (int i = 1; i < w->count; i++) {
        yajl_val own = tree_at(w->links[i].object, "spec." RETENTION);
        yajl_val given = tree_at(w->links[i].object, "spec.leaderWorkerTemplate." RETENTION);
        yajl_val policy = own ? own : given;
        if (kube_is(policy, "whenScaled", "Delete") ||
            (kube_is(policy, "whenDeleted", "Delete") && (given || i < w->count - 1)))
            return true;
    }
    return false;
}

/* A KServe that heeds the annotation keeps this condition, as "False" while the service runs. */
static bool would_ignore_stop(const struct kube_link *top)
{
    return top->handle.kind->stop == KUBE_KSERVE_STOP &&
           !kube_find(tree_at(top->object, "status.conditions"), "type", "Stopped");
}

static enum outcome add_changes(struct kube_call *c, struct kube_plan *p)
{
    const struct kube_link *top = kube_top(&p->workload);
    const struct kube_kind *kind = top->handle.kind;
    enum outcome outcome = OUTCOME_DONE;
    int64_t allowed;
    if (c->action->target->spare_units && !kube_link_is(top, "Deployment"))
        return kube_decline(c, "a %s cannot be told which of its pods to give up", kind->name);
    if (would_lose_volumes(&p->workload))
        return kube_decline(c, "its " RETENTION " would have a stop delete its volumes");
    if (would_ignore_stop(top))
        return kube_decline(c,
                            "InferenceService %s has no Stopped condition, so its KServe is too "
                            "old to stop it, or runs it in ModelMesh",
                            top->handle.name);
    if (kind->stop == KUBE_REPLICAS)
        return kube_plan_scaling(c, p);
    if (kind->stop == KUBE_EVICTION) {
        outcome = plan_eviction(c, p);
    } else if (kube_link_is(top, "CronJob")) {
        outcome = plan_cron_job(c, p);
    } else if (kind->stop == KUBE_SUSPEND || kind->stop == KUBE_RUN_POLICY) {
        outcome = add_suspension(c, p, *top);
    } else {
        kube_add_change(&p->changes, *top, kind->stop, 0, true);
        buffer_format(&p->words, "stop %s %s", kind->name, top->handle.name);
    }
    return outcome == OUTCOME_DONE ? kube_check_budgets(c, &p->workload, INT64_MAX, &allowed)
                                   : outcome;
}

enum outcome kube_make_plan(struct kube_call *c, struct kube_plan *p)
{
    p->share = 1;
    enum outcome outcome = kube_find_workload(c, &p->workload);
    if (outcome == OUTCOME_DONE)
        outcome = add_changes(c, p);
    for (size_t i = 0; outcome == OUTCOME_DONE && i < p->changes.count; i++) {
        const struct kube_change *change = &p->changes.items[i];
        if (change->is_decisive && kube_change_holds(change, change->link.object))
            return kube_decline(c, "%s %s has been told to stop already",
                                change->link.handle.kind->name, change->link.handle.name);
        outcome = kube_check_argo(c, change);
    }
    return outcome;
}

void kube_plan_release(struct kube_plan *p)
{
    free(p->workload.members.items);
    free(p->changes.items);
    buffer_release(&p->words);
}
