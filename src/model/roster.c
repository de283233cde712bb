#include "model/roster.h"

typedef ARRAY(struct claim *) claim_list;

const char *roster_keep(struct roster *r, struct text text)
{
    text.length = text.length ? strnlen(text.at, text.length) : 0;
    struct map_entry *entry = text.length ? map_put(&r->strings, text) : NULL;
    return entry ? entry->value = entry->key : NULL;
}

const char *roster_kept(const struct roster *r, struct text text)
{
    return text.length ? map_get(&r->strings, text) : NULL;
}

static char plain(char c)
{
    return (char)(is_letter(c) || is_digit(c) ? lower(c) : '_');
}

const char *claim_tag(const struct claim *c, struct text key)
{
    for (const struct tag *t = c->tags.items; t && t < c->tags.items + c->tags.count; t++) {
        size_t i = 0;
        while (t->key && i < key.length && t->key[i] && plain(t->key[i]) == plain(key.at[i]))
            i++;
        if (t->key && t->value && i == key.length && !t->key[i])
            return t->value;
    }
    return NULL;
}

void claim_release(struct claim *c)
{
    free(c->placements.items);
    free(c->tags.items);
    free(c->services.items);
    *c = (struct claim){0};
}

static bool is_same_claim(const struct claim *a, const struct claim *b)
{
    if (a->cluster && b->cluster && a->cluster != b->cluster)
        return false;
    if (a->unit_uid && b->unit_uid)
        return a->unit_uid == b->unit_uid;
    if (a->kind == CLAIM_POD)
        return span_overlaps(a->time, b->time);
    /* A requeued job's earlier run may have been saved while it lasted. */
    return a->kind != CLAIM_LEASE && llabs(a->time.from_ms - b->time.from_ms) <= 2 * SECOND_MS;
}

/* How much the placements tell: nothing, hosts, counts or devices. */
static int precision(const struct claim *c)
{
    if (!c->placements.count)
        return 0;
    const struct placement *p = c->placements.items;
    return p->indices || p->uuid ? 3 : p->count || p->whole_host ? 2 : 1;
}

static void fill(const char **text, const char *other)
{
    *text = *text ? *text : other;
}

/* An end that was only presumed gives way to any other account. */
static void merge_ends(struct claim *into, const struct claim *other)
{
    bool ours_is_presumed = into->may_last_ms > into->time.to_ms,
         theirs_is_presumed = other->may_last_ms > other->time.to_ms;
    if (!ours_is_presumed && !theirs_is_presumed) {
        into->time.to_ms = MIN(into->time.to_ms, other->time.to_ms);
    } else if (ours_is_presumed && (!theirs_is_presumed || other->time.to_ms > into->time.to_ms)) {
        into->time.to_ms = other->time.to_ms;
        into->may_last_ms = other->may_last_ms;
    }
    into->hides_end &= other->hides_end;
    into->is_live |= other->is_live;
    into->limit_ms = MAX(into->limit_ms, other->limit_ms);
}

static void merge_claim(struct claim *into, struct claim *other)
{
    if (other->owner_kind && !into->owner_kind)
        into->name = other->name;
    fill(&into->cluster, other->cluster);
    fill(&into->unit_uid, other->unit_uid);
    fill(&into->owner_kind, other->owner_kind);
    /* Slurm gives the uid where it cannot look up the name. */
    if (other->user && text_all_digits(text_of(into->user)))
        into->user = other->user;
    fill(&into->user, other->user);
    fill(&into->account, other->account);
    fill(&into->partition, other->partition);
    fill(&into->title, other->title);
    fill(&into->comment, other->comment);
    fill(&into->image, other->image);
    fill(&into->output, other->output);
    fill(&into->errors, other->errors);
    fill(&into->server, other->server);
    fill(&into->container, other->container);
    into->interactive |= other->interactive;
    into->time.from_ms = MIN(into->time.from_ms, other->time.from_ms);
    merge_ends(into, other);
    into->created_ms = into->created_ms ? into->created_ms : other->created_ms;
    into->count = into->count ? into->count : other->count;
    if (precision(other) > precision(into)) {
        struct claim vaguer = {.placements.items = into->placements.items};
        into->placements = other->placements;
        into->count = other->count ? other->count : into->count;
        other->placements = vaguer.placements;
    }
    for (size_t i = 0; i < other->tags.count; i++)
        if (!claim_tag(into, text_of(other->tags.items[i].key)))
            ARRAY_PUSH(into->tags, other->tags.items[i]);
    for (size_t i = 0, had = into->services.count; !had && i < other->services.count; i++)
        ARRAY_PUSH(into->services, other->services.items[i]);
    claim_release(other);
}

/* A run that was saved while it lasted had ended by the time that the next began. */
static void end_before(struct claim *earlier, const struct claim *later)
{
    if (earlier->kind != CLAIM_LEASE && earlier->cluster == later->cluster &&
        earlier->time.to_ms == TIME_NEVER && earlier->time.from_ms < later->time.from_ms)
        earlier->time.to_ms = later->time.from_ms;
}

static struct text claim_key(const struct claim *c, uintptr_t key[3])
{
    key[0] = c->kind;
    key[1] = (uintptr_t)c->namespace;
    key[2] = (uintptr_t)c->unit;
    return (struct text){(const char *)key, 3 * sizeof *key};
}

struct claim *roster_find_claim(const struct roster *r, const struct claim *claim)
{
    const claim_list *namesakes = map_get(&r->claims_by_key, claim_key(claim, (uintptr_t[3]){0}));
    for (size_t i = 0; namesakes && i < namesakes->count; i++)
        if (is_same_claim(namesakes->items[i], claim))
            return namesakes->items[i];
    return NULL;
}

int64_t roster_next_start(const struct roster *r, const struct claim *claim)
{
    const claim_list *namesakes = map_get(&r->claims_by_key, claim_key(claim, (uintptr_t[3]){0}));
    int64_t next_ms = TIME_NEVER;
    for (size_t i = 0; namesakes && i < namesakes->count; i++) {
        const struct claim *other = namesakes->items[i];
        if (other->cluster == claim->cluster && other->time.from_ms > claim->time.from_ms)
            next_ms = MIN(next_ms, other->time.from_ms);
    }
    return next_ms;
}

static const char *keep(struct roster *r, const char *text)
{
    return roster_keep(r, text_of(text));
}

const char **claim_text(struct claim *c, size_t place)
{
    const char **texts[] = {
        &c->cluster, &c->unit,    &c->unit_uid,  &c->name,   &c->owner_kind, &c->namespace,
        &c->user,    &c->account, &c->partition, &c->title,  &c->comment,    &c->image,
        &c->tenant,  &c->output,  &c->errors,    &c->server, &c->container};
    return place < COUNT_OF(texts) ? texts[place] : NULL;
}

struct claim roster_copy_claim(struct roster *r, const struct claim *other)
{
    struct claim c = *other;
    for (size_t i = 0; claim_text(&c, i); i++)
        *claim_text(&c, i) = keep(r, *claim_text(&c, i));
    memset(&c.placements, 0, sizeof c.placements);
    memset(&c.tags, 0, sizeof c.tags);
    memset(&c.services, 0, sizeof c.services);
    for (size_t i = 0; i < other->placements.count; i++) {
        struct placement p = other->placements.items[i];
        p.host = keep(r, p.host);
        p.uuid = keep(r, p.uuid);
        p.profile = keep(r, p.profile);
        ARRAY_PUSH(c.placements, p);
    }
    for (size_t i = 0; i < other->tags.count; i++) {
        struct tag t = other->tags.items[i];
        ARRAY_PUSH(c.tags, (struct tag){keep(r, t.key), keep(r, t.value)});
    }
    for (size_t i = 0; i < other->services.count; i++)
        ARRAY_PUSH(c.services, keep(r, other->services.items[i]));
    return c;
}

struct claim *roster_add_claim(struct roster *r, struct claim claim)
{
    struct claim *twin = roster_find_claim(r, &claim);
    if (twin) {
        merge_claim(twin, &claim);
        return twin;
    }
    struct map_entry *entry = map_put(&r->claims_by_key, claim_key(&claim, (uintptr_t[3]){0}));
    claim_list *namesakes = entry->value =
        entry->value ? entry->value : alloc_zeroed(1, sizeof *namesakes);
    struct claim *kept = memcpy(alloc_resize(NULL, 1, sizeof claim), &claim, sizeof claim);
    for (size_t i = 0; i < namesakes->count; i++) {
        end_before(namesakes->items[i], kept);
        end_before(kept, namesakes->items[i]);
    }
    ARRAY_PUSH(*namesakes, kept);
    ARRAY_PUSH(r->claims, kept);
    return kept;
}

static bool is_same_wait(struct wait a, struct wait b)
{
    return span_overlaps(a.time, b.time) && (!a.cluster || !b.cluster || a.cluster == b.cluster);
}

void roster_add_wait(struct roster *r, struct wait wait)
{
    uintptr_t key[] = {(uintptr_t)wait.tenant, (uintptr_t)wait.name};
    struct map_entry *entry = map_put(&r->waits_by_key, (struct text){(char *)key, sizeof key});
    size_t *latest = entry->value;
    if (wait.time.from_ms >= wait.time.to_ms)
        return;
    if (latest && is_same_wait(r->waits.items[*latest], wait)) {
        struct wait *earlier = &r->waits.items[*latest];
        earlier->time = (struct span){MIN(earlier->time.from_ms, wait.time.from_ms),
                                      MIN(earlier->time.to_ms, wait.time.to_ms)};
        return;
    }
    latest = entry->value = latest ? latest : alloc_zeroed(1, sizeof *latest);
    *latest = r->waits.count;
    ARRAY_PUSH(r->waits, wait);
}

struct node *roster_node(struct roster *r, const char *cluster, const char *name)
{
    uintptr_t key[] = {(uintptr_t)cluster, (uintptr_t)name};
    struct map_entry *entry = map_put(&r->nodes_by_key, (struct text){(char *)key, sizeof key});
    if (!entry->value) {
        struct node *node = entry->value = alloc_zeroed(1, sizeof *node);
        *node = (struct node){.cluster = cluster, .name = name};
        ARRAY_PUSH(r->nodes, node);
    }
    return entry->value;
}

struct node node_at(const struct node *node, int64_t time_ms)
{
    struct node then = *node;
    for (size_t i = node->past.count; i-- > 0 && time_ms < node->past.items[i].until_ms;) {
        const struct past_units *units = &node->past.items[i];
        then.gpus = units->gpus;
        then.capacity = units->capacity;
        then.replicas = units->replicas;
        then.profile = units->profile;
    }
    return then;
}

static void release_namesakes(void *list)
{
    free(((claim_list *)list)->items);
    free(list);
}

static void release_node(void *value)
{
    struct node *node = value;
    free(node->outages.items);
    free(node->past.items);
    free(node->ended_events.items);
    free(node->saved_outages.items);
    free(node);
}

void roster_release(struct roster *r)
{
    journals_release(&r->journals);
    for (size_t i = 0; i < r->claims.count; i++) {
        claim_release(r->claims.items[i]);
        free(r->claims.items[i]);
    }
    free(r->claims.items);
    free(r->waits.items);
    free(r->nodes.items);
    checks_release(&r->checks);
    if (r->kubernetes.data)
        r->kubernetes.release(r->kubernetes.data);
    string_list_release(&r->warnings);
    map_release(&r->claims_by_key, release_namesakes);
    map_release(&r->nodes_by_key, release_node);
    map_release(&r->waits_by_key, free);
    map_release(&r->strings, NULL);
    *r = (struct roster){0};
}
