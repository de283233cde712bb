#include "report/document.h"

#include <assert.h>
#include <math.h>

#include "base/figure.h"

struct cell cell_if(bool is_known, struct cell cell)
{
    return is_known ? cell : CELL_NONE;
}

struct cell cell_text(const char *text)
{
    return cell_if(text && text[0], (struct cell){CELL_TEXT, .text = text});
}

struct cell cell_flag(bool value)
{
    return (struct cell){CELL_FLAG, .whole = value};
}

struct cell cell_count(int64_t count)
{
    return (struct cell){CELL_COUNT, .whole = count};
}

struct cell cell_number(double value)
{
    return cell_if(isfinite(value), (struct cell){CELL_NUMBER, .real = value});
}

struct cell cell_percent(double percent)
{
    return cell_if(isfinite(percent), (struct cell){CELL_PERCENT, .real = percent});
}

struct cell cell_exact(int64_t millionths)
{
    return (struct cell){CELL_EXACT, .whole = millionths};
}

struct cell cell_hours(int64_t time_ms)
{
    int64_t size = figure_scale(llabs(time_ms), MILLION, HOUR_MS);
    return cell_exact(time_ms < 0 ? -size : size);
}

struct cell cell_money(int64_t millionths)
{
    return (struct cell){CELL_MONEY, .whole = millionths};
}

struct cell cell_price(int64_t millionths)
{
    return (struct cell){CELL_PRICE, .whole = millionths};
}

struct cell cell_time(int64_t time_ms)
{
    return cell_if(time_ms > TIME_NONE && time_ms < TIME_NEVER,
                   (struct cell){CELL_TIME, .whole = time_ms});
}

struct cell cell_day(int64_t time_ms)
{
    return cell_if(cell_time(time_ms).type, (struct cell){CELL_DAY, .whole = time_ms});
}

static struct cell keep(struct cell cell)
{
    cell.text = cell.text ? alloc_string(cell.text, strlen(cell.text)) : NULL;
    return cell;
}

void document_add_fact(struct document *d, const char *key, const char *label, struct cell value)
{
    ARRAY_PUSH(d->facts, (struct fact){key, label, keep(value)});
}

struct grid *document_add_grid(struct document *d, const char *key, const char *title,
                               const struct column *columns)
{
    struct grid *g = alloc_zeroed(1, sizeof *g);
    g->key = key;
    g->title = title;
    for (; columns && columns->key; columns++)
        grid_add_column(g, *columns);
    ARRAY_PUSH(d->grids, g);
    return g;
}

void grid_add_column(struct grid *g, struct column column)
{
    assert(!g->cells.count);
    ARRAY_PUSH(g->columns, column);
}

void grid_add_cells(struct grid *g, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(g->cells, keep(cells[i]));
}

size_t grid_rows(const struct grid *g)
{
    assert(g->columns.count && g->cells.count % g->columns.count == 0);
    return g->cells.count / g->columns.count;
}

const struct cell *grid_row(const struct grid *g, size_t row)
{
    return g->cells.items + row * g->columns.count;
}

void document_release(struct document *d)
{
    for (size_t i = 0; i < d->grids.count; i++) {
        struct grid *g = d->grids.items[i];
        for (size_t k = 0; k < g->cells.count; k++)
            free((char *)g->cells.items[k].text);
        free(g->cells.items);
        free(g->columns.items);
        free(g);
    }
    for (size_t i = 0; i < d->facts.count; i++)
        free((char *)d->facts.items[i].value.text);
    free(d->grids.items);
    free(d->facts.items);
    free(d->title);
    string_list_release(&d->headlines);
    string_list_release(&d->warnings);
    string_list_release(&d->method);
    *d = (struct document){0};
}

double cell_value(struct cell cell)
{
    switch (cell.type) {
    case CELL_COUNT:
        return (double)cell.whole;
    case CELL_NUMBER:
    case CELL_PERCENT:
        return cell.real;
    case CELL_EXACT:
    case CELL_MONEY:
    case CELL_PRICE:
        return (double)cell.whole / (double)MILLION;
    default:
        return NAN;
    }
}

static struct phrase show_size(const struct document *d, struct cell cell)
{
    double size = fabs(cell_value(cell));
    if (cell.type == CELL_MONEY)
        return figure_price(figure_scale(llabs(cell.whole), 1, 10000) * 10000, d->currency);
    if (cell.type == CELL_PRICE)
        return figure_price(llabs(cell.whole), d->currency);
    if (cell.places)
        return figure_grouped(size, cell.places);
    return cell.type == CELL_PERCENT ? figure_grouped(size, 1) : figure_rounded(size);
}

void cell_show(struct buffer *out, const struct document *d, struct cell cell)
{
    if (cell.type == CELL_UNKNOWN)
        buffer_add_char(out, '-');
    else if (cell.type == CELL_FLAG)
        buffer_add_string(out, cell.whole ? "yes" : "no");
    else if (cell.type == CELL_TIME)
        buffer_add_string(out, instant_phrase(calendar_wall(d->zone, cell.whole)).text);
    else if (isnan(cell_value(cell)))
        cell_spell(out, d, cell);
    else
        buffer_format(out, "%s%s%s", cell_value(cell) < 0 ? "-" : "", show_size(d, cell).text,
                      cell.type == CELL_PERCENT ? "%" : "");
}

void cell_spell(struct buffer *out, const struct document *d, struct cell cell)
{
    if (cell.type == CELL_TEXT)
        buffer_add_string(out, cell.text);
    else if (cell.type == CELL_FLAG)
        buffer_add_string(out, cell.whole ? "true" : "false");
    else if (cell.type == CELL_COUNT)
        buffer_format(out, "%lld", (long long)cell.whole);
    else if (cell.type == CELL_TIME)
        buffer_add_string(out, instant_rfc3339(cell.whole).text);
    else if (cell.type == CELL_DAY)
        buffer_add_string(out, calendar_name(d->zone, CALENDAR_DAY, cell.whole).text);
    else if (cell.type == CELL_NUMBER || cell.type == CELL_PERCENT)
        buffer_format(out, "%.15g", round(cell.real * 1e6) / 1e6 + 0.0);
    else if (cell.type != CELL_UNKNOWN)
        buffer_add_string(out, figure_millionths(cell.whole).text);
}

char *grid_note(const struct document *d, const struct grid *g, size_t row)
{
    struct buffer note = {0};
    for (size_t k = 0; k < g->columns.count; k++) {
        if (g->columns.items[k].use != COLUMN_NOTE || !grid_row(g, row)[k].text)
            continue;
        cell_show(&note, d, grid_row(g, row)[0]);
        buffer_format(&note, ": %s", grid_row(g, row)[k].text);
        return buffer_take(&note);
    }
    return NULL;
}

bool grid_has_figures(const struct grid *g, size_t column)
{
    bool is_blank = true;
    for (size_t row = 0; row < grid_rows(g); row++) {
        if (!isnan(cell_value(grid_row(g, row)[column])))
            return true;
        is_blank &= grid_row(g, row)[column].type == CELL_UNKNOWN;
    }
    return is_blank && column > 0;
}

char *document_period(const struct document *d)
{
    struct buffer line = {0};
    buffer_format(&line, "%s to %s, %s%s",
                  calendar_name(d->zone, CALENDAR_DAY, d->period.from_ms).text,
                  calendar_name(d->zone, CALENDAR_DAY, d->period.to_ms - 1).text, d->zone_name,
                  d->is_simulated ? ". The fleet is simulated." : "");
    return buffer_take(&line);
}
