#include "engine/origins.h"

/* Of the files that abut one, that with the most similar name; NULL if two are as good. */
struct match {
    struct origin *origin;
    size_t likeness;
};

struct origin {
    const char *name;
    struct origin *same_as;
    int64_t first_ms, last_ms, interval_ms;
    struct match successor, predecessor;
    bool has_uuids;
};

typedef ARRAY(struct origin *) origin_list;

static struct origin *root_of(struct origin *o)
{
    struct origin *root = o;
    while (root->same_as)
        root = root->same_as;
    return root;
}

/* Returns whether they were apart. The first name in order speaks for both. */
static bool join(struct origin *a, struct origin *b)
{
    a = root_of(a);
    b = root_of(b);
    if (a != b && text_compare_naturally(a->name, b->name) < 0)
        b->same_as = a;
    else if (a != b)
        a->same_as = b;
    return a != b;
}

static void add_track(struct origins *o, origin_list *all, struct map *by_uuid,
                      const struct track *t)
{
    struct map_entry *entry = map_put(&o->by_name, text_of(t->labels[LABEL_ORIGIN]));
    struct origin *origin = entry->value;
    if (!origin) {
        origin = entry->value = alloc_zeroed(1, sizeof *origin);
        *origin = (struct origin){.name = entry->key, .first_ms = TIME_NEVER, .last_ms = TIME_NONE};
        ARRAY_PUSH(*all, origin);
    }
    origin->first_ms = MIN(origin->first_ms, t->first_ms);
    origin->last_ms = MAX(origin->last_ms, t->last_ms);
    if (t->samples > 1) {
        int64_t interval_ms = (t->last_ms - t->first_ms) / (t->samples - 1);
        origin->interval_ms =
            origin->interval_ms ? MIN(origin->interval_ms, interval_ms) : interval_ms;
    }
    if (t->labels[LABEL_UUID]) {
        struct map_entry *owner = map_put(by_uuid, text_of(t->labels[LABEL_UUID]));
        owner->value = owner->value ? owner->value : origin;
        origin->has_uuids = true;
        join(owner->value, origin);
    }
}

static int by_start(const void *a, const void *b)
{
    return ORDER((*(struct origin *const *)a)->first_ms, (*(struct origin *const *)b)->first_ms);
}

/* A cut in the middle of a sweep leaves the two parts overlapping by a moment. */
static bool follows(const struct origin *a, const struct origin *b)
{
    int64_t interval_ms = MAX(a->interval_ms, b->interval_ms), gap_ms = b->first_ms - a->last_ms;
    return interval_ms > 0 && gap_ms >= -MIN(SECOND_MS, interval_ms / 2) &&
           gap_ms <= MAX(MINUTE_MS, 3 * interval_ms) && !a->has_uuids && !b->has_uuids;
}

static size_t first_starting_from(const origin_list *all, int64_t time_ms)
{
    size_t at;
    ARRAY_BISECT(*all, at, all->items[at]->first_ms < time_ms);
    return at;
}

/* One more than the characters that the names share at their starts and ends. */
static size_t likeness(const char *a, const char *b)
{
    size_t length_a = strlen(a), length_b = strlen(b), start = 0, end = 0;
    while (a[start] && a[start] == b[start])
        start++;
    while (start + end < MIN(length_a, length_b) && a[length_a - 1 - end] == b[length_b - 1 - end])
        end++;
    return 1 + start + end;
}

static void offer(struct match *best, struct match candidate)
{
    if (candidate.likeness == best->likeness)
        best->origin = NULL;
    else if (candidate.likeness > best->likeness)
        *best = candidate;
}

/* Only the files that start soonest after each one ends can be its next part. */
static void find_successors(const origin_list *all, struct origin *a)
{
    int64_t until_ms = a->last_ms + 3 * HOUR_MS;
    for (size_t k = first_starting_from(all, a->last_ms - SECOND_MS);
         k < all->count && all->items[k]->first_ms <= until_ms; k++) {
        struct origin *b = all->items[k];
        if (b == a || !follows(a, b))
            continue;
        until_ms = MIN(until_ms, b->last_ms);
        size_t alike = likeness(a->name, b->name);
        offer(&a->successor, (struct match){b, alike});
        offer(&b->predecessor, (struct match){a, alike});
    }
}

static void join_parts(origin_list *all, string_list *warnings)
{
    ARRAY_SORT(*all, by_start);
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i]->interval_ms)
            find_successors(all, all->items[i]);
    bool warned = false;
    for (size_t i = 0; i < all->count; i++) {
        struct origin *a = all->items[i], *next = a->successor.origin;
        if (!next || next->predecessor.origin != a || !join(a, next) || warned)
            continue;
        warned = true;
        string_list_format(warnings,
                           "\"%s\" starts where \"%s\" stops and neither names a host, so they "
                           "were read as one; if they are two, give --host-per-file",
                           next->name, a->name);
    }
}

void origins_resolve(struct origins *o, const track_list *tracks, bool join_by_time,
                     string_list *warnings)
{
    origin_list all = {0};
    struct map by_uuid = {0};
    *o = (struct origins){0};
    for (size_t i = 0; i < tracks->count; i++)
        if (!tracks->items[i]->labels[LABEL_HOST])
            add_track(o, &all, &by_uuid, tracks->items[i]);
    if (join_by_time)
        join_parts(&all, warnings);
    for (size_t i = 0; i < all.count; i++) {
        struct origin *origin = all.items[i];
        o->host_count += !origin->same_as;
        origin->same_as = origin->same_as ? root_of(origin) : NULL;
    }
    free(all.items);
    map_release(&by_uuid, NULL);
}

const char *origins_host(const struct origins *o, const struct track *t)
{
    if (t->labels[LABEL_HOST] || o->host_count < 2)
        return t->labels[LABEL_HOST];
    const char *name = root_of(map_get(&o->by_name, text_of(t->labels[LABEL_ORIGIN])))->name;
    return name[0] ? name : NULL;
}

void origins_release(struct origins *o)
{
    map_release(&o->by_name, free);
}
