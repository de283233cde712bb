/* terminal.c - the audit as text: the headline, then the worst findings, then what was assumed. */
#include "base/figure.h"
#include "report/missing.h"
#include "report/page.h"
#include "report/summary.h"
#include "report/words.h"

#define MOST_DEVICE_ROWS 64

static void write_headline(struct page *p)
{
    const struct audit *a = p->audit;
    string_list lines = summary_headline(a);
    page_put(p, a->verdict_ms[VERDICT_ZOMBIE] ? page_verdict_colours[VERDICT_ZOMBIE] : PAGE_BOLD,
             lines.items[0]);
    page_put(p, PAGE_BOLD, a->simulation ? " (simulated)" : "");
    page_end_line(p);
    for (size_t i = 1; i < lines.count; i++)
        page_wrap(p, "", lines.items[i]);
    string_list_release(&lines);
    if (a->simulation)
        page_wrap(p, "", a->simulation);
}

static void write_hours(struct page *p)
{
    const struct audit *a = p->audit;
    double total_ms = (double)MAX(audit_total_ms(a), 1);
    struct buffer title = {0};
    buffer_format(&title, "%zu GPU%s for %s, %s to %s UTC", a->gpus, a->gpus == 1 ? "" : "s",
                  duration_phrase(audit_span_ms(a)).text, instant_phrase(a->from_ms).text,
                  instant_phrase(a->to_ms).text);
    page_heading(p, buffer_string(&title));
    for (enum verdict v = 0; v < VERDICT_COUNT; v++) {
        double share = (double)a->verdict_ms[v] / total_ms;
        if (share < 0.0005 && !(a->verdict_ms[v] && verdict_is_finding(v)))
            continue;
        buffer_format(&p->out, "  %-11s %9s GPU-hours %5.1f%%  ", verdict_names[v],
                      figure_rounded(hours_of(a->verdict_ms[v])).text, 100 * share);
        title.length = 0;
        for (int i = 0; i < 0.5 + share * 36; i++)
            buffer_add_string(&title, "\xE2\x96\xA0");
        page_put(p, page_verdict_colours[v], buffer_string(&title));
        page_end_line(p);
    }
    buffer_release(&title);
}

static void write_findings(struct page *p)
{
    const struct audit *a = p->audit;
    size_t shown = MIN(a->findings.count, p->style.most_findings);
    if (!shown)
        return;
    const struct finding **sorted = audit_worst_first(a);
    page_heading(p, "Findings, worst first");
    for (size_t i = 0; i < shown; i++)
        page_finding(p, sorted[i], i + 1, true);
    if (shown < a->findings.count)
        buffer_format(&p->out,
                      "\n%zu more: see them with --top %zu, --html FILE, --csv or --json.\n",
                      a->findings.count - shown, a->findings.count);
    free(sorted);
}

/* The names of the pods, jobs and processes that hold each device; NULL where there is none. */
static const char **find_holders(const struct audit *a)
{
    const char **holders = alloc_zeroed(a->devices.count, sizeof *holders);
    for (const struct workload *w = a->workloads.items;
         w && w < a->workloads.items + a->workloads.count; w++)
        for (size_t i = 0;
             (w->hold == HOLD_POD || w->hold == HOLD_JOB || hold_is_on_host(w->hold)) &&
             i < w->stakes.count;
             i++)
            holders[w->stakes.items[i].device] =
                holders[w->stakes.items[i].device] ? "several" : words_title(w);
    return holders;
}

static void write_device(struct page *p, const struct device *d, const char *holder,
                         const int widths[2])
{
    struct phrase cells[DEVICE_CELLS];
    summary_device_cells(p->audit, d, cells);
    buffer_add_string(&p->out, "  ");
    page_put_padded(p, d->name, widths[0] + 2);
    page_put_padded(p, d->model ? d->model : "", widths[1]);
    buffer_format(&p->out, " %9s %11s %14s %7s  %s%s", cells[0].text, cells[1].text, cells[2].text,
                  cells[3].text, cells[4].text, holder ? ", " : "");
    page_put(p, NULL, holder ? holder : "");
    page_end_line(p);
}

static void write_devices(struct page *p)
{
    const struct audit *a = p->audit;
    size_t count = MIN(a->devices.count, MOST_DEVICE_ROWS);
    int widths[2] = {3, 0};
    for (size_t i = 0; i < count; i++) {
        widths[0] = MAX(widths[0], MIN(page_width_of(text_of(a->devices.items[i].name)), 48));
        widths[1] = MAX(widths[1], MIN(page_width_of(text_of(a->devices.items[i].model)), 48));
    }
    const char *heads[DEVICE_CELLS], **holders = find_holders(a);
    struct buffer line = {0};
    summary_device_heads(a, heads);
    buffer_format(&line, "%-*s %9s %11s %14s %7s  %s", widths[0] + widths[1] + 4, "GPUs", heads[0],
                  heads[1], heads[2], heads[3], heads[4]);
    page_heading(p, buffer_string(&line));
    for (size_t i = 0; i < count; i++)
        if (a->devices.items[i].listed)
            write_device(p, &a->devices.items[i], audit_is_snapshot(a) ? holders[i] : NULL, widths);
    if (count < a->devices.count)
        buffer_format(&p->out, "  %zu more: see them with --html FILE or --json.\n",
                      a->devices.count - count);
    buffer_release(&line);
    free(holders);
}

static void write_missing(struct page *p)
{
    struct missing m = missing_find(p->audit);
    if (m.signals.count) {
        page_heading(p, "Not collected");
        page_wrap_owned(p, "  ", missing_sentence(&m, p->audit));
    }
    for (size_t i = 0; i + 1 < m.steps.count; i += 2) {
        page_wrap(p, "  ", m.steps.items[i]);
        buffer_format(&p->out, "    %s\n", m.steps.items[i + 1]);
    }
    missing_release(&m);
}

void report_terminal(FILE *file, const struct audit *a, enum facet by, struct terminal_style style)
{
    struct page p = {.audit = a, .style = style};
    write_headline(&p);
    if (a->gpus && !audit_is_snapshot(a))
        write_hours(&p);
    page_table(&p, breakdown_by_kind(a), KIND_COUNT);
    if (by)
        page_table(&p, breakdown_by(a, by), MAX(style.most_findings, MOST_DEVICE_ROWS));
    write_findings(&p);
    page_table(&p, breakdown_training(a), MAX(style.most_findings, 10));
    page_table(&p, breakdown_unmeasured(a), MAX(style.most_findings, 10));
    if (a->gpus && (audit_is_snapshot(a) || a->devices.count <= 16))
        write_devices(&p);
    write_missing(&p);
    page_heading(&p, "Prices assumed");
    page_wrap_owned(&p, "  ", summary_prices(a));
    page_finish(&p, file);
}
