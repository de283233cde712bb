/* stream_pace.c - when a stream judges its next window, and how far that goes. */
#include <time.h>

#include "base/log.h"
#include "ledger/posting.h"
#include "server/feeder.h"
#include "server/followed.h"
#include "server/window.h"

/* A window costs much the same however short it is, so a large fleet has fewer of them. */
#define LONGEST_REST_MS (3 * MINUTE_MS)
enum { REST_PER_WORK = 100 };

/* So that a long window keeps the ledger to itself for seconds and not for minutes. */
enum { MOST_QUARTERS_A_WINDOW = 2000000 };

/* Without its scheduler a stream would take every job for a new one, so it waits for a while. */
#define SCHEDULER_PATIENCE_MS (15 * MINUTE_MS)

/* How far other samples wait for the GPUs', whose sender may have them in its queue. */
#define GPU_PATIENCE_MS (6 * HOUR_MS)

static int64_t thread_cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

/* A sender works through a backlog on several connections, which do not keep in step. So its latest
 * sample counts only after a thirtieth of the lateness has passed on the clock. */
static int64_t find_reach_ms(struct stream *s, const struct settings *settings)
{
    int64_t now_ms = instant_monotonic();
    pthread_mutex_lock(&s->lock);
    if (now_ms - s->noticed.at_ms >= settings->lateness_ms / 30) {
        s->reach_ms = MAX(s->reach_ms, s->noticed.pushed_ms);
        s->noticed.at_ms = s->noticed.pushed_ms < s->pushed_ms ? now_ms : s->noticed.at_ms;
        s->noticed.pushed_ms = s->pushed_ms;
    }
    int64_t reach_ms = s->reach_ms;
    pthread_mutex_unlock(&s->lock);
    return reach_ms;
}

/* A cluster that was given another name has most of its GPUs' history in the ledger already. 0 if
 * the ledger cannot be read. */
static int64_t find_counted_until_ms(struct stream *s)
{
    string_list uuids = {0};
    size_t known = 0;
    int64_t until_ms = TIME_NONE;
    head_pick_uuids(s->head, 25, &uuids);
    for (size_t i = 0; i < uuids.count; i++) {
        int64_t own_ms = streams_counted_until_ms(s->db, uuids.items[i]);
        known += own_ms != TIME_NONE;
        until_ms = MAX(until_ms, own_ms);
    }
    until_ms = 2 * known > uuids.count ? until_ms : TIME_NONE;
    string_list_release(&uuids);
    return db_check(s->db, &(struct error){""}) < 0 ? 0 : until_ms;
}

/* A window spreads an episode's usage evenly, and one month must not be billed for another's. Both
 * parts stay long enough to have their history read. */
static struct span end_with_month(const struct settings *settings, struct span window)
{
    int64_t end_ms =
        instant_floor(calendar_start(&settings->zone, CALENDAR_MONTH, window.from_ms + HOUR_MS, 1),
                      settings->slot_ms);
    return end_ms + HOUR_MS <= window.to_ms ? (struct span){window.from_ms, end_ms} : window;
}

/* Empty if there is nothing to judge. `must_start` is for a stream that may never have had a GPU.
 */
static struct span plan_window(struct stream *s, const struct settings *settings, bool must_start)
{
    struct head_status head = head_status(s->head);
    bool has_history = feeders_have_history(settings, s);
    int64_t reach_ms = find_reach_ms(s, settings), from_ms = s->judged_until_ms,
            to_ms = instant_floor(reach_ms - settings->lateness_ms, settings->slot_ms);
    if (from_ms == TIME_NONE)
        from_ms = MIN(head.oldest_ms, has_history ? reach_ms - settings->history_ms : TIME_NEVER);
    if (s->judged_until_ms == TIME_NONE && has_history && reach_ms != TIME_NONE) {
        s->counted_until_ms = s->counted_until_ms ? s->counted_until_ms : find_counted_until_ms(s);
        if (!s->counted_until_ms)
            return (struct span){0};
        from_ms = MAX(from_ms, s->counted_until_ms);
    }
    if (from_ms == TIME_NEVER && must_start)
        from_ms = to_ms - settings->slot_ms;
    from_ms = instant_floor(from_ms, settings->slot_ms);
    if (reach_ms == TIME_NONE || from_ms >= to_ms)
        return (struct span){0};
    int64_t most_ms = MOST_QUARTERS_A_WINDOW / (int64_t)MAX(head.series, 1) * QUARTER_MS;
    return end_with_month(
        settings, (struct span){from_ms, MIN(to_ms, from_ms + instant_floor(most_ms, HOUR_MS))});
}

/* Only a window empties the head and the inbox. So while no GPU's sample comes, other samples move
 * time on; and the clock does once the head is full, since that lets no sample in. */
static struct span find_window(struct stream *s, const struct settings *settings)
{
    struct span window = plan_window(s, settings, false);
    if (span_ms(window) > 0 || instant_monotonic() - s->gpu_heard_ms < settings->lateness_ms)
        return window;
    struct head_status head = head_status(s->head);
    if (!head.is_full && span_ms(head.noted) <= GPU_PATIENCE_MS)
        return window;
    stream_reach(s, head.is_full ? instant_now() : head.noted.to_ms - GPU_PATIENCE_MS);
    return plan_window(s, settings, true);
}

/* Until then, its next window is not overdue. */
static int64_t find_fresh_until_ms(const struct stream *s, const struct settings *settings,
                                   struct span window)
{
    return window.to_ms + 2 * settings->lateness_ms + settings->slot_ms +
           settings->poll_interval_ms + (s->rest_ms ? s->rest_ms : LONGEST_REST_MS);
}

static void note_outcome(struct stream *s, int rc, const struct error *err)
{
    if (rc < 0 && strcmp(err->text, s->failure.text) != 0 && !worker_is_dismissed())
        log_say("warning: %s%sjudging is held up, and will be tried again: %s", s->cluster,
                s->cluster[0] ? ": " : "", err->text);
    if (rc == 0 && s->failure.text[0])
        log_say("%s%sjudging goes on", s->cluster, s->cluster[0] ? ": " : "");
    s->failure = *err;
}

static int64_t judge(struct stream *s, struct setup *setup, struct span window)
{
    struct error err = {""};
    int64_t started_ms = thread_cpu_ms();
    int rc = window_judge(s, setup, window, find_fresh_until_ms(s, &setup->settings, window), &err);
    note_outcome(s, rc, &err);
    int64_t work_ms = thread_cpu_ms() - started_ms;
    if (work_ms > 100)
        alloc_give_back();
    if (rc < 0)
        return MAX(MIN(setup->settings.lateness_ms / 10, 10 * SECOND_MS), 4 * work_ms);
    s->rest_ms =
        MIN(MAX(REST_PER_WORK * work_ms, 1), MIN(LONGEST_REST_MS, setup->settings.lateness_ms));
    s->next_window_ms = instant_monotonic() + (span_ms(window) > HOUR_MS ? 0 : s->rest_ms);
    service_wake_notifier(s->service);
    return 0;
}

/* A balancer sends nothing to a service that is not ready, so no sender would show it to be well.
 */
static void probe_inbox(struct stream *s)
{
    if (s->cannot_append)
        s->cannot_append =
            s->inbox->ops->append(s->inbox, text_of(""), TIME_NONE, &(struct error){""}) < 0;
}

/* All that was acknowledged before a sample that moves the stream's clock is read before that
 * sample counts, in a later pass. */
static int collect(struct stream *s)
{
    struct error err = {""};
    pthread_mutex_lock(&s->judging);
    int rc = stream_collect(s, &err);
    pthread_mutex_unlock(&s->judging);
    if (rc < 0)
        note_outcome(s, rc, &err);
    return rc;
}

int64_t stream_pace(void *stream)
{
    struct stream *s = stream;
    probe_inbox(s);
    if (collect(s) < 0)
        return SECOND_MS;
    struct setup *setup = service_setup(s->service);
    const struct settings *settings = &setup->settings;
    struct span window = find_window(s, settings);
    int64_t now_ms = instant_monotonic(),
            rest_ms = MIN(MAX(settings->lateness_ms / 60, 10), SECOND_MS);
    bool is_due =
        span_ms(window) > 0 && (now_ms >= s->next_window_ms || span_ms(window) >= LONGEST_REST_MS);
    if (is_due &&
        (now_ms - s->opened_ms > SCHEDULER_PATIENCE_MS || followed_have_answered(s->service, s)))
        rest_ms = judge(s, setup, window);
    setup_release(setup);
    return rest_ms;
}
