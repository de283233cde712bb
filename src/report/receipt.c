#include "report/receipt.h"

#include <math.h>

#include "base/figure.h"
#include "judge/starve.h"
#include "report/summary.h"
#include "report/words.h"

#define LEAST_WORK_MS (5 * SECOND_MS)

static void put_line(struct page *p, const char *label, struct buffer *text)
{
    buffer_format(&p->out, "  %-13s", label);
    page_wrap_from(p, 15, buffer_string(text));
    text->length = 0;
}

static void write_use(struct page *p, const struct receipt *r, struct buffer *text)
{
    struct vitals held = moments_means(&r->held), work = moments_means(&r->at_work);
    if (moments_ms(&r->held))
        buffer_format(text, "%.0f%% mean utilisation", (double)held.of[VITAL_UTIL]);
    else
        buffer_add_string(text, "not known: its GPUs report no utilisation");
    put_line(p, "Efficiency", text);
    for (enum vital i = 0; moments_ms(&r->at_work) && i <= VITAL_DRAM; i++)
        if (vitals_have(&work, i))
            buffer_format(text, "%s%s %.0f%%", text->length ? ", " : "", vital_infos[i].name,
                          (double)work.of[i]);
    if (text->length)
        put_line(p, "At work", text);
    if (r->most_mib >= 0 && r->total_mib > 0)
        buffer_format(text, "%s at most, of %s", words_memory((int32_t)r->most_mib).text,
                      words_memory((int32_t)r->total_mib).text);
    if (text->length)
        put_line(p, "Memory", text);
}

static int64_t held_ms(const struct workload *w)
{
    int64_t all_ms = 0;
    for (enum verdict v = 0; v < VERDICT_COUNT; v++)
        all_ms += w->verdict_ms[v];
    return all_ms;
}

static void write_time(struct page *p, const struct receipt *r, struct buffer *text)
{
    const struct workload *w = r->workload;
    struct cost cost = summary_held_cost(p->audit, w);
    for (enum verdict v = 0; v < VERDICT_COUNT; v++)
        if (w->verdict_ms[v])
            buffer_format(text, "%s%.0f%% %s", text->length ? ", " : "",
                          100.0 * (double)w->verdict_ms[v] / (double)held_ms(w), verdict_names[v]);
    if (text->length)
        put_line(p, "GPU time", text);
    char *priced = summary_cost(p->audit, &cost);
    buffer_add_string(text, priced);
    if (r->held.ms[VITAL_WATTS] > 0)
        buffer_format(text, "; %s kWh, at %.0f W a GPU",
                      figure_rounded(kwh_of((int64_t)r->held.watt_area)).text,
                      r->held.watt_area / r->held.ms[VITAL_WATTS]);
    put_line(p, "Cost", text);
    free(priced);
}

/* A run may be too short for a finding, and still show what holds it back. */
static void advise_work(struct page *p, const struct receipt *r, struct buffer *text)
{
    const struct workload *w = r->workload;
    size_t device = w->stakes.items[0].device;
    struct finding f = {.symptoms.means = moments_means(&r->at_work), .devices = {&device, 1, 1}};
    if (moments_ms(&r->at_work) < LEAST_WORK_MS)
        return;
    const struct peak *peak = p->audit->devices.items[device].peak;
    float *of = f.symptoms.means.of;
    of[VITAL_GPUS] = (float)w->stakes.count;
    of[VITAL_CLOCK_SHARE] =
        peak && of[VITAL_MHZ] >= 0 ? 100 * of[VITAL_MHZ] / (float)peak->mhz : -1;
    f.cause = starve_check(
        &f.symptoms.means,
        w->class == CLASS_DEV || w->class == CLASS_SERVING ? CLASS_UNCLASSIFIED : w->class, 1);
    if (!f.cause)
        return;
    buffer_format(text, "It looks %s. ", cause_names[f.cause]);
    words_advise_starved(text, p->audit, &f);
    put_line(p, "Advice", text);
}

static void write_advice(struct page *p, const struct receipt *r, struct buffer *text)
{
    const struct workload *w = r->workload;
    size_t before = p->out.length;
    int64_t idle_ms = w->verdict_ms[VERDICT_QUIET] + w->verdict_ms[VERDICT_SUSPECT] +
                      w->verdict_ms[VERDICT_ZOMBIE];
    if (idle_ms * 3 > held_ms(w)) {
        buffer_add_string(text,
                          "It held GPUs idle for over a third of the time. Do downloads and "
                          "preprocessing before it takes a GPU, ask for no more GPUs than it uses, "
                          "and have it end when its work does.");
        put_line(p, "Advice", text);
    }
    if (!w->verdict_ms[VERDICT_STARVED])
        advise_work(p, r, text);
    if (p->out.length == before && !w->finding_count) {
        buffer_add_string(text, moments_ms(&r->at_work) < LEAST_WORK_MS
                                    ? "None: too little work was seen to judge."
                                    : "None: nothing in these signals holds it back.");
        put_line(p, "Advice", text);
    }
    for (size_t i = 0; i < MIN(w->finding_count, p->style.most_findings); i++)
        page_finding(p, &p->audit->findings.items[w->first_finding + i], i + 1, false);
}

void receipt_write(struct page *p, const struct receipt *r)
{
    const struct workload *w = r->workload && r->workload->stakes.count ? r->workload : NULL;
    const char *model = w ? p->audit->devices.items[w->stakes.items[0].device].model : NULL;
    struct buffer text = {0};
    buffer_format(&text, "%s ran for %s, ", r->command,
                  duration_phrase(instant_floor(r->ran_ms + SECOND_MS / 2, SECOND_MS)).text);
    if (w)
        buffer_format(&text, "on %zu \xC3\x97 %s", w->stakes.count, model ? model : "GPU");
    else
        buffer_add_string(&text, "and none of its processes was seen on a GPU");
    page_heading(p, buffer_string(&text));
    text.length = 0;
    if (w) {
        write_use(p, r, &text);
        write_time(p, r, &text);
        write_advice(p, r, &text);
        if (w->shared)
            page_wrap(p, "  ", "It shared a GPU, so these readings are others' too.");
        if (r->is_guessed)
            page_wrap(p, "  ",
                      "This container hides which process is which, so all that came to a GPU "
                      "meanwhile was taken for it.");
        page_wrap_owned(p, "  ", summary_prices(p->audit));
    }
    buffer_release(&text);
}
