#include "agent/holder.h"

#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/host.h"

enum { SHORT_ID_LENGTH = 12, MOST_STAT_BYTES = 4 << 20 };

struct phrase holder_boot_id(void)
{
    char bytes[64];
    struct text id = host_read(host_path("/proc/sys/kernel/random/boot_id"), bytes, sizeof bytes);
    struct phrase boot;
    snprintf(boot.text, sizeof boot.text, "%.8s", id.length >= 8 ? id.at : "boot");
    return boot;
}

struct gpu_holder holder_identify(const struct descent *d)
{
    struct gpu_holder h = {
        .kind = d->kind, .group = d->group, .is_contained = d->is_contained, .head = d->head->pid};
    if (d->kind == HOLDER_POD || d->kind == HOLDER_JOB)
        snprintf(h.id, sizeof h.id, "%s", d->group.id);
    else
        snprintf(h.id, sizeof h.id, "%.8s-%d-%lld", holder_boot_id().text, h.head,
                 (long long)d->head->stat.start);
    return h;
}

static int64_t find_started_ms(const struct proc *p)
{
    struct buffer stat = {0};
    file_load(host_path("/proc/stat").text, MOST_STAT_BYTES, &stat, &(struct error){""});
    int64_t boot = host_find_number(text_of(buffer_string(&stat)), "btime");
    buffer_release(&stat);
    return boot < 0 ? 0 : (boot + p->stat.start / sysconf(_SC_CLK_TCK)) * SECOND_MS;
}

static void copy_safely(char *into, size_t size, struct text text)
{
    char *raw = alloc_string(text.length ? text.at : "", text.length);
    struct buffer safe = {0};
    escape_terminal(&safe, raw);
    snprintf(into, size, "%s", safe.length < size ? buffer_string(&safe) : "");
    buffer_release(&safe);
    free(raw);
}

/* The kubelet keeps a folder NAMESPACE_NAME_UID for each pod. */
static void name_pod(struct gpu_holder *h)
{
    string_list folders = host_list(host_path("/var/log/pods"), "");
    for (size_t i = 0; i < folders.count; i++) {
        struct text rest = text_of(folders.items[i]), namespace = text_cut(&rest, '_'),
                    name = text_cut(&rest, '_');
        if (!text_is(rest, h->id))
            continue;
        copy_safely(h->namespace, sizeof h->namespace, namespace);
        copy_safely(h->name, sizeof h->name, name);
    }
    string_list_release(&folders);
}

/* The user in a pod or a container is its image's choice, and says nothing of whose it is. */
void holder_name(struct gpu_holder *h, const struct procs *procs, const struct descent *d)
{
    const struct proc_facts *chief = procs_facts(procs, d->chief);
    if (h->kind == HOLDER_POD) {
        name_pod(h);
        return;
    }
    int64_t uid = !h->is_contained ? chief->uid : d->group.user ? d->group.user : -1;
    if (uid >= 0)
        snprintf(h->user, sizeof h->user, "%s", host_user_name((uid_t)uid).text);
    if (h->kind == HOLDER_JOB)
        return;
    h->started_ms = find_started_ms(d->head);
    if (h->kind == HOLDER_CONTAINER)
        snprintf(h->name, sizeof h->name, "%s:%.*s", chief->program.command, SHORT_ID_LENGTH,
                 d->group.id);
    else
        snprintf(h->name, sizeof h->name, "%s:%d", chief->program.command, h->head);
}

bool holder_has(const struct gpu_holder *h, const struct procs *procs, struct proc *p)
{
    if (!p->is_alive || proc_is_kernels(p) || h->kind == HOLDER_SYSTEM)
        return false;
    if (h->kind != HOLDER_PROCESS && cgroup_is_same(&procs_facts(procs, p)->group, &h->group))
        return procs_fresh(procs, p->pid) != NULL;
    return lineage_leads_to(procs, p, h->head);
}
