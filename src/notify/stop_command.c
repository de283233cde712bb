#include "notify/stop_command.h"

#include "base/buffer.h"
#include "base/text.h"

/* Any other kind is deleted. */
static const struct {
    const char *kinds, *verb, *ending;
} kube_ways[] = {
    {"Deployment|StatefulSet|ReplicaSet|ReplicationController|LeaderWorkerSet|Rollout", "scale",
     " --replicas=0"},
    {"Job|JobSet|TrainJob|RayCluster", "patch", " --type=merge -p '{\"spec\":{\"suspend\":true}}'"},
    {"Notebook", "annotate", " kubeflow-resource-stopped=\"$(date -u +%FT%TZ)\""},
};

/* Such a name needs no quotes, and is no flag, list or pattern. */
static bool is_plain(const char *name, const char *marks)
{
    if (!name || !(is_letter(name[0]) || is_digit(name[0])) || strlen(name) > 253)
        return false;
    for (; *name; name++)
        if (!is_letter(*name) && !is_digit(*name) && !strchr(marks, *name))
            return false;
    return true;
}

static void add_kubectl(struct buffer *out, const char *name, const char *namespace,
                        const char *kind)
{
    /* A static pod's owner is its node, and any pod can claim a namespace as its own. */
    if (!is_plain(name, "-.") || !is_plain(namespace, "-") || !is_plain(kind, "") ||
        text_is_any(text_of(kind), "Node|Namespace"))
        return;
    const char *verb = "delete", *ending = "";
    for (size_t i = 0; i < COUNT_OF(kube_ways); i++) {
        if (text_is_any(text_of(kind), kube_ways[i].kinds)) {
            verb = kube_ways[i].verb;
            ending = kube_ways[i].ending;
        }
    }
    buffer_format(out, "kubectl %s ", verb);
    /* The only Service that owns pods is Knative's. */
    for (const char *c = text_is(text_of(kind), "Service") ? "ksvc" : kind; *c; c++)
        buffer_add_char(out, lower(*c));
    buffer_format(out, " %s --namespace=%s%s", name, namespace, ending);
}

char *stop_command(const char *hold, const char *name, const char *namespace,
                   const char *owner_kind)
{
    struct buffer out = {0};
    const char *colon = strrchr(name, ':');
    if (strcmp(hold, "pod") == 0)
        add_kubectl(&out, name, namespace, owner_kind ? owner_kind : "Pod");
    else if (strcmp(hold, "job") == 0 && is_digit(name[0]) && !name[strspn(name, "0123456789_+")])
        buffer_format(&out, "scancel %s", name);
    else if (strcmp(hold, "reservation") == 0 && is_plain(name, "-_.+"))
        buffer_format(&out, "scontrol delete ReservationName=%s", name);
    else if (strcmp(hold, "container") == 0 && colon && is_plain(colon + 1, ""))
        buffer_format(&out, "docker stop %s", colon + 1);
    else if (strcmp(hold, "process") == 0 && colon && colon[1] > '0' &&
             text_all_digits(text_of(colon + 1)))
        buffer_format(&out, "kill %s", colon + 1);
    return out.length ? buffer_take(&out) : NULL;
}
