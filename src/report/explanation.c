/* explanation.c - one workload in the terminal: its signals, its episodes, and why they are so. */
#include <math.h>
#include <stdio.h>

#include "base/figure.h"
#include "report/page.h"
#include "report/summary.h"
#include "report/words.h"

enum { LABEL_WIDTH = 11, SCALE_WIDTH = 18, MOST_EPISODES = 24 };

/* How the trace's columns are drawn. */
struct grid {
    size_t per_mark, marks;
    int64_t from_ms, mark_ms;
};

static struct phrase describe_scale(enum trace_signal signal, double top)
{
    struct phrase p = {"0 to 100%"};
    if (signal == TRACE_MEMORY)
        snprintf(p.text, sizeof p.text, "0 to %.30s", words_memory((int32_t)top).text);
    else if (signal == TRACE_POWER)
        snprintf(p.text, sizeof p.text, "0 to %.30s W", figure_grouped(top / WATT, 0).text);
    else if (signal == TRACE_LINK)
        snprintf(p.text, sizeof p.text, "0 to %.30s MB/s", figure_rounded(top / 1000).text);
    else if (signal == TRACE_REQUESTS)
        snprintf(p.text, sizeof p.text, "none to always");
    return p;
}

static void draw_signal(struct page *p, const struct trace *t, struct grid grid,
                        enum trace_signal signal)
{
    static const char *const labels[TRACE_SIGNAL_COUNT] = {"util",   "SM",    "tensor", "DRAM",
                                                           "memory", "power", "link",   "requests"};
    double top = -1;
    for (size_t i = 0; i < grid.marks; i++)
        top = fmax(top, trace_mean(t, signal, i * grid.per_mark, grid.per_mark));
    if (top < 0)
        return;
    top = signal < TRACE_MEMORY || signal == TRACE_REQUESTS
              ? 100 * PERCENT
              : fmax(top, signal == TRACE_MEMORY ? 1024 : 1000);
    buffer_format(&p->out, "  %-*s", LABEL_WIDTH - 2, labels[signal]);
    for (size_t i = 0; i < grid.marks; i++) {
        double mean = trace_mean(t, signal, i * grid.per_mark, grid.per_mark);
        /* A single request must show. */
        mean = signal == TRACE_REQUESTS && mean > 0 ? fmax(mean, top / 7) : mean;
        page_put(p, NULL, page_bar(isnan(mean) ? -1 : mean / top));
    }
    buffer_add_string(&p->out, "  ");
    page_put(p, PAGE_DIM, describe_scale(signal, top).text);
    page_end_line(p);
}

static enum verdict verdict_at(const struct trace *t, struct span time)
{
    int64_t verdict_ms[VERDICT_COUNT] = {[VERDICT_UNKNOWN] = 1};
    enum verdict most = VERDICT_UNKNOWN;
    for (size_t i = 0; i < t->episodes.count; i++)
        verdict_ms[t->episodes.items[i].verdict] +=
            span_ms(span_common(t->episodes.items[i].time, time));
    for (enum verdict v = 0; v < VERDICT_COUNT; v++)
        most = verdict_ms[v] > verdict_ms[most] ? v : most;
    return most;
}

static void draw_trace(struct page *p, const struct trace *t)
{
    static const char *const letters[VERDICT_COUNT] = {"w", "l", "q", "s", "Z", "\xC2\xB7"};
    size_t room = (size_t)(p->style.width - LABEL_WIDTH - SCALE_WIDTH);
    struct grid grid = {.per_mark = (t->columns.count + room - 1) / room, .from_ms = t->from_ms};
    grid.marks = (t->columns.count + grid.per_mark - 1) / grid.per_mark;
    grid.mark_ms = (int64_t)grid.per_mark * t->column_ms;

    struct buffer title = {0};
    buffer_format(&title, "Signals of its busiest GPU, from %s UTC, %s a mark",
                  instant_phrase(t->from_ms).text, duration_phrase(grid.mark_ms).text);
    page_heading(p, buffer_string(&title));
    buffer_release(&title);
    for (enum trace_signal s = 0; s < TRACE_SIGNAL_COUNT; s++)
        draw_signal(p, t, grid, s);
    buffer_format(&p->out, "  %-*s", LABEL_WIDTH - 2, "verdict");
    for (size_t i = 0; i < grid.marks; i++) {
        int64_t from_ms = grid.from_ms + (int64_t)i * grid.mark_ms;
        enum verdict v = verdict_at(t, (struct span){from_ms, from_ms + grid.mark_ms});
        page_put(p, page_verdict_colours[v], letters[v]);
    }
    buffer_format(&p->out, "\n%*s", LABEL_WIDTH, "");
    page_put(p, PAGE_DIM, "w working, l starved, q quiet, s suspect, Z zombie, \xC2\xB7 unknown");
    page_end_line(p);
}

static void list_episodes(struct page *p, const struct trace *t)
{
    size_t first = t->episodes.count - MIN(t->episodes.count, MOST_EPISODES);
    page_heading(p, "What it did");
    if (first)
        buffer_format(&p->out, "  %zu earlier episodes are in the output of --json.\n", first);
    for (size_t i = first; i < t->episodes.count; i++) {
        const struct trace_episode *e = &t->episodes.items[i];
        buffer_format(&p->out, "  %s to %s %10s  ", instant_phrase(e->time.from_ms).text,
                      instant_phrase(e->time.to_ms).text, duration_phrase(span_ms(e->time)).text);
        page_put(p, page_verdict_colours[e->verdict], verdict_names[e->verdict]);
        buffer_format(&p->out, "%s%s\n", e->cause ? ", " : "",
                      e->cause ? cause_names[e->cause] : "");
    }
}

static void explain(struct page *p, const struct workload *w)
{
    const struct audit *a = p->audit;
    page_put(p, PAGE_BOLD, words_title(w));
    page_put(p, NULL, ": ");
    page_put(p, page_verdict_colours[w->verdict],
             w->unmeasured ? "unmeasured" : verdict_names[w->verdict]);
    page_end_line(p);
    page_wrap_owned(p, "", words_identity(w));
    if (w->trace->columns.count)
        draw_trace(p, w->trace);
    if (w->trace->episodes.count)
        list_episodes(p, w->trace);

    string_list steps = words_reasoning(a, w);
    page_heading(p, "How it was judged");
    for (size_t i = 0; i < steps.count; i++)
        page_wrap(p, "  - ", steps.items[i]);
    string_list_release(&steps);
    if (w->finding_count)
        page_heading(p, "Findings");
    for (size_t i = 0; i < w->finding_count; i++)
        page_finding(p, &a->findings.items[w->first_finding + i], i + 1, false);
}

void report_explanation(FILE *file, const struct audit *a, struct terminal_style style)
{
    struct page p = {.audit = a, .style = style};
    bool has_costs = false;
    for (size_t i = 0; i < a->workloads.count; i++) {
        if (!a->workloads.items[i].trace)
            continue;
        if (p.out.length)
            page_end_line(&p);
        explain(&p, &a->workloads.items[i]);
        has_costs |= a->workloads.items[i].finding_count > 0;
    }
    if (has_costs) {
        page_heading(&p, "Prices assumed");
        page_wrap_owned(&p, "  ", summary_prices(a));
    }
    page_finish(&p, file);
}
