#include "server/reclaimer.h"

#include "agent/local_actor.h"
#include "base/log.h"
#include "ledger/ledger.h"
#include "reclaim/ladder.h"
#include "server/demo.h"
#include "server/quality.h"
#include "server/service_state.h"
#include "server/window.h"

struct hand {
    struct service *service;
    int (*pass)(struct ladder *l, struct error *err);
    struct ladder ladder;
    struct setup *setup; /* That the levers are of. */
    struct worker *worker;
    ARRAY(struct stream *) entered;
    struct preview preview;
    struct map answers; /* Of the quality query, by workload. */
    int64_t answers_ms; /* When those began, by the monotonic clock. */
    struct error problem;
};

struct reclaimer {
    struct hand hands[2];
};

static int64_t now_ms(void *hand)
{
    (void)hand;
    return instant_now();
}

static int64_t monotonic_ms(void *hand)
{
    (void)hand;
    return instant_monotonic();
}

/* For a whole pass, so that no other instance changes an action that it has read. */
static void enter_streams(struct hand *h)
{
    struct service *s = h->service;
    pthread_mutex_lock(&s->lock);
    for (size_t i = 0; i < s->streams.count; i++)
        if (stream_enter(s->streams.items[i]))
            ARRAY_PUSH(h->entered, s->streams.items[i]);
    pthread_mutex_unlock(&s->lock);
}

static void leave_streams(struct hand *h)
{
    while (h->entered.count)
        stream_leave(h->entered.items[--h->entered.count]);
}

static bool leads(void *hand, int64_t stream)
{
    const struct hand *h = hand;
    for (size_t i = 0; i < h->entered.count; i++)
        if (h->entered.items[i]->id == stream)
            return true;
    return false;
}

/* A preview costs as much as a window, so one serves for a fraction of a slot. */
static struct glimpse glimpse(void *hand, int64_t stream, int64_t workload)
{
    struct hand *h = hand;
    struct stream *s = service_find_stream(h->service, stream);
    if (h->preview.stream != stream || instant_monotonic() - h->preview.taken_ms >
                                           MIN(h->setup->settings.slot_ms, MINUTE_MS) / 4) {
        preview_release(&h->preview);
        window_preview(s, h->setup, instant_now(), &h->preview);
    }
    return preview_find(&h->preview, workload);
}

static bool is_good(void *hand, const char *cluster, const char *namespace, const char *name)
{
    struct hand *h = hand;
    struct buffer key = {0};
    if (instant_monotonic() - h->answers_ms > h->setup->settings.poll_interval_ms) {
        map_release(&h->answers, free);
        h->answers = (struct map){0};
        h->answers_ms = instant_monotonic();
    }
    buffer_format(&key, "%s\n%s\n%s", cluster ? cluster : "", namespace ? namespace : "", name);
    struct map_entry *answer = map_put(&h->answers, text_of(buffer_string(&key)));
    buffer_release(&key);
    if (!answer->value) {
        answer->value = alloc_zeroed(1, sizeof(bool));
        *(bool *)answer->value = quality_is_met(&h->setup->settings, cluster, namespace, name);
    }
    return *(bool *)answer->value;
}

static void drop_levers(struct hand *h)
{
    for (; h->ladder.levers.count; h->ladder.levers.count--) {
        const struct lever *lever = &h->ladder.levers.items[h->ladder.levers.count - 1];
        lever->ops->close(lever->actor);
        free((char *)lever->name);
    }
    setup_release(h->setup);
}

/* By its cluster's name if it has one, so that a stop can be undone after a file has moved. */
static char *name_lever(const struct scheduler_source *s)
{
    const char *const names[] = {s->cluster,    s->access.url, s->context,
                                 s->kubeconfig, s->slurm_conf, "default"};
    struct buffer name = {0};
    size_t i = 0;
    while (!names[i])
        i++;
    buffer_format(&name, "%s %s", s->kind == SCHEDULER_SLURM ? "slurm" : "kubernetes", names[i]);
    return buffer_take(&name);
}

static void renew_setup(struct hand *h)
{
    struct setup *setup = service_setup(h->service);
    if (setup == h->setup) {
        setup_release(setup);
        return;
    }
    drop_levers(h);
    h->setup = setup;
    h->answers_ms = TIME_NONE;
    h->ladder.settings = &setup->settings;
    if (h->service->demo)
        ARRAY_PUSH(h->ladder.levers, demo_lever(h->service->demo));
    if (h->service->options.monitor)
        ARRAY_PUSH(h->ladder.levers,
                   (struct lever){&local_actor, local_actor_open(h->service->options.monitor),
                                  .name = alloc_string("local", strlen("local")),
                                  .is_local = true});
    for (size_t i = 0; i < setup->settings.schedulers.count; i++) {
        const struct scheduler_source *s = &setup->settings.schedulers.items[i];
        const struct actor_ops *ops = s->kind == SCHEDULER_SLURM ? &slurm_actor : &kube_actor;
        ARRAY_PUSH(h->ladder.levers,
                   (struct lever){ops, ops->open(s), s->kind, s->cluster, name_lever(s), false});
    }
}

static int64_t work(void *hand)
{
    struct hand *h = hand;
    const struct service_options *options = &h->service->options;
    struct error err = {""};
    if (options->member)
        worker_limit(&options->member->sure);
    renew_setup(h);
    enter_streams(h);
    if (h->pass(&h->ladder, &err) < 0 && strcmp(err.text, h->problem.text) != 0 &&
        !worker_is_dismissed())
        log_say("warning: no action is taken until the ledger works again: %s", err.text);
    leave_streams(h);
    h->problem = err;
    preview_release(&h->preview);
    if (h->ladder.has_moved)
        service_wake_notifier(h->service);
    int64_t rest_ms = MIN(h->setup->settings.slot_ms, MINUTE_MS);
    return h->ladder.is_watching ? MIN(rest_ms / 4, 5 * SECOND_MS) : rest_ms;
}

struct reclaimer *reclaimer_start(struct service *s, struct error *err)
{
    struct reclaimer *r = alloc_zeroed(1, sizeof *r);
    for (size_t i = 0; i < COUNT_OF(r->hands); i++) {
        struct hand *h = &r->hands[i];
        *h = (struct hand){.service = s,
                           .pass = i ? ladder_descend : ladder_climb,
                           .ladder = {.db = ledger_open(service_folder(s), DB_WRITE, err),
                                      .guards = guards,
                                      .world = {h, now_ms, monotonic_ms, glimpse, is_good, leads,
                                                s->options.member != NULL}}};
        if (!h->ladder.db || !(h->worker = worker_start(work, h, err))) {
            reclaimer_stop(r);
            return NULL;
        }
    }
    return r;
}

void reclaimer_wake(struct reclaimer *r)
{
    for (size_t i = 0; i < COUNT_OF(r->hands); i++)
        worker_wake(r->hands[i].worker);
}

void reclaimer_stop(struct reclaimer *r)
{
    for (size_t i = 0; r && i < COUNT_OF(r->hands); i++)
        worker_dismiss(r->hands[i].worker);
    for (size_t i = 0; r && i < COUNT_OF(r->hands); i++) {
        struct hand *h = &r->hands[i];
        worker_stop(h->worker);
        drop_levers(h);
        free(h->ladder.levers.items);
        free(h->entered.items);
        ladder_release(&h->ladder);
        map_release(&h->answers, free);
        db_close(h->ladder.db);
    }
    free(r);
}
