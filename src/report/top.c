#include "report/top.h"

#include <math.h>

#include "base/figure.h"
#include "base/json_writer.h"
#include "report/json_parts.h"

enum { GPU, HOLDER, USER, VERDICT, FOR, UTIL, MEMORY, POWER, COST, WASTE, COLUMNS };
enum { MOST_WIDTH = 32, MOST_MODELS = 3 };

const char *top_keep(struct top *t, const char *text)
{
    return text && text[0] ? map_put(&t->strings, text_of(text))->key : NULL;
}

struct top_row top_blank_row(void)
{
    return (struct top_row){.util_pct = NAN,
                            .memory_mib = NAN,
                            .total_mib = NAN,
                            .watts = NAN,
                            .since_ms = TIME_NONE,
                            .cost = UNPRICED,
                            .waste = UNPRICED};
}

void top_add(struct top *t, struct top_row row, const char *workload)
{
    struct map_entry *entry = workload ? map_put(&t->workloads, text_of(workload)) : NULL;
    row.is_repeat = entry && entry->value;
    if (entry)
        entry->value = t;
    ARRAY_PUSH(t->rows, row);
}

void top_release(struct top *t)
{
    free(t->rows.items);
    string_list_release(&t->troubles);
    string_list_release(&t->notes);
    map_release(&t->strings, NULL);
    map_release(&t->workloads, NULL);
    *t = (struct top){0};
}

static bool has_several_hosts(const struct top *t)
{
    for (size_t i = 1; i < t->rows.count; i++)
        if (t->rows.items[i].host != t->rows.items[0].host)
            return true;
    return false;
}

static void add_figure(string_list *cells, double value, const char *unit)
{
    string_list_format(cells, "%s%s", isnan(value) ? "-" : figure_grouped(value, 0).text,
                       isnan(value) ? "" : unit);
}

static void add_money(string_list *cells, const struct top *t, const struct top_row *r,
                      int64_t amount)
{
    string_list_format(cells, "%s",
                       !r->holder || r->is_repeat ? ""
                       : amount == UNPRICED       ? "-"
                                                  : figure_money(amount, t->currency).text);
}

static void add_cells(string_list *cells, const struct top *t, const struct top_row *r,
                      bool names_host)
{
    const char *host = names_host ? r->host : NULL;
    string_list_format(cells, "%s%s%s", host ? host : "", host ? " " : "", r->gpu ? r->gpu : "?");
    string_list_format(cells, "%s", r->holder ? r->holder : "");
    string_list_format(cells, "%s", r->user ? r->user : "");
    string_list_format(cells, "%s%s%s", r->verdict, r->cause ? ", " : "", r->cause ? r->cause : "");
    string_list_format(
        cells, "%s",
        r->since_ms == TIME_NONE
            ? ""
            : duration_phrase(instant_floor(MAX(t->now_ms - r->since_ms, SECOND_MS), SECOND_MS))
                  .text);
    add_figure(cells, r->util_pct, "%");
    if (isnan(r->memory_mib) || isnan(r->total_mib))
        add_figure(cells, r->memory_mib, " MiB");
    else
        string_list_format(cells, "%.1f/%.0f GiB", r->memory_mib / 1024, r->total_mib / 1024);
    add_figure(cells, r->watts, " W");
    add_money(cells, t, r, r->cost);
    add_money(cells, t, r, r->waste);
}

static const char *colour_of(const char *verdict)
{
    for (int v = 0; v < VERDICT_COUNT; v++)
        if (text_starts(text_of(verdict), verdict_names[v]))
            return page_verdict_colours[v];
    return NULL;
}

static void draw_line(struct page *p, char *const *cells, const int *widths, bool is_head)
{
    for (int k = 0; k < COLUMNS; k++) {
        int room = MAX(widths[k] - page_width_of(text_of(cells[k])), 0);
        buffer_format(&p->out, "%*s", (k ? 2 : 0) + (k >= FOR ? room : 0), "");
        page_put(p, is_head ? PAGE_DIM : k == VERDICT ? colour_of(cells[k]) : NULL, cells[k]);
        buffer_format(&p->out, "%*s", k >= FOR ? 0 : room, "");
    }
    page_end_line(p);
}

static int rank_of(const struct top_row *r)
{
    return text_is(text_of(r->verdict), "zombie") ? 0 : r->cause ? 1 : r->holder ? 2 : 3;
}

static void draw_rows(struct page *p, const struct top *t, size_t shown)
{
    static const char *const heads[COLUMNS] = {"GPU",  "Holder", "User",  "Verdict", "For",
                                               "Util", "Memory", "Power", "Cost",    "Wasted"};
    string_list cells = {0};
    int widths[COLUMNS] = {0};
    bool names_host = has_several_hosts(t), is_cut = shown < t->rows.count;
    for (int k = 0; k < COLUMNS; k++)
        string_list_format(&cells, "%s", heads[k]);
    for (int rank = 0; rank < (is_cut ? 4 : 1); rank++)
        for (size_t i = 0; i < t->rows.count && cells.count <= shown * COLUMNS; i++)
            if (!is_cut || rank_of(&t->rows.items[i]) == rank)
                add_cells(&cells, t, &t->rows.items[i], names_host);
    for (size_t i = 0; i < cells.count; i++)
        widths[i % COLUMNS] =
            MAX(widths[i % COLUMNS], MIN(page_width_of(text_of(cells.items[i])), MOST_WIDTH));
    for (size_t i = 0; i < cells.count; i += COLUMNS)
        draw_line(p, cells.items + i, widths, i == 0);
    if (is_cut)
        buffer_format(&p->out, "%zu more: see them with --once.\n", t->rows.count - shown);
    string_list_release(&cells);
}

static void draw_title(struct page *p, const struct top *t)
{
    const char *models[MOST_MODELS];
    size_t count = 0;
    page_put(p, PAGE_BOLD, t->source);
    buffer_format(&p->out, "  %s UTC", instant_format(t->now_ms, "%H:%M:%S").text);
    for (size_t i = 0; i < t->rows.count && count < MOST_MODELS; i++) {
        size_t k = 0;
        while (k < count && models[k] != t->rows.items[i].model)
            k++;
        if (k < count || !t->rows.items[i].model)
            continue;
        buffer_add_string(&p->out, count ? ", " : "  ");
        page_put(p, NULL, models[count++] = t->rows.items[i].model);
    }
    buffer_add_string(&p->out, "\n\n");
}

void top_draw(struct page *p, const struct top *t, size_t most_lines)
{
    struct page foot = {.style = p->style};
    size_t others = 5;
    for (size_t i = 0; i < t->troubles.count; i++)
        page_wrap(&foot, "! ", t->troubles.items[i]);
    for (size_t i = 0; i < t->notes.count; i++)
        page_wrap(&foot, "", t->notes.items[i]);
    for (const char *c = buffer_string(&foot.out); *c; c++)
        others += *c == '\n';
    draw_title(p, t);
    draw_rows(p, t,
              most_lines ? MIN(t->rows.count, MAX(most_lines, others + 1) - others)
                         : t->rows.count);
    buffer_format(&p->out, "\n%s", buffer_string(&foot.out));
    buffer_release(&foot.out);
}

void top_write_json(FILE *file, const struct top *t)
{
    struct json_writer w = {.file = file};
    json_open_object(&w, NULL);
    json_integer(&w, "schema", 1);
    json_time(&w, "time", t->now_ms);
    json_string(&w, "currency", t->currency);
    json_open_array(&w, "rows");
    for (const struct top_row *r = t->rows.items; r && r < t->rows.items + t->rows.count; r++) {
        json_open_object(&w, NULL);
        json_string(&w, "host", r->host);
        json_string(&w, "gpu", r->gpu);
        json_string(&w, "model", r->model);
        json_number(&w, "util_pct", r->util_pct);
        json_number(&w, "memory_mib", r->memory_mib);
        json_number(&w, "power_watts", r->watts);
        json_string(&w, "holder", r->holder);
        json_string(&w, "user", r->user);
        json_string(&w, "verdict", r->verdict);
        json_string(&w, "cause", r->cause);
        json_time(&w, "since", r->since_ms);
        json_amount(&w, "cost", r->cost != UNPRICED, r->cost);
        json_amount(&w, "waste", r->waste != UNPRICED, r->waste);
        json_close(&w);
    }
    json_close(&w);
    json_strings(&w, "troubles", &t->troubles);
    json_strings(&w, "notes", &t->notes);
    json_close(&w);
}
