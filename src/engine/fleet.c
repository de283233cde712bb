#include "engine/fleet.h"

#include "base/number.h"
#include "engine/dies.h"
#include "engine/origins.h"

/* What a slice's series repeat from the whole board. Its utilisation is the board's or zero. */
#define BOARD_SIGNALS (SIGNALS_POWER | SIGNAL_BIT(POWER_LIMIT) | SIGNAL_BIT(CLOCK))
#define SLICE_SIGNALS (~(BOARD_SIGNALS | SIGNAL_BIT(UTIL) | SIGNAL_BIT(MEMORY_BUSY)))

/* Ways to know a GPU, the surest first. Two chips of one card share a serial number. */
enum key { KEY_UUID, KEY_CARD, KEY_INDEX, KEY_BUS, KEY_SERIAL, KEY_COUNT };

struct gpu {
    track_list tracks;
    struct device device;
};

struct survey {
    struct audit *audit;
    struct origins origins;
    struct map by_key;
    struct gpu ambiguous; /* What a key leads to once two GPUs have had it. */
    struct buffer key;
    ARRAY(struct gpu *) gpus;
    struct map labelling_hosts;
};

static const char *key_label(const struct track *t, enum key key)
{
    static const enum label labels[KEY_COUNT] = {LABEL_UUID, LABEL_SERIAL, LABEL_INDEX, LABEL_BUS,
                                                 LABEL_SERIAL};
    return key == KEY_CARD && !t->labels[LABEL_INSTANCE] ? NULL : t->labels[labels[key]];
}

static enum key surest_key(const struct track *t)
{
    enum key key = 0;
    while (key < KEY_SERIAL && !key_label(t, key))
        key++;
    return key;
}

static struct map_entry *key_entry(struct survey *s, const struct track *t, enum key key)
{
    const char *label = key_label(t, key), *host = origins_host(&s->origins, t),
               *cluster = t->labels[LABEL_CLUSTER];
    s->key.length = 0;
    if (key == KEY_UUID) /* nvidia_gpu_exporter leaves the prefix off. */
        for (const char *c = label + (text_starts(text_of(label), "GPU-") ? 4 : 0); *c; c++)
            buffer_add_char(&s->key, lower(*c));
    else
        buffer_format(&s->key, "%c%d%s%c%s%c%s", 0, key, label ? label : "", 0, host ? host : "", 0,
                      cluster ? cluster : "");
    return map_put(&s->by_key, (struct text){s->key.data, s->key.length});
}

static void place_track(struct survey *s, struct track *t, enum key key)
{
    struct map_entry *entry = key_entry(s, t, key);
    if (!entry->value || entry->value == &s->ambiguous) {
        entry->value = alloc_zeroed(1, sizeof(struct gpu));
        ARRAY_PUSH(s->gpus, entry->value);
    }
    struct gpu *gpu = entry->value;
    ARRAY_PUSH(gpu->tracks, t);
    /* Tracks that know this GPU less surely will find it by these. */
    for (enum key weaker = key + 1; weaker < KEY_COUNT; weaker++) {
        if (!key_label(t, weaker))
            continue;
        entry = key_entry(s, t, weaker);
        entry->value = !entry->value || entry->value == gpu ? gpu : &s->ambiguous;
    }
}

enum { MOST_CANDIDATES = 64 };

/* The label's text on the most samples, since a damaged row can bring another. */
static const char *vote(const struct survey *s, const track_list *tracks, enum label label)
{
    struct {
        const char *text;
        int64_t weight;
    } candidates[MOST_CANDIDATES];
    int count = 0, best = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        const struct track *t = tracks->items[i];
        const char *text = label == LABEL_HOST ? origins_host(&s->origins, t) : t->labels[label];
        int k = 0;
        while (k < count && candidates[k].text != text)
            k++;
        if (!text || k == MOST_CANDIDATES)
            continue;
        candidates[k].weight = (k < count ? candidates[k].weight : 0) + track_weight(t);
        candidates[k].text = text;
        count += k == count;
    }
    for (int k = 1; k < count; k++)
        if (candidates[k].weight > candidates[best].weight ||
            (candidates[k].weight == candidates[best].weight &&
             strcmp(candidates[k].text, candidates[best].text) < 0))
            best = k;
    return count ? candidates[best].text : NULL;
}

static bool matches_any(const char *model, const char *const *names)
{
    while (*names && !catalogue_match(*names, model))
        names++;
    return *names != NULL;
}

static void name_gpu(struct survey *s, struct gpu *gpu)
{
    struct device *d = &gpu->device;
    const char *uuid = vote(s, &gpu->tracks, LABEL_UUID),
               *index = vote(s, &gpu->tracks, LABEL_INDEX);
    const char *serial = vote(s, &gpu->tracks, LABEL_SERIAL),
               *bus = vote(s, &gpu->tracks, LABEL_BUS);
    const char *cluster = vote(s, &gpu->tracks, LABEL_CLUSTER), *place = index ? index
                                                                         : bus ? bus
                                                                               : serial;
    int64_t number;
    d->host = audit_keep(s->audit, vote(s, &gpu->tracks, LABEL_HOST));
    d->index = number_parse_whole(text_of(index), 1000000, &number) ? (int)number : NOT_KNOWN;

    struct buffer text = {0};
    buffer_format(&text, "%s%s%s%sgpu%s%s", cluster ? cluster : "", cluster ? "/" : "",
                  d->host ? d->host : "", d->host ? "/" : "", index ? "" : "-", place ? place : "");
    d->id = audit_keep(s->audit, uuid ? uuid : buffer_string(&text));
    text.length = 0;
    buffer_format(&text, "%s%s%s%s", d->host ? d->host : "", d->host ? " " : "",
                  index || !uuid ? "GPU " : "",
                  index  ? index
                  : uuid ? uuid
                         : place);
    d->name = audit_keep(s->audit, buffer_string(&text));
    buffer_release(&text);

    static const char *const amd[] = {"AMD", "Instinct", "Radeon", "Vega", "Navi", NULL};
    static const char *const nvidia[] = {"NVIDIA", "Tesla", "GeForce", "Quadro", "GRID", NULL};
    d->model = audit_keep(s->audit, vote(s, &gpu->tracks, LABEL_MODEL));
    d->is_nvidia = matches_any(d->model, nvidia) || text_starts(text_of(uuid), "GPU-");
    d->is_amd = !d->is_nvidia && (matches_any(d->model, amd) || (uuid && serial));
}

static void describe_gpu(struct survey *s, struct gpu *gpu)
{
    struct device *d = &gpu->device;
    struct text display = text_of(vote(s, &gpu->tracks, LABEL_DISPLAY));
    int64_t minor;
    name_gpu(s, gpu);
    d->cluster = audit_keep(s->audit, vote(s, &gpu->tracks, LABEL_CLUSTER));
    d->address = audit_keep(s->audit, vote(s, &gpu->tracks, LABEL_ADDRESS));
    d->minor = number_parse_whole(text_of(vote(s, &gpu->tracks, LABEL_MINOR)), 255, &minor)
                   ? (int)minor
                   : NOT_KNOWN;
    d->has_display = text_is_any(display, "Enabled|On|Yes|1");
    d->drives_no_display = text_is_any(display, "Disabled|Off|No|0");
    d->spec = settings_spec(s->audit->settings, d->model);
    d->is_die = matches_any(d->model, (const char *const[]){"MI250", "MI250X", NULL});
    d->peak = catalogue_find(d->model)->name ? peak_find(d->model) : NULL;
    d->max_memory_mib = d->memory_total_mib = NOT_KNOWN;
}

static int by_place(const void *left, const void *right)
{
    const struct device *a = &(*(struct gpu *const *)left)->device,
                        *b = &(*(struct gpu *const *)right)->device;
    int order = text_compare_naturally(a->host, b->host);
    if (order == 0)
        order = ORDER(a->index, b->index);
    return order ? order : text_compare_naturally(a->id, b->id);
}

/* An instance's number is used again when the GPU is sliced another way. */
static int by_slice(const void *left, const void *right)
{
    const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;
    int order = text_compare_naturally(a->labels[LABEL_INSTANCE], b->labels[LABEL_INSTANCE]);
    return order || !a->labels[LABEL_INSTANCE]
               ? order
               : text_compare_naturally(a->labels[LABEL_PROFILE], b->labels[LABEL_PROFILE]);
}

static void size_slice(struct fleet_device *slice, const struct device *d)
{
    static const char *const partitions[] = {"dpx", "tpx", "qpx", "cpx"};
    static const int counts[] = {2, 3, 4, 8};
    struct text profile = text_of(d->profile);
    for (size_t i = 0; i < COUNT_OF(partitions); i++) {
        if (text_is(profile, partitions[i])) {
            slice->parts = 1;
            slice->parts_in_gpu = counts[i];
        }
    }
    if (profile.length > 1 && profile.at[0] >= '1' && profile.at[0] <= '7' &&
        profile.at[1] == 'g') {
        slice->parts = profile.at[0] - '0';
        slice->parts_in_gpu = catalogue_match("A30", d->model) ? 4 : 7;
    }
}

static struct fleet_device *add_device(struct fleet *f, struct audit *audit, struct device device)
{
    ARRAY_PUSH(audit->devices, device);
    f->devices[f->count] =
        (struct fleet_device){.slicer = slicer_create(), .seen = {TIME_NEVER, TIME_NONE}};
    return &f->devices[f->count++];
}

static struct fleet_device *add_slice(struct fleet *f, struct audit *audit, const struct gpu *gpu,
                                      const struct track *t)
{
    struct device d = gpu->device;
    struct buffer text = {0};
    const struct device *previous = &audit->devices.items[audit->devices.count - 1];
    d.instance = audit_keep(audit, t->labels[LABEL_INSTANCE]);
    d.profile = audit_keep(audit, t->labels[LABEL_PROFILE]);
    buffer_format(&text, "%s/%s", d.id, d.instance);
    if (previous->instance == d.instance)
        buffer_format(&text, "/%s", d.profile);
    d.id = audit_keep(audit, buffer_string(&text));
    text.length = 0;
    buffer_format(&text, "%s slice %s", d.name, d.instance);
    d.name = audit_keep(audit, buffer_string(&text));
    buffer_release(&text);

    audit->devices.items[d.gpu].slice_count++;
    struct fleet_device *slice = add_device(f, audit, d);
    size_slice(slice, &d);
    return slice;
}

static void widen(struct span *time, const struct track *t)
{
    *time = span_around(*time, (struct span){t->samples ? t->first_ms : TIME_NONE, t->last_ms + 1});
}

static void add_track(const struct fleet *f, struct fleet_device *d, const struct track *t,
                      signal_set signals, uint32_t holder)
{
    slicer_add_track(d->slicer, t, signals, holder);
    widen(&d->seen, t);
    if (holder == NO_HOLDER || f->holders.list.items[holder].is_system)
        return;
    size_t i = d->sightings.count;
    while (i > 0 && d->sightings.items[i - 1].holder != holder)
        i--;
    if (i == 0)
        ARRAY_PUSH(d->sightings, (struct sighting){holder, {TIME_NEVER, TIME_NONE}});
    widen(&d->sightings.items[(i ? i : d->sightings.count) - 1].time, t);
}

struct span fleet_sighting(const struct fleet_device *d, uint32_t holder)
{
    for (size_t i = 0; i < d->sightings.count; i++)
        if (d->sightings.items[i].holder == holder)
            return d->sightings.items[i].time;
    return (struct span){0};
}

static int by_holder(const void *a, const void *b)
{
    return ORDER(((const struct sighting *)a)->holder, ((const struct sighting *)b)->holder);
}

static void add_gpu(struct fleet *f, struct survey *s, struct gpu *gpu)
{
    gpu->device.gpu = f->count;
    struct fleet_device *whole = add_device(f, s->audit, gpu->device), *slice = NULL;
    ARRAY_SORT(gpu->tracks, by_slice);
    for (size_t i = 0; i < gpu->tracks.count; i++) {
        const struct track *t = gpu->tracks.items[i];
        uint32_t holder = holders_find(&f->holders, t);
        if (holder != NO_HOLDER || t->labels[LABEL_EXPORTER_POD])
            map_put(&s->labelling_hosts, text_of(gpu->device.host))->value = s;
        whole->identified |= t->labels[LABEL_UUID] || t->labels[LABEL_HOST];
        if (!t->labels[LABEL_INSTANCE]) {
            add_track(f, whole, t, UINT32_MAX, holder);
            continue;
        }
        if (!slice || by_slice(&gpu->tracks.items[i - 1], &gpu->tracks.items[i]) != 0)
            slice = add_slice(f, s->audit, gpu, t);
        slicer_add_track(whole->slicer, t, BOARD_SIGNALS, NO_HOLDER);
        add_track(f, slice, t, SLICE_SIGNALS, holder);
    }
}

void fleet_build(struct fleet *f, const track_list *tracks, bool join_by_time,
                 const struct map *exporters, struct audit *audit)
{
    struct survey s = {.audit = audit};
    *f = (struct fleet){.devices = alloc_zeroed(2 * tracks->count, sizeof *f->devices)};
    origins_resolve(&s.origins, tracks, join_by_time, &audit->input.warnings);
    holders_collect(&f->holders, tracks, exporters, audit);
    for (enum key key = 0; key < KEY_COUNT; key++)
        for (size_t i = 0; i < tracks->count; i++)
            if (surest_key(tracks->items[i]) == key)
                place_track(&s, tracks->items[i], key);

    for (size_t i = 0; i < s.gpus.count; i++)
        describe_gpu(&s, s.gpus.items[i]);
    ARRAY_SORT(s.gpus, by_place);
    for (size_t i = 0; i < s.gpus.count; i++) {
        add_gpu(f, &s, s.gpus.items[i]);
        free(s.gpus.items[i]->tracks.items);
        free(s.gpus.items[i]);
    }
    audit->gpus = s.gpus.count;
    dies_pair(audit->devices.items, f->count);
    for (size_t i = 0; i < f->count; i++) {
        f->devices[i].labels_holders =
            map_get(&s.labelling_hosts, text_of(audit->devices.items[i].host)) != NULL;
        ARRAY_SORT(f->devices[i].sightings, by_holder);
    }

    free(s.gpus.items);
    map_release(&s.by_key, NULL);
    map_release(&s.labelling_hosts, NULL);
    buffer_release(&s.key);
    origins_release(&s.origins);
}

void fleet_retire_slicer(struct fleet *f, size_t device)
{
    struct fleet_device *d = &f->devices[device];
    d->saw_conflict = slicer_saw_conflict(d->slicer);
    f->failure = f->failure ? f->failure : slicer_failure(d->slicer);
    slicer_destroy(d->slicer);
    d->slicer = NULL;
}

void fleet_release(struct fleet *f)
{
    for (size_t i = 0; i < f->count; i++) {
        slicer_destroy(f->devices[i].slicer);
        free(f->devices[i].sightings.items);
        if (f->devices[i].past)
            footprint_release(f->devices[i].past);
        free(f->devices[i].past);
    }
    free(f->devices);
    holders_release(&f->holders);
}
