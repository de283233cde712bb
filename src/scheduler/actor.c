#include "scheduler/actor.h"

#include "base/process.h"

void plan_release(struct plan *p)
{
    free(p->words);
    free(p->identity);
    free(p->undo);
    *p = (struct plan){0};
}

static const struct hook *find_hook(const struct policy *p, struct text name)
{
    for (size_t i = 0; i < p->hooks.count; i++)
        if (text_equal(name, text_of(p->hooks.items[i].name)))
            return &p->hooks.items[i];
    return NULL;
}

enum outcome actor_run_hook(const struct action *a, struct text name, struct error *err)
{
    const struct hook *hook = find_hook(a->policy, name);
    if (!hook) {
        error_write(err, "the configuration has no hook named \"%.*s\"", TEXT_ARG(name));
        return OUTCOME_DECLINED;
    }
    const struct target *t = a->target;
    const char *const more[] = {t->name, t->namespace ? t->namespace : "", t->unit ? t->unit : "",
                                a->key, NULL};
    ARRAY(const char *) arguments = {0};
    struct buffer output = {0};
    for (size_t i = 0; i < hook->arguments.count; i++)
        ARRAY_PUSH(arguments, hook->arguments.items[i]);
    for (size_t i = 0; i < COUNT_OF(more); i++)
        ARRAY_PUSH(arguments, more[i]);
    int rc = process_run(&(struct process){arguments.items, NULL, a->policy->checkpoint_timeout_ms},
                         &output, err);
    buffer_release(&output);
    free(arguments.items);
    return rc == 0 ? OUTCOME_DONE : OUTCOME_DECLINED;
}
