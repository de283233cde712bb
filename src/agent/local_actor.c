#include "agent/local_actor.h"

#include <signal.h>
#include <unistd.h>

#include "agent/suspension.h"
#include "base/json_writer.h"
#include "base/map.h"
#include "base/tree.h"
#include "base/worker.h"

#define EXIT_PATIENCE_MS (30 * SECOND_MS)
enum { POLL_MS = 100, MIB = 1 << 20 };

struct local {
    struct monitor *monitor;
    struct map failed; /* The ids of those whose suspension failed, and is not tried again. */
};

/* What a plan's `undo` holds. */
struct deed {
    bool is_of_this_boot;
    int signal; /* 0 for a suspension. */
    mark_list on_gpus;
    char gpu[96];
    int64_t bytes;
};

void *local_actor_open(struct monitor *m)
{
    struct local *l = alloc_zeroed(1, sizeof *l);
    l->monitor = m;
    return l;
}

static void close_actor(void *actor)
{
    map_release(&((struct local *)actor)->failed, NULL);
    free(actor);
}

static char *write_deed(const struct quarry *q, int signal)
{
    struct json_writer w = {0};
    json_open_object(&w, NULL);
    json_string(&w, "boot", holder_boot_id().text);
    json_integer(&w, "signal", signal);
    json_string(&w, "gpu", q->device.look.name.uuid);
    json_integer(&w, "bytes", q->use.bytes);
    json_open_array(&w, "processes");
    for (size_t i = 0; i < q->on_gpus.count; i++) {
        json_open_object(&w, NULL);
        json_integer(&w, "pid", q->on_gpus.items[i].pid);
        json_integer(&w, "start", q->on_gpus.items[i].start);
        json_close(&w);
    }
    json_close(&w);
    json_close(&w);
    return buffer_take(&w.pending);
}

static int64_t whole_at(yajl_val root, const char *key)
{
    const char *text = tree_text_at(root, key);
    return text ? strtoll(text, NULL, 10) : 0;
}

/* The caller frees its marks. */
static struct deed read_deed(const struct action *a)
{
    yajl_val root = tree_parse(text_of(a->undo), &(struct error){""}),
             list = tree_at(root, "processes");
    struct deed d = {.is_of_this_boot =
                         tree_length(list) && text_equal(text_of(tree_text_at(root, "boot")),
                                                         text_of(holder_boot_id().text)),
                     .signal = (int)whole_at(root, "signal"),
                     .bytes = whole_at(root, "bytes")};
    snprintf(d.gpu, sizeof d.gpu, "%s", tree_text_at(root, "gpu") ? tree_text_at(root, "gpu") : "");
    for (size_t i = 0; i < tree_length(list); i++)
        ARRAY_PUSH(d.on_gpus, (struct process_mark){(pid_t)whole_at(tree_item(list, i), "pid"),
                                                    whole_at(tree_item(list, i), "start")});
    yajl_tree_free(root);
    return d;
}

static int check_reach(const mark_list *marks, struct error *err)
{
    for (size_t i = 0; i < marks->count; i++) {
        struct error cause = {""};
        int fd = pidfd_take(marks->items[i], &cause);
        if (fd == PIDFD_FAILED)
            return error_set(err, "%s", cause.text);
        if (fd >= 0)
            close(fd);
    }
    return 0;
}

/* The signal to send, 0 to suspend it, or -1. */
static int choose(struct local *l, const struct action *a, const struct quarry *q,
                  struct error *err)
{
    struct error why = {""};
    if (check_reach(&q->members, err) < 0)
        return -1;
    if (map_get(&l->failed, text_of(q->holder.id)))
        error_write(&why, "cuda-checkpoint has failed on it");
    else if (suspension_check(&(struct suspension){a->policy, q->on_gpus.items[0]}, q, &why) == 0)
        return 0;
    /* On a GPU that spins, a busy CPU is part of the hang. */
    if (a->policy->processes.signal && q->device.idle_since_ms != TIME_NONE &&
        life_is_busy(&q->holder.life))
        return error_set(err,
                         "it cannot be suspended (%s), and it keeps a CPU busy, which may be work",
                         why.text);
    return a->policy->processes.signal
               ? (int)a->policy->processes.signal
               : error_set(err,
                           "it cannot be suspended (%s), and reclaim.processes.signal names no "
                           "signal to end it with",
                           why.text);
}

static char *write_words(const struct quarry *q, int signal)
{
    struct buffer words = {0};
    if (!signal)
        buffer_format(&words, "move the GPU memory of process %d to the host's RAM", q->use.pid);
    else if (q->holder.kind == HOLDER_CONTAINER)
        buffer_format(&words, "send SIG%s to every process of container %.12s",
                      policy_signal_name(signal), q->holder.group.id);
    else
        buffer_format(&words, "send SIG%s to process %d and its workers",
                      policy_signal_name(signal), q->holder.head);
    return buffer_take(&words);
}

static enum outcome make_plan(void *actor, const struct action *a, struct plan *plan,
                              struct error *err)
{
    struct local *l = actor;
    struct quarry q = {0};
    enum outcome outcome = quarry_find(l->monitor, a->target, &q, err);
    int signal = outcome == OUTCOME_DONE ? choose(l, a, &q, err) : -1;
    if (signal >= 0)
        *plan = (struct plan){.is_final = signal > 0,
                              .share = 1,
                              .words = write_words(&q, signal),
                              .identity = alloc_string(q.holder.id, strlen(q.holder.id)),
                              .undo = write_deed(&q, signal)};
    quarry_release(&q);
    return outcome == OUTCOME_DONE && signal < 0 ? OUTCOME_DECLINED : outcome;
}

static enum outcome decline_checkpoint(void *actor, const struct action *a, struct error *err)
{
    (void)actor, (void)a;
    error_write(err, "a process declares no checkpoint");
    return OUTCOME_DECLINED;
}

/* Whether they have all ended by then. */
static enum aftermath await_ends(const mark_list *marks, int64_t until_ms, struct error *err)
{
    for (size_t i = 0; i < marks->count; i++) {
        struct error cause = {""};
        int fd = pidfd_take(marks->items[i], &cause);
        bool lives = fd >= 0;
        while (lives && instant_monotonic() < until_ms && !worker_is_dismissed())
            lives = pidfd_lives(fd, POLL_MS);
        if (fd >= 0)
            close(fd);
        if (fd == PIDFD_FAILED)
            error_write(err, "%s", cause.text);
        if (fd == PIDFD_FAILED || lives)
            return lives ? AFTERMATH_UNTOUCHED : AFTERMATH_UNSURE;
    }
    return AFTERMATH_GONE;
}

/* One that is stopped acts on no signal until it goes on. */
static enum outcome send_signal(const struct quarry *q, int signal, int64_t patience_ms,
                                struct error *err)
{
    for (size_t i = 0; i < q->members.count; i++) {
        int fd = pidfd_take(q->members.items[i], &(struct error){""});
        if (fd < 0)
            continue;
        pidfd_signal(fd, signal);
        pidfd_signal(fd, SIGCONT);
        close(fd);
    }
    if (await_ends(&q->on_gpus, instant_monotonic() + patience_ms, err) == AFTERMATH_GONE)
        return OUTCOME_DONE;
    error_write(err, "it was sent SIG%s, and has not ended", policy_signal_name(signal));
    return OUTCOME_UNSURE;
}

static enum outcome suspend(struct local *l, const struct action *a, const struct quarry *q,
                            struct error *err)
{
    const struct suspension s = {a->policy, q->on_gpus.items[0]};
    if (suspension_check(&s, q, err) < 0)
        return OUTCOME_DECLINED;
    enum outcome outcome = suspension_start(&s, err);
    if (outcome != OUTCOME_DONE)
        map_put(&l->failed, text_of(q->holder.id))->value = l;
    return outcome;
}

static enum outcome stop(void *actor, const struct action *a, struct error *err)
{
    struct local *l = actor;
    struct quarry q = {0};
    struct deed d = read_deed(a);
    enum outcome outcome = quarry_find(l->monitor, a->target, &q, err);
    if (outcome == OUTCOME_DONE &&
        (!d.is_of_this_boot || d.on_gpus.items[0].pid != q.on_gpus.items[0].pid)) {
        error_write(err, "its processes have changed");
        outcome = OUTCOME_DECLINED;
    } else if (outcome == OUTCOME_DONE) {
        outcome = d.signal
                      ? send_signal(&q, d.signal,
                                    MIN(EXIT_PATIENCE_MS, a->policy->checkpoint_timeout_ms), err)
                      : suspend(l, a, &q, err);
    }
    quarry_release(&q);
    free(d.on_gpus.items);
    return outcome;
}

static enum aftermath look(void *actor, const struct action *a, struct error *err)
{
    (void)actor;
    struct deed d = read_deed(a);
    enum aftermath found =
        !d.is_of_this_boot ? AFTERMATH_GONE
        : d.signal         ? await_ends(&d.on_gpus, 0, err)
                   : suspension_look(&(struct suspension){a->policy, d.on_gpus.items[0]}, err);
    free(d.on_gpus.items);
    return found;
}

/* A restore that runs out of memory may break the process. */
static int check_room(struct local *l, const struct deed *d, struct error *err)
{
    struct snapshot s = monitor_snapshot(l->monitor, 0);
    double free_mib = NAN, needed_mib = (double)d->bytes / MIB;
    for (size_t i = 0; i < s.devices.count; i++) {
        const struct gpu_look *look = &s.devices.items[i].look;
        if (strcmp(look->name.uuid, d->gpu) == 0 && !s.devices.items[i].is_sliced &&
            look->name.instance < 0)
            free_mib = look->readings.of[READING_FREE_MIB];
    }
    snapshot_release(&s);
    if (isnan(free_mib))
        return error_set(err, "its GPU cannot be read, so it stays suspended");
    return free_mib >= needed_mib
               ? 0
               : error_set(err,
                           "it needs %.0f MiB on its GPU, where %.0f MiB is free, so it stays "
                           "suspended; ask again once there is room",
                           needed_mib, free_mib);
}

static enum outcome resume(void *actor, const struct action *a, struct error *err)
{
    struct deed d = read_deed(a);
    enum outcome outcome = OUTCOME_DECLINED;
    if (!d.is_of_this_boot) {
        error_write(err, "the machine has been restarted");
        outcome = OUTCOME_GONE;
    } else if (d.signal) {
        error_write(err, "a signal cannot be undone");
    } else {
        const struct suspension s = {a->policy, d.on_gpus.items[0]};
        if (suspension_look(&s, &(struct error){""}) != AFTERMATH_STOPPED ||
            check_room(actor, &d, err) == 0)
            outcome = suspension_end(&s, err);
    }
    free(d.on_gpus.items);
    return outcome;
}

const struct actor_ops local_actor = {
    .close = close_actor,
    .plan = make_plan,
    .ask_checkpoint = decline_checkpoint,
    .await_checkpoint = decline_checkpoint,
    .stop = stop,
    .look = look,
    .resume = resume,
};
