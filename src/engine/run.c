#include "engine/run.h"

#include "engine/book.h"
#include "engine/caution.h"
#include "engine/gather.h"
#include "engine/measure.h"
#include "engine/outcome.h"
#include "engine/ranks.h"
#include "engine/terms.h"
#include "judge/desktop.h"

struct run *run_create(struct audit *audit, size_t workload, const struct group *group)
{
    struct run *r = alloc_zeroed(1, sizeof *r);
    r->audit = audit;
    r->workload = workload;
    r->group = group;
    r->slot = r->seen_until_ms = r->judged_until_ms = r->verdict_until_ms = r->members_until_ms =
        TIME_NONE;
    r->verdict = VERDICT_UNKNOWN;
    return r;
}

static size_t find_stake(struct workload *w, size_t device, const struct device *d)
{
    for (size_t i = 0; i < w->stakes.count; i++)
        if (w->stakes.items[i].device == device)
            return i;
    w->peak = !d->instance && (!w->stakes.count || w->peak == d->peak) ? d->peak : NULL;
    ARRAY_PUSH(w->stakes, (struct stake){.device = device});
    return w->stakes.count - 1;
}

struct hold *run_join(struct run *r, size_t device, const struct member *member,
                      const struct traffic *traffic)
{
    size_t held = 0;
    while (held < r->holds.count &&
           (r->holds.items[held]->device != device || r->holds.items[held]->present))
        held++;
    if (held == r->holds.count)
        ARRAY_PUSH(r->holds, alloc_zeroed(1, sizeof(struct hold)));
    struct hold *h = r->holds.items[held];
    h->run = r;
    h->trail = h->trail ? h->trail : trail_create(r->audit->docket);
    h->number = h->number ? h->number : ++r->holds_made;
    h->device = device;
    h->stake = find_stake(workload_of(r), device, &r->audit->devices.items[device]);
    h->member = member;
    h->traffic = traffic;
    h->slot = h->seen_until_ms = TIME_NONE;
    h->present = true;
    h->was_counted = h->had_counter = false;
    r->host = r->audit->devices.items[device].host;
    r->present_count++;
    return h;
}

void hold_add_waiting(struct hold *h, enum stage stage, const struct usage *more)
{
    if (!h->stages[stage]) {
        if (memcmp(more, &(struct usage){0}, sizeof *more) == 0)
            return;
        h->stages[stage] = alloc_zeroed(1, sizeof *more);
    }
    usage_add(h->stages[stage], more);
}

static struct usage take_waiting(struct hold *h, enum stage stage)
{
    struct usage waiting = hold_waiting(h, stage);
    if (h->stages[stage])
        *h->stages[stage] = (struct usage){0};
    return waiting;
}

void hold_release(struct hold *h)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        free(h->stages[stage]);
    free(h->spare);
    trail_destroy(h->trail);
}

/* GPUs that were spare over the same time make one finding. */
static struct finding *spare_finding(struct run *r, const struct hold *h, struct caution caution,
                                     enum ending ending)
{
    const struct spare *spare = h->spare;
    int64_t near_ms = 2 * r->audit->settings->slot_ms;
    for (size_t i = r->spare_findings.count; i-- > 0;) {
        struct finding *f = &r->audit->findings.items[r->spare_findings.items[i]];
        if (f->episode.spinning == spare->episode.spinning && f->caution.why == caution.why &&
            llabs(f->episode.since_ms - spare->episode.since_ms) <= near_ms &&
            llabs(f->episode.until_ms - spare->episode.until_ms) <= near_ms)
            return f;
    }
    ARRAY_PUSH(r->spare_findings, r->audit->findings.count);
    struct finding *f = outcome_add_finding(r, &spare->episode,
                                            spare->episode.spinning ? CAUSE_HUNG : CAUSE_SPARE_GPUS,
                                            ending, &spare->timeline);
    f->caution = caution;
    f->key.part = PART_SPARE;
    f->key.hold = h->number;
    return f;
}

static void close_spare(struct run *r, struct hold *h, enum ending ending)
{
    struct spare *spare = h->spare;
    if (!spare || !spare->episode.seen_ms)
        return;
    const struct episode *e = &spare->episode;
    bool is_due = e->verdict == VERDICT_ZOMBIE;
    struct caution caution = caution_apply(r, h, &spare->episode);
    struct span time = {e->since_ms, e->until_ms};
    struct usage quiet = is_due ? (struct usage){0} : spare->quiet, rest = spare->usage;
    usage_subtract(&rest, &quiet);
    if (is_due)
        trail_move(h->trail, LEG_SPARE, LEG_SPARE_QUIET);
    struct finding *f = is_due ? spare_finding(r, h, caution, ending) : NULL;
    struct episode_key key = {r->id, e->since_ms, PART_SPARE_QUIET, h->number};
    outcome_book(r, h, key, VERDICT_QUIET, quiet, time, trail_leg(h->trail, LEG_SPARE_QUIET));
    key.part = PART_SPARE_WORKING;
    outcome_book(r, h, f ? f->key : key, e->verdict, rest, time, trail_leg(h->trail, LEG_SPARE));
    if (f)
        outcome_charge(r, f, h, &spare->usage);
    if (ending == ENDING_RESUMED && !e->spinning)
        h->longest_rest_ms = MAX(h->longest_rest_ms, e->seen_ms);
    *spare = (struct spare){0};
}

void run_leave(struct hold *h)
{
    if (!h->present)
        return;
    outcome_note_hold(h);
    h->present = false;
    h->run->present_count--;
    close_spare(h->run, h, ENDING_CHANGED);
}

/* An empty card may blip by a few percent of its own accord. */
static bool is_untouched(const struct pulse *p)
{
    if (p->stalled)
        return p->stalled_alone;
    int32_t noise = p->has_memory && !p->holds_memory ? 4 * PERCENT : RESTING_NOISE;
    return (p->resting || p->shown_activity <= noise) && p->activity_peak <= noise &&
           !p->shows_life && !p->served;
}

static void add_spare(struct run *r, struct hold *h, const struct pulse *time,
                      const struct usage *usage)
{
    const struct class_policy *policy = &r->audit->settings->classes[workload_of(r)->class];
    struct spare *spare = h->spare;
    pulse_record(time, &spare->episode);
    usage_add(&spare->usage, usage);
    spare->episode.spinning = time->stalled;
    if (time->stalled)
        threshold_judge_spare(&spare->episode, r->audit->settings->hang_zombie_after_ms, 0, time);
    else
        threshold_judge_spare(&spare->episode, policy->zombie_after_ms,
                              MAX(h->longest_rest_ms, r->tracker.history.longest_pause_ms), time);
}

/* Moves a stage's usage to the hold's spare time, if the device was left alone throughout it. */
static bool divert_to_spare(struct run *r, struct hold *h, enum stage stage,
                            const struct episode *e)
{
    if (!h->spare || !h->present || r->present_count < 2 || h->touched_ms > e->since_ms ||
        h->spare->pulse.stalled || !hold_waiting(h, stage).gpu_ms)
        return false;
    struct pulse time = h->spare->pulse;
    time.from_ms = e->since_ms;
    time.to_ms = e->until_ms;
    time.seen_ms = (int32_t)MIN(e->seen_ms, INT32_MAX);
    struct usage usage = take_waiting(h, stage);
    add_spare(r, h, &time, &usage);
    return true;
}

static void watch_untouched(struct run *r, struct hold *h)
{
    if (!h->spare)
        h->spare = alloc_zeroed(1, sizeof *h->spare);
    struct spare *spare = h->spare;
    int64_t keep_from =
        spare->episode.seen_ms ? spare->episode.since_ms / r->audit->settings->slot_ms : r->slot;
    spare->pulse = h->pulse;
    timeline_add(&spare->timeline, r->slot, keep_from, h->pulse.shown_activity, h->pulse.power);
}

static void on_add(void *context, enum stage stage)
{
    struct run *r = context;
    for (size_t i = 0; i < r->holds.count; i++) {
        struct hold *h = r->holds.items[i];
        if (!hold_is_judged(h))
            continue;
        ranks_note(h, stage);
        bool may_be_spare = r->present_count > 1 && is_untouched(&h->pulse);
        if (h->spare && h->spare->episode.spinning != h->pulse.stalled)
            close_spare(r, h, ENDING_CHANGED);
        if (may_be_spare) {
            watch_untouched(r, h);
        } else {
            h->touched_ms = h->pulse.to_ms;
            close_spare(r, h, ENDING_RESUMED);
        }
        bool is_spare = may_be_spare && (stage == STAGE_WORK || h->pulse.stalled);
        if (is_spare)
            add_spare(r, h, &h->pulse, &h->usage);
        else
            hold_add_waiting(h, stage, &h->usage);
        if (h->trail)
            trail_add(h->trail, is_spare ? LEG_SPARE : stage,
                      &(struct stint){{h->sense->from_ms, h->sense->to_ms}, h->usage});
    }
}

static void on_merge(void *context, enum stage into, enum stage from, const struct episode *moved)
{
    struct run *r = context;
    for (size_t i = 0; i < r->holds.count; i++) {
        struct hold *h = r->holds.items[i];
        bool is_spare = into == STAGE_WORK && divert_to_spare(r, h, from, moved);
        trail_move(h->trail, is_spare ? LEG_SPARE : into, from);
        struct usage usage = take_waiting(h, from);
        hold_add_waiting(h, into, &usage);
    }
}

static void on_close(void *context, enum stage stage, const struct episode *closed,
                     enum cause cause, enum ending ending, const struct symptoms *symptoms)
{
    struct run *r = context;
    struct episode e = *closed;
    bool desktop = e.verdict == VERDICT_ZOMBIE && stage != STAGE_SPELL &&
                   workload_of(r)->hold == HOLD_INFERRED &&
                   desktop_may_explain(&r->audit->devices.items[r->holds.items[0]->device], &e);
    if (desktop)
        e.verdict = VERDICT_SUSPECT;
    struct caution caution =
        stage == STAGE_SPELL ? (struct caution){0} : caution_apply(r, NULL, &e);
    /* Nothing shows when a tenant's own jobs end, so each empty spell is unused whatever came
     * first. */
    enum hold_kind hold = workload_of(r)->hold;
    if (cause == CAUSE_IDLE && (hold == HOLD_RESERVATION || hold == HOLD_LEASE) && e.memory_ms &&
        e.holding_ms * 2 < e.memory_ms)
        cause = CAUSE_NEVER_USED;
    struct finding *f = verdict_is_finding(e.verdict)
                            ? outcome_add_finding(r, &e, cause, ending, &r->tracker.timeline)
                            : NULL;
    if (f) {
        f->desktop = desktop;
        f->caution = caution;
        f->symptoms = *symptoms;
        if (stage != STAGE_SPELL && r->present_count > 1)
            ranks_name_first(r, f);
        f->ongoing &= e.until_ms == r->judged_until_ms;
        if (r->is_saved && stage == STAGE_IDLE && closed->verdict == VERDICT_SUSPECT)
            f->zombie_at_ms = outcome_foresee_zombie(r, closed);
    }
    for (size_t i = 0; i < r->holds.count; i++) {
        struct hold *h = r->holds.items[i];
        /* A GPU that was already spare stays so while the others pause. */
        struct usage paused = hold_waiting(h, stage);
        if (e.verdict == VERDICT_QUIET && h->spare && h->spare->episode.seen_ms &&
            divert_to_spare(r, h, stage, &e)) {
            usage_add(&h->spare->quiet, &paused);
            trail_move(h->trail, LEG_SPARE_QUIET, stage);
        }
        struct usage usage = take_waiting(h, stage);
        outcome_book(r, h, (struct episode_key){r->id, e.since_ms, PART_WHOLE, 0}, e.verdict, usage,
                     (struct span){e.since_ms, e.until_ms}, trail_leg(h->trail, stage));
        if (stage == STAGE_SPELL)
            h->firm = (struct usage){0};
        if (f && usage.gpu_ms)
            outcome_charge(r, f, h, &usage);
    }
    outcome_note_episode(r, &e, cause);
}

static struct tracking tracking_of(struct run *r)
{
    static const struct tracker_hooks hooks = {on_add, on_merge, on_close};
    return (struct tracking){
        &r->tracker, r->audit->settings, workload_of(r)->class, &hooks, r, r->peers, NULL,
        &r->news};
}

/* With no time to judge by, all that can be said is whether the workload is busy. */
static void glance(struct run *r)
{
    for (size_t i = 0; i < r->holds.count && r->judged_until_ms == TIME_NONE; i++) {
        const struct hold *h = r->holds.items[i];
        if (h->present && h->slot == r->slot && sense_look(h->sense) == LOOK_BUSY)
            r->verdict = VERDICT_WORKING;
    }
}

void run_step(struct run *r, int64_t slot)
{
    struct pulse merged;
    const struct pulse *pulse = gather_pulse(r, &merged);
    struct tracking tracking = tracking_of(r);
    struct vitals vitals;
    if (pulse && tracker_wants_vitals(&r->tracker, pulse, &r->news)) {
        measure_vitals(r, &vitals);
        tracking.vitals = &vitals;
    }
    bool judged = pulse && tracker_step(&tracking, pulse, slot);
    if (judged)
        r->judged_until_ms = pulse->to_ms;
    else
        glance(r);

    for (size_t i = 0; i < r->holds.count; i++) {
        const struct hold *h = r->holds.items[i];
        if (judged && hold_is_judged(h))
            book_heat_known(r->audit, h->device, h->usage.gpu_ms, h->sense->from_ms,
                            h->sense->to_ms);
        else if (h->present && h->slot == slot)
            outcome_book(r, h, (struct episode_key){r->id, 0, PART_UNKNOWN, 0}, VERDICT_UNKNOWN,
                         h->usage, (struct span){h->sense->from_ms, h->sense->to_ms}, NULL);
    }
}

void run_take_stock(struct run *r)
{
    const struct tracker *k = &r->tracker;
    struct standing *s = &workload_of(r)->standing;
    struct episode idle = {0};
    for (enum stage stage = STAGE_BEFORE; !k->working && stage < STAGE_COUNT; stage++)
        if (k->stages[stage].seen_ms)
            episode_merge(&idle, &k->stages[stage]);
    if (r->seats && (!s->live || idle.seen_ms < s->idle_ms)) {
        s->idle_since_ms = idle.since_ms;
        s->idle_ms = idle.seen_ms;
    }
    s->live |= r->seats > 0;
    for (size_t i = 0; k->work.spell.ruling.manner == MANNER_FINE && i < r->holds.count; i++)
        r->holds.items[i]->firm = hold_waiting(r->holds.items[i], STAGE_SPELL);
}

void run_finish(struct run *r, bool at_end_of_data)
{
    struct tracking tracking = tracking_of(r);
    r->at_end_of_data = at_end_of_data;
    tracker_finish(&tracking);
    moments_merge(&workload_of(r)->work, &r->tracker.work.all);
    for (size_t i = 0; i < r->holds.count; i++)
        close_spare(r, r->holds.items[i], ENDING_LAST);
    if (r->is_saved)
        terms_name_spare_replicas(r);
    for (size_t i = 0; i < r->holds.count; i++) {
        if (r->holds.items[i]->present)
            outcome_note_hold(r->holds.items[i]);
        hold_release(r->holds.items[i]);
        free(r->holds.items[i]);
    }
    outcome_finish(r);
    free(r->holds.items);
    free(r->spare_findings.items);
    free(r);
}
