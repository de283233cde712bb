#include "agent/cgroup.h"

#include <stdio.h>

#include "base/number.h"

enum { CONTAINER_ID_LENGTH = 64, STATIC_POD_UID_LENGTH = 32, POD_UID_LENGTH = 36 };

static struct cgroup group_of(enum group_kind kind, struct text id)
{
    struct cgroup g = {.kind = kind};
    snprintf(g.id, sizeof g.id, "%.*s", (int)(id.length < sizeof g.id ? id.length : 0),
             id.length ? id.at : "");
    return g;
}

static bool is_made_of(struct text t, const char *alphabet)
{
    for (size_t i = 0; i < t.length; i++)
        if (!t.at[i] || !strchr(alphabet, t.at[i]))
            return false;
    return true;
}

/* "kubepods-burstable-podUID.slice" has the word "podUID". */
static struct text last_word(struct text step)
{
    struct text name = text_cut(&step, '.');
    const char *dash = name.length ? memrchr(name.at, '-', name.length) : NULL;
    return dash ? text_between(dash + 1, name.at + name.length) : name;
}

/* systemd's driver writes the UID's dashes as underscores. */
static struct cgroup find_pod(struct text step)
{
    struct text word = text_starts(step, "pod") ? step : last_word(text_cut(&step, ':')),
                uid = text_after(word, text_starts(word, "pod") ? strlen("pod") : word.length);
    if ((uid.length != POD_UID_LENGTH && uid.length != STATIC_POD_UID_LENGTH) ||
        !is_made_of(uid, "0123456789abcdef-_"))
        return (struct cgroup){0};
    struct cgroup g = group_of(GROUP_POD, uid);
    for (char *c = g.id; (c = strchr(c, '_'));)
        *c = '-';
    return g;
}

/* Podman's conmon has a group of the same name, and is outside the container. */
static struct cgroup find_container(struct text step)
{
    struct text id = last_word(step);
    return id.length == CONTAINER_ID_LENGTH && is_made_of(id, "0123456789abcdef") &&
                   !text_has(step, "conmon")
               ? group_of(GROUP_CONTAINER, id)
               : (struct cgroup){0};
}

static struct cgroup find_job(struct text step)
{
    struct text number = text_after(step, text_starts(step, "job_") ? strlen("job_") : step.length);
    if (number.length && text_all_digits(number))
        return group_of(GROUP_JOB, number);
    return (struct cgroup){.kind = text_starts(step, "step_") ? GROUP_JOB : GROUP_NONE};
}

static bool outranks(const struct cgroup *a, const struct cgroup *b)
{
    return a->kind > b->kind || (a->kind == b->kind && !b->id[0]);
}

/* Users may name the groups below their own user@UID.service as they like, so no pod or job is
 * believed there: it would put their time on another's bill. */
static struct cgroup parse_path(struct text path)
{
    struct cgroup best = {0};
    int64_t user = 0;
    bool is_slurms = false, is_kubelets = text_starts(path, "/.."), is_users = false;
    while (path.length) {
        struct text step = text_cut(&path, '/');
        struct text unit =
            text_after(step, text_starts(step, "user@") ? strlen("user@") : step.length);
        if (unit.length && !is_users)
            number_parse_whole(text_cut(&unit, '.'), UINT32_MAX, &user);
        is_users |= text_starts(step, "user@");
        is_slurms |= text_has(step, "slurm");
        is_kubelets |= text_has(step, "kubepods");
        const struct cgroup found[] = {
            find_container(step), is_kubelets && !is_users ? find_pod(step) : (struct cgroup){0},
            is_slurms && !is_users ? find_job(step) : (struct cgroup){0}};
        for (size_t i = 0; i < sizeof found / sizeof *found; i++)
            best = outranks(&found[i], &best) ? found[i] : best;
    }
    best.user = user;
    return best;
}

struct cgroup cgroup_parse(struct text lines)
{
    struct cgroup best = {0};
    while (lines.length) {
        struct text line = text_cut(&lines, '\n');
        text_cut(&line, ':');
        text_cut(&line, ':');
        struct cgroup found = parse_path(line);
        best = outranks(&found, &best) ? found : best;
    }
    return best;
}
