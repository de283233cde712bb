#include "engine/court.h"

#include <assert.h>

#include "engine/absence.h"
#include "engine/book.h"
#include "engine/court_state.h"
#include "engine/draws.h"
#include "engine/outcome.h"

/* Divisible by every number of slices up to eight. */
#define FINE_PARTS 840

/* A GPU joins a stream's fleet with its first sample, or the first of any of its slices. */
static int64_t find_entry_ms(const struct court *c, size_t gpu)
{
    struct span window = c->audit->docket->time;
    int64_t first_ms = window.to_ms;
    for (size_t i = gpu; i <= gpu + c->audit->devices.items[gpu].slice_count; i++)
        first_ms = MIN(first_ms, c->fleet->devices[i].seen.from_ms);
    return MAX(first_ms, window.from_ms);
}

struct court *court_create(const struct fleet *fleet, struct cast *cast, int64_t coarse_until_ms,
                           struct audit *audit)
{
    struct court *c = alloc_zeroed(1, sizeof *c);
    *c = (struct court){
        .fleet = fleet, .audit = audit, .cast = cast, .coarse_until_ms = coarse_until_ms};
    c->seats = alloc_zeroed(fleet->count, sizeof *c->seats);
    for (size_t i = 0; i < fleet->count; i++)
        c->seats[i].booked_until_ms =
            audit->docket && !audit->docket->is_whole ? find_entry_ms(c, i) : audit->from_ms;
    tenancies_open(&c->tenancies, cast, audit);
    c->draws = draws_open(audit);
    return c;
}

static void vacate(struct court *c, size_t device, int64_t slot)
{
    if (c->seats[device].tenancies.count)
        tenancies_reseat(&c->tenancies, &c->seats[device].tenancies,
                         (struct arrival){.device = device, .slot = slot});
}

static inline bool is_seated(const struct seat *seat, const struct tenure *holders, size_t count)
{
    if (seat->tenancies.count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (seat->tenancies.items[i].member != holders[i].member ||
            seat->tenancies.items[i].share != holders[i].share ||
            !seat->tenancies.items[i].hold->present)
            return false;
    return true;
}

/* With no word on who holds it, a device is held while it computes or has memory in use. A slot
 * that cannot tell leaves a hold as it was. */
static bool infers_hold(const struct seat *seat)
{
    const struct sense *s = &seat->sense;
    bool was_held = seat->tenancies.count && seat->tenancies.items[0].member == MEMBER_INFERRED;
    return sense_computes(s) || s->holds_memory || (was_held && (!s->known || !s->has_memory));
}

/* The agent has seen who is on it, and it is a display server or the like, at a desktop's pace. */
static bool is_systems(const struct court *c, const struct seat *seat)
{
    const struct seating *s = &seat->seating;
    return s->labels.count == 1 && seat->sense.activity < 50 * PERCENT &&
           c->fleet->holders.list.items[s->labels.items[0]].is_system;
}

/* A slot in which the holder changes goes to the new one. */
static inline void seat_holders(struct court *c, size_t device, const struct hearing *h,
                                int64_t slot)
{
    static const struct tenure inferred = {.member = MEMBER_INFERRED},
                               declared = {.member = MEMBER_DECLARED};
    struct seat *seat = &c->seats[device];
    const struct sense *s = &seat->sense;
    if (s->from_ms - seat->heard_ms > HOLD_LAPSES_MS)
        vacate(c, device, slot);
    seat->heard_ms = s->to_ms;

    struct arrival a = {device, &declared, 1, &seat->seating.active, slot, seat->sense.from_ms};
    if (!c->audit->settings->held) {
        seating_update(&seat->seating, &c->cast->devices[device],
                       h->exam->holder_count ? h->holders->items + h->exam->first_holder : NULL,
                       h->exam->holder_count, MAX(s->from_ms, s->to_ms - 1),
                       sense_computes(&seat->sense) || seat->sense.holds_memory);
        a.holders = seat->seating.holders.count ? seat->seating.holders.items : &inferred;
        a.count = seat->seating.holders.count ? seat->seating.holders.count
                                              : infers_hold(seat) && !is_systems(c, seat);
    }
    if (is_seated(seat, a.holders, a.count))
        return;
    tenancies_reseat(&c->tenancies, &seat->tenancies, a);
    seat->has_shares = false;
    for (size_t i = 0; i < a.count; i++)
        seat->has_shares |= a.holders[i].share > 0;
}

static void book_unheld(struct court *c, size_t device, struct usage usage)
{
    const struct seat *seat = &c->seats[device];
    const struct sense *s = &seat->sense;
    bool is_free =
        s->known && !seat->seating.doubted &&
        (s->has_memory || seat->tenancies.count || c->fleet->devices[device].labels_holders);
    enum verdict verdict = seat->seating.down ? VERDICT_UNAVAILABLE
                           : is_free          ? VERDICT_FREE
                                              : VERDICT_UNKNOWN;
    book_unheld_time(c->audit, device, verdict, usage, (struct span){s->from_ms, s->to_ms});
    if (verdict != VERDICT_UNKNOWN)
        book_heat_known(c->audit, device, usage.gpu_ms, s->from_ms, s->to_ms);
}

/* A holder with no share of its own counts as much as the largest that has one. */
static int64_t weight_of(const struct seat *seat, size_t i)
{
    int32_t share = seat->tenancies.items[i].share;
    for (size_t k = 0; !seat->tenancies.items[i].share && k < seat->tenancies.count; k++)
        share = MAX(share, seat->tenancies.items[k].share);
    return share;
}

/* The parts that the device is split into. Those that no holder has are unheld. */
static int64_t count_shares(const struct seat *seat)
{
    int64_t total = 0;
    for (size_t i = 0; seat->has_shares && i < seat->tenancies.count; i++)
        total += weight_of(seat, i);
    return total ? MAX(total, WHOLE_SHARE) : (int64_t)seat->tenancies.count;
}

static inline void weigh(int64_t gpu_ms, int32_t reading, int64_t *weighted_ms, int64_t *known_ms)
{
    *weighted_ms = reading < 0 ? 0 : (gpu_ms * reading + 50 * PERCENT) / (100 * PERCENT);
    *known_ms = reading < 0 ? 0 : gpu_ms;
}

/* All that a hold learns from the slot but its usage. */
static inline void hear_hold(struct court *c, struct hold *hold, const struct sense *sense,
                             const struct exam *exam, int64_t slot)
{
    struct run *run = hold->run;
    struct workload *w = &c->audit->workloads.items[run->workload];
    hold->slot = slot;
    hold->seen_until_ms = sense->to_ms;
    hold->sense = sense;
    run->seen_until_ms = MAX(run->seen_until_ms, sense->to_ms);
    if (run->interval_ms != sense->interval_ms)
        run->former_interval_ms = run->interval_ms;
    run->interval_ms = sense->interval_ms;
    w->until_ms = MAX(w->until_ms, sense->to_ms);
    w->xid_events += exam->had_xid;
    w->shared |= sense->is_shared;
    tenancies_mark_heard(&c->tenancies, run, slot);
}

/* Splits the usage among several holders, or none, or one that has only a part of the device. */
static void share_out(struct court *c, size_t device, struct usage *usage, double share)
{
    const struct seat *seat = &c->seats[device];
    int64_t parts = count_shares(seat), left = parts;
    for (size_t i = 0; i < seat->tenancies.count; i++) {
        struct hold *hold = seat->tenancies.items[i].hold;
        int64_t own = seat->has_shares ? weight_of(seat, i) : 1;
        hold->usage = own == left ? *usage : usage_take(usage, own, left);
        hold->share = parts == 1 ? share : share * (double)own / (double)parts;
        left -= own;
    }
    if (left || !seat->tenancies.count)
        book_unheld(c, device, *usage);
}

/* Gives the device's usage to its holders. `share` is the device's part of its GPU. Inline, and
 * careful to keep the usage out of memory: a wide load after narrow stores stalls. */
__attribute__((always_inline)) static inline void hear_device(struct court *c, size_t device,
                                                              const struct hearing *h,
                                                              struct usage usage, double share,
                                                              int64_t slot)
{
    struct seat *seat = &c->seats[device];
    struct device *d = &c->audit->devices.items[device];
    seat->sense = h->exam->sense;
    usage_add(&d->usage, &usage);
    seat_holders(c, device, h, slot);

    size_t count = seat->tenancies.count;
    seat->sense.is_shared |= count > 1 || (count && seat->has_shares);
    /* Idle with no word on its memory, an inferred hold may well have ended. */
    if (count && seat->tenancies.items[0].member == MEMBER_INFERRED && !seat->sense.has_memory &&
        !sense_computes(&seat->sense))
        seat->sense.known = false;
    if (seat->sense.from_ms < c->coarse_until_ms && slot != TIME_NONE)
        hang_doubt_coarse(&seat->sense);
    if (seat->sense.known) {
        bool is_false = seat->sense.faults & (1U << FAULT_LATCHED | 1U << FAULT_UTIL_STUCK);
        weigh(usage.gpu_ms, is_false ? NOT_KNOWN : h->exam->reported_util, &usage.util_ms,
              &usage.util_known_ms);
        weigh(usage.gpu_ms, seat->sense.sm, &usage.sm_ms, &usage.sm_known_ms);
    }
    for (size_t i = 0; i < count; i++)
        hear_hold(c, seat->tenancies.items[i].hold, &seat->sense, h->exam, slot);
    struct usage whole, *to = &whole;
    if (count == 1 && !seat->has_shares) {
        to = &seat->tenancies.items[0].hold->usage;
        seat->tenancies.items[0].hold->share = share;
    }
    *to = usage;
    if (to == &whole)
        share_out(c, device, &whole, share);
}

/* Slices of unknown size are taken to be alike and to fill the GPU. */
static int count_parts(const struct court *c, size_t gpu, const struct hearing *hearings,
                       bool *all_sized)
{
    int parts = 0, parts_in_gpu = 0, slices = 0;
    *all_sized = true;
    for (size_t i = 1; i <= c->audit->devices.items[gpu].slice_count; i++) {
        const struct fleet_device *slice = &c->fleet->devices[gpu + i];
        if (!hearings[i].exam->heard)
            continue;
        slices++;
        parts += slice->parts;
        parts_in_gpu = MAX(parts_in_gpu, slice->parts_in_gpu);
        *all_sized &= slice->parts > 0;
    }
    parts = *all_sized ? MAX(parts, parts_in_gpu) : slices;
    assert(parts > 0);
    return parts;
}

static inline struct usage usage_of(const struct exam *whole, int64_t gpu_ms)
{
    return (struct usage){.gpu_ms = gpu_ms,
                          .energy_mj = whole->energy_mj,
                          .estimated_mj = whole->estimated_mj,
                          .metered_ms = whole->metered_ms};
}

/* Slices split the GPU's time and energy. Returns the time that they were seen for. */
static int64_t hear_slices(struct court *c, int64_t slot, size_t gpu,
                           const struct hearing *hearings)
{
    struct usage energy = usage_of(hearings->exam, 0);
    bool all_sized;
    int parts = count_parts(c, gpu, hearings, &all_sized), left = parts;
    int64_t booked_ms = 0;
    for (size_t i = 1; i <= c->audit->devices.items[gpu].slice_count; i++) {
        const struct sense *s = &hearings[i].exam->sense;
        if (!hearings[i].exam->heard) {
            vacate(c, gpu + i, slot);
            continue;
        }
        int own = all_sized ? c->fleet->devices[gpu + i].parts : 1;
        struct usage usage = usage_take(&energy, own, left);
        left -= own;
        int64_t *carried = &c->seats[gpu + i].carried,
                fine = (int64_t)s->seen_ms * own * FINE_PARTS / parts + *carried;
        usage.gpu_ms = fine / FINE_PARTS;
        *carried = fine % FINE_PARTS;
        booked_ms += usage.gpu_ms;
        hear_device(c, gpu + i, &hearings[i], usage, (double)own / parts, slot);
    }
    usage_add(&c->audit->devices.items[gpu].usage, &energy);
    int64_t slot_ms = c->audit->settings->slot_ms;
    if (c->audit->docket && slot != TIME_NONE)
        book_unheld_time(c->audit, gpu, VERDICT_UNKNOWN, energy,
                         (struct span){slot * slot_ms, (slot + 1) * slot_ms});
    return booked_ms;
}

static void book_unseen(struct court *c, size_t gpu, int64_t gpu_ms, struct span time)
{
    book_time(c->audit, gpu, VERDICT_UNKNOWN, gpu_ms, time.from_ms, time.to_ms);
    if (c->audit->docket)
        absence_book(c, gpu, gpu_ms, time);
}

/* Books the time up to `end_ms` that no sample stood for. A host that is down sends none. */
static void book_silence(struct court *c, size_t gpu, int64_t slot_start_ms, int64_t end_ms,
                         int64_t seen_ms)
{
    struct seat *seat = &c->seats[gpu];
    const span_list *outages = &c->cast->devices[gpu].outages;
    int64_t from_ms = seat->booked_until_ms, silent_ms = end_ms - from_ms - seen_ms;
    slot_start_ms = MAX(slot_start_ms, seat->booked_until_ms);
    for (size_t i = silent_ms ? spans_after(outages, seat->booked_until_ms) : outages->count;
         i < outages->count && outages->items[i].from_ms < end_ms; i++) {
        struct span before = span_common(outages->items[i],
                                         (struct span){seat->booked_until_ms, slot_start_ms}),
                    all = span_common(outages->items[i],
                                      (struct span){seat->booked_until_ms, end_ms});
        int64_t down_ms = span_ms(before) + MAX(span_ms(all) - span_ms(before) - seen_ms, 0);
        struct span up = {from_ms, MAX(from_ms, MIN(all.from_ms, slot_start_ms))};
        book_unseen(c, gpu, span_ms(up), up);
        book_unheld_time(c->audit, gpu, VERDICT_UNAVAILABLE, (struct usage){.gpu_ms = down_ms},
                         all);
        book_heat_known(c->audit, gpu, down_ms, all.from_ms, all.to_ms);
        silent_ms -= span_ms(up) + down_ms;
        from_ms = MAX(up.to_ms, MIN(all.to_ms, slot_start_ms));
    }
    if (silent_ms)
        book_unseen(c, gpu, silent_ms, (struct span){from_ms, MAX(end_ms - seen_ms, from_ms + 1)});
    seat->booked_until_ms = end_ms;
}

void court_hear(struct court *c, int64_t slot, size_t gpu, const struct hearing *hearings)
{
    const struct exam *whole = hearings[0].exam;
    bool sliced = false;
    for (size_t i = 1; i <= c->audit->devices.items[gpu].slice_count; i++)
        sliced |= hearings[i].exam->heard;
    if (!whole->heard && !sliced)
        return;

    draws_note(c->draws, gpu, slot, whole);
    int64_t seen_ms = whole->sense.seen_ms;
    if (sliced) {
        vacate(c, gpu, slot);
        seen_ms = hear_slices(c, slot, gpu, hearings);
    } else {
        hear_device(c, gpu, hearings, usage_of(whole, seen_ms), 1, slot);
    }
    int64_t slot_ms = c->audit->settings->slot_ms;
    if (slot == TIME_NONE)
        return;
    int64_t end_ms = MIN((slot + 1) * slot_ms, c->audit->to_ms);
    if (end_ms - c->seats[gpu].booked_until_ms != seen_ms)
        book_silence(c, gpu, slot * slot_ms, end_ms, seen_ms);
    c->seats[gpu].booked_until_ms = end_ms;
}

void court_rule(struct court *c, int64_t slot)
{
    tenancies_rule(&c->tenancies, slot);
}

void court_take_stock(struct court *c)
{
    for (size_t i = 0; i < c->fleet->count; i++) {
        struct span seen = c->fleet->devices[i].seen;
        c->audit->devices.items[i].seen =
            (struct span){MAX(seen.from_ms, c->audit->from_ms), seen.to_ms};
        for (size_t k = 0; k < c->seats[i].tenancies.count; k++) {
            struct run *r = c->seats[i].tenancies.items[k].hold->run;
            if (!workload_of(r)->standing.live)
                run_take_stock(r);
        }
    }
    c->audit->docket->closed_findings = c->audit->findings.count;
    c->audit->docket->closing = true;
}

void court_close(struct court *c)
{
    for (size_t i = 0; i < c->fleet->count; i++) {
        struct seat *seat = &c->seats[i];
        tenancies_end(&seat->tenancies);
        if (c->audit->devices.items[i].gpu == i)
            book_silence(c, i, c->audit->to_ms, c->audit->to_ms, 0);
        seating_release(&seat->seating);
        /* The bookings and findings grow as the runs go. */
        if ((i + 1) % LARGE_FLEET == 0)
            alloc_give_back();
    }
    tenancies_close(&c->tenancies);
    draws_close(c->draws);
    free(c->seats);
    free(c);
}
