#include "base/sheet.h"

enum { MOST_TITLE_ROWS = 20, MOST_ROW_BYTES = 1 << 20 };

static int start_at_top(struct sheet *s, struct error *err)
{
    struct text rest = s->rest = (struct text){s->text.data, s->text.length};
    for (long long line = 1; rest.length > MOST_ROW_BYTES; line++)
        if (text_cut(&rest, '\n').length > MOST_ROW_BYTES)
            return error_set(err, "line %lld is longer than the limit of 1 MiB", line);
    return 0;
}

int sheet_open(struct sheet *s, const char *path, struct error *err)
{
    *s = (struct sheet){.delimiter = ','};
    return inflow_load(path, LIMIT_SHEET_BYTES, &s->text, err) < 0 ? -1 : start_at_top(s, err);
}

int sheet_read(struct sheet *s, struct inflow *stream, size_t most_bytes, struct error *err)
{
    *s = (struct sheet){.delimiter = ','};
    return inflow_read_all(stream, most_bytes, &s->text, err) < 0 ? -1 : start_at_top(s, err);
}

void sheet_close(struct sheet *s)
{
    cells_release(&s->cells);
    buffer_release(&s->text);
}

/* A quoted cell may hold line ends. */
static struct text take_row(struct sheet *s)
{
    size_t length = 0, inner_lines = 0, most = MIN(s->rest.length, MOST_ROW_BYTES);
    bool quoted = false;
    s->line++;
    if (s->unclosed.length && s->rest.at >= s->unclosed.at &&
        s->rest.at < s->unclosed.at + s->unclosed.length)
        return text_cut(&s->rest, '\n');
    for (; length < most && (quoted || s->rest.at[length] != '\n'); length++) {
        char c = s->rest.at[length];
        if (c == '"' && (quoted || !length || strchr(",;\t\"", s->rest.at[length - 1])))
            quoted = !quoted;
        inner_lines += c == '\n';
    }
    if (quoted || (length < s->rest.length && s->rest.at[length] != '\n')) {
        s->unclosed = (struct text){s->rest.at, length};
        return text_cut(&s->rest, '\n');
    }
    struct text row = {s->rest.at, length};
    s->rest = text_after(s->rest, MIN(length + 1, s->rest.length));
    s->line += (int64_t)inner_lines;
    return row;
}

bool sheet_next(struct sheet *s)
{
    while (s->rest.length) {
        struct text row = take_row(s);
        cells_split(&s->cells, row, s->delimiter);
        if (s->cells.list.count && !text_starts(cells_at(&s->cells, 0), "#"))
            return true;
    }
    return false;
}

/* Returns the bits of the columns that the row names. */
static unsigned match_header(const struct cells *row, const char *const *names, size_t count,
                             size_t *columns)
{
    unsigned found = 0;
    for (size_t k = 0; k < count; k++)
        columns[k] = NO_COLUMN;
    for (size_t i = 0; i < row->list.count; i++) {
        char letters[32];
        size_t length = 0;
        struct text cell = cells_at(row, i);
        for (size_t at = 0; at < cell.length && length < sizeof letters; at++)
            if (is_letter(cell.at[at]) || is_digit(cell.at[at]))
                letters[length++] = cell.at[at];
        for (size_t k = 0; k < count && length; k++) {
            if (!(found >> k & 1) && text_is_any((struct text){letters, length}, names[k])) {
                columns[k] = i;
                found |= 1U << k;
            }
        }
    }
    return found;
}

/* Splits the row by the delimiter that gives the most cells. */
static void choose_delimiter(struct sheet *s, struct text row)
{
    size_t most = 0;
    for (const char *d = ",;\t|"; *d; d++) {
        cells_split(&s->cells, row, *d);
        if (s->cells.width > most)
            s->delimiter = *d;
        most = MAX(most, s->cells.width);
    }
    cells_split(&s->cells, row, s->delimiter);
}

bool sheet_find_header(struct sheet *s, const char *const *names, size_t count, unsigned needed,
                       size_t *columns)
{
    struct text top = s->rest;
    for (int i = 0; i < MOST_TITLE_ROWS && s->rest.length; i++) {
        choose_delimiter(s, take_row(s));
        if (match_header(&s->cells, names, count, columns) & needed)
            return true;
    }
    s->rest = top;
    s->line = 0;
    choose_delimiter(s, text_cut(&top, '\n'));
    match_header(&(struct cells){0}, names, count, columns);
    return false;
}
