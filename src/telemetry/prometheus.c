/* prometheus.c - Prometheus and OpenMetrics text. */
#include <math.h>

#include "base/scan_avx2.h"
#include "model/gauge.h"
#include "telemetry/formats.h"
#include "telemetry/joiner.h"
#include "telemetry/metric.h"

enum { MOST_CACHED_SERIES = 100000, MANY_FAMILIES = 1024, UNUSED = -1, PREFETCH_BYTES = 1024 };
enum { MOST_CACHED_BYTES = 64 << 20 };

struct plan {
    bool timed;              /* Its samples carry timestamps. */
    bool dated;              /* Those are real dates, so a small one is damage. */
    bool counts_seconds;     /* OpenMetrics: even a small timestamp is in seconds. */
    bool ratios_are_percent; /* Before DCGM 4.7, *_UTIL_RATIO could hold 0 to 100. */
    bool has_avx2;
};

/* Series come round in the same order, so each remembers which came next. Most lines then cost
 * one comparison, and their labels are never parsed. */
struct series {
    struct series *next;
    size_t length;
    int handle;
    unsigned signal : 16, is_device_ratio : 1;
    uint64_t host;
    struct family *family; /* NULL if it has no value that we use. */
    double scale;
    int64_t least, most;
    char name[]; /* Kept here too, to be fetched with the rest. */
};

struct state {
    struct arena arena;
    struct map by_name;
    size_t name_bytes;
    struct series *latest;
    struct joiner joiner;
    struct metric_series parsed;
    struct series_key key;
    uint64_t spelling[2]; /* The ends of what followed the latest value, up to the line feed. */
    ptrdiff_t spelling_length;
    int64_t time_ms;
};

struct sample_text {
    struct text series, value, time;
};

static bool split_sample(struct text line, struct sample_text *out)
{
    size_t length = metric_series_length(line);
    struct text rest = text_after(line, length);
    if (!length || !rest.length || (!is_blank(rest.at[0]) && line.at[length - 1] != '}'))
        return false;
    out->series = (struct text){line.at, length};
    rest = text_cut(&rest, '#'); /* An exemplar follows. */
    out->value = text_word(&rest);
    out->time = text_word(&rest);

    struct number n;
    return (number_parse(out->value, &n) || text_is_any(out->value, "NaN|Inf|+Inf|-Inf")) &&
           (!out->time.length || number_parse(out->time, &n)) && !text_word(&rest).length;
}

static int recognise(const struct file_head *head, const struct read_options *options,
                     void **result, struct error *err)
{
    (void)options;
    (void)err;
    struct plan plan = {.has_avx2 = scan_has_avx2()};
    int marked = 0, others = 0, samples = 0, timed = 0, dated = 0, fractions = 0, percents = 0;
    for (size_t i = 0; i < head->lines.count; i++) {
        struct text line = text_trim(head->lines.items[i]);
        struct sample_text s;
        struct number n;
        plan.counts_seconds |= text_is(line, "# EOF");
        marked += text_starts(line, "# TYPE ");
        if (!split_sample(line, &s)) {
            others += line.length && line.at[0] != '#';
            continue;
        }
        bool of_gpu = metric_is_of_gpu(s.series);
        marked += of_gpu || s.series.at[s.series.length - 1] == '}';
        samples += of_gpu;
        timed += of_gpu && s.time.length;
        dated += of_gpu && number_parse(s.time, &n) && number_value(n) >= 1e9;
        if (metric_is_device_ratio(s.series) && number_parse(s.value, &n)) {
            percents += number_value(n) > 1 && number_value(n) <= 100;
            fractions += number_value(n) > 0 && number_value(n) < 1;
        }
    }
    if (!marked || others > 10 * marked + 20)
        return 0;
    plan.timed = timed * 2 > samples;
    plan.dated = dated * 2 > timed;
    plan.ratios_are_percent = percents > fractions;
    *result = memcpy(alloc_zeroed(1, sizeof plan), &plan, sizeof plan);
    return 1;
}

static void close_state(void *state)
{
    struct state *s = state;
    map_release(&s->by_name, NULL);
    arena_release(&s->arena);
    joiner_release(&s->joiner);
    buffer_release(&s->parsed.unescaped);
    series_key_release(&s->key);
    free(s);
}

static int describe(struct reader *r, struct text name, struct series *series)
{
    struct state *s = r->state;
    const struct metric_series *parsed = &s->parsed;
    series->handle = UNUSED;
    /* A series without a device is a sum or a mean over many. */
    if (!metric_series_parse(name, &s->parsed) || !parsed->field.kind ||
        !labels_name_device(&parsed->labels))
        return 0;
    series->host = reader_host(r, &parsed->labels);
    if (parsed->field.kind != FIELD_SIGNAL)
        return (series->handle = reader_series(r, &parsed->labels, 0)) < 0 ? -1 : 0;
    if (labels_check(&parsed->labels, &r->err) < 0)
        return -1;

    const struct signal_info *info = &signal_infos[parsed->field.id];
    series->signal = (uint16_t)parsed->field.id;
    series->scale = parsed->field.scale;
    series->is_device_ratio = metric_is_device_ratio(name);
    series->least = info->least;
    series->most = metric_most(series->signal, &parsed->labels);
    series->family = joiner_enrol(&s->joiner, (struct text){series->name, series->length},
                                  &parsed->labels, series->signal);
    series->handle = 0; /* Its family has the real ones. */
    return 0;
}

/* NULL past a limit. */
static struct series *find_series(struct reader *r, struct text name)
{
    struct state *s = r->state;
    struct series *series = map_get(&s->by_name, name);
    if (!series) {
        if (s->by_name.count == MOST_CACHED_SERIES || s->name_bytes > MOST_CACHED_BYTES) {
            map_release(&s->by_name, NULL);
            joiner_flush(&s->joiner, r);
            arena_release(&s->arena);
            joiner_release(&s->joiner);
            s->latest = NULL;
            s->name_bytes = 0;
        }
        s->name_bytes += name.length;
        series = arena_take(&s->arena, sizeof *series + name.length);
        series->length = name.length;
        memcpy(series->name, name.at, name.length);
        if (describe(r, name, series) < 0)
            return NULL;
        map_put(&s->by_name, name)->value = series;
    }
    if (s->latest)
        s->latest->next = series;
    return s->latest = series;
}

SCAN_INLINE void add_sample(struct reader *r, const struct series *series, double raw,
                            int64_t time_ms)
{
    struct family *f = series->family;
    int64_t value;
    r->tally.counts.rows++;
    if (series->handle == UNUSED)
        return;
    r->tally.samples++;
    if (series->is_device_ratio)
        raw = metric_as_fraction(raw, ((const struct plan *)r->plan)->ratios_are_percent);
    if (!f) {
        int64_t *words = reader_room(r);
        words[0] = series->handle;
        words[1] = time_ms;
        r->used += SAMPLE_HEAD_WORDS;
    } else if (!reading_scale(raw, series->scale, series->least, series->most, &value)) {
        reader_drop(r, 1);
    } else {
        joiner_add(&((struct state *)r->state)->joiner, r, f, series->signal, time_ms, value);
    }
}

static int finish(struct reader *r)
{
    joiner_flush(&((struct state *)r->state)->joiner, r);
    return 0;
}

/* Where one scrape is longer than a chunk, reading in order and joining it is the cheaper way. */
static void end_chunk(struct reader *r)
{
    r->stateful =
        r->stateful || joiner_count_waiting(&((struct state *)r->state)->joiner) >= MANY_FAMILIES;
    if (!r->stateful)
        finish(r);
}

/* Prometheus counts milliseconds and OpenMetrics seconds; for real dates, the size tells which. */
static bool read_time(const struct plan *plan, struct text text, int64_t *time_ms)
{
    struct number n;
    if (!number_parse(text, &n) || n.negative)
        return false;
    double size = number_value(n);
    if (size >= 1e12 && size < 1e13)
        return number_fixed(n, 0, time_ms);
    if (size >= 1e9 && size < 1e10)
        return number_fixed(n, 3, time_ms);
    return !plan->dated && size < 1e12 && number_fixed(n, plan->counts_seconds ? 3 : 0, time_ms);
}

/* Request counters, training metrics and kube-state-metrics go to the chronicle, and the rest is
 * passed over. */
static int read_other_sample(struct reader *r, const struct sample_text *s)
{
    struct state *state = r->state;
    struct text rest = s->series;
    struct point point = {r->stamp_ms, 0};
    struct number n;
    r->tally.counts.rows++;
    struct text name = text_trim(text_cut(&rest, '{'));
    if (!metric_is_noted(r->options->settings, name) ||
        (s->time.length && !read_time(r->plan, s->time, &point.time_ms)))
        return 0;
    if (number_parse(s->value, &n))
        point.value = number_value(n);
    else if (gauge_find(r->options->settings, name).role == GAUGE_LOSS)
        point.value = text_is(s->value, "NaN") ? NAN : INFINITY;
    else
        return 0;
    r->tally.samples++;
    r->sink->note(r->sink, metric_series_key(s->series, &state->key, &state->parsed.unescaped),
                  &point, point.time_ms != TIME_NONE);
    return 0;
}

static int read_any_line(struct reader *r, struct text line)
{
    const struct plan *plan = r->plan;
    struct sample_text s;
    line = text_trim(line);
    if (!split_sample(line, &s)) {
        if (!line.length || reader_take_stamp(r, line) || line.at[0] == '#' ||
            text_starts(line, "```"))
            return 0;
        return reader_skip(r, "not a metric with a value");
    }
    if (!metric_is_of_gpu(s.series) && line.at[0] != '{')
        return read_other_sample(r, &s);
    int64_t time_ms = TIME_NONE;
    if (s.time.length ? !read_time(plan, s.time, &time_ms)
                      : plan->timed && r->stamp_ms == TIME_NONE)
        return reader_skip(r, "its timestamp is missing or cut");

    const struct series *series = find_series(r, s.series);
    if (!series)
        return -1;
    if (time_ms == TIME_NONE && series->handle != UNUSED)
        time_ms = reader_implied_time(r, series->host, map_hash(s.series), 1);
    struct number n;
    add_sample(r, series, number_parse(s.value, &n) ? number_value(n) : -1, time_ms);
    return 0;
}

/* Reads " TIME" in its plainest spellings, and keeps it: the lines of one scrape share theirs. */
static bool learn_time(struct state *s, const char *at, const char *end)
{
    const char *start = at, *line_end = memchr(at, '\n', (size_t)MIN(end - at, 17));
    uint64_t time = 0, fraction = 0;
    unsigned width = !line_end || *at++ != ' ' || *at == '0' ? 0 : scan_digits(&at, &time);
    if (width == 10 && *at == '.') {
        at++;
        if (scan_digits(&at, &fraction) != 3)
            return false;
    }
    if ((width != 10 && width != 13) || at + (*at == '\r') != line_end)
        return false;
    s->time_ms = (int64_t)(width == 10 ? time * 1000 + fraction : time);
    s->spelling_length = line_end - start;
    s->spelling[0] = scan_word(start);
    s->spelling[1] = scan_word(line_end - 8);
    return true;
}

/* Whether the rest of the line is the time that was last learnt. */
static inline bool repeats_time(const struct state *s, const char *at, const char *end)
{
    const char *line_end = at + s->spelling_length;
    return line_end < end && *line_end == '\n' && scan_word(at) == s->spelling[0] &&
           scan_word(line_end - 8) == s->spelling[1];
}

/* Reads lines while each is the next series', with a plain value and time. */
SCAN_INLINE const char *read_plain_lines(struct reader *r, const char *line, const char *stop,
                                         const char *end,
                                         bool same(const char *, const char *, size_t),
                                         bool decimal(const char **, char, double *))
{
    struct state *s = r->state;
    for (struct series *next = s->latest ? s->latest->next : NULL; next && line < stop;
         next = next->next) {
        double raw;
        const char *at = line + next->length + 1;
        if (at >= end || at[-1] != ' ' || !same(line, next->name, next->length) ||
            !decimal(&at, '.', &raw) || at >= end ||
            (!repeats_time(s, at, end) && !learn_time(s, at, end)))
            break;
        for (size_t ahead = 0; ahead < 256; ahead += 64)
            __builtin_prefetch((const char *)next + PREFETCH_BYTES + ahead);
        r->line++;
        add_sample(r, next, raw, s->time_ms);
        s->latest = next;
        line = at + s->spelling_length + 1;
    }
    return line;
}

SCAN_AVX2 static const char *read_plain_lines_avx2(struct reader *r, const char *at,
                                                   const char *stop, const char *end)
{
    return read_plain_lines(r, at, stop, end, scan_same_avx2, scan_decimal_avx2);
}

static const char *read_expected_lines(struct reader *r, const char *at, const char *stop,
                                       const char *end)
{
    return ((const struct plan *)r->plan)->has_avx2
               ? read_plain_lines_avx2(r, at, stop, end)
               : read_plain_lines(r, at, stop, end, scan_same, scan_decimal);
}

/* A scrape that is cut in two cannot be joined. */
static struct text last_word(struct text line)
{
    const char *blank = memrchr(line.at, ' ', line.length);
    return blank ? text_between(blank, line.at + line.length) : line;
}

const struct format prometheus_format = {
    .name = "Prometheus text",
    .snapshot_lines = SIZE_MAX,
    .recognise = recognise,
    .state_size = sizeof(struct state),
    .close = close_state,
    .line = read_any_line,
    .moment = last_word,
    .end_chunk = end_chunk,
    .finish = finish,
    .expected_lines = read_expected_lines,
};
