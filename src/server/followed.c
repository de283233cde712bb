#include "server/followed.h"

#include "scheduler/follower.h"
#include "scheduler/schedulers.h"

struct followed {
    struct setup *setup; /* Keeps the source. */
    const struct scheduler_source *source;
    struct follower *follower;
    char *identity;
};

/* All that would make it another scheduler, or ask it otherwise. */
static char *identify(const struct scheduler_source *s, int64_t interval_ms)
{
    const struct access *a = &s->access;
    const char *const parts[] = {s->cluster, s->slurm_conf, s->kubeconfig, s->context,
                                 a->url,     a->token_file, a->token_env,  a->username,
                                 a->ca_file, a->cert_file,  a->key_file};
    struct buffer identity = {0};
    buffer_format(&identity, "%d %lld %lld", s->kind, (long long)interval_ms,
                  (long long)a->timeout_ms);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_format(&identity, "\n%s", parts[i] ? parts[i] : "");
    return buffer_take(&identity);
}

static struct source_news news_of(const struct followed *f)
{
    const struct scheduler_source *s = f->source;
    const char *const names[] = {s->cluster,    s->access.url, s->context,
                                 s->kubeconfig, s->slurm_conf, "default"};
    size_t i = 0;
    while (!names[i])
        i++;
    return (struct source_news){.kind = s->kind == SCHEDULER_SLURM ? "slurm" : "kubernetes",
                                .name = names[i],
                                .cluster = s->cluster};
}

static void release(struct service *s, struct followed *f)
{
    struct source_news source = news_of(f);
    follower_stop(f->follower);
    board_remove(&s->board, &source);
    setup_release(f->setup);
    free(f->identity);
    free(f);
}

/* The sources by their identities. */
static struct map find_wanted(struct service *s, const struct settings *settings)
{
    struct map wanted = {0};
    for (size_t i = 0; i < settings->schedulers.count; i++) {
        struct scheduler_source *source = &settings->schedulers.items[i];
        char *identity = identify(source, settings->poll_interval_ms);
        if (service_needs(s, source->cluster))
            map_put(&wanted, text_of(identity))->value = source;
        free(identity);
    }
    return wanted;
}

static bool is_settled(const struct service *s, const struct map *wanted)
{
    bool all = s->followed.count == wanted->count;
    for (size_t i = 0; all && i < s->followed.count; i++)
        all = map_get(wanted, text_of(s->followed.items[i]->identity));
    return all;
}

/* Takes those that it keeps out of `wanted`. */
static void drop_unwanted(struct service *s, struct map *wanted)
{
    size_t kept = 0;
    for (size_t i = 0; i < s->followed.count; i++)
        if (!map_get(wanted, text_of(s->followed.items[i]->identity)))
            follower_dismiss(s->followed.items[i]->follower);
    for (size_t i = 0; i < s->followed.count; i++) {
        if (map_remove(wanted, text_of(s->followed.items[i]->identity)))
            s->followed.items[kept++] = s->followed.items[i];
        else
            release(s, s->followed.items[i]);
    }
    s->followed.count = kept;
}

static int follow(struct service *s, struct setup *setup, const struct scheduler_source *source,
                  struct map *wanted, struct error *err)
{
    char *identity = identify(source, setup->settings.poll_interval_ms);
    bool is_wanted = map_remove(wanted, text_of(identity));
    struct follower *follower =
        is_wanted ? follower_start(source, setup->settings.poll_interval_ms, err) : NULL;
    if (!follower) {
        free(identity);
        return is_wanted ? -1 : 0;
    }
    struct followed *f = alloc_zeroed(1, sizeof *f);
    *f = (struct followed){setup_hold(setup), source, follower, identity};
    ARRAY_PUSH(s->followed, f);
    return 0;
}

/* Only the thread that holds `refollowing` changes the list, so it may read that freely. */
int followed_update(struct service *s, struct error *err)
{
    int rc = 0;
    pthread_mutex_lock(&s->refollowing);
    struct setup *setup = service_setup(s);
    struct map wanted = find_wanted(s, &setup->settings);
    if (!is_settled(s, &wanted)) {
        pthread_rwlock_wrlock(&s->following);
        drop_unwanted(s, &wanted);
        for (size_t i = 0; rc == 0 && i < setup->settings.schedulers.count; i++)
            rc = follow(s, setup, &setup->settings.schedulers.items[i], &wanted, err);
        pthread_rwlock_unlock(&s->following);
    }
    map_release(&wanted, NULL);
    setup_release(setup);
    pthread_mutex_unlock(&s->refollowing);
    return rc;
}

void followed_stop(struct service *s)
{
    drop_unwanted(s, &(struct map){0});
    free(s->followed.items);
}

bool followed_have_answered(struct service *s, const struct stream *stream)
{
    bool all = true;
    pthread_rwlock_rdlock(&s->following);
    for (size_t i = 0; i < s->followed.count; i++) {
        const struct followed *f = s->followed.items[i];
        all &= !service_routes_to(s, f->source->cluster, stream) ||
               follower_health(f->follower).known_until_ms != TIME_NONE;
    }
    pthread_rwlock_unlock(&s->following);
    return all;
}

bool followed_are_in_sight(struct service *s, const struct stream *stream, int64_t time_ms)
{
    bool all = true;
    pthread_rwlock_rdlock(&s->following);
    for (size_t i = 0; i < s->followed.count; i++) {
        const struct followed *f = s->followed.items[i];
        struct follower_health health = follower_health(f->follower);
        all &= !service_routes_to(s, f->source->cluster, stream) || health.is_up ||
               health.known_until_ms >= time_ms;
    }
    pthread_rwlock_unlock(&s->following);
    return all;
}

static void ask_history(struct service *s, const struct stream *stream, struct span time,
                        struct roster *roster)
{
    struct setup *setup = service_setup(s);
    for (size_t i = 0; i < setup->settings.schedulers.count; i++) {
        const struct scheduler_source *source = &setup->settings.schedulers.items[i];
        struct error cause = {""};
        if (service_routes_to(s, source->cluster, stream) &&
            schedulers_read_live(source, time, roster, &cause) < 0)
            string_list_format(&roster->warnings, "who held what in the past stays unknown: %s",
                               cause.text);
    }
    setup_release(setup);
}

void followed_fill(struct service *s, const struct stream *stream, struct span time,
                   bool asks_history, struct roster *roster)
{
    if (asks_history)
        ask_history(s, stream, time, roster);
    pthread_rwlock_rdlock(&s->following);
    for (size_t i = 0; i < s->followed.count; i++)
        if (service_routes_to(s, s->followed.items[i]->source->cluster, stream))
            follower_fill(s->followed.items[i]->follower, time.from_ms, roster);
    pthread_rwlock_unlock(&s->following);
}

void followed_post_health(struct service *s)
{
    pthread_rwlock_rdlock(&s->following);
    for (size_t i = 0; i < s->followed.count; i++) {
        struct follower_health health = follower_health(s->followed.items[i]->follower);
        struct source_news news = news_of(s->followed.items[i]);
        news.is_up = health.is_up;
        news.problem = health.problem.text;
        news.heard_ms = health.known_until_ms;
        if (health.has_tried)
            board_post(&s->board, &news);
    }
    pthread_rwlock_unlock(&s->following);
}
