#include "scheduler/schedulers.h"

#include "scheduler/kubernetes.h"
#include "scheduler/slurm.h"

enum { START_BYTES = 256 << 10 };

static const struct scheduler *const schedulers[SCHEDULER_COUNT] = {
    [SCHEDULER_SLURM] = &slurm_scheduler,
    [SCHEDULER_KUBERNETES] = &kubernetes_scheduler,
};

static const struct scheduler *find_reader(struct text start)
{
    start.length = MIN(start.length, START_BYTES);
    for (size_t i = 0; i < SCHEDULER_COUNT; i++)
        if (schedulers[i]->recognises(start))
            return schedulers[i];
    return NULL;
}

bool schedulers_recognise(struct text start)
{
    return find_reader(start) != NULL;
}

int schedulers_read_saved(struct saved_output *saved, struct roster *roster, struct error *err)
{
    const struct scheduler *s = find_reader(saved->text);
    return s ? s->read_saved(saved, roster, err)
             : error_set(err, "it starts like a scheduler's output, and goes on otherwise");
}

int schedulers_read_live(const struct scheduler_source *source, struct span period,
                         struct roster *roster, struct error *err)
{
    const struct scheduler *s = schedulers[source->kind];
    size_t first = roster->checks.count;
    if (s->read_live(source, period, roster, err) == 0)
        return 0;
    while (first < roster->checks.count && roster->checks.items[first].result != CHECK_FAILED)
        first++;
    if (first == roster->checks.count)
        checks_add(&roster->checks, CHECK_FAILED, s->name, NULL, "%s", err->text);
    return text_starts(text_of(err->text), s->name) ? -1 : error_prefix(err, "%s", s->name);
}

bool schedulers_is_at_hand(enum scheduler_kind kind)
{
    return schedulers[kind]->is_at_hand();
}

void schedulers_finish(const struct chronicle *chronicle, struct roster *roster)
{
    for (size_t i = 0; i < SCHEDULER_COUNT; i++)
        if (schedulers[i]->finish)
            schedulers[i]->finish(chronicle, roster);
}
