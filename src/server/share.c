#include "server/share.h"

#include <fnmatch.h>

/* What a stream costs before its first GPU, so that small ones are divided by number. */
enum { STREAM_GPUS = 100 };

bool share_may_lead(const char *clusters, const char *cluster)
{
    bool may = !clusters;
    for (struct text rest = text_of(clusters); rest.length && !may;) {
        struct text word = text_trim(text_cut(&rest, ','));
        char *pattern = alloc_string(word.at, word.length);
        may = fnmatch(pattern, cluster[0] ? cluster : "default", 0) == 0;
        free(pattern);
    }
    return may;
}

static int64_t weight_of(const struct post *p)
{
    return p->stream == POST_CHAIR ? 0 : p->gpus + STREAM_GPUS;
}

static int64_t load_of(const struct crew *c, int64_t instance)
{
    int64_t load = 0;
    for (size_t i = 0; i < c->posts.count; i++)
        load += c->posts.items[i].instance == instance ? weight_of(&c->posts.items[i]) : 0;
    return load;
}

/* 0 if none may have it. One that ails is the last resort. */
static int64_t find_heir(const struct crew *c, const struct post *p)
{
    int64_t heir = 0, least = INT64_MAX;
    for (size_t i = 0; i < c->instances.count; i++) {
        const struct instance *one = &c->instances.items[i];
        int64_t load = load_of(c, one->id) + (one->is_ailing ? INT32_MAX : 0);
        if (load < least && !one->is_silent &&
            (p->stream == POST_CHAIR || share_may_lead(one->clusters, p->cluster))) {
            heir = one->id;
            least = load;
        }
    }
    return heir;
}

static int by_weight(const void *left, const void *right)
{
    const struct post *a = *(struct post *const *)left, *b = *(struct post *const *)right;
    return weight_of(a) != weight_of(b) ? ORDER(weight_of(b), weight_of(a))
                                        : ORDER(a->stream, b->stream);
}

void share_fill_vacancies(struct crew *c)
{
    ARRAY(struct post *) vacant = {0};
    for (size_t i = 0; i < c->posts.count; i++)
        if (!c->posts.items[i].instance)
            ARRAY_PUSH(vacant, &c->posts.items[i]);
    ARRAY_SORT(vacant, by_weight);
    for (size_t i = 0; i < vacant.count; i++)
        vacant.items[i]->instance = find_heir(c, vacant.items[i]);
    free(vacant.items);
}

/* A move must close a gap well over its own weight, or a few GPUs more would move it back. */
const struct post *share_find_surplus(const struct crew *c, int64_t instance)
{
    const struct post *best = NULL;
    int64_t own = load_of(c, instance), best_gain = 0;
    for (size_t i = 0; i < c->posts.count; i++) {
        const struct post *p = &c->posts.items[i];
        int64_t heir = p->instance == instance ? find_heir(c, p) : 0,
                gap = heir ? own - load_of(c, heir) : 0, weight = weight_of(p),
                gain = weight * (gap - weight);
        if (4 * gap > 5 * weight && 10 * gap > own && gain > best_gain) {
            best = p;
            best_gain = gain;
        }
    }
    return best;
}
