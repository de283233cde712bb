/* html.c - the audit as one page. */
#include "base/escape.h"
#include "base/figure.h"
#include "report/breakdown.h"
#include "report/charts.h"
#include "report/missing.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/words.h"

enum { MOST_CARDS = 200, MOST_DEVICE_ROWS = 5000 };

/* web/report.css, which the build turns into bytes. */
extern const char report_css[];

/* `opening` is our own markup, such as "p class=\"note\""; the text is escaped. */
static void element(struct buffer *out, const char *opening, const char *text)
{
    buffer_format(out, "<%s>", opening);
    escape_html(out, text);
    buffer_format(out, "</%.*s>", (int)strcspn(opening, " "), opening);
}

static void element_owned(struct buffer *out, const char *opening, char *text)
{
    element(out, opening, text);
    free(text);
}

static void list(struct buffer *out, const string_list *items)
{
    buffer_add_string(out, "<ul>");
    for (size_t i = 0; i < items->count; i++)
        element(out, "li", items->items[i]);
    buffer_add_string(out, "</ul>\n");
}

static void write_head(struct buffer *out, const struct audit *a)
{
    buffer_format(out,
                  REPORT_HTML_START
                  "<title>gpureap audit%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n",
                  a->simulation ? " (simulated)" : "", report_css);
    buffer_format(out, "<p class=\"note\">gpureap audit of %zu GPU%s", a->gpus,
                  a->gpus == 1 ? "" : "s");
    if (a->from_ms != TIME_NONE)
        buffer_format(out, ", %s to %s UTC", instant_phrase(a->from_ms).text,
                      instant_phrase(a->to_ms).text);
    buffer_add_string(out, "</p>\n");

    string_list lines = summary_headline(a);
    for (size_t i = 0; i < lines.count; i++)
        element(out, i ? "p" : "h1", lines.items[i]);
    string_list_release(&lines);
    if (a->simulation)
        element(out, "p class=\"banner\"", a->simulation);
}

static void write_fleet(struct buffer *out, const struct audit *a)
{
    double total_ms = (double)MAX(audit_total_ms(a), 1);
    buffer_add_string(out, "\n<h2>The fleet over time</h2>\n<div class=\"bar\">");
    for (int v = 0; v < VERDICT_COUNT; v++)
        buffer_format(out, "<span class=\"%s\" style=\"width:%.2f%%\"></span>", verdict_names[v],
                      100 * (double)a->verdict_ms[v] / total_ms);
    buffer_add_string(out, "</div>\n<ul class=\"legend\">");
    for (int v = 0; v < VERDICT_COUNT; v++)
        if (a->verdict_ms[v])
            buffer_format(out, "<li><i class=\"%s\"></i>%s <b>%s h</b> %.1f%%</li>",
                          verdict_names[v], verdict_names[v],
                          figure_rounded(hours_of(a->verdict_ms[v])).text,
                          100 * (double)a->verdict_ms[v] / total_ms);
    buffer_add_string(out, "</ul>\n<div class=\"wide\" tabindex=\"0\">");
    if (a->heat.columns)
        chart_heat_map(out, a);
    buffer_add_string(out, "</div>\n");
}

static void write_finding(struct buffer *out, const struct audit *a, const struct finding *f)
{
    const struct workload *w = &a->workloads.items[f->workload];
    buffer_format(out, "<article><header><span class=\"tag\"><i class=\"%s\"></i>%s%s%s</span>",
                  verdict_names[f->episode.verdict], verdict_names[f->episode.verdict],
                  f->cause ? ", " : "", f->cause ? cause_names[f->cause] : "");
    element(out, "h3", words_title(w));
    element_owned(out, "b", summary_cost(a, &f->cost));
    buffer_add_string(out, "</header><div>");
    element_owned(out, "p", words_devices(a, f));
    element_owned(out, "p class=\"note\"", words_when(f));
    if (w->hold != HOLD_INFERRED && w->hold != HOLD_DECLARED)
        element_owned(out, "p class=\"note\"", words_identity(w));
    const char *kind = verdict_kind(f->episode.verdict, f->cause, w->class);
    if (kind)
        buffer_format(out, "<p class=\"note\">Kind: %s</p>", kind);
    chart_timeline(out, f);
    buffer_add_string(out, "</div><div>");
    string_list evidence = words_evidence(a, f);
    list(out, &evidence);
    string_list_release(&evidence);
    element_owned(out, "p class=\"advice\"", words_advice(a, f));
    buffer_add_string(out, "</div></article>\n");
}

static void write_findings(struct buffer *out, const struct audit *a)
{
    const struct finding **sorted = audit_worst_first(a);
    element(out, "h2", "Findings, worst first");
    for (size_t i = 0; i < MIN(a->findings.count, MOST_CARDS); i++)
        write_finding(out, a, sorted[i]);
    if (a->findings.count > MOST_CARDS)
        buffer_format(out, "<p>%zu more are in the output of --csv and --json.</p>\n",
                      a->findings.count - MOST_CARDS);
    free(sorted);
}

static void write_table(struct buffer *out, struct table t)
{
    size_t rows = t.cells.count / t.columns, shown = MIN(rows, MOST_DEVICE_ROWS + 1);
    if (rows) {
        element(out, "h2", t.title);
        buffer_add_string(out, "<div class=\"wide\" tabindex=\"0\"><table class=\"sums\">");
    }
    for (size_t i = 0; i < shown * t.columns; i++) {
        bool is_text = i % t.columns < t.text_columns;
        buffer_add_string(out, i % t.columns ? "" : "<tr>");
        element(out,
                i < t.columns ? (is_text ? "th class=\"text\"" : "th")
                : is_text     ? "td class=\"text\""
                              : "td",
                t.cells.items[i]);
        buffer_add_string(out, (i + 1) % t.columns ? "" : "</tr>\n");
    }
    if (rows)
        buffer_add_string(out, "</table></div>\n");
    if (shown < rows)
        buffer_format(out, "<p>%zu more are in the output of --json.</p>", rows - shown);
    string_list_release(&t.cells);
}

static void write_devices(struct buffer *out, const struct audit *a)
{
    const char *heads[DEVICE_CELLS];
    summary_device_heads(a, heads);
    buffer_format(out,
                  "<details%s><summary>GPUs</summary><div "
                  "class=\"wide\" tabindex=\"0\"><table><tr><th>GPU</th><th>model</th>",
                  a->devices.count <= 32 ? " open" : "");
    for (int i = 0; i < DEVICE_CELLS; i++)
        element(out, "th", heads[i]);
    for (const struct device *d = a->devices.items;
         d && d < a->devices.items + MIN(a->devices.count, MOST_DEVICE_ROWS); d++) {
        struct phrase cells[DEVICE_CELLS];
        if (!d->listed)
            continue;
        summary_device_cells(a, d, cells);
        buffer_add_string(out, "</tr>\n<tr>");
        element(out, "td", d->name);
        element(out, "td", d->model ? d->model : "-");
        for (int i = 0; i < DEVICE_CELLS; i++)
            element(out, "td", cells[i].text);
    }
    buffer_add_string(out, "</tr></table></div>");
    if (a->devices.count > MOST_DEVICE_ROWS)
        buffer_format(out, "<p>%zu more are in the output of --json.</p>",
                      a->devices.count - MOST_DEVICE_ROWS);
    buffer_add_string(out, "</details>\n");
}

static void write_notes(struct buffer *out, const struct audit *a)
{
    struct missing m = missing_find(a);
    if (m.signals.count) {
        element(out, "h2", "Not collected");
        element_owned(out, "p", missing_sentence(&m, a));
    }
    for (size_t i = 0; i < m.steps.count; i++)
        element(out, i % 2 ? "pre" : "p", m.steps.items[i]);
    missing_release(&m);

    element(out, "h2", "Input");
    buffer_format(out, "<p>%s rows read and %s skipped; %s impossible values dropped.</p>",
                  figure_grouped((double)a->input.total.rows, 0).text,
                  figure_grouped((double)a->input.total.skipped_rows, 0).text,
                  figure_grouped((double)a->input.total.dropped_values, 0).text);
    if (a->input.warnings.count)
        list(out, &a->input.warnings);
    element(out, "h2", "Prices assumed");
    element_owned(out, "p", summary_prices(a));
}

void report_html(FILE *file, const struct audit *a, enum facet by)
{
    struct buffer out = {0};
    write_head(&out, a);
    if (a->gpus && !audit_is_snapshot(a))
        write_fleet(&out, a);
    write_table(&out, breakdown_by_kind(a));
    if (by)
        write_table(&out, breakdown_by(a, by));
    if (a->findings.count)
        write_findings(&out, a);
    write_table(&out, breakdown_training(a));
    write_table(&out, breakdown_unmeasured(a));
    if (a->gpus)
        write_devices(&out, a);
    write_notes(&out, a);
    buffer_add_string(&out, "\n</main>\n</body>\n</html>\n");
    fputs(buffer_string(&out), file);
    buffer_release(&out);
}
