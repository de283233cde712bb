#include "report/document.h"

#include <assert.h>
#include <math.h>

#include "base/figure.h"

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
