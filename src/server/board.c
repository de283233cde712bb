#include "server/board.h"

#include <stdio.h>

#include "base/log.h"
#include "base/pack.h"

struct posted {
    struct source_health health;
    int64_t expires_ms, logged_ms;
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static struct buffer key_of(const struct source_news *n)
{
    struct buffer key = {0};
    buffer_format(&key, "%s\n%s\n%s\n%s", n->kind, n->name, or_empty(n->cluster),
                  or_empty(n->tenant));
    return key;
}

static struct posted *find(struct board *b, const struct source_news *n)
{
    struct buffer key = key_of(n);
    struct map_entry *entry = map_put(&b->by_name, (struct text){key.data, key.length});
    buffer_release(&key);
    if (entry->value)
        return entry->value;
    struct posted *p = entry->value = alloc_zeroed(1, sizeof *p);
    struct source_health *h = &p->health;
    *h = (struct source_health){.is_up = true, .heard_ms = TIME_NONE};
    snprintf(h->kind, sizeof h->kind, "%s", n->kind);
    snprintf(h->name, sizeof h->name, "%s", n->name);
    snprintf(h->cluster, sizeof h->cluster, "%s", or_empty(n->cluster));
    snprintf(h->tenant, sizeof h->tenant, "%s", or_empty(n->tenant));
    return p;
}

/* A problem that comes and goes is logged at most every ten minutes. */
static void log_change(struct posted *p, const struct source_news *n, int64_t now_ms)
{
    const struct source_health *h = &p->health;
    bool is_new_problem = n->problem && n->problem[0] && !h->problem.text[0] &&
                          now_ms - p->logged_ms > 10 * MINUTE_MS;
    if (n->is_up && !h->is_up && p->logged_ms) {
        log_say("%s %s answers again", h->kind, h->name);
    } else if ((!n->is_up && h->is_up) || is_new_problem) {
        log_say("warning: %s %s: %s", h->kind, h->name, or_empty(n->problem));
        p->logged_ms = now_ms;
    }
}

void board_post(struct board *b, const struct source_news *n)
{
    int64_t now_ms = instant_now();
    pthread_mutex_lock(&b->lock);
    struct posted *p = find(b, n);
    struct source_health *h = &p->health;
    log_change(p, n, now_ms);
    h->is_up = n->is_up;
    snprintf(h->problem.text, sizeof h->problem.text, "%s", or_empty(n->problem));
    h->heard_ms = n->heard_ms ? n->heard_ms : n->is_up ? now_ms : h->heard_ms;
    p->expires_ms = n->expires_ms;
    if (n->tally) {
        h->samples += n->tally->taken;
        h->late_samples += n->tally->late;
        h->dropped_samples += n->tally->dropped + n->tally->refused;
    }
    pthread_mutex_unlock(&b->lock);
}

void board_remove(struct board *b, const struct source_news *source)
{
    struct buffer key = key_of(source);
    pthread_mutex_lock(&b->lock);
    free(map_remove(&b->by_name, (struct text){key.data, key.length}));
    pthread_mutex_unlock(&b->lock);
    buffer_release(&key);
}

void board_forget(struct board *b, const char *cluster, const char *tenant)
{
    string_list keys = {0};
    pthread_mutex_lock(&b->lock);
    EACH_ENTRY (entry, &b->by_name) {
        const struct source_health *h = &((const struct posted *)entry->value)->health;
        if (strcmp(h->cluster, cluster) == 0 && strcmp(h->tenant, tenant) == 0)
            string_list_format(&keys, "%s", entry->key);
    }
    for (size_t i = 0; i < keys.count; i++)
        free(map_remove(&b->by_name, text_of(keys.items[i])));
    pthread_mutex_unlock(&b->lock);
    string_list_release(&keys);
}

static int by_name(const void *left, const void *right)
{
    const struct source_health *a = left, *b = right;
    const char *const names[][2] = {
        {a->kind, b->kind}, {a->name, b->name}, {a->cluster, b->cluster}, {a->tenant, b->tenant}};
    int order = 0;
    for (size_t i = 0; !order && i < COUNT_OF(names); i++)
        order = strcmp(names[i][0], names[i][1]);
    return order;
}

source_health_list board_read(struct board *b)
{
    source_health_list all = {0};
    int64_t now_ms = instant_now();
    pthread_mutex_lock(&b->lock);
    EACH_ENTRY (entry, &b->by_name) {
        const struct posted *p = entry->value;
        struct source_health h = p->health;
        if (p->expires_ms && now_ms > p->expires_ms && h.is_up) {
            h.is_up = false;
            h.problem = (struct error){"it has stopped sending"};
        }
        ARRAY_PUSH(all, h);
    }
    pthread_mutex_unlock(&b->lock);
    ARRAY_SORT(all, by_name);
    return all;
}

struct buffer board_pack(struct board *b)
{
    source_health_list all = board_read(b);
    struct packer out = {0};
    pack_number(&out, (int64_t)all.count);
    for (size_t i = 0; i < all.count; i++) {
        const struct source_health *h = &all.items[i];
        const char *const texts[] = {h->kind, h->name, h->cluster, h->tenant, h->problem.text};
        const int64_t numbers[] = {h->is_up, h->heard_ms, h->samples, h->late_samples,
                                   h->dropped_samples};
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            pack_text(&out, text_of(texts[k]));
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            pack_number(&out, numbers[k]);
    }
    free(all.items);
    return pack_finish(&out);
}

static void unpack_into(struct unpacker *in, char *text, size_t size)
{
    snprintf(text, size, "%s", or_empty(unpack_text(in).at));
}

void board_unpack(const struct buffer *packed, source_health_list *into)
{
    struct unpacker in = {.packed = {packed->data, packed->length}};
    for (int64_t left = unpack_number(&in); unpack_more(&in, &left);) {
        struct source_health h = {0};
        unpack_into(&in, h.kind, sizeof h.kind);
        unpack_into(&in, h.name, sizeof h.name);
        unpack_into(&in, h.cluster, sizeof h.cluster);
        unpack_into(&in, h.tenant, sizeof h.tenant);
        unpack_into(&in, h.problem.text, sizeof h.problem.text);
        h.is_up = unpack_number(&in);
        h.heard_ms = unpack_number(&in);
        h.samples = unpack_number(&in);
        h.late_samples = unpack_number(&in);
        h.dropped_samples = unpack_number(&in);
        ARRAY_PUSH(*into, h);
    }
    unpack_finish(&in);
}

void board_tidy(source_health_list *all)
{
    size_t kept = 0;
    ARRAY_SORT(*all, by_name);
    for (size_t i = 0; i < all->count; i++) {
        if (!kept || by_name(&all->items[kept - 1], &all->items[i]) != 0)
            all->items[kept++] = all->items[i];
        else if (!all->items[i].is_up)
            all->items[kept - 1] = all->items[i];
    }
    all->count = kept;
}

void board_release(struct board *b)
{
    map_release(&b->by_name, free);
    pthread_mutex_destroy(&b->lock);
}
