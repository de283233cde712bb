#include "agent/archive.h"

#include <stdio.h>
#include <string.h>

enum { RING = ARCHIVE_SPAN_MS / SECOND_MS + 2, RESTING_PERCENT = 1, LIST_PATIENCE = 10 };

/* Times are by the monotonic clock, but for the start of idleness. */
struct record {
    struct device_state state; /* With the latest look. */
    int64_t heard_ms;
    int lists_missed;
    size_t count;
    struct {
        int64_t at_ms;
        struct readings readings;
    } ring[RING];
};

static bool is_same_gpu(const struct gpu_name *a, const struct gpu_name *b)
{
    return a->is_amd == b->is_amd &&
           (a->uuid[0] && b->uuid[0] ? strcmp(a->uuid, b->uuid) == 0
                                     : a->index == b->index && !a->uuid[0]);
}

static int by_place(const void *left, const void *right)
{
    const struct gpu_name *a = &(*(struct record *const *)left)->state.look.name,
                          *b = &(*(struct record *const *)right)->state.look.name;
    int order = ORDER(a->is_amd, b->is_amd);
    order = order ? order : ORDER(a->index, b->index);
    order = order ? order : strcmp(a->uuid, b->uuid);
    return order ? order : ORDER(a->instance, b->instance);
}

static void drop(struct archive *a, size_t i)
{
    free(a->records.items[i]->state.look.processes.items);
    free(a->records.items[i]);
    a->records.items[i] = a->records.items[--a->records.count];
}

/* Drops the GPU's slices that are no more, and the record that it had before it had a name. */
static void drop_outdated(struct archive *a, const gpu_look_list *looks, size_t count)
{
    for (size_t i = a->records.count; i-- > 0;) {
        const struct gpu_name *old = &a->records.items[i]->state.look.name;
        bool stays = !is_same_gpu(old, &looks->items[0].name);
        for (size_t k = 0; k < count; k++) {
            const struct gpu_name *name = &looks->items[k].name;
            stays |= old->instance == name->instance && strcmp(old->uuid, name->uuid) == 0 &&
                     strcmp(old->profile, name->profile) == 0;
        }
        if (!stays)
            drop(a, i);
    }
}

static struct record *find_record(struct archive *a, const struct gpu_name *name)
{
    for (size_t i = 0; i < a->records.count; i++) {
        const struct gpu_name *own = &a->records.items[i]->state.look.name;
        if (is_same_gpu(own, name) && own->instance == name->instance)
            return a->records.items[i];
    }
    struct record *r = alloc_zeroed(1, sizeof *r);
    r->state.idle_since_ms = TIME_NONE;
    ARRAY_PUSH(a->records, r);
    return r;
}

static void copy_processes(struct gpu_look *to, const struct gpu_look *from)
{
    to->knows_processes = from->knows_processes;
    to->processes.count = 0;
    for (size_t i = 0; from->knows_processes && i < from->processes.count; i++)
        ARRAY_PUSH(to->processes, from->processes.items[i]);
}

static void note_idleness(struct record *r, const struct readings *now, bool was_watched)
{
    const double *of = now->of;
    if (isnan(of[READING_PEAK]) ||
        fmax(of[READING_PEAK], fmax(of[READING_ENCODER], of[READING_DECODER])) > RESTING_PERCENT)
        r->state.idle_since_ms = TIME_NONE;
    else if (!was_watched || r->state.idle_since_ms == TIME_NONE)
        r->state.idle_since_ms = instant_now();
}

/* One list that fails does not end the workloads on it. */
static void take_look(struct record *r, const struct gpu_look *look, int64_t now_ms)
{
    struct readings now = look->readings;
    double *of = now.of;
    of[READING_PEAK] = fmax(of[READING_PEAK], fmax(of[READING_UTIL], of[READING_GRAPHICS]));
    of[READING_PEAK_WATTS] = of[READING_WATTS];
    note_idleness(r, &now,
                  r->state.health == GPU_WELL && now_ms - r->heard_ms < ARCHIVE_SILENCE_MS);
    r->ring[r->count % RING].at_ms = now_ms;
    r->ring[r->count++ % RING].readings = now;
    r->lists_missed = look->knows_processes ? 0 : r->lists_missed + 1;
    if (look->knows_processes || r->lists_missed > LIST_PATIENCE)
        copy_processes(&r->state.look, look);
}

static void set_health(struct record *r, enum gpu_health health, const char *problem)
{
    r->state.health = health;
    snprintf(r->state.problem, sizeof r->state.problem, "%.199s", problem ? problem : "");
    r->heard_ms = instant_monotonic();
}

void archive_post(struct archive *a, const gpu_look_list *looks, enum gpu_health health,
                  const char *problem)
{
    size_t count = health == GPU_WELL ? looks->count : 1;
    pthread_mutex_lock(&a->lock);
    drop_outdated(a, looks, count);
    for (size_t i = 0; i < count; i++) {
        struct record *r = find_record(a, &looks->items[i].name);
        r->state.look.name = looks->items[i].name;
        r->state.look.readings = looks->items[i].readings;
        r->state.is_sliced = i == 0 && count > 1;
        if (health == GPU_WELL)
            take_look(r, &looks->items[i], instant_monotonic());
        set_health(r, health, problem);
    }
    ARRAY_SORT(a->records, by_place);
    pthread_mutex_unlock(&a->lock);
}

void archive_doubt(struct archive *a, bool is_amd, enum gpu_health health, const char *problem)
{
    pthread_mutex_lock(&a->lock);
    for (size_t i = a->records.count; i-- > 0;) {
        const struct gpu_name *name = &a->records.items[i]->state.look.name;
        if (name->is_amd == is_amd && (!name->uuid[0] || name->instance >= 0))
            drop(a, i);
        else if (name->is_amd == is_amd)
            set_health(a->records.items[i], health, problem);
    }
    ARRAY_SORT(a->records, by_place);
    pthread_mutex_unlock(&a->lock);
}

void archive_release(struct archive *a)
{
    while (a->records.count)
        drop(a, 0);
    free(a->records.items);
    pthread_mutex_destroy(&a->lock);
}

/* `sum` is of the `seen` newer values. */
static double fold(enum reading reading, double sum, int seen, double value)
{
    if (!seen)
        return value;
    if (reading < READING_PEAK)
        return sum + value;
    if (reading < READING_THROTTLE)
        return fmax(sum, value);
    return reading == READING_THROTTLE ? (double)((uint64_t)sum | (uint64_t)value) : sum;
}

/* The window ends with the newest sample. It reaches back a little further than it was asked to, so
 * that no sample falls between two reports. */
static struct readings sum_up(const struct record *r, int64_t window_ms)
{
    struct readings all = readings_missing();
    int seen[READING_COUNT] = {0};
    int64_t from_ms = r->ring[(r->count - 1) % RING].at_ms - window_ms;
    for (size_t back = 1; back <= MIN(r->count, RING); back++) {
        size_t at = (r->count - back) % RING;
        bool is_in_mean = back == 1 || r->ring[at].at_ms > from_ms + SECOND_MS / 2;
        if (r->ring[at].at_ms <= from_ms - SECOND_MS / 2)
            break;
        for (enum reading i = 0; i < READING_COUNT; i++) {
            double value = r->ring[at].readings.of[i];
            if (!isnan(value) && (is_in_mean || i == READING_PEAK))
                all.of[i] = fold(i, all.of[i], seen[i]++, value);
        }
    }
    for (enum reading i = 0; i < READING_PEAK; i++)
        all.of[i] /= MAX(seen[i], 1);
    return all;
}

static struct device_state read_record(const struct record *r, int64_t window_ms)
{
    struct device_state d = r->state;
    d.look.processes = (gpu_process_list){0};
    if (d.health <= GPU_STARTING && instant_monotonic() - r->heard_ms > ARCHIVE_SILENCE_MS) {
        d.health = GPU_HUNG;
        snprintf(d.problem, sizeof d.problem, "a call to its driver has not returned");
    }
    if (d.health == GPU_WELL) {
        d.look.readings = sum_up(r, window_ms);
        copy_processes(&d.look, &r->state.look);
        return d;
    }
    for (enum reading i = 0; i < READING_XID; i++)
        d.look.readings.of[i] = NAN;
    d.look.knows_processes = false;
    d.idle_since_ms = TIME_NONE;
    return d;
}

device_state_list archive_read(struct archive *a, int64_t window_ms)
{
    device_state_list all = {0};
    pthread_mutex_lock(&a->lock);
    for (size_t i = 0; i < a->records.count; i++)
        ARRAY_PUSH(all, read_record(a->records.items[i], window_ms));
    pthread_mutex_unlock(&a->lock);
    return all;
}

void device_states_release(device_state_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].look.processes.items);
    free(list->items);
    *list = (device_state_list){0};
}

struct error device_state_trouble(const struct device_state *d)
{
    static const char *const words[GPU_HEALTH_COUNT] = {[GPU_HUNG] = "is hung",
                                                        [GPU_LOST] = "is lost",
                                                        [GPU_FAILING] = "cannot be read",
                                                        [GPU_NO_DRIVER] = "has no driver"};
    const struct gpu_name *name = &d->look.name;
    struct error trouble = {""};
    if (words[d->health] && name->instance < 0)
        error_write(&trouble, "%sGPU %d%s%s%s %s: %s", name->is_amd ? "AMD " : "", name->index,
                    name->uuid[0] ? " (" : "", name->uuid, name->uuid[0] ? ")" : "",
                    words[d->health], d->problem);
    return trouble;
}
