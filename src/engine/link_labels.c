/* link_labels.c - finds the claim behind each pod or job that a device's samples name. */
#include "engine/linker.h"

#include "base/hostlist.h"

/* Past this, a job's label is one that its epilog failed to remove. */
#define STALE_LABEL_MS (5 * MINUTE_MS)

struct labelling {
    struct linker *linker;
    struct map by_unit, by_owner, by_uid;
    struct buffer key;
    ARRAY(struct claim_state *) fits;
    ARRAY(int64_t) cuts;
};

static struct text make_key(struct labelling *g, bool is_pod, const char *namespace,
                            struct text name)
{
    g->key.length = 0;
    buffer_format(&g->key, "%d%s/%.*s", is_pod, is_pod && namespace ? namespace : "",
                  (int)name.length, name.at);
    return text_of(buffer_string(&g->key));
}

static void index_claims(struct labelling *g)
{
    for (size_t i = 0; i < g->linker->roster->claims.count; i++) {
        struct claim_state *state = &g->linker->states[i];
        const struct claim *c = state->claim;
        if ((c->kind != CLAIM_JOB && c->kind != CLAIM_POD) || !c->unit)
            continue;
        struct map_entry *entry =
            map_put(&g->by_unit, make_key(g, c->kind == CLAIM_POD, c->namespace, text_of(c->unit)));
        state->namesake = entry->value;
        entry->value = state;
        if (c->unit_uid)
            map_put(&g->by_uid, text_of(c->unit_uid))->value = state;
        if (!c->owner_kind)
            continue;
        entry = map_put(&g->by_owner, make_key(g, true, c->namespace, text_of(c->name)));
        const struct claim *other = entry->value;
        /* With two clusters' workloads of one name, it is not known whose a stray pod is. */
        bool differs = other && (entry->value == g || other->cluster != c->cluster ||
                                 other->owner_kind != c->owner_kind);
        entry->value = differs ? (void *)g : (void *)c;
    }
}

static bool is_placed_on(struct linker *l, const struct claim *c, size_t device)
{
    for (size_t i = 0; l->hosts->of_device[device] && i < c->placements.count; i++)
        if (hosts_find(l->hosts, c->cluster, c->placements.items[i].host) ==
            l->hosts->of_device[device])
            return true;
    return false;
}

static bool is_placed_elsewhere(struct linker *l, const struct claim *c, size_t device)
{
    return l->hosts->of_device[device] && c->placements.count &&
           hosts_find(l->hosts, c->cluster, c->placements.items[0].host) &&
           !is_placed_on(l, c, device);
}

/* The claims that the label may mean. Those on the device's own host outrank the rest. */
static void find_fits(struct labelling *g, const struct holder *h, size_t device)
{
    struct linker *l = g->linker;
    const struct workload *w = &h->workload;
    struct claim_state *first =
        map_get(&g->by_unit, make_key(g, w->hold == HOLD_POD, w->namespace, text_of(w->name)));
    g->fits.count = 0;
    if (hold_is_on_host(w->hold))
        return;
    first = first || !h->uid ? first : map_get(&g->by_uid, text_of(h->uid));
    for (int strict = 1; strict >= 0 && !g->fits.count; strict--) {
        for (struct claim_state *s = first; s; s = s->namesake) {
            const struct claim *c = s->claim;
            if (!hosts_clusters_agree(l->hosts, c->cluster, w->cluster) ||
                (h->uid && c->unit_uid && strcmp(h->uid, c->unit_uid) != 0))
                continue;
            /* Job numbers and pod names come again in other clusters. */
            bool may_be_foreign =
                c->kind == CLAIM_JOB || l->hosts->clusters.count > 1 ||
                (first->namesake && first->namesake->claim->cluster != first->claim->cluster);
            if (strict ? is_placed_on(l, c, device)
                       : !may_be_foreign || !is_placed_elsewhere(l, c, device))
                ARRAY_PUSH(g->fits, s);
        }
    }
}

/* The latest to have started by then, or else the first to start. */
static struct claim_state *fit_at(const struct labelling *g, int64_t time_ms)
{
    struct claim_state *best = NULL;
    for (size_t i = 0; i < g->fits.count; i++) {
        int64_t from_ms = g->fits.items[i]->claim->time.from_ms;
        if (!best || (best->claim->time.from_ms > time_ms
                          ? from_ms < best->claim->time.from_ms
                          : from_ms <= time_ms && from_ms > best->claim->time.from_ms))
            best = g->fits.items[i];
    }
    return best;
}

/* Takes "-SUFFIX" off a pod's name, if Kubernetes could have made it: it uses no vowels. */
static bool strip_suffix(struct text *name, size_t least, size_t most, const char *alphabet)
{
    const char *dash = name->length ? memrchr(name->at, '-', name->length) : NULL;
    size_t length = dash ? (size_t)(name->at + name->length - dash - 1) : 0;
    if (length < least || length > most || strspn(dash + 1, alphabet) < length)
        return false;
    name->length -= length + 1;
    return true;
}

/* A pod that is gone, and that nothing else remembers, is still named after its owner. */
static const struct claim *find_sibling(struct labelling *g, const struct workload *w)
{
    static const char random[] = "bcdfghjklmnpqrstvwxz2456789", digits[] = "0123456789";
    static const struct {
        const char *kinds, *middle;
        bool numbered;
    } forms[] = {{"Deployment|Rollout", random, false},
                 {"CronJob", digits, false},
                 {"Job|DaemonSet|ReplicaSet", NULL, false},
                 {"StatefulSet|Notebook", NULL, true}};
    for (size_t i = 0; w->hold == HOLD_POD && i < COUNT_OF(forms); i++) {
        struct text name = text_of(w->name);
        if (!(forms[i].numbered ? strip_suffix(&name, 1, 4, digits)
                                : strip_suffix(&name, 5, 5, random)) ||
            (forms[i].middle && !strip_suffix(&name, 6, 10, forms[i].middle)))
            continue;
        const struct claim *c = map_get(&g->by_owner, make_key(g, true, w->namespace, name));
        if (c && (const void *)c != g && text_is_any(text_of(c->owner_kind), forms[i].kinds) &&
            hosts_clusters_agree(g->linker->hosts, c->cluster, w->cluster))
            return c;
    }
    return NULL;
}

static int by_time(const void *a, const void *b)
{
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* The moments at which the label may come to mean another member. */
static void find_cuts(struct labelling *g, size_t device)
{
    const tenure_list *tenures = &g->linker->cast->devices[device].tenures;
    g->cuts.count = 0;
    ARRAY_PUSH(g->cuts, TIME_NONE);
    ARRAY_PUSH(g->cuts, TIME_NEVER);
    for (size_t i = 0; g->fits.count > 1 && i < g->fits.count; i++)
        ARRAY_PUSH(g->cuts, g->fits.items[i]->claim->time.from_ms);
    for (size_t i = 0;
         !g->fits.count && i < tenures->count && tenures->items[i].kind == TENURE_LEASED; i++) {
        ARRAY_PUSH(g->cuts, tenures->items[i].time.from_ms);
        ARRAY_PUSH(g->cuts, tenures->items[i].time.to_ms);
    }
    ARRAY_SORT(g->cuts, by_time);
}

static int32_t share_of(struct linker *l, const struct claim *c)
{
    const struct placement *p = c && c->placements.count ? c->placements.items : NULL;
    int turns = p ? linker_turns(l, c, p) : 1;
    return turns > 1 ? WHOLE_SHARE / turns : 0;
}

static bool was_succeeded(const struct fleet_device *d, int64_t time_ms)
{
    for (size_t i = 0; i < d->sightings.count; i++)
        if (d->sightings.items[i].time.from_ms >= time_ms - 1)
            return true;
    return false;
}

/* The claim should be seen here throughout, with its label or not, unless its end was not recorded
 * and another's label took over. An exporter may label only one sharer at a time. */
static void note_labelled(struct linker *l, struct claim_state *state, size_t device,
                          const struct tenure *t, struct span seen)
{
    const struct fleet_device *d = &l->fleet->devices[device];
    struct span time = span_common(state->claim->time, t->time);
    if (state->claim->hides_end ||
        (!t->share && state->claim->time.to_ms == TIME_NEVER && was_succeeded(d, seen.to_ms)))
        time = span_common(time, (struct span){TIME_NONE, seen.to_ms});
    ARRAY_PUSH(state->labelled, (struct labelled){device, t->member, time,
                                                  t->share ? time : span_common(time, seen)});
}

static void link_piece(struct labelling *g, size_t device, const struct sighting *s,
                       struct span time)
{
    struct linker *l = g->linker;
    const struct holder *h = &l->fleet->holders.list.items[s->holder];
    struct span seen = span_common(time, s->time);
    struct claim_state *state = fit_at(g, seen.from_ms);
    const struct claim *c = state ? state->claim : NULL;
    if (c && c->kind == CLAIM_JOB && !c->may_last_ms && !c->hides_end && is_placed_on(l, c, device))
        time.to_ms = MIN(time.to_ms, c->time.to_ms + STALE_LABEL_MS);
    if (c && c->placements.count == 1 && l->hosts->of_device[device])
        hosts_learn(l->hosts, c->cluster, c->placements.items[0].host, l->hosts->of_device[device]);

    struct casting who = {
        .claim = c, .holder = h, .sibling = c ? NULL : find_sibling(g, &h->workload)};
    const struct claim *named = c ? c : who.sibling;
    who.lease_tenant = linker_lease_scope(l, named, device, seen.from_ms);
    who.cluster = h->workload.cluster || !named ? h->workload.cluster : linker_cluster(l, named);
    struct tenure t = {time, TENURE_LABELLED, cast_member(l->cast, who, l->audit), s->holder,
                       share_of(l, c)};
    ARRAY_PUSH(l->cast->devices[device].tenures, t);
    cast_extend(l->cast, t.member, span_common(time, seen));
    linker_count(l, t.member, seen, 0, LINK_LABEL);
    if (state)
        note_labelled(l, state, device, &t, seen);
}

void link_labels(struct linker *l)
{
    struct labelling g = {.linker = l};
    index_claims(&g);
    for (size_t device = 0; device < l->fleet->count; device++) {
        const struct fleet_device *d = &l->fleet->devices[device];
        for (size_t i = 0; i < d->sightings.count; i++) {
            const struct sighting *s = &d->sightings.items[i];
            find_fits(&g, &l->fleet->holders.list.items[s->holder], device);
            find_cuts(&g, device);
            for (size_t k = 1; k < g.cuts.count; k++) {
                struct span piece = {g.cuts.items[k - 1], g.cuts.items[k]};
                if (span_ms(piece) && span_overlaps(piece, s->time))
                    link_piece(&g, device, s, piece);
            }
        }
    }
    map_release(&g.by_unit, NULL);
    map_release(&g.by_owner, NULL);
    map_release(&g.by_uid, NULL);
    buffer_release(&g.key);
    free(g.fits.items);
    free(g.cuts.items);
}
