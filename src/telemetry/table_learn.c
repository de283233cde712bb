/* table_learn.c - makes the patterns of table_fast.h from rows read the careful way. */
#include "telemetry/pattern.h"

enum { MOST_PATTERNS = 50000, MOST_STEPS = 256 };

/* A pattern in the making. */
struct draft {
    struct table_fast *fast;
    const struct layout *layout;
    const struct table_line *read;
    const char *fixed_from; /* Where the fixed text of the latest step starts in the line. */
    int64_t zone_ms;
    uint32_t count;
    struct step steps[MOST_STEPS];
};

/* Ends the latest step's fixed text at `to`. The key is all that text, with the steps between. */
static void end_step(struct draft *d, const char *to)
{
    struct step *s = &d->steps[d->count - 1];
    struct buffer *key = &d->fast->key;
    char first[8] = {0};
    s->text_length = (uint32_t)(to - d->fixed_from);
    buffer_add(key, &s->kind, sizeof s->kind);
    buffer_add(key, &s->text_length, sizeof s->text_length);
    s->text_at = (uint32_t)key->length;
    buffer_add(key, d->fixed_from, s->text_length);
    memcpy(first, d->fixed_from, MIN(s->text_length, sizeof first));
    s->word = scan_word(first);
    s->mask = s->text_length >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * s->text_length) - 1;
}

static bool add_step(struct draft *d, struct step step, const char *from, const char *to)
{
    if (d->count == MOST_STEPS)
        return false;
    end_step(d, from);
    d->count -= d->count == 1 && d->steps[0].kind == STEP_START && d->steps[0].text_length == 0;
    d->steps[d->count++] = step;
    d->fixed_from = to;
    return true;
}

static bool draft_time(struct draft *d, struct text cell)
{
    const struct time_style *style = &d->layout->time;
    const struct date *date = &d->read->date;
    const char *at = cell.at;
    int64_t ms;
    if (style->kind == TIME_UNIX && style->places >= 0) {
        d->zone_ms = 0;
        return take_unix(d->layout, &at, &ms) && ms == date->ms && at == cell.at + cell.length &&
               add_step(d, (struct step){.kind = STEP_TIME}, cell.at, at);
    }
    /* What follows the seconds becomes fixed text: a zone may, but not AM or PM. */
    if (style->kind != TIME_TEXT || cell.length < MINUTE_BYTES + 3 ||
        !take_date(d->fast, d->layout, &at, &ms))
        return false;
    struct text rest = text_between(at, cell.at + cell.length);
    d->zone_ms = date->zoned ? date->ms - ms : TIME_NONE;
    return (date->zoned ? !text_has(rest, "AM") && !text_has(rest, "PM") && !text_starts(rest, ",")
                        : !rest.length) &&
           add_step(d, (struct step){.kind = STEP_TIME}, cell.at, at);
}

static void choose_number_step(struct step *s, size_t whole_digits, struct text decimals)
{
    s->factor = (int64_t)s->scale;
    bool exact = s->scale == (double)s->factor;
    for (; s->decimals < 7 && s->decimals < decimals.length && is_digit(decimals.at[s->decimals]);
         s->decimals++) {
        exact &= s->factor % 10 == 0;
        s->factor /= 10;
    }
    s->kind = !exact || whole_digits + s->decimals > 7 ? STEP_DECIMAL
              : s->decimals                            ? STEP_FIXED
                                                       : STEP_WHOLE;
}

static bool draft_number(struct draft *d, struct field f, struct text cell)
{
    const struct row *row = &d->read->row;
    const struct signal_info *info = &signal_infos[f.id];
    /* These seldom change, and fixed text is the cheaper to check. */
    if (cell_is_missing(cell) || f.id == SIGNAL_MEMORY_TOTAL || f.id == SIGNAL_POWER_LIMIT)
        return true;
    /* A number that a better column outranks is still checked, into a word that is not kept. */
    bool wins = row->signal_ranks[f.id] == f.rank;
    int before = __builtin_popcount(wins ? row->signals & ((1U << f.id) - 1) : row->signals);
    if (SAMPLE_HEAD_WORDS + before == SAMPLE_MOST_WORDS)
        return false;

    struct unit unit = cell_unit(cell);
    struct step s = {.scale = unit.dimension ? unit.scale : f.scale,
                     .most = info->most,
                     .least = (uint8_t)info->least,
                     .place = (uint8_t)(SAMPLE_HEAD_WORDS + before)};
    size_t length = 0;
    while (length < cell.length && is_digit(cell.at[length]))
        length++;
    char point = d->layout->mark == MARK_COMMA ? ',' : '.';
    bool has_point = length < cell.length && cell.at[length] == point;
    choose_number_step(&s, length, has_point ? text_after(cell, length + 1) : (struct text){0});
    if (s.kind != STEP_WHOLE && (f.share == SHARE_UNSURE || d->layout->mark == MARK_FRACTIONS ||
                                 point == d->layout->delimiter))
        return false;

    int64_t value;
    const char *at = has_point ? cell.at : cell.at + length;
    if (!length ||
        (has_point && (!take_decimal(&s, point, &at, &value) || at > cell.at + cell.length)))
        return false;
    struct text rest = text_trim(text_between(at, cell.at + cell.length));
    return (!rest.length || unit_find(rest).dimension) && add_step(d, s, cell.at, at);
}

static bool draft_cells(struct draft *d)
{
    const struct layout *l = d->layout;
    const struct cells *cells = &d->read->cells;
    const struct binding *b = l->bindings;
    for (size_t i = 0; i < cells->list.count; i++) {
        struct text cell = cells->list.items[i];
        struct field f =
            b < l->bindings + l->count && b->column == i ? b++->field : (struct field){0};
        bool drafted = f.kind == FIELD_NONE ? add_step(d, (struct step){.kind = STEP_SKIP}, cell.at,
                                                       cell.at + cell.length)
                       : f.kind == FIELD_SIGNAL ? draft_number(d, f, cell)
                       : f.kind == FIELD_TIME   ? draft_time(d, cell)
                                                : f.kind == FIELD_LABEL;
        if (!drafted)
            return false;
    }
    return true;
}

static struct pattern *make_pattern(const struct draft *d, const char *text, int handle,
                                    uint64_t series)
{
    struct pattern *p = alloc_zeroed(1, sizeof *p + d->count * sizeof *d->steps);
    *p = (struct pattern){.text = text,
                          .series = series,
                          .zone_ms = d->zone_ms,
                          .words = {handle},
                          .word_count = SAMPLE_HEAD_WORDS,
                          .step_count = d->count};
    EACH_SIGNAL (s, d->read->row.signals)
        p->words[p->word_count++] = d->read->row.values[s];
    memcpy(p->steps, d->steps, d->count * sizeof *d->steps);
    return p;
}

static void release_pattern(void *pattern)
{
    struct pattern *p = pattern;
    for (int i = 0; i < STENCILS; i++)
        free(p->cuts[i].stencil);
    free(p);
}

void table_fast_learn(struct table_fast *f, const struct layout *l, struct text line,
                      const struct table_line *read, int handle, uint64_t series)
{
    if (f->patterns.count == MOST_PATTERNS) {
        map_release(&f->patterns, release_pattern);
        f->latest = NULL;
    }
    if (!f->patterns.count)
        f->has_avx2 = scan_has_avx2();
    struct draft d;
    d.fast = f;
    d.layout = l;
    d.read = read;
    d.fixed_from = line.at;
    d.count = 1;
    d.steps[0] = (struct step){.kind = STEP_START};
    f->key.length = 0;
    bool suits = l->delimiter != DELIMITER_BLANKS && !l->prefix_words && read->timed &&
                 !read->cells.tangled && !read->row.dropped;
    if (!suits || !draft_cells(&d)) {
        f->latest = f->latest ? f->latest->next : NULL;
        return;
    }
    end_step(&d, line.at + line.length);

    struct map_entry *entry = map_put(&f->patterns, (struct text){f->key.data, f->key.length});
    if (!entry->value)
        entry->value = make_pattern(&d, entry->key, handle, series);
    if (f->latest)
        f->latest->next = entry->value;
    f->latest = entry->value;
}

void table_fast_release(struct table_fast *f)
{
    map_release(&f->patterns, release_pattern);
    buffer_release(&f->key);
    *f = (struct table_fast){0};
}
