/* live_status.c - a service at a glance: what is wasted now, by whom, and what is broken. */
#include "report/live.h"

static void write_title(struct page *p, yajl_val status, const char *url)
{
    struct buffer text = {0};
    const char *user = live_text(status, "caller.user"),
               *tenant = live_text(status, "caller.tenant");
    buffer_format(&text, "gpureap %s at %s, %s UTC", live_text(status, "version"), url,
                  live_when(status, "now").text);
    if (user[0])
        buffer_format(&text, ", for the user %s", user);
    if (tenant[0])
        buffer_format(&text, ", %s the tenant %s", user[0] ? "in" : "for", tenant);
    if (live_is(status, "simulated"))
        buffer_add_string(&text, " (a simulated fleet)");
    page_put(p, PAGE_DIM, buffer_string(&text));
    page_end_line(p);
    buffer_release(&text);
}

/* With nothing in sight, "no zombies" would be false comfort. */
static void write_headline(struct page *p, yajl_val status)
{
    char text[160];
    double zombies = live_number(status, "findings.zombie"), judged = 0;
    for (int v = 0; v < VERDICT_UNKNOWN; v++)
        judged += live_number(tree_member(status, "workloads"), verdict_names[v]);
    if (zombies > 0)
        snprintf(text, sizeof text, "%s %s %s GPU%s.", live_figure(status, "findings.zombie").text,
                 zombies == 1 ? "zombie holds" : "zombies hold",
                 live_figure(status, "finding_gpus.zombie").text,
                 live_number(status, "finding_gpus.zombie") == 1 ? "" : "s");
    else
        snprintf(text, sizeof text, judged > 0 ? "No zombies now." : "No workload is in sight.");
    page_end_line(p);
    page_put(p, zombies > 0 ? page_verdict_colours[VERDICT_ZOMBIE] : PAGE_BOLD, text);
    page_end_line(p);
    if (!live_is(status, "ready"))
        page_wrap(p, "The service is not ready: ", live_text(status, "problem"));
}

static void write_month(struct page *p, yajl_val month, yajl_val prices)
{
    page_heading(p, "This month");
    live_by_verdict(p, "GPU-hours", tree_member(month, "gpu_hours"));
    if (!(live_number(month, "waste.gpu_hours") > 0))
        return;
    buffer_format(&p->out, "  %-11s%s GPU-hours (%s), drawing %s kWh (%s)\n", "Waste",
                  live_figure(month, "waste.gpu_hours").text,
                  live_money(month, "waste.opportunity_cost", prices).text,
                  live_figure(month, "waste.energy_kwh").text,
                  live_money(month, "waste.energy_cost", prices).text);
}

static void write_worst(struct page *p, yajl_val worst, yajl_val prices)
{
    static const char *const heads[] = {"workload", "verdict", "cause", "tenant",
                                        "owner",    "GPUs",    "for",   "cost"};
    static const char *const keys[] = {"workload_name", "verdict", "cause", "tenant", "owner"};
    struct table table = {"Worst findings", COUNT_OF(heads), COUNT_OF(keys), {0}};
    if (!tree_length(worst))
        return;
    for (size_t k = 0; k < COUNT_OF(heads); k++)
        string_list_format(&table.cells, "%s", heads[k]);
    for (size_t i = 0; i < tree_length(worst); i++) {
        yajl_val f = tree_item(worst, i);
        for (size_t k = 0; k < COUNT_OF(keys); k++)
            string_list_format(&table.cells, "%s",
                               live_text(f, keys[k])[0] ? live_text(f, keys[k]) : "-");
        string_list_format(&table.cells, "%s", live_figure(f, "gpus").text);
        string_list_format(&table.cells, "%s", live_length(f, "since", "until").text);
        string_list_format(&table.cells, "%s", live_money(f, "opportunity_cost", prices).text);
    }
    page_table(p, table, tree_length(worst));
    page_put(p, PAGE_DIM, "  \"gpureap explain --server URL WORKLOAD\" gives the evidence.");
    page_end_line(p);
}

static void write_stale(struct page *p, yajl_val stream)
{
    struct buffer text = {0};
    const char *cluster = live_text(stream, "cluster"), *tenant = live_text(stream, "tenant");
    buffer_format(&text, "The telemetry%s%s%s%s ", cluster[0] ? " of " : "", cluster,
                  tenant[0] ? " from " : "", tenant);
    if (live_time(stream, "judged_until") == TIME_NONE)
        buffer_add_string(&text, "has not been judged yet.");
    else
        buffer_format(&text, "is judged only until %s, so its GPUs are unknown.",
                      live_when(stream, "judged_until").text);
    page_wrap_owned(p, "  - ", buffer_take(&text));
}

static void write_sources(struct page *p, yajl_val status)
{
    yajl_val troubled = tree_at(status, "sources.troubled"), streams = tree_at(status, "streams");
    bool is_operator = text_is_any(text_of(live_text(status, "caller.role")), "admin|viewer");
    if (!is_operator && !tree_length(streams) && !tree_length(troubled))
        return;
    page_heading(p, "Sources");
    buffer_format(&p->out, "  %s up, %s down\n", live_figure(status, "sources.up").text,
                  live_figure(status, "sources.down").text);
    for (size_t i = 0; i < tree_length(troubled); i++) {
        yajl_val s = tree_item(troubled, i);
        struct buffer text = {0};
        buffer_format(&text, "%s %s%s%s%s", live_text(s, "kind"), live_text(s, "name"),
                      live_is(s, "up") ? "" : " is down", live_text(s, "problem")[0] ? ": " : "",
                      live_text(s, "problem"));
        page_wrap_owned(p, "  - ", buffer_take(&text));
    }
    for (size_t i = 0; i < tree_length(streams); i++)
        if (!live_is(tree_item(streams, i), "fresh"))
            write_stale(p, tree_item(streams, i));
}

static void write_instances(struct page *p, yajl_val instances)
{
    if (tree_length(instances))
        page_heading(p, "Instances");
    for (size_t i = 0; i < tree_length(instances); i++) {
        yajl_val one = tree_item(instances, i), streams = tree_member(one, "streams");
        struct buffer text = {0};
        buffer_format(&text, "%s%s%s leads %s", live_text(one, "name"),
                      live_is(one, "chair") ? ", the chair," : "",
                      live_is(one, "up") ? "" : " is silent, and",
                      tree_length(streams) ? "" : "nothing");
        for (size_t k = 0; k < tree_length(streams); k++)
            buffer_format(&text, "%s%.*s", k ? ", " : "",
                          TEXT_WHOLE(text_of(tree_text(tree_item(streams, k)))));
        page_wrap_owned(p, "  - ", buffer_take(&text));
    }
}

void live_status(struct page *p, yajl_val status, const char *url)
{
    yajl_val prices = tree_member(status, "prices"), gpus = tree_member(status, "gpus");
    write_title(p, status, url);
    write_headline(p, status);
    live_pause(p, status);
    page_heading(p, "Now");
    live_by_verdict(p, "GPUs", YAJL_IS_OBJECT(gpus) ? gpus : tree_member(status, "held_gpus"));
    live_by_verdict(p, "Workloads", tree_member(status, "workloads"));
    write_month(p, tree_member(status, "month"), prices);
    write_worst(p, tree_member(status, "worst"), prices);
    live_upcoming(p, status);
    write_sources(p, status);
    write_instances(p, tree_member(status, "instances"));
    live_prices(p, prices);
}
