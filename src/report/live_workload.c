/* live_workload.c - one workload as a service remembers it: its episodes, and its findings. */
#include <math.h>

#include "report/live.h"

enum { MOST_EPISODES = 24, MOST_DEVICES = 8, MOST_FINDINGS = 5, LABEL_WIDTH = 10 };

static void write_identity(struct page *p, yajl_val w)
{
    static const char *const keys[] = {"id",   "class",   "cluster", "tenant",
                                       "team", "project", "owner"};
    struct buffer text = {0};
    page_put(p, PAGE_BOLD, live_text(w, "name"));
    page_put(p, NULL, live_is(w, "live") ? ": " : ": ended, and was last ");
    live_put_verdict(p, live_text(w, "verdict"));
    page_end_line(p);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (live_text(w, keys[i])[0])
            buffer_format(&text, "%s %s, ", keys[i], live_text(w, keys[i]));
    buffer_format(&text, "%s GPU%s; seen from %s to %s UTC", live_figure(w, "gpus").text,
                  live_number(w, "gpus") == 1 ? "" : "s", live_when(w, "first_seen").text,
                  live_when(w, "last_seen").text);
    page_wrap_owned(p, "", buffer_take(&text));
}

static void write_sites(struct page *p, yajl_val sites)
{
    if (tree_length(sites))
        page_heading(p, "Its sites");
    for (size_t i = 0; i < tree_length(sites); i++) {
        yajl_val s = tree_item(sites, i);
        page_put(p, NULL, "  ");
        page_put(p, NULL, live_text(s, "cluster")[0] ? live_text(s, "cluster") : "default");
        page_put(p, NULL, ", as ");
        page_put(p, NULL, live_text(s, "name"));
        page_put(p, NULL, live_is(s, "live") ? ": " : ": ended, and was last ");
        live_put_verdict(p, live_text(s, "verdict"));
        buffer_format(&p->out, ", on %s GPU%s", live_figure(s, "gpus").text,
                      live_number(s, "gpus") == 1 ? "" : "s");
        page_end_line(p);
    }
}

static void write_holds(struct page *p, yajl_val holds)
{
    struct buffer text = {0};
    for (size_t i = 0; i < MIN(tree_length(holds), MOST_DEVICES); i++) {
        yajl_val h = tree_item(holds, i);
        bool has_place = live_text(h, "host")[0] && live_text(h, "index")[0];
        buffer_format(&text, "%s%s%s%s", i ? ", " : "", live_text(h, has_place ? "host" : "key"),
                      has_place ? ":" : "", has_place ? live_text(h, "index") : "");
    }
    if (tree_length(holds) > MOST_DEVICES)
        buffer_format(&text, " and %zu more", tree_length(holds) - MOST_DEVICES);
    if (text.length)
        page_wrap_owned(p, "  GPUs       ", buffer_take(&text));
}

static void put_verdict_and_cause(struct page *p, yajl_val episode)
{
    live_put_verdict(p, live_text(episode, "verdict"));
    page_put(p, NULL, live_text(episode, "cause")[0] ? ", " : "");
    page_put(p, NULL, live_text(episode, "cause"));
}

/* They come newest first, and read better the other way. */
static void write_episodes(struct page *p, yajl_val episodes)
{
    if (tree_length(episodes) > MOST_EPISODES)
        buffer_add_string(&p->out, "  Earlier episodes are in the output of --json.\n");
    for (size_t i = MIN(tree_length(episodes), MOST_EPISODES); i-- > 0;) {
        yajl_val e = tree_item(episodes, i);
        buffer_format(&p->out, "  %s to %s %10s  ", live_when(e, "since").text,
                      live_when(e, "until").text, live_length(e, "since", "until").text);
        put_verdict_and_cause(p, e);
        page_put(p, PAGE_DIM, strcmp(live_text(e, "part"), "whole") == 0 ? "" : " (meanwhile)");
        page_end_line(p);
    }
}

static double value_at(yajl_val values, size_t i)
{
    yajl_val value = tree_item(values, i);
    return YAJL_IS_DOUBLE(value) ? YAJL_GET_DOUBLE(value) : -1;
}

static void draw_signal(struct page *p, const char *label, yajl_val values, double least_top,
                        const char *unit)
{
    double top = -1;
    for (size_t i = 0; i < tree_length(values); i++)
        top = fmax(top, value_at(values, i));
    if (top < 0)
        return;
    top = fmax(top, least_top);
    buffer_format(&p->out, "    %-*s", LABEL_WIDTH - 4, label);
    for (size_t i = 0; i < tree_length(values); i++)
        page_put(p, NULL, page_bar(value_at(values, i) / top));
    buffer_format(&p->out, "  0 to %.0f%s\n", top, unit);
}

static void draw_timeline(struct page *p, yajl_val finding)
{
    yajl_val timeline = tree_member(finding, "timeline"), util = tree_member(timeline, "util_pct");
    double step_s = live_number(timeline, "step_seconds");
    if (!tree_length(util) || !(step_s > 0 && step_s < INT32_MAX))
        return;
    int64_t step_ms = (int64_t)(step_s * 1000), at_ms = live_time(timeline, "from"),
            since_ms = live_time(finding, "since"), until_ms = live_time(finding, "until");
    draw_signal(p, "util", util, 100, "%");
    draw_signal(p, "power", tree_member(timeline, "power_watts"), 1, " W");
    buffer_format(&p->out, "%*s", LABEL_WIDTH, "");
    for (size_t i = 0; i < tree_length(util); i++, at_ms += step_ms)
        buffer_add_char(&p->out, at_ms + step_ms > since_ms && at_ms < until_ms ? '^' : ' ');
    buffer_format(&p->out, "  %s a mark\n", duration_phrase(step_ms).text);
}

static void write_sentences(struct page *p, const char *lead, yajl_val sentences)
{
    for (size_t i = 0; i < tree_length(sentences); i++)
        if (tree_text(tree_item(sentences, i)))
            page_wrap(p, lead, tree_text(tree_item(sentences, i)));
}

static void write_finding(struct page *p, yajl_val f, size_t number, yajl_val prices)
{
    buffer_format(&p->out, "\n%2zu. ", number);
    put_verdict_and_cause(p, f);
    buffer_format(&p->out, " (%s GPU-hours, %s)\n    From %s to %s%s\n",
                  live_figure(f, "gpu_hours").text, live_money(f, "opportunity_cost", prices).text,
                  live_when(f, "since").text, live_when(f, "until").text,
                  live_is(f, "ongoing")   ? ", and going on."
                  : live_is(f, "resumed") ? ", when it resumed."
                                          : ".");
    if (live_time(f, "zombie_at") != TIME_NONE)
        buffer_format(&p->out, "    It becomes a zombie at %s.\n", live_when(f, "zombie_at").text);
    draw_timeline(p, f);
    write_sentences(p, "    - ", tree_member(f, "evidence"));
    if (live_text(f, "advice")[0])
        page_wrap(p, "    > ", live_text(f, "advice"));
}

void live_workload(struct page *p, yajl_val w)
{
    yajl_val findings = tree_member(w, "findings"), prices = tree_member(w, "prices");
    write_identity(p, w);
    write_sites(p, tree_member(w, "sites"));
    page_heading(p, "What it did");
    write_holds(p, tree_member(w, "holds"));
    live_by_verdict(p, "GPU-hours", tree_member(w, "gpu_hours"));
    write_episodes(p, tree_member(w, "episodes"));
    if (tree_length(tree_member(w, "reasoning")))
        page_heading(p, "How it was judged");
    write_sentences(p, "  - ", tree_member(w, "reasoning"));
    live_actions_and_orders(p, w);
    if (!tree_length(findings))
        return;
    page_heading(p, "Findings, newest first");
    for (size_t i = 0; i < MIN(tree_length(findings), MOST_FINDINGS); i++)
        write_finding(p, tree_item(findings, i), i + 1, prices);
    if (tree_length(findings) > MOST_FINDINGS)
        buffer_add_string(&p->out, "\n  Earlier findings are in the output of --json.\n");
    live_prices(p, prices);
}
