/* Makes one call to the Kubernetes actor, and prints its answer as JSON.
 *   kube_act CONFIG CALL <REQUEST
 * The request is a JSON object with the members of a target and an action. The call "export" writes
 * the manifests for prevention instead. */
#include "actor_call.h"
#include "base/file.h"
#include "base/tree.h"
#include "model/config.h"
#include "prevent/kube.h"

static int act(const struct settings *s, const char *name, struct error *err)
{
    struct buffer input = {0};
    if (!s->schedulers.count)
        return error_set(err, "the configuration names no scheduler");
    int rc = file_load("/dev/stdin", 1 << 20, &input, err);
    yajl_val request = rc == 0 ? tree_parse(text_of(buffer_string(&input)), err) : NULL;
    buffer_release(&input);
    if (!request)
        return -1;
    struct target target = {.kind = CLAIM_POD,
                            .namespace = tree_text_at(request, "namespace"),
                            .name = tree_text_at(request, "name"),
                            .owner_kind = tree_text_at(request, "owner_kind"),
                            .unit = tree_text_at(request, "unit"),
                            .unit_uid = tree_text_at(request, "unit_uid"),
                            .spare_units = tree_text_at(request, "spare_units")};
    actor_call(&kube_actor, s, name, &target, request);
    yajl_tree_free(request);
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = {""};
    struct settings s;
    settings_init(&s);
    int rc = argc == 3 ? config_load(&s, argv[1], &err)
                       : error_set(&err, "usage: kube_act CONFIG CALL <REQUEST");
    if (rc == 0 && strcmp(argv[2], "export") == 0)
        prevent_write_kubernetes(stdout, &s, s.policy.quotas.items, s.policy.quotas.count);
    else if (rc == 0)
        rc = act(&s, argv[2], &err);
    if (rc < 0)
        fprintf(stderr, "kube_act: %s\n", err.text);
    settings_release(&s);
    return rc < 0 ? 2 : 0;
}
