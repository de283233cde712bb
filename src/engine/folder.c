#include "engine/folder.h"

#include "base/arena.h"
#include "base/map.h"
#include "engine/fold_cells.h"
#include "engine/fragment.h"

enum { PREFETCH_BYTES = 1024 };

/* The folds with the same labels. Rows move between them as signals come and go. */
struct kin {
    ARRAY(struct fold *) folds;
    struct fold *latest; /* To have started a fragment. */
    signal_set signals;
    bool overlaps;
};

/* One series' open fragment. */
struct fold {
    struct kin *kin;
    struct bundle bundle; /* Its closed fragments since the last commit. */
    struct buffer fragments;
    signal_set signals;
    int handle;
    bool listed;
    int64_t first_ms, first_energy;

    /* The rest is all that most samples need. One joins the fragment if it is later than last_ms
     * and earlier than end_ms. */
    int64_t last_ms, end_ms;
    int64_t last_energy; /* Any last value, if it has no energy. */
    uint32_t count;
    uint32_t kind;   /* Twice its cells, and one more if it has energy. */
    int64_t cells[]; /* For fold_cells_at. */
};

/* How the folds of one kind and their samples are laid out, and the steps to take them with. */
struct form {
    size_t value_count, cell_count, padded;
    struct fold_steps steps;
};

struct folder {
    struct sink sink;
    struct store *store;
    int64_t grid_ms, from_ms, to_ms;
    bool has_avx2;
    int64_t passed_first_ms, passed_last_ms;

    struct arena arena;
    struct map by_key, kin;
    struct buffer key;
    ARRAY(struct fold *) folds, open, were_open;
    struct buffer log, notes;
    int64_t first_ms, last_ms; /* Of the log. */
};

static void join_kin(struct folder *f, struct fold *fold, struct text labels)
{
    struct map_entry *entry = map_put(&f->kin, labels);
    if (!entry->value)
        entry->value = alloc_zeroed(1, sizeof(struct kin));
    struct kin *kin = fold->kin = entry->value;
    kin->overlaps |= (kin->signals & fold->signals) != 0;
    kin->signals |= fold->signals;
    kin->latest = NULL;
    ARRAY_PUSH(kin->folds, fold);
}

static void release_kin(void *kin)
{
    free(((struct kin *)kin)->folds.items);
    free(kin);
}

static int find_series(struct sink *sink, const struct labels *labels, signal_set signals,
                       struct error *err)
{
    struct folder *f = (struct folder *)sink;
    f->key.length = 0;
    buffer_add(&f->key, &signals, sizeof signals);
    labels_key(labels, &f->key);
    struct map_entry *entry = map_put(&f->by_key, (struct text){f->key.data, f->key.length});
    struct fold *fold = entry->value;
    if (!fold) {
        struct track *track = store_track(f->store, labels, signals, err);
        if (!track)
            return -1;
        size_t count = fragment_count_cells(signals);
        fold = entry->value = arena_take(&f->arena, sizeof *fold + fold_cells_bytes(count));
        *fold = (struct fold){.end_ms = TIME_NONE,
                              .kind = (uint32_t)(2 * count + signal_in(signals, SIGNAL_ENERGY)),
                              .signals = signals,
                              .handle = (int)f->folds.count,
                              .bundle.track = track};
        ARRAY_PUSH(f->folds, fold);
        join_kin(f, fold, text_after((struct text){f->key.data, f->key.length}, sizeof signals));
    }
    return fold->handle;
}

/* Moves the fold's closed fragments to the log. */
static void log_bundle(struct folder *f, struct fold *fold)
{
    const struct bundle *b = &fold->bundle;
    if (!b->length)
        return;
    buffer_add(&f->log, b, sizeof *b);
    buffer_add(&f->log, fold->fragments.data, b->length);
    if (b->first_ms != TIME_NONE) {
        f->first_ms = MIN(f->first_ms, b->first_ms);
        f->last_ms = MAX(f->last_ms, b->last_ms);
    }
    fold->bundle.length = fold->fragments.length = 0;
}

static inline struct form form_of(uint32_t kind, struct fold_steps steps)
{
    return (struct form){(kind + 1) / 2, kind / 2, fold_cells_padded(kind / 2), steps};
}

static inline struct fold_cells cells_of(struct fold *fold, struct form form)
{
    return fold_cells_at(fold->cells, form.cell_count, form.padded);
}

/* Returns their end, or NULL if one cannot be packed. */
SCAN_INLINE char *put_details(char *at, struct fold_cells c, uint32_t varied,
                              enum fragment_detail detail)
{
    uint64_t excess = 0;
    for (; varied; varied &= varied - 1) {
        int i = __builtin_ctz(varied);
        at = fragment_put_detail(at, detail, c.first[i], c.peak[i], c.area[i]);
        excess |= (uint64_t)(c.area[i] >> 16 | c.peak[i]);
    }
    return detail == DETAIL_PACKED && excess >> FRAGMENT_PEAK_BITS ? NULL : at;
}

/* Writes the open fragment, and returns its length. */
SCAN_INLINE size_t encode(struct fold *fold, struct form form, char *start)
{
    struct fold_cells c = cells_of(fold, form);
    struct fragment_head head = {.first_ms = fold->first_ms,
                                 .span_ms = (int32_t)(fold->last_ms - fold->first_ms),
                                 .count = (int32_t)fold->count,
                                 .detail = fold->count <= 2 ? DETAIL_FIRST : DETAIL_PACKED};
    head.varied = form.steps.close(c, head.span_ms, start + FRAGMENT_HEAD_BYTES);
    char *details = start + FRAGMENT_HEAD_BYTES + c.count * sizeof *c.last;
    char *at = head.detail == DETAIL_FIRST ? put_details(details, c, head.varied, DETAIL_FIRST)
                                           : put_details(details, c, head.varied, DETAIL_PACKED);
    if (!at)
        at = put_details(details, c, head.varied, head.detail = DETAIL_WHOLE);
    if (form.value_count > c.count) {
        memcpy(at, &fold->first_energy, 8);
        memcpy(at + 8, &fold->last_energy, 8);
        at += 16;
    }
    head.length = (uint32_t)(at - start);
    fragment_put_head(start, head);
    return head.length;
}

SCAN_INLINE void close_in_form(struct folder *f, struct fold *fold, struct form form)
{
    struct buffer *out = &fold->fragments;
    if (!fold->count)
        return;
    if ((fold->first_ms == TIME_NONE) != (fold->bundle.first_ms == TIME_NONE))
        log_bundle(f, fold);
    /* That is room for the padding too. */
    size_t most = FRAGMENT_HEAD_BYTES + form.value_count * sizeof(struct fragment_cell);
    if (out->capacity - out->length <= most)
        buffer_reserve(out, most);
    size_t length = encode(fold, form, out->data + out->length);
    out->length += length;
    __builtin_prefetch(out->data + out->length + 64, 1);
    __builtin_prefetch(out->data + out->length + 128, 1);
    bundle_extend(&fold->bundle,
                  &(struct bundle){fold->bundle.track, length, fold->count, fold->first_ms,
                                   fold->first_ms, fold->last_ms, false});
    fold->count = 0;
}

static void close_fold(struct folder *f, struct fold *fold)
{
    close_in_form(f, fold, form_of(fold->kind, FOLD_STEPS));
}

static bool repeats_last(struct fold *fold, const int64_t *values)
{
    struct form form = form_of(fold->kind, FOLD_STEPS);
    if (!fold->count || fold->last_ms == TIME_NONE)
        return false;
    for (size_t i = 0; i < form.value_count; i++)
        if (values[i] != (i < form.cell_count ? cells_of(fold, form).last[i] : fold->last_energy))
            return false;
    return true;
}

/* Two fragments of one signal join exactly only if neither has a sample inside the other. */
static void close_rivals(struct folder *f, struct fold *fold)
{
    struct kin *kin = fold->kin;
    for (size_t i = 0; i < kin->folds.count; i++) {
        struct fold *other = kin->folds.items[i];
        if (other->signals & fold->signals) {
            close_fold(f, other);
            other->end_ms = TIME_NONE;
        }
    }
    kin->latest = fold;
}

SCAN_INLINE void start_fold(struct folder *f, struct fold *fold, struct form form, int64_t time_ms,
                            const int64_t *values)
{
    if (time_ms != TIME_NONE && (time_ms < f->from_ms || time_ms > f->to_ms)) {
        f->passed_first_ms = MIN(f->passed_first_ms, time_ms);
        f->passed_last_ms = MAX(f->passed_last_ms, time_ms);
        return;
    }
    if (time_ms == fold->last_ms && repeats_last(fold, values))
        return;
    close_in_form(f, fold, form);
    if (fold->kin->overlaps && fold->kin->latest != fold)
        close_rivals(f, fold);
    if (!fold->listed)
        ARRAY_PUSH(f->open, fold);
    fold->listed = true;
    fold->first_ms = fold->last_ms = time_ms;
    if (time_ms >= fold->end_ms && time_ms < fold->end_ms + f->grid_ms && time_ms != TIME_NONE)
        fold->end_ms += f->grid_ms; /* The usual case, spared a division. */
    else
        fold->end_ms =
            time_ms == TIME_NONE ? TIME_NONE : instant_floor(time_ms, f->grid_ms) + f->grid_ms;
    fold->count = 1;
    fold->first_energy = fold->last_energy = *(values + form.value_count - 1);
    form.steps.start(cells_of(fold, form), values);
}

/* Takes samples for as long as they are of this kind, and returns the first that it leaves. So the
 * processor need not wait for one sample's fold to find the next sample. */
SCAN_INLINE const int64_t *add_alike(struct folder *f, const int64_t *words, const int64_t *end,
                                     uint32_t kind, struct form form)
{
    struct fold *const *folds = f->folds.items;
    for (; words < end; words += SAMPLE_HEAD_WORDS + form.value_count) {
        struct fold *fold = folds[words[0]];
        const int64_t time_ms = words[1], *values = words + SAMPLE_HEAD_WORDS;
        if (fold->kind != kind)
            break;
        /* Series mostly come round in the order in which they were first met. */
        for (int line = 0; line < 3; line++)
            __builtin_prefetch((const char *)fold + PREFETCH_BYTES + 64 * line);
        if (time_ms >= fold->end_ms || time_ms <= fold->last_ms) {
            start_fold(f, fold, form, time_ms, values);
            continue;
        }
        int64_t step_ms = time_ms - fold->last_ms;
        fold->last_ms = time_ms;
        fold->last_energy = *(values + form.value_count - 1);
        fold->count++;
        form.steps.extend(cells_of(fold, form), values, step_ms);
    }
    return words;
}

SCAN_AVX2 static const int64_t *add_alike_avx2(struct folder *f, const int64_t *words,
                                               const int64_t *end, uint32_t kind)
{
    struct form form = form_of(kind, FOLD_STEPS_AVX2);
    if (form.cell_count > FOLD_LANES)
        return add_alike(f, words, end, kind, form);
    form.padded = FOLD_LANES; /* It was so already, but now the compiler knows. */
    return add_alike(f, words, end, kind, form);
}

static void add_samples(struct sink *sink, const int64_t *words, size_t count)
{
    struct folder *f = (struct folder *)sink;
    for (const int64_t *end = words + count; words < end;) {
        uint32_t kind = f->folds.items[words[0]]->kind;
        struct form form = form_of(kind, FOLD_STEPS);
        words = f->has_avx2 && form.padded >= FOLD_LANES ? add_alike_avx2(f, words, end, kind)
                                                         : add_alike(f, words, end, kind, form);
    }
}

static void note(struct sink *sink, struct text key, const struct point *points, size_t count)
{
    struct buffer *notes = &((struct folder *)sink)->notes;
    buffer_add(notes, &(struct note_head){key.length, count}, sizeof(struct note_head));
    buffer_add(notes, points, count * sizeof *points);
    buffer_add(notes, key.at, key.length);
    buffer_add(notes, &(struct point){0}, -key.length % sizeof *points);
}

static void discard(struct sink *sink)
{
    struct folder *f = (struct folder *)sink;
    /* A series that has stopped gives its buffer back. */
    for (size_t i = 0; i < f->were_open.count; i++)
        if (!f->were_open.items[i]->listed && f->open.count)
            buffer_release(&f->were_open.items[i]->fragments);
    f->were_open.count = f->open.count ? 0 : f->were_open.count;

    for (size_t i = 0; i < f->open.count; i++) {
        struct fold *fold = f->open.items[i];
        fold->count = 0;
        fold->bundle.length = fold->fragments.length = 0;
        fold->end_ms = TIME_NONE;
        fold->listed = false;
        ARRAY_PUSH(f->were_open, fold);
    }
    f->open.count = f->log.length = f->notes.length = 0;
    f->first_ms = TIME_NEVER;
    f->last_ms = TIME_NONE;
}

static int commit(struct sink *sink, struct error *err)
{
    struct folder *f = (struct folder *)sink;
    for (size_t i = 0; i < f->open.count; i++) {
        close_fold(f, f->open.items[i]);
        log_bundle(f, f->open.items[i]);
    }
    int rc = store_commit(f->store, &f->log, f->first_ms, f->last_ms, err);
    if (rc == 0)
        rc = store_commit_notes(f->store, &f->notes, err);
    discard(sink);
    return rc;
}

static int settle(struct sink *sink, struct error *err)
{
    return store_settle(((struct folder *)sink)->store, err);
}

static void forget(struct sink *sink)
{
    struct folder *f = (struct folder *)sink;
    for (size_t i = 0; i < f->folds.count; i++)
        buffer_release(&f->folds.items[i]->fragments);
    map_release(&f->by_key, NULL);
    map_release(&f->kin, release_kin);
    arena_release(&f->arena);
    f->folds.count = f->open.count = f->were_open.count = 0;
}

struct folder *folder_create(struct store *store, int64_t slot_ms, int64_t from_ms, int64_t to_ms)
{
    struct folder *f = alloc_zeroed(1, sizeof *f);
    *f = (struct folder){
        .sink = {find_series, add_samples, note, discard, commit, settle, forget},
        .store = store,
        .grid_ms = MIN(slot_ms, MINUTE_MS),
        .from_ms = MAX(from_ms, 0),
        .to_ms = to_ms,
        .has_avx2 = scan_has_avx2(),
        .passed_first_ms = TIME_NEVER,
        .passed_last_ms = TIME_NONE,
    };
    discard(&f->sink);
    return f;
}

void folder_destroy(struct folder *f)
{
    if (!f)
        return;
    forget(&f->sink);
    buffer_release(&f->notes);
    free(f->were_open.items);
    buffer_release(&f->key);
    buffer_release(&f->log);
    free(f->folds.items);
    free(f->open.items);
    free(f);
}

struct sink *folder_sink(struct folder *f)
{
    return &f->sink;
}

void folder_passed_over(const struct folder *f, int64_t *first_ms, int64_t *last_ms)
{
    *first_ms = f->passed_first_ms;
    *last_ms = f->passed_last_ms;
}
