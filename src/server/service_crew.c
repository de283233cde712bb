/* service_crew.c - what the routes show of all the instances together. */
#include "server/followed.h"

static struct instance_health describe(struct service *s, const struct crew *c,
                                       const struct instance *one)
{
    struct instance_health h = {.is_up = !one->is_silent,
                                .is_this = one->id == s->options.member->own.id};
    error_write(&h.name, "%s", one->name);
    for (size_t i = 0; i < c->posts.count; i++) {
        const struct post *p = &c->posts.items[i];
        if (p->instance == one->id && p->stream == POST_CHAIR)
            h.has_chair = true;
        else if (p->instance == one->id)
            string_list_format(&h.streams, "%s", stream_name(service_know_stream(s, p)).text);
    }
    return h;
}

static void add_sources(const struct instance *other, source_health_list *all)
{
    size_t first = all->count;
    board_unpack(&other->sources, all);
    for (size_t i = first; other->is_silent && i < all->count; i++) {
        all->items[i].is_up = false;
        all->items[i].problem = (struct error){"the instance that reads it has fallen silent"};
    }
}

void service_note_crew(struct service *s, const struct crew *c)
{
    instance_list instances = {0};
    source_health_list sources = {0};
    for (size_t i = 0; i < c->instances.count; i++) {
        ARRAY_PUSH(instances, describe(s, c, &c->instances.items[i]));
        if (!instances.items[i].is_this)
            add_sources(&c->instances.items[i], &sources);
    }
    pthread_mutex_lock(&s->lock);
    instance_list_release(&s->instances);
    free(s->others_sources.items);
    s->instances = instances;
    s->others_sources = sources;
    pthread_mutex_unlock(&s->lock);
}

source_health_list service_sources(struct service *s)
{
    followed_post_health(s);
    source_health_list all = board_read(&s->board);
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < s->others_sources.count; i++)
        ARRAY_PUSH(all, s->others_sources.items[i]);
    pthread_mutex_unlock(&s->lock);
    board_tidy(&all);
    return all;
}

instance_list service_instances(struct service *s)
{
    instance_list all = {0};
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < s->instances.count; i++) {
        struct instance_health h = s->instances.items[i];
        h.streams = (string_list){0};
        for (size_t k = 0; k < s->instances.items[i].streams.count; k++)
            string_list_format(&h.streams, "%s", s->instances.items[i].streams.items[k]);
        ARRAY_PUSH(all, h);
    }
    pthread_mutex_unlock(&s->lock);
    return all;
}

void instance_list_release(instance_list *all)
{
    for (size_t i = 0; i < all->count; i++)
        string_list_release(&all->items[i].streams);
    free(all->items);
}
