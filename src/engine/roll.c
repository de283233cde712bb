#include "engine/roll.h"

static int by_identity(const void *a, const void *b)
{
    return ORDER(((const struct roll_entry *)a)->identity,
                 ((const struct roll_entry *)b)->identity);
}

void roll_restore(struct roll *r, struct unpacker *in)
{
    for (struct roll_entry e = {0}; (e.id = unpack_number(in));) {
        e.identity = (uint64_t)unpack_number(in);
        e.until_ms = unpack_number(in);
        e.is_measured = unpack_number(in);
        ARRAY_PUSH(r->entries, e);
    }
    ARRAY_SORT(r->entries, by_identity);
}

static struct roll_entry *find(const struct roll *r, const struct workload *w)
{
    const struct roll_entry key = {.identity = w->standing.identity};
    return r->entries.count
               ? bsearch(&key, r->entries.items, r->entries.count, sizeof key, by_identity)
               : NULL;
}

/* The roster tells of more than the window, and a claim may outlast its labels by a little. */
static bool is_news(struct workload *w, const struct roll_entry *known, struct span window)
{
    bool lasts = w->until_ms == TIME_NONE || w->until_ms > window.to_ms;
    if (w->since_ms >= window.to_ms || (!lasts && w->until_ms <= window.from_ms) ||
        (!w->unmeasured && !w->candidates.count) || (known && known->is_measured && !lasts))
        return false;
    w->standing.live = lasts;
    w->since_ms = w->since_ms == TIME_NONE ? window.from_ms : w->since_ms;
    w->until_ms = lasts ? window.to_ms : w->until_ms;
    return true;
}

void roll_call(struct roll *r, struct audit *audit, size_t first)
{
    for (size_t i = first; i < audit->workloads.count; i++) {
        struct roll_entry *known = find(r, &audit->workloads.items[i]);
        if (known && audit->workloads.items[i].standing.id)
            known->is_taken = true;
    }
    for (size_t i = first; i < audit->workloads.count; i++) {
        struct workload *w = &audit->workloads.items[i];
        struct roll_entry *known = find(r, w);
        if (w->standing.id || (!w->stakes.count && !is_news(w, known, audit->docket->time)))
            continue;
        w->standing.id = known && !known->is_taken ? known->id : docket_take_ids(audit->docket, 1);
        if (known)
            known->is_taken = true;
    }
    r->called = audit->workloads.count;
}

static void save_entry(struct roll_entry e, struct packer *out)
{
    pack_number(out, e.id);
    pack_number(out, (int64_t)e.identity);
    pack_number(out, e.until_ms);
    pack_number(out, e.is_measured);
}

static int by_number(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* A workload that has changed its identity leaves no entry under the old one. */
void roll_save(const struct roll *r, const struct audit *audit, struct packer *out)
{
    int64_t *ids = alloc_zeroed(audit->workloads.count, sizeof *ids);
    for (size_t i = 0; i < audit->workloads.count; i++) {
        const struct workload *w = &audit->workloads.items[i];
        if ((ids[i] = w->standing.id))
            save_entry((struct roll_entry){w->standing.identity, w->standing.id, audit->to_ms,
                                           w->stakes.count > 0, false},
                       out);
    }
    qsort(ids, audit->workloads.count, sizeof *ids, by_number);
    for (size_t i = 0; i < r->entries.count; i++) {
        const struct roll_entry *e = &r->entries.items[i];
        if (!e->is_taken && audit->to_ms - e->until_ms <= DAY_MS &&
            !bsearch(&e->id, ids, audit->workloads.count, sizeof *ids, by_number))
            save_entry(*e, out);
    }
    pack_number(out, 0);
    free(ids);
}

void roll_release(struct roll *r)
{
    free(r->entries.items);
}
