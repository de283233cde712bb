#include "engine/replay.h"

#include "base/parallel.h"
#include "engine/dies.h"

enum {
    WINDOW_BYTES = 6 << 20,
    MOST_WINDOW_SLOTS = 512,
    SLOTS_PER_TASK = 512,
    MOST_SLOTS_SLICED_AHEAD = 16,
    AHEAD = 8,
};

struct window {
    int64_t first_slot;
    size_t slot_count;
    ARRAY(size_t) devices; /* Whole GPUs with anything to say, each followed by its slices. */
    struct exam *exams;    /* By slot, then device, which is the order that they are judged in. */
    size_t exam_capacity;
    holder_list *holders; /* By device. */
};

struct replay {
    struct fleet *fleet;
    struct audit *audit;
    int64_t end_slot;
    struct court *court;
    struct hearing *hearings;
    struct examiner *examiners;
    struct slot *slots; /* The one in hand, for each device; or, ahead, for those of one GPU. */
    struct window windows[2], *judged, *sliced;
    bool is_sliced;
    size_t devices_per_task;
};

static int64_t slot_of(const struct window *w, size_t k)
{
    return w->first_slot == TIME_NONE ? TIME_NONE : w->first_slot + (int64_t)k;
}

/* Another core had it last. */
static inline void fetch_exam(const struct exam *e, bool to_write)
{
    for (size_t offset = 0; offset < sizeof *e; offset += 64)
        if (to_write)
            __builtin_prefetch((const char *)e + offset, 1);
        else
            __builtin_prefetch((const char *)e + offset);
}

static void judge_window(const struct replay *r, const struct window *w)
{
    for (size_t k = 0; k < w->slot_count; k++) {
        int64_t slot = slot_of(w, k);
        for (size_t i = 0; i < w->devices.count;) {
            size_t gpu = w->devices.items[i], count = 1 + r->audit->devices.items[gpu].slice_count;
            if (r->audit->devices.items[gpu].shares_card_with_next && i + 1 < w->devices.count &&
                w->devices.items[i + 1] == gpu + 1)
                dies_share_meter(&w->exams[k * w->devices.count + i],
                                 &r->audit->devices.items[gpu].spec);
            for (size_t n = 0; n < count; n++, i++)
                r->hearings[n] =
                    (struct hearing){&w->exams[k * w->devices.count + i], &w->holders[i]};
            fetch_exam(r->hearings[0].exam + AHEAD, false);
            court_hear(r->court, slot, gpu, r->hearings);
        }
        court_rule(r->court, slot);
    }
}

/* `i` is the GPU's place in the window. `slots` has room for it and its slices. */
static void slice_gpu(const struct replay *r, struct window *w, size_t i, struct slot *slots)
{
    size_t gpu = w->devices.items[i], count = 1 + r->audit->devices.items[gpu].slice_count;
    int64_t slot_ms = r->audit->settings->slot_ms;
    for (size_t n = 0; n < count; n++)
        w->holders[i + n].count = 0;
    for (size_t k = 0; k < w->slot_count; k++) {
        int64_t slot = slot_of(w, k);
        if (k + AHEAD < w->slot_count)
            fetch_exam(&w->exams[(k + AHEAD) * w->devices.count + i], true);
        for (size_t n = 0; n < count; n++) {
            struct slicer *slicer = r->fleet->devices[gpu + n].slicer;
            if (slot == TIME_NONE)
                slicer_take_untimed(slicer, &slots[n], &w->holders[i + n]);
            else
                slicer_take(slicer, slot * slot_ms, (slot + 1) * slot_ms, &slots[n],
                            &w->holders[i + n]);
        }
        examine_gpu(&r->examiners[gpu], &r->audit->devices.items[gpu], slots,
                    &w->exams[k * w->devices.count + i]);
    }
}

static void do_task(void *context, size_t task, int thread)
{
    const struct replay *r = context;
    (void)thread;
    if (task == 0) {
        judge_window(r, r->judged);
        return;
    }
    size_t end = MIN(task * r->devices_per_task, r->sliced->devices.count);
    for (size_t i = (task - 1) * r->devices_per_task; i < end; i++) {
        size_t device = r->sliced->devices.items[i];
        if (r->audit->devices.items[device].gpu == device)
            slice_gpu(r, r->sliced, i, &r->slots[device]);
    }
}

static int64_t gpu_next_ms(const struct replay *r, size_t gpu)
{
    int64_t next_ms = TIME_NEVER;
    for (size_t i = 0; i <= r->audit->devices.items[gpu].slice_count; i++) {
        int64_t own_ms = slicer_next_ms(r->fleet->devices[gpu + i].slicer);
        next_ms = MIN(next_ms, own_ms);
    }
    return next_ms;
}

/* Lists the GPUs that have anything to say before `until_ms`, and makes room for their slots. */
static void choose_devices(const struct replay *r, struct window *w, int64_t until_ms,
                           int64_t most_slots)
{
    w->devices.count = 0;
    for (size_t gpu = 0; gpu < r->fleet->count;) {
        size_t end = gpu + 1 + r->audit->devices.items[gpu].slice_count;
        for (bool wanted = gpu_next_ms(r, gpu) < until_ms; gpu < end; gpu++)
            if (wanted)
                ARRAY_PUSH(w->devices, gpu);
    }
    size_t fitting = WINDOW_BYTES / sizeof *w->exams / MAX(w->devices.count, 1);
    w->slot_count = MIN(MAX(fitting, 1), (size_t)most_slots);
    if (w->devices.count * w->slot_count > w->exam_capacity) {
        w->exam_capacity = w->devices.count * w->slot_count;
        free(w->exams);
        w->exams = alloc_zeroed(w->exam_capacity, sizeof *w->exams);
    }
}

/* Skips any time in which no device has anything to say. The window is empty at the end. */
static void plan_window(const struct replay *r, struct window *w)
{
    int64_t next_ms = TIME_NEVER, slot_ms = r->audit->settings->slot_ms;
    for (size_t i = 0; i < r->fleet->count; i++) {
        int64_t own_ms = slicer_next_ms(r->fleet->devices[i].slicer);
        next_ms = MIN(next_ms, own_ms);
    }
    w->first_slot = instant_floor(next_ms, slot_ms) / slot_ms;
    w->devices.count = w->slot_count = 0;
    if (w->first_slot < r->end_slot) {
        int64_t most_slots = MIN(MOST_WINDOW_SLOTS, r->end_slot - w->first_slot);
        choose_devices(r, w, (w->first_slot + most_slots) * slot_ms, most_slots);
    }
}

/* Earlier slots are sliced only for the samples that stand into the period. */
static void skip_to_period(const struct replay *r, size_t device, struct slot *slot)
{
    int64_t slot_ms = r->audit->settings->slot_ms, from_ms = audit_judged_from_ms(r->audit);
    struct slicer *slicer = r->fleet->devices[device].slicer;
    holder_list holders = {0};
    for (int64_t ms; (ms = instant_floor(slicer_next_ms(slicer), slot_ms)) + slot_ms <= from_ms;
         holders.count = 0)
        slicer_take(slicer, ms, ms + slot_ms, slot, &holders);
    free(holders.items);
}

static void retire(const struct replay *r, size_t device, struct slot *slot)
{
    slicer_take_latest(r->fleet->devices[device].slicer, slot);
    examine_latest(&r->examiners[device], &r->audit->devices.items[device], slot);
    fleet_retire_slicer(r->fleet, device);
}

struct replay *replay_open(struct fleet *fleet, struct examiner *examiners, struct audit *audit,
                           int64_t end_slot)
{
    struct replay *r = alloc_zeroed(1, sizeof *r);
    *r = (struct replay){.fleet = fleet,
                         .audit = audit,
                         .end_slot = end_slot,
                         .hearings = alloc_zeroed(fleet->count, sizeof *r->hearings),
                         .examiners = examiners,
                         .slots = alloc_zeroed(fleet->count, sizeof *r->slots),
                         .judged = &r->windows[0],
                         .sliced = &r->windows[1]};
    for (int i = 0; i < 2; i++)
        r->windows[i].holders = alloc_zeroed(fleet->count, sizeof(holder_list));
    return r;
}

bool replay_slice_ahead(struct replay *r)
{
    struct window *w = r->judged;
    int64_t first_slot = audit_judged_from_ms(r->audit) / r->audit->settings->slot_ms;
    if (r->end_slot - first_slot > MOST_SLOTS_SLICED_AHEAD)
        return false;
    w->first_slot = first_slot;
    w->slot_count = (size_t)(r->end_slot - first_slot);
    for (size_t i = 0; i < r->fleet->count; i++)
        ARRAY_PUSH(w->devices, i);
    w->exams = alloc_zeroed(w->devices.count * w->slot_count, sizeof *w->exams);
    for (size_t gpu = 0, end; gpu < r->fleet->count; gpu = end) {
        end = gpu + 1 + r->audit->devices.items[gpu].slice_count;
        memset(r->slots, 0, (end - gpu) * sizeof *r->slots);
        for (size_t i = gpu; i < end; i++)
            skip_to_period(r, i, &r->slots[i - gpu]);
        slice_gpu(r, w, gpu, r->slots);
        for (size_t i = gpu; i < end; i++)
            retire(r, i, &r->slots[i - gpu]);
    }
    return r->is_sliced = true;
}

static void slice_and_judge(struct replay *r, int threads)
{
    for (size_t i = 0; i < r->fleet->count; i++)
        skip_to_period(r, i, &r->slots[i]);
    r->sliced->first_slot = TIME_NONE;
    choose_devices(r, r->sliced, INT64_MAX, 1);
    while (r->judged->slot_count || r->sliced->slot_count) {
        size_t fitting = SLOTS_PER_TASK / MAX(r->sliced->slot_count, 1);
        r->devices_per_task = MAX(fitting, 1);
        parallel_for(threads,
                     1 + (r->sliced->devices.count + r->devices_per_task - 1) / r->devices_per_task,
                     do_task, r);
        struct window *done = r->judged;
        r->judged = r->sliced;
        r->sliced = done;
        plan_window(r, r->sliced);
    }
    for (size_t i = 0; i < r->fleet->count; i++)
        retire(r, i, &r->slots[i]);
}

void replay_play(struct replay *r, struct court *court, int threads)
{
    r->court = court;
    if (r->is_sliced)
        judge_window(r, r->judged);
    else
        slice_and_judge(r, threads);
    for (struct window *w = r->windows; w < r->windows + 2; w++) {
        for (size_t k = 0; k < r->fleet->count; k++)
            free(w->holders[k].items);
        free(w->holders);
        free(w->exams);
        free(w->devices.items);
    }
    for (size_t i = 0; i < r->fleet->count; i++)
        examiner_finish(&r->examiners[i], &r->audit->devices.items[i]);
    free(r->hearings);
    free(r->slots);
    free(r);
}
