#include "telemetry/table_fast.h"

#include "telemetry/pattern.h"

/* With more patterns than this, their stencils would not stay in the cache. */
enum { MOST_STENCILLED_PATTERNS = 4096 };

/* Notes what a step took, for a stencil. False if no stencil can have it. */
static bool note_step(struct stencil_draft *d, const struct step *s, struct text taken,
                      size_t offset)
{
    if (d->span_count == COUNT_OF(d->spans) || d->number_count == COUNT_OF(d->numbers) ||
        s->kind == STEP_DECIMAL)
        return false;
    d->spans[d->span_count++] = taken;
    if (s->kind != STEP_WHOLE && s->kind != STEP_FIXED)
        return true;
    uint8_t digits = (uint8_t)(taken.length - (s->kind == STEP_FIXED));
    d->numbers[d->number_count++] = (struct stencil_number){
        s->factor, s->least, s->most, (uint16_t)offset, digits, (uint8_t)(digits - s->decimals),
        s->place};
    return s->factor <= UINT32_MAX;
}

/* Reads the line step by step, whatever the widths of its numbers, and keeps its stencil. */
static bool read_by_steps(struct table_fast *f, const struct layout *l, struct pattern *p,
                          struct text line, int64_t *words, int64_t *ms)
{
    const char *at = line.at, *end = line.at + line.length;
    const char point = l->mark == MARK_COMMA ? ',' : '.';
    bool suits = line.length <= STENCIL_MOST_BYTES && f->patterns.count <= MOST_STENCILLED_PATTERNS;
    struct stencil_draft draft;
    draft.span_count = draft.number_count = 0;
    struct text time = {0};

    for (const struct step *s = p->steps, *last = s + p->step_count; s < last; s++) {
        const char *from = at;
        bool taken = s->kind == STEP_WHOLE   ? take_whole(s, &at, &words[s->place])
                     : s->kind == STEP_FIXED ? take_fixed(s, point, &at, &words[s->place])
                     : s->kind == STEP_TIME  ? take_time(f, l, &at, ms)
                     : s->kind == STEP_SKIP  ? skip_cell(l->delimiter, &at, end)
                                             : s->kind == STEP_START;
        time = s->kind == STEP_TIME ? text_between(from, at) : time;
        suits = suits && taken &&
                note_step(&draft, s, text_between(from, at), (size_t)(from - line.at));
        if (!taken && (s->kind == STEP_FIXED || s->kind == STEP_DECIMAL)) {
            at = from;
            taken = take_decimal(s, point, &at, &words[s->place]);
        }
        if (!taken || !take_fixed_text(p, s, &at, end))
            return false;
    }
    struct cut *cut = &p->cuts[line.length % STENCILS];
    if (at == end && suits) {
        p->usual.stencil = p->usual.stencil == cut->stencil ? NULL : p->usual.stencil;
        *cut = (struct cut){stencil_cut(cut->stencil, line, &draft), (uint16_t)line.length,
                            (uint16_t)(time.at - line.at),
                            l->time.kind == TIME_TEXT &&
                                time.length == MINUTE_BYTES + sizeof ":SS.mmm" - 1};
    }
    return at == end;
}

/* The value of "SS.mmm", whose digits are known to be digits. */
static inline int64_t read_milliseconds(const char *at)
{
    uint64_t digits = scan_word(at) & 0x0F0F0F000F0F;
    uint64_t pairs = digits * (10 * 256 + 1) >> 8;
    return (int64_t)((pairs & 0xFF) * 1000 + (pairs >> 24 & 0xFF) * 10 + (digits >> 40));
}

SCAN_INLINE bool read_by_stencil(struct table_fast *f, const struct layout *l,
                                 const struct cut *cut, const char *line, int64_t *words,
                                 int64_t *ms, stencil_read_fn *read)
{
    const char *time = line + cut->time_at;
    if (!read(cut->stencil, line, words))
        return false;
    if (!cut->in_milliseconds || memcmp(time, f->minute, MINUTE_BYTES) != 0)
        return take_time(f, l, &time, ms);
    int64_t in_minute_ms = read_milliseconds(time + MINUTE_BYTES + 1);
    *ms = f->minute_ms + in_minute_ms;
    return in_minute_ms < MINUTE_MS;
}

/* Room for the sample, with the pattern's fixed values in it. */
static inline int64_t *start_sample(struct reader *r, const struct pattern *p)
{
    int64_t *words = reader_room(r);
    memcpy(words, p->words, 8 * sizeof *words);
    if (p->word_count > 8)
        memcpy(words, p->words, sizeof p->words);
    return words;
}

static inline int64_t keep_sample(struct table_fast *f, struct reader *r, struct pattern *p,
                                  int64_t *words, int64_t ms)
{
    words[1] = p->zone_ms == TIME_NONE ? clock_place(&r->clock, ms, p->series) : ms + p->zone_ms;
    r->used += p->word_count;
    r->tally.counts.rows++;
    r->tally.samples++;
    f->latest = p;
    return words[1];
}

bool table_fast_read(struct table_fast *f, const struct layout *l, struct reader *r,
                     struct text line, int64_t *time_ms)
{
    struct pattern *p = f->latest ? f->latest->next : NULL;
    if (!p)
        return false;
    int64_t *words = start_sample(r, p), ms = 0;
    const struct cut *cut = &p->cuts[line.length % STENCILS];
    bool fits = cut->stencil && cut->length == line.length &&
                read_by_stencil(f, l, cut, line.at, words, &ms,
                                f->has_avx2 ? stencil_read_avx2 : stencil_read_portable);
    if (!fits && !read_by_steps(f, l, p, line, words, &ms))
        return false;
    /* One row of another width does not make that the usual one. */
    if (!p->usual.stencil || ++p->misses > 1)
        p->usual = *cut;
    *time_ms = keep_sample(f, r, p, words, ms);
    return true;
}

/* Where the next line starts, if this one is as long as the cut; else NULL. */
static inline const char *skip_line(const struct cut *cut, const char *at, const char *end)
{
    if (!cut->stencil || end - at < cut->length + 2)
        return NULL;
    at += cut->length;
    return *at == '\n' ? at + 1 : *at == '\r' && at[1] == '\n' ? at + 2 : NULL;
}

SCAN_INLINE const char *read_run(struct table_fast *f, const struct layout *l, struct reader *r,
                                 const char *at, const char *stop, const char *end,
                                 stencil_read_fn *read)
{
    for (struct pattern *p = f->latest ? f->latest->next : NULL; p && at < stop; p = p->next) {
        const struct cut *cut = &p->usual;
        const char *next = skip_line(cut, at, end);
        if (next)
            p->misses = 0;
        for (int i = 0; !next && i < STENCILS; i++)
            if ((next = skip_line(cut = &p->cuts[i], at, end)) && ++p->misses > 1)
                p->usual = *cut;
        int64_t *words = start_sample(r, p), ms = 0;
        if (!next || !read_by_stencil(f, l, cut, at, words, &ms, read))
            break;
        keep_sample(f, r, p, words, ms);
        r->line++;
        at = next;
    }
    return at;
}

SCAN_AVX2 static const char *read_run_avx2(struct table_fast *f, const struct layout *l,
                                           struct reader *r, const char *at, const char *stop,
                                           const char *end)
{
    return read_run(f, l, r, at, stop, end, stencil_read_avx2);
}

const char *table_fast_read_run(struct table_fast *f, const struct layout *l, struct reader *r,
                                const char *at, const char *stop, const char *end)
{
    return f->has_avx2 ? read_run_avx2(f, l, r, at, stop, end)
                       : read_run(f, l, r, at, stop, end, stencil_read_portable);
}
