/* record_bookings.c - enters single bookings and their episodes; and all those of a whole audit,
 * which are final. */
#include "cost/price.h"
#include "ledger/recorder.h"
#include "ledger/streams.h"
#include "model/facet.h"

/* A silent GPU that another stream has heard since is billed there. Only a UUID tells that, and
 * every other id has "gpu" in it. */
static bool has_moved(const struct recorder *r, const struct booking *b, const char *tenant)
{
    const struct device *d = &r->audit->devices.items[b->device];
    int64_t heard_ms = d->seen.to_ms;
    for (size_t i = 1; i <= d->slice_count; i++)
        heard_ms = MAX(heard_ms, d[i].seen.to_ms);
    return b->time.to_ms > heard_ms && !strstr(d->id, "gpu") &&
           streams_other_has_heard(r->db, r->job->stream, tenant, d->id, heard_ms);
}

/* Who is billed for it, or NULL. Borrowed as from recorder_tenant. */
static const char *tenant_of(struct recorder *r, const struct booking *b)
{
    const struct workload *w = b->key.run ? &r->audit->workloads.items[b->workload] : NULL;
    if (w || b->verdict != VERDICT_UNKNOWN || !b->usage.gpu_ms)
        return recorder_tenant(r, w && facet_attributes(w, FACET_TENANT) ? w : NULL);
    const char *tenant =
        r->job->tenant && (b->tenant || !r->job->has_leases) ? r->job->tenant : b->tenant;
    return tenant && !has_moved(r, b, tenant) ? tenant : NULL;
}

struct amounts recorder_price(struct recorder *r, const struct booking *b, struct usage usage,
                              struct span time)
{
    const struct audit *a = r->audit;
    const char *tenant = a->settings->price_list ? tenant_of(r, b) : NULL;
    return amounts_of(price_over(&usage, &a->devices.items[b->device], tenant, time, a->settings));
}

/* A silent GPU has no workload, but may have a tenant. */
struct payer recorder_payer(struct recorder *r, const struct booking *b)
{
    static const struct workload unclassified = {.link = LINK_NONE};
    const char *tenant = tenant_of(r, b);
    const struct workload *w = b->key.run            ? &r->audit->workloads.items[b->workload]
                               : tenant && b->tenant ? &unclassified
                                                     : NULL;
    return (struct payer){0, r->device_ids[b->device], w ? w->standing.id : 0,
                          recorder_account(r, w, tenant, &r->audit->devices.items[b->device]),
                          b->verdict};
}

void recorder_count(struct recorder *r, uint32_t workload, int64_t verdict,
                    const struct amounts *amounts, int sign)
{
    struct workload_change *c = &r->changes[workload];
    c->verdict_ms[verdict] += sign * amounts->of[AMOUNT_GPU_MS];
    if (verdict == VERDICT_ZOMBIE)
        c->waste_opportunity += sign * amounts->of[AMOUNT_OPPORTUNITY_COST];
}

static void write_episode(struct db *db, int32_t part, const struct payer *who, struct span time)
{
    static const char *const part_names[PART_COUNT] = {"whole", "spare",     "spare",
                                                       "spare", "ownerless", "unknown"};
    db_run(db,
           "INSERT INTO episodes (id, workload, part, verdict, since_ms, until_ms) "
           "VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET verdict = $4, until_ms "
           "= $6",
           DB_VALUES(db_integer(who->episode), db_integer(who->workload), db_text(part_names[part]),
                     db_text(verdict_names[who->verdict]), db_integer(time.from_ms),
                     db_integer(time.to_ms)));
}

void recorder_add_episode(struct recorder *r, struct episode_key key, const struct payer *who,
                          struct span time)
{
    write_episode(r->db, key.part, who, time);
    ARRAY_PUSH(r->episodes, (struct recorded_episode){.key = key, .id = who->episode});
}

static struct payer post_final(struct recorder *r, const struct booking *b, int64_t episode)
{
    struct payer who = recorder_payer(r, b);
    struct amounts amounts = recorder_price(r, b, b->usage, b->time);
    who.episode = episode;
    postings_add(&r->postings, &who, amounts, b->time, &(span_list){0});
    postings_settle(&r->postings, &who, &amounts);
    if (b->key.run)
        recorder_count(r, b->workload, b->verdict, &amounts, 1);
    return who;
}

void recorder_post_slotwise(struct recorder *r, const struct booking *b)
{
    static const int64_t unheld[] = {[VERDICT_FREE] = EPISODE_FREE,
                                     [VERDICT_UNAVAILABLE] = EPISODE_UNAVAILABLE,
                                     [VERDICT_UNKNOWN] = EPISODE_UNKNOWN};
    struct payer who = post_final(r, b, b->key.run ? b->key.run : unheld[b->verdict]);
    if (b->key.run)
        write_episode(r->db, b->key.part, &who, b->time);
}

static int by_episode(const void *left, const void *right)
{
    const struct booking *a = left, *b = right;
    int order = episode_key_order(&a->key, &b->key);
    return order ? order : ORDER(a->time.from_ms, b->time.from_ms);
}

/* Returns the first booking of the next one. */
static size_t post_episode(struct recorder *r, size_t at)
{
    const struct booking *all = r->docket->bookings.items, *first = &all[at];
    int64_t id =
        first->key.part == PART_OWNERLESS ? first->key.run + 1 : docket_take_ids(r->docket, 1);
    struct span time = first->time;
    struct payer who = post_final(r, first, id);
    while (++at < r->docket->bookings.count && episode_key_order(&all[at].key, &first->key) == 0) {
        post_final(r, &all[at], id);
        time = span_around(time, all[at].time);
    }
    recorder_add_episode(r, first->key, &who, time);
    return at;
}

void record_whole_usage(struct recorder *r)
{
    ARRAY_SORT(r->docket->bookings, by_episode);
    for (size_t at = 0; at < r->docket->bookings.count;) {
        if (r->docket->bookings.items[at].verdict >= VERDICT_UNKNOWN)
            recorder_post_slotwise(r, &r->docket->bookings.items[at++]);
        else
            at = post_episode(r, at);
    }
}
