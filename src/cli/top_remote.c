/* top_remote.c - the GPUs that a service knows, with the verdicts of its ledger. */
#include "base/figure.h"
#include "cli/top_sources.h"
#include "report/live.h"

enum { MOST_PAGES = 20 };

/* The items of a list, which its pages own. */
struct listing {
    ARRAY(yajl_val) pages, items;
    bool is_cut;
};

struct fleet_view {
    yajl_val status;
    struct listing devices, workloads, findings;
    struct map workloads_by_id, findings_by_workload, sliced;
};

static int list(struct remote *r, const char *path, const char *host, struct listing *l,
                struct error *err)
{
    struct buffer asked = {0};
    const char *next = NULL;
    yajl_val page;
    do {
        asked.length = 0;
        buffer_format(&asked, "/api/v1/%s&limit=500", path);
        if (host)
            http_add_parameter(&asked, "host", host);
        if (next)
            http_add_parameter(&asked, "after", next);
        if (!(page = remote_get(r, buffer_string(&asked), "items", err)))
            break;
        ARRAY_PUSH(l->pages, page);
        for (size_t i = 0; i < tree_length(tree_at(page, "items")); i++)
            ARRAY_PUSH(l->items, tree_item(tree_at(page, "items"), i));
        next = tree_text_at(page, "next");
    } while (next && l->pages.count < MOST_PAGES);
    l->is_cut = page && next;
    buffer_release(&asked);
    return page ? 0 : -1;
}

static void release_listing(struct listing *l)
{
    for (size_t i = 0; i < l->pages.count; i++)
        yajl_tree_free(l->pages.items[i]);
    free(l->pages.items);
    free(l->items.items);
}

static void index_by(struct map *m, const struct listing *l, const char *key)
{
    for (size_t i = 0; i < l->items.count; i++)
        if (tree_text_at(l->items.items[i], key))
            map_put(m, text_of(live_text(l->items.items[i], key)))->value = l->items.items[i];
}

static int64_t amount_of(yajl_val value)
{
    int64_t millionths;
    return figure_parse_millionths(text_of(tree_text(value)), &millionths) ? millionths : UNPRICED;
}

/* At today's price of this device's model. */
static int64_t cost_of(const struct fleet_view *f, yajl_val workload, const char *model)
{
    int64_t hourly =
        model ? amount_of(tree_member(tree_at(f->status, "prices.gpu_hour"), model)) : UNPRICED;
    double hours = 0;
    for (enum verdict v = 0; v < VERDICT_UNKNOWN; v++)
        hours += live_number(tree_at(workload, "gpu_hours"), verdict_names[v]);
    return hourly == UNPRICED || !(hours >= 0 && hours * (double)hourly < 1e18)
               ? UNPRICED
               : (int64_t)(hours * (double)hourly + 0.5);
}

static void judge_row(struct top *view, const struct fleet_view *f, const char *id,
                      struct top_row *row)
{
    yajl_val workload = map_get(&f->workloads_by_id, text_of(id)),
             finding = map_get(&f->findings_by_workload, text_of(id));
    if (!workload)
        return;
    row->cost = cost_of(f, workload, row->model);
    row->waste = amount_of(tree_at(workload, "waste.opportunity_cost"));
    if (finding && text_is(text_of(row->verdict), live_text(finding, "verdict"))) {
        row->cause = top_keep(view, live_text(finding, "cause"));
        row->since_ms = live_time(finding, "since");
    } else if (!text_is(text_of(row->verdict), "unknown")) {
        row->verdict = top_keep(view, live_text(workload, "verdict"));
        row->since_ms = live_time(
            workload, text_is(text_of(row->verdict), "working") ? "first_seen" : "idle_since");
    }
    row->verdict = row->verdict ? row->verdict : verdict_names[VERDICT_UNKNOWN];
}

static void add_device(struct top *view, const struct fleet_view *f, yajl_val device)
{
    struct top_row row = top_blank_row();
    struct buffer gpu = {0};
    yajl_val holders = tree_at(device, "workloads");
    const char *index = tree_text_at(device, "index"), *profile = live_text(device, "profile");
    buffer_format(&gpu, "%s%s%s", index ? index : live_text(device, "name"), profile[0] ? " " : "",
                  profile);
    row.host = top_keep(view, live_text(device, "host"));
    row.gpu = top_keep(view, buffer_string(&gpu));
    row.model = top_keep(view, live_text(device, "model"));
    row.util_pct = live_number(device, "latest.util_pct");
    row.memory_mib = live_number(device, "latest.memory_mib");
    row.total_mib = live_number(device, "memory_total_mib");
    row.watts = live_number(device, "latest.power_watts");
    row.verdict =
        top_keep(view, tree_text_at(device, "verdict") ? live_text(device, "verdict") : "unknown");
    buffer_release(&gpu);
    for (size_t i = 0; i < tree_length(holders); i++) {
        struct top_row own = row;
        const char *id = live_text(tree_item(holders, i), "id");
        own.holder = top_keep(view, live_text(tree_item(holders, i), "name"));
        own.user = top_keep(view, live_text(tree_item(holders, i), "owner"));
        judge_row(view, f, id, &own);
        top_add(view, own, id);
    }
    if (!tree_length(holders))
        top_add(view, row, NULL);
}

static int by_place(const void *left, const void *right)
{
    yajl_val a = *(const yajl_val *)left, b = *(const yajl_val *)right;
    int order = text_compare_naturally(live_text(a, "host"), live_text(b, "host"));
    return order ? order : text_compare_naturally(live_text(a, "name"), live_text(b, "name"));
}

static void add_remarks(struct top *view, const struct fleet_view *f)
{
    yajl_val sources = tree_at(f->status, "sources.troubled");
    for (size_t i = 0; i < tree_length(sources); i++)
        string_list_format(&view->troubles, "%s: %s", live_text(tree_item(sources, i), "name"),
                           live_text(tree_item(sources, i), "problem"));
    if (f->devices.is_cut || f->workloads.is_cut || f->findings.is_cut)
        string_list_format(&view->notes, "The fleet is too large to show whole; add --host NAME.");
    if (!f->devices.items.count)
        string_list_format(&view->notes, "The service has judged no GPU that this token may see.");
    string_list_format(&view->notes,
                       "As the service last judged them. Costs are of each workload's whole "
                       "life, at the prices that \"gpureap status\" shows.");
}

static void fill(struct top *view, struct fleet_view *f)
{
    char currency[4] = "";
    value_currency(live_text(f->status, "prices.currency"), currency, &(struct error){""});
    view->currency = currency[0] ? top_keep(view, currency) : "";
    index_by(&f->workloads_by_id, &f->workloads, "id");
    index_by(&f->findings_by_workload, &f->findings, "workload");
    index_by(&f->sliced, &f->devices, "gpu");
    ARRAY_SORT(f->devices.items, by_place);
    for (size_t i = 0; i < f->devices.items.count; i++)
        if (!map_get(&f->sliced, text_of(live_text(f->devices.items.items[i], "id"))))
            add_device(view, f, f->devices.items.items[i]);
    add_remarks(view, f);
}

int top_remote_fill(struct remote *r, const char *host, struct top *view, struct error *err)
{
    struct fleet_view f = {.status = remote_get(r, "/api/v1/status", "caller", err)};
    view->source = top_keep(view, r->server.url);
    view->now_ms = instant_now();
    bool is_read = f.status && list(r, "devices?live=true", host, &f.devices, err) == 0 &&
                   list(r, "workloads?live=true", NULL, &f.workloads, err) == 0 &&
                   list(r, "findings?ongoing=true", NULL, &f.findings, err) == 0;
    if (is_read)
        fill(view, &f);
    yajl_tree_free(f.status);
    release_listing(&f.devices);
    release_listing(&f.workloads);
    release_listing(&f.findings);
    map_release(&f.workloads_by_id, NULL);
    map_release(&f.findings_by_workload, NULL);
    map_release(&f.sliced, NULL);
    return is_read ? 0 : -1;
}
