#include "engine/cast.h"

#include "judge/attribute.h"

struct text cast_multisite_name(const struct claim *claim)
{
    struct facts facts = {.claim = claim->kind <= CLAIM_POD ? claim : NULL};
    struct text name = facts_tag(&facts, text_of("gpureap.io/multisite"));
    return name.length || claim->kind != CLAIM_JOB ? name : facts_tag(&facts, text_of("multisite"));
}

static void write_claim_id(struct buffer *id, const struct claim *claim, const struct casting *who)
{
    if (who->leased) {
        buffer_format(id, "lease:%s/%s", claim->tenant, who->leased->id);
        return;
    }
    struct text whole = cast_multisite_name(claim);
    const char *parts[] = {claim->namespace, claim->account, claim->user};
    for (size_t i = 0; whole.length && i < COUNT_OF(parts); i++)
        buffer_format(id, "%s%s%s", i ? "" : "multisite:", parts[i] ? parts[i] : "",
                      parts[i] ? "/" : "");
    if (whole.length) {
        buffer_format(id, "%.*s", TEXT_WHOLE(whole));
        return;
    }
    if (who->cluster)
        buffer_format(id, "%s/", who->cluster);
    if (claim->kind != CLAIM_POD)
        buffer_add_string(id, claim->kind == CLAIM_JOB ? "job:" : "reservation:");
    if (claim->namespace)
        buffer_format(id, "%s/", claim->namespace);
    for (const char *kind = claim->owner_kind; kind && *kind; kind++)
        buffer_format(id, kind[1] ? "%c" : "%c/", lower(*kind));
    buffer_add_string(id, claim->name);
}

static void describe(struct group *g, const struct claim *claim, const struct casting *who,
                     struct audit *audit)
{
    static const enum hold_kind holds[] = {[CLAIM_JOB] = HOLD_JOB,
                                           [CLAIM_POD] = HOLD_POD,
                                           [CLAIM_RESERVATION] = HOLD_RESERVATION,
                                           [CLAIM_LEASE] = HOLD_LEASE};
    struct workload *w = &g->workload;
    g->claim = claim;
    g->account = claim->account;
    g->partition = claim->partition;
    w->hold = holds[claim->kind];
    w->name = who->leased ? who->leased->name : audit_keep(audit, claim->name);
    w->cluster = audit_keep(audit, who->cluster);
    w->namespace = audit_keep(audit, claim->namespace);
    w->owner_kind = audit_keep(audit, claim->owner_kind);
    w->title = audit_keep(audit, claim->title);
    w->owner = claim->user ? audit_keep(audit, claim->user) : w->owner;
}

/* The maps hold places plus one, since the arrays move. */
static bool take_place(struct map_entry *entry, size_t next, uint32_t *place)
{
    bool is_new = !entry->value;
    if (is_new)
        entry->value =
            memcpy(alloc_zeroed(1, sizeof *place), &(uint32_t){(uint32_t)next}, sizeof *place);
    *place = *(uint32_t *)entry->value;
    return is_new;
}

static bool differ(struct text a, struct text b)
{
    return a.length && b.length && !text_equal(a, b);
}

/* Whether the claim only reuses the group's name, so that neither answers for the other's time. */
static bool is_stranger(const struct group *g, const struct claim *claim,
                        const struct settings *settings)
{
    const struct claim *own = g->claim;
    if (!own || claim->kind > CLAIM_POD ||
        (claim->owner_kind && span_overlaps(g->time, claim->time)))
        return false;
    struct facts ours = {.of[RULE_OWNER] = own->user, .claim = own},
                 theirs = {.of[RULE_OWNER] = claim->user, .claim = claim};
    bool is_bare = claim->kind == CLAIM_POD && !claim->owner_kind && !claim->user &&
                   !cast_multisite_name(claim).length;
    struct text class = text_of("gpureap.io/class");
    bool strange = is_bare ? differ(text_of(own->unit_uid), text_of(claim->unit_uid))
                           : differ(facts_tag(&ours, class), facts_tag(&theirs, class));
    for (enum attribute a = 0; a < ATTRIBUTE_COUNT; a++)
        strange |= differ(attribute_find(settings, &ours, a), attribute_find(settings, &theirs, a));
    return strange;
}

static void add_group(struct cast *c, const struct casting *who, const char *id, uint32_t earlier)
{
    struct group fresh = {
        .time = {TIME_NEVER, TIME_NONE}, .lease_tenant = who->lease_tenant, .earlier = earlier};
    if (who->holder) {
        fresh.workload = who->holder->workload;
        fresh.account = who->holder->account;
        fresh.partition = who->holder->partition;
    }
    fresh.workload.id = id;
    ARRAY_PUSH(c->groups, fresh);
}

static uint32_t find_group(struct cast *c, const struct casting *who, struct audit *audit)
{
    const struct claim *claim = who->claim ? who->claim : who->sibling;
    c->id.length = 0;
    if (who->lease_tenant && !who->leased)
        buffer_format(&c->id, "%s/", who->lease_tenant);
    if (claim)
        write_claim_id(&c->id, claim, who);
    else
        buffer_add_string(&c->id, who->holder->workload.id);

    uint32_t place;
    struct map_entry *entry = map_put(&c->groups_by_id, text_of(buffer_string(&c->id)));
    bool is_new = take_place(entry, c->groups.count, &place);
    uint32_t latest = place;
    while (!is_new && who->claim &&
           is_stranger(&c->groups.items[place], who->claim, audit->settings)) {
        is_new = !c->groups.items[place].earlier;
        place = is_new ? (uint32_t)c->groups.count : c->groups.items[place].earlier - 1;
    }
    if (is_new) {
        add_group(c, who, audit_keep(audit, entry->key), place == latest ? 0 : latest + 1);
        *(uint32_t *)entry->value = place;
    }
    struct group *g = &c->groups.items[place];
    g->workload.spans_sites |= claim && g->claim && claim->cluster != g->claim->cluster &&
                               cast_multisite_name(claim).length;
    if (claim && (!g->claim || claim->time.from_ms > g->claim->time.from_ms))
        describe(g, claim, who, audit);
    if (g->workload.spans_sites)
        g->workload.cluster = NULL;
    return place;
}

uint32_t cast_member(struct cast *c, struct casting who, struct audit *audit)
{
    const void *key[] = {who.claim ? (const void *)who.claim : who.holder,
                         who.claim ? NULL : who.lease_tenant, who.leased};
    uint32_t place;
    if (!take_place(map_put(&c->members_by_key, (struct text){(const char *)key, sizeof key}),
                    c->members.count, &place))
        return place;
    struct member m = {.group = find_group(c, &who, audit),
                       .claim = who.claim,
                       .unit = who.claim ? who.claim->unit : who.holder->unit,
                       .uid = who.claim && who.claim->unit_uid ? who.claim->unit_uid
                              : who.holder                     ? who.holder->uid
                                                               : NULL,
                       .time = {TIME_NEVER, TIME_NONE}};
    ARRAY_PUSH(c->members, m);
    ARRAY_PUSH(c->groups.items[m.group].members, place);
    if (who.claim)
        cast_extend(c, place, who.claim->time);
    return place;
}

void cast_extend(struct cast *c, uint32_t member, struct span time)
{
    c->members.items[member].time = span_around(c->members.items[member].time, time);
    cast_group_of(c, member)->time = span_around(cast_group_of(c, member)->time, time);
}

void cast_add_need(struct cast *c, uint32_t member, struct span time, int devices, double gpus)
{
    struct group *g = cast_group_of(c, member);
    if (time.from_ms >= time.to_ms)
        return;
    ARRAY_PUSH(g->needs, (struct need){time.from_ms, devices, gpus});
    ARRAY_PUSH(g->needs, (struct need){time.to_ms, -devices, -gpus});
}

static int by_time(const void *a, const void *b)
{
    return ORDER(((const struct need *)a)->from_ms, ((const struct need *)b)->from_ms);
}

static void add_up_needs(struct group *g)
{
    ARRAY_SORT(g->needs, by_time);
    struct need level = {0};
    size_t kept = 0;
    for (size_t i = 0; i < g->needs.count; i++) {
        struct need change = g->needs.items[i];
        kept -= kept && level.from_ms == change.from_ms;
        level =
            (struct need){change.from_ms, level.devices + change.devices, level.gpus + change.gpus};
        g->needs.items[kept++] = level;
    }
    g->needs.count = kept;
}

static int by_start(const void *left, const void *right)
{
    const struct tenure *a = left, *b = right;
    return a->time.from_ms != b->time.from_ms ? ORDER(a->time.from_ms, b->time.from_ms)
                                              : ORDER(a->member, b->member);
}

/* Of groups with one name the last to start keeps it, and the others add when they started. */
static void rename_earlier(struct cast *c, struct group *g, struct audit *audit)
{
    for (uint32_t next = g->earlier; next; next = c->groups.items[next - 1].earlier) {
        struct group *other = &c->groups.items[next - 1];
        if (other->workload.id != g->workload.id)
            continue;
        struct group *old = other->time.from_ms <= g->time.from_ms ? other : g;
        g = old == g ? other : g;
        c->id.length = 0;
        buffer_format(&c->id, "%s@%s", old->workload.id,
                      old->claim->unit_uid ? old->claim->unit_uid
                                           : instant_rfc3339(MAX(old->time.from_ms, 0)).text);
        old->workload.id = audit_keep(audit, buffer_string(&c->id));
    }
}

void cast_settle(struct cast *c, struct audit *audit)
{
    for (size_t i = c->groups.count; i-- > 0;)
        rename_earlier(c, &c->groups.items[i], audit);
    for (size_t i = 0; i < c->groups.count; i++)
        add_up_needs(&c->groups.items[i]);
    for (size_t i = 0; i < c->device_count; i++)
        ARRAY_SORT(c->devices[i].tenures, by_start);
    map_release(&c->groups_by_id, free);
    map_release(&c->members_by_key, free);
    buffer_release(&c->id);
}

void cast_release(struct cast *c)
{
    for (size_t i = 0; i < c->groups.count; i++) {
        workload_release(&c->groups.items[i].workload);
        free(c->groups.items[i].needs.items);
        free(c->groups.items[i].members.items);
    }
    for (size_t i = 0; i < c->device_count; i++) {
        free(c->devices[i].tenures.items);
        free(c->devices[i].outages.items);
    }
    for (size_t i = 0; i < c->traffics.count; i++)
        traffic_destroy(c->traffics.items[i]);
    free(c->groups.items);
    free(c->members.items);
    arena_release(&c->amended);
    free(c->devices);
    free(c->traffics.items);
    free(c->strays.list.items);
}
