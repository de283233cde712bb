#include "engine/trainings.h"

#include "engine/enrol.h"
#include "judge/curve.h"
#include "judge/news.h"

#define SWEEP_TAGS "gpureap.io/sweep|sweep|katib.kubeflow.org/experiment"

static int by_fullness(const void *left, const void *right)
{
    const struct training *a = *(struct training *const *)left,
                          *b = *(struct training *const *)right;
    size_t losses[] = {a->journal->marks.count + a->journal->bad_runs.count,
                       b->journal->marks.count + b->journal->bad_runs.count};
    return losses[0] != losses[1] ? ORDER(losses[1], losses[0]) : ORDER(a, b);
}

static void give(struct workload *w, struct training *t)
{
    if (w->trainings.count && w->trainings.items[w->trainings.count - 1] == t)
        return;
    t->workload = w->id;
    ARRAY_PUSH(w->trainings, t);
}

static bool agrees(const char *a, const char *b)
{
    return !a || !b || strcmp(a, b) == 0;
}

typedef ARRAY(uint32_t) place_list;

static void release_places(void *list)
{
    if (list)
        free(((place_list *)list)->items);
    free(list);
}

static void add_place(struct map *m, struct text key, size_t place)
{
    struct map_entry *entry = map_put(m, key);
    entry->value = entry->value ? entry->value : alloc_zeroed(1, sizeof(place_list));
    ARRAY_PUSH(*(place_list *)entry->value, (uint32_t)place);
}

/* A name that is used again, or in two clusters, may fit several: then the one whose time fits. */
static struct group *find_by_unit(struct cast *cast, struct map *units, const struct journal *j)
{
    const place_list *places = map_put(units, text_of(j->unit))->value;
    struct group *found = NULL;
    for (size_t i = 0; places && i < places->count; i++) {
        const struct member *m = &cast->members.items[places->items[i]];
        struct group *g = &cast->groups.items[m->group];
        bool fits = agrees(j->cluster, m->claim ? m->claim->cluster : g->workload.cluster) &&
                    agrees(j->namespace, g->workload.namespace) &&
                    (places->count == 1 || spans_overlap(&j->seen, m->time) ||
                     spans_overlap(&j->transferring, m->time));
        if (fits && found && found != g)
            return NULL;
        found = fits ? g : found;
    }
    return found;
}

static struct group *find_by_name(struct cast *cast, const struct journal *j)
{
    struct group *found = NULL;
    for (struct group *g = cast->groups.items; g && g < cast->groups.items + cast->groups.count;
         g++) {
        if (j->workload && !enrol_is_named(j->workload, cast, g, &g->workload))
            continue;
        if (found)
            return NULL;
        found = g;
    }
    return found;
}

/* Empty if it is in no sweep. A Slurm array is one. */
static void write_sweep_key(struct buffer *key, const struct group *g)
{
    const struct workload *w = &g->workload;
    struct text sweep = {0}, name = text_of(w->name);
    for (struct text keys = text_of(SWEEP_TAGS); keys.length && !sweep.length;)
        sweep = facts_tag(&(struct facts){.claim = g->claim}, text_cut(&keys, '|'));
    if (!sweep.length && w->hold == HOLD_JOB && text_has(name, "_"))
        sweep = text_cut(&name, '_');
    key->length = 0;
    if (sweep.length)
        buffer_format(key, "%s\n%s\n%s\n%.*s", w->cluster ? w->cluster : "",
                      w->namespace ? w->namespace : "", w->owner ? w->owner : "",
                      TEXT_WHOLE(sweep));
}

static void rank_sweep(const struct cast *cast, const place_list *groups)
{
    ARRAY(struct training *) runs = {0};
    for (size_t i = 0; i < groups->count; i++)
        ARRAY_PUSH(runs, cast->groups.items[groups->items[i]].workload.trainings.items[0]);
    curve_rank_sweep(runs.items, runs.count);
    free(runs.items);
}

static void rank_sweeps(const struct cast *cast)
{
    struct map sweeps = {0};
    ARRAY(const place_list *) found = {0};
    struct buffer key = {0};
    for (size_t i = 0; i < cast->groups.count; i++) {
        if (!cast->groups.items[i].workload.trainings.count)
            continue;
        write_sweep_key(&key, &cast->groups.items[i]);
        if (!key.length)
            continue;
        add_place(&sweeps, (struct text){key.data, key.length}, i);
        const place_list *groups = map_put(&sweeps, (struct text){key.data, key.length})->value;
        if (groups->count == 1)
            ARRAY_PUSH(found, groups);
    }
    for (size_t i = 0; i < found.count; i++)
        rank_sweep(cast, found.items[i]);
    free(found.items);
    buffer_release(&key);
    map_release(&sweeps, release_places);
}

void trainings_tie(struct cast *cast, const journal_list *journals, struct audit *audit)
{
    struct map units = {0};
    for (size_t i = 0; i < journals->count; i++) {
        const struct journal *j = journals->items[i];
        ARRAY_PUSH(audit->trainings,
                   (struct training){j, NULL, curve_forecast(j), news_longest_gap_ms(j)});
    }
    if (!journals->count || audit->settings->held)
        return;
    for (size_t i = 0; i < cast->members.count; i++) {
        const struct member *m = &cast->members.items[i];
        add_place(&units, text_of(m->unit), i);
        if (m->uid && m->uid != m->unit)
            add_place(&units, text_of(m->uid), i);
    }
    for (size_t i = 0; i < journals->count; i++) {
        const struct journal *j = journals->items[i];
        struct group *g = j->unit ? find_by_unit(cast, &units, j) : find_by_name(cast, j);
        if (g)
            give(&g->workload, &audit->trainings.items[i]);
    }
    map_release(&units, release_places);
    for (size_t i = 0; i < cast->groups.count; i++)
        ARRAY_SORT(cast->groups.items[i].workload.trainings, by_fullness);
    rank_sweeps(cast);
}

/* On a lone GPU, the log is that of whatever ran there when it was written. */
void trainings_tie_nameless(const struct cast *cast, struct audit *audit, struct workload *w)
{
    for (size_t i = 0; i < audit->trainings.count; i++) {
        struct training *t = &audit->trainings.items[i];
        const struct journal *j = t->journal;
        bool is_here = j->workload ? strcmp(j->workload, w->name) == 0
                                   : !j->namespace && !cast->groups.count && audit->gpus == 1;
        if (w->hold == HOLD_DECLARED || (j->workload && strcmp(j->workload, w->id) == 0) ||
            (is_here && w->since_ms <= j->last.time_ms))
            give(w, t);
    }
    ARRAY_SORT(w->trainings, by_fullness);
}

void trainings_warn(struct audit *audit)
{
    size_t strays = 0;
    const struct journal *first = NULL;
    for (size_t i = 0; i < audit->trainings.count && audit->gpus; i++) {
        const struct training *t = &audit->trainings.items[i];
        if (!t->workload && t->journal->entries &&
            !audit_has_passed(audit, t->journal->last.time_ms) && strays++ == 0)
            first = t->journal;
    }
    if (first)
        string_list_format(&audit->input.warnings,
                           "%s%s could not be tied to just one workload, and decides nothing; name "
                           "a log's with --log WORKLOAD=FILE, or add --held",
                           first->source ? first->source : "a job's progress",
                           strays > 1 ? ", with others," : "");
}
