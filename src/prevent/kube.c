#include "prevent/kube.h"

#include "base/map.h"
#include "judge/attribute.h"
#include "prevent/quota.h"

#define SMALL_OR_DIGIT "abcdefghijklmnopqrstuvwxyz0123456789"

static const char priority_classes[] =
    "apiVersion: scheduling.k8s.io/v1\n"
    "kind: PriorityClass\n"
    "metadata:\n"
    "  name: gpureap-dev\n"
    "# Below a pod with no class, and above those that the cluster autoscaler adds no node for.\n"
    "value: -5\n"
    "preemptionPolicy: Never\n"
    "description: Development. It gives way when other work needs its place.\n"
    "---\n"
    "apiVersion: scheduling.k8s.io/v1\n"
    "kind: PriorityClass\n"
    "metadata:\n"
    "  name: gpureap-production\n"
    "# Level with a pod that has no class, so that neither preempts the other.\n"
    "value: 0\n"
    "preemptionPolicy: PreemptLowerPriority\n"
    "description: Production. It takes the place of development.\n";

/* `tags` is in the order in which a label is looked for. Admission cannot see a pod's owners. */
static const char policy_head[] =
    "---\n"
    "apiVersion: admissionregistration.k8s.io/v1\n"
    "kind: ValidatingAdmissionPolicy\n"
    "metadata:\n"
    "  name: gpureap-gpu-pods\n"
    "spec:\n"
    "  failurePolicy: Fail\n"
    "  matchConstraints:\n"
    "    resourceRules:\n"
    "      - {apiGroups: [\"\"], apiVersions: [v1], operations: [CREATE], resources: [pods]}\n"
    "  matchConditions:\n"
    "    - name: asks-for-gpus\n"
    "      expression: >-\n"
    "        has(object.spec.resourceClaims) ||\n"
    "        (object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,\n"
    "        c.?resources.?limits.orValue({}).exists(r,\n"
    "        r.matches('^(nvidia[.]com/(gpu([.]shared)?|mig-.*)|amd[.]com/gpu)$') &&\n"
    "        string(c.resources.limits[r]) != '0'))\n"
    "  variables:\n"
    "    - name: tags\n"
    "      expression: >-\n"
    "        [dyn(object.metadata.?labels.orValue({})),\n"
    "        dyn(object.metadata.?annotations.orValue({})),\n"
    "        dyn(namespaceObject.metadata.?labels.orValue({})),\n"
    "        dyn(namespaceObject.metadata.?annotations.orValue({}))]\n"
    "    - name: classes\n"
    "      expression: >-\n"
    "        variables.tags.filter(t, 'gpureap.io/class' in t)\n"
    "        .map(t, string(t['gpureap.io/class']).lowerAscii()) + ['']\n"
    "  validations:\n"
    "    - expression: >-\n"
    "        has(object.spec.activeDeadlineSeconds) || variables.classes[0] == 'serving' ||\n"
    "        variables.tags.exists(t, 'gpureap.io/estimate' in t &&\n"
    "        t['gpureap.io/estimate'].matches('^([0-9]+([.][0-9]+)?[smhdw])+$'))\n"
    "      message: >-\n"
    "        a pod with GPUs needs a time limit: set activeDeadlineSeconds, or the annotation\n"
    "        gpureap.io/estimate (such as 12h), or the label gpureap.io/class=serving\n"
    "    - expression: >-\n"
    "        variables.classes[0] != 'dev' ||\n"
    "        object.spec.?priorityClassName.orValue('') == 'gpureap-dev'\n"
    "      message: \"a pod of class dev needs priorityClassName: gpureap-dev\"\n";

static const char binding[] =
    "---\n"
    "apiVersion: admissionregistration.k8s.io/v1\n"
    "kind: ValidatingAdmissionPolicyBinding\n"
    "metadata:\n"
    "  name: gpureap-gpu-pods\n"
    "spec:\n"
    "  policyName: gpureap-gpu-pods\n"
    "  # With [Warn], it can be tried out.\n"
    "  validationActions: [Deny]\n"
    "  matchResources:\n"
    "    namespaceSelector:\n"
    "      matchExpressions:\n"
    "        - key: kubernetes.io/metadata.name\n"
    "          operator: NotIn\n"
    "          values: [kube-system, gpu-operator, nvidia-gpu-operator, kube-amd-gpu]\n"
    "        - {key: gpureap.io/admission, operator: NotIn, values: [skip]}\n";

static bool has_only(struct text t, const char *characters)
{
    for (size_t i = 0; i < t.length; i++)
        if (!strchr(characters, t.at[i]))
            return false;
    return t.length > 0;
}

/* A key with other characters can be on no pod, and would need quoting. */
static void write_owner_rule(FILE *out, const struct settings *s)
{
    struct text first = {0};
    fputs("    - expression: >-\n        [", out);
    for (struct text rest = text_of(attribute_labels(s, ATTRIBUTE_OWNER)); rest.length;) {
        struct text key = text_trim(text_cut(&rest, ','));
        if (!has_only(key, SMALL_OR_DIGIT "ABCDEFGHIJKLMNOPQRSTUVWXYZ._/-"))
            continue;
        first = first.length ? first : key;
        fprintf(out, "'%.*s', ", (int)key.length, key.at);
    }
    first = first.length ? first : text_of("hub.jupyter.org/username");
    fprintf(out,
            "'hub.jupyter.org/username']\n"
            "        .exists(key, variables.tags.exists(t, key in t && t[key] != ''))\n"
            "      message: \"a pod with GPUs needs an owner: set the label %.*s\"\n",
            (int)first.length, first.at);
}

static bool is_namespace(struct text name)
{
    return has_only(name, SMALL_OR_DIGIT "-") && name.length < 64 && name.at[0] != '-' &&
           name.at[name.length - 1] != '-';
}

/* Teams that share a namespace share the sum, and there is no limit if one of them has none. */
static void write_quota(FILE *out, struct text namespace, const struct quota *quotas, size_t count)
{
    long long gpus = 0;
    for (size_t i = 0; i < count; i++) {
        if (!quota_list_has(quotas[i].namespaces, namespace))
            continue;
        if (!quotas[i].gpus) {
            quota_comment(out, &quotas[i], ": it has no limit on GPUs, so there is none in ",
                          namespace);
            return;
        }
        gpus += quotas[i].gpus;
    }
    fprintf(out,
            "---\n"
            "apiVersion: v1\n"
            "kind: ResourceQuota\n"
            "metadata:\n"
            "  name: gpureap-gpus\n"
            "  namespace: \"%.*s\"\n"
            "spec:\n"
            "  hard:\n"
            "    requests.nvidia.com/gpu: \"%lld\"\n"
            "    requests.amd.com/gpu: \"%lld\"\n",
            TEXT_ARG(namespace), gpus, gpus);
}

static void write_quotas(FILE *out, const struct quota *quotas, size_t count)
{
    struct map written = {0};
    for (const struct quota *q = quotas; count && q < quotas + count; q++) {
        if (q->gpus && q->namespaces && strchr(q->namespaces, ','))
            quota_comment(out, q, ": Kubernetes counts each of its namespaces apart", text_of(""));
        for (struct text rest = text_of(q->namespaces); rest.length;) {
            struct text namespace = text_trim(text_cut(&rest, ','));
            if (!is_namespace(namespace))
                quota_comment(out, q, ": a ResourceQuota needs a namespace's name, not ",
                              namespace);
            else if (!map_get(&written, namespace))
                write_quota(out, namespace, quotas, count);
            map_put(&written, namespace)->value = &written;
        }
    }
    map_release(&written, NULL);
}

void prevent_write_kubernetes(FILE *out, const struct settings *s, const struct quota *quotas,
                              size_t count)
{
    fputs("# Written by gpureap policy export, for kubectl apply.\n", out);
    fputs(priority_classes, out);
    fputs(policy_head, out);
    write_owner_rule(out, s);
    fputs(binding, out);
    write_quotas(out, quotas, count);
}
