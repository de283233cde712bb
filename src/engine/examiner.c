#include "engine/examiner.h"

#include "cost/energy.h"

/* The gauge keeps its last code for good, so only a change is an event. A code that was there
 * from the start happened at some time that is not known. */
static bool note_xid(struct examiner *x, const struct slot *slot)
{
    int32_t code = slot->of[SIGNAL_XID].mean;
    bool is_event = code && code != x->xid && x->seen;
    x->xid = code;
    if (is_event && x->xids.count < MOST_XID_EVENTS)
        ARRAY_PUSH(x->xids, (struct xid_event){slot->from_ms, code});
    return is_event;
}

static void note_slot(struct examiner *x, const struct slot *slot, struct exam *e)
{
    x->signals |= slot->signals;
    if (slot->signals & SIGNALS_ACTIVITY) {
        double weight_ms = slot->seen_ms ? slot->seen_ms : LONE_SAMPLE_MS;
        x->util_area += slot->mean_util * weight_ms;
        x->util_ms += weight_ms;
    }
    x->max_memory_mib = x->seen ? MAX(x->max_memory_mib, e->sense.memory_mib) : e->sense.memory_mib;
    x->frozen = e->sense.faults >> FAULT_FROZEN & 1;
    for (int i = 0; e->sense.faults && i < FAULT_COUNT; i++)
        x->fault_slots[i] += e->sense.faults >> i & 1;

    e->had_xid = signal_in(slot->signals, SIGNAL_XID) && note_xid(x, slot);
    e->first_holder = slot->first_holder;
    e->holder_count = slot->holder_count;
    x->seen = true;
}

static int32_t reported_util(const struct slot *slot)
{
    return slot->signals & SIGNALS_ACTIVITY ? slot->mean_util : NOT_KNOWN;
}

static void examine_slices(struct examiner *examiners, const struct device *devices,
                           const struct slot *slots, struct exam *exams, bool frozen)
{
    int32_t busiest = 0;
    for (size_t i = 1; i <= devices->slice_count; i++) {
        if (!exams[i].heard)
            continue;
        sense_slot(&exams[i].sense, &slots[i], &devices[i], frozen);
        busiest = MAX(busiest, exams[i].sense.activity);
    }
    for (size_t i = 1; i <= devices->slice_count; i++) {
        if (!exams[i].heard)
            continue;
        sense_check_slice(&exams[i].sense, &exams->sense, devices, busiest);
        exams[i].reported_util = reported_util(&slots[i]);
        note_slot(&examiners[i], &slots[i], &exams[i]);
    }
}

void examine_gpu(struct examiner *examiners, const struct device *devices, const struct slot *slots,
                 struct exam *exams)
{
    bool sliced = false;
    exams->heard = slots->signals;
    for (size_t i = 1; i <= devices->slice_count; i++) {
        exams[i].heard = slots[i].signals;
        sliced |= exams[i].heard;
    }
    if (!exams->heard && !sliced)
        return;

    bool has_no_meter = devices->is_die && !signal_in(slots->signals, SIGNAL_POWER) &&
                        !examiners->freeze.counter_moves;
    bool frozen = freeze_watch(&examiners->freeze, slots) && !has_no_meter;
    sense_slot(&exams->sense, slots, devices, frozen);
    exams->reported_util = reported_util(slots);
    struct usage energy =
        frozen ? (struct usage){0}
               : energy_in_slot(slots, examiners->freeze.counter_moves,
                                exams->sense.known ? exams->sense.activity : NOT_KNOWN,
                                &devices->spec);
    exams->energy_mj = energy.energy_mj;
    exams->estimated_mj = energy.estimated_mj;
    exams->metered_ms = energy.metered_ms;
    if (!sliced) {
        note_slot(examiners, slots, exams);
        return;
    }
    examiners->signals |= slots->signals;
    examine_slices(examiners, devices, slots, exams, frozen);
}

void examine_latest(const struct examiner *x, struct device *d, const struct slot *latest)
{
    struct sense sense;
    sense_slot(&sense, latest, d, x->frozen);
    d->latest.look = sense_look(&sense);
    d->latest.util = slot_util(latest);
    d->latest.memory_mib = sense.memory_mib;
    d->latest.power = sense.power;
    if (signal_in(latest->signals, SIGNAL_MEMORY_TOTAL))
        d->memory_total_mib = latest->of[SIGNAL_MEMORY_TOTAL].peak;
}

void examiner_finish(const struct examiner *x, struct device *d)
{
    d->signals = x->signals;
    d->util_area = x->util_area;
    d->util_ms = x->util_ms;
    d->max_memory_mib = x->seen ? x->max_memory_mib : NOT_KNOWN;
    memcpy(d->fault_slots, x->fault_slots, sizeof d->fault_slots);
    d->xids.items = x->xids.items;
    d->xids.count = x->xids.count;
    d->xids.capacity = x->xids.capacity;
    d->listed = !d->slice_count || d->util_ms > 0;
}
