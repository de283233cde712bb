/* Makes one call of the Slurm actor, on the first scheduler of a configuration, and prints what
 * came of it as JSON.
 *
 * Usage: slurm_act CONFIG CALL ACTION, where ACTION is JSON with the target's and action's members.
 */
#include <stdio.h>

#include "actor_call.h"
#include "base/tree.h"
#include "model/config.h"

static void act(const struct settings *s, const char *name, yajl_val given)
{
    const char *started = tree_text_at(given, "started_ms");
    struct target target = {
        .kind = YAJL_IS_TRUE(tree_at(given, "is_reservation")) ? CLAIM_RESERVATION : CLAIM_JOB,
        .cluster = tree_text_at(given, "cluster"),
        .name = tree_text_at(given, "name"),
        .unit = tree_text_at(given, "unit"),
        .started_ms = started ? strtoll(started, NULL, 10) : 0};
    actor_call(&slurm_actor, s, name, &target, given);
}

int main(int argc, char **argv)
{
    struct settings settings;
    struct error err = {""};
    yajl_val given = NULL;
    settings_init(&settings);
    bool is_ready = argc == 4 && config_load(&settings, argv[1], &err) == 0 &&
                    settings.schedulers.count && (given = tree_parse(text_of(argv[3]), &err));
    if (is_ready)
        act(&settings, argv[2], given);
    else
        fprintf(stderr, "slurm_act CONFIG CALL ACTION: %s\n", err.text);
    yajl_tree_free(given);
    settings_release(&settings);
    return is_ready ? 0 : 2;
}
