#include "cli/watch.h"

#include "agent/exposition.h"
#include "progress/series.h"
#include "telemetry/head.h"

#define CLOSE_WATCH_MS (2 * MINUTE_MS)
#define AT(member) offsetof(struct auditing, member)

const struct flag watch_flags[] = {
    {"--config", "FILE", options_text, AT(config), "YAML file of prices and classes"},
    {"--class", "NAME", value_class, AT(class),
     "class of what no rule classifies, such as training"},
    {"--price-per-gpu-hour", "AMOUNT", value_price, AT(prices.every_gpu_hour),
     "for every model (default: from the catalogue)"},
    {0},
};

int64_t watch_due_ms(const struct watch *w, int64_t interval_ms)
{
    int64_t now_ms = instant_monotonic(), since_ms = w->head ? now_ms - w->added_ms : SECOND_MS,
            usual_ms = !w->head || now_ms - w->began_ms < CLOSE_WATCH_MS ? SECOND_MS : interval_ms;
    return since_ms + SECOND_MS / 2 >= usual_ms ? MIN(since_ms, ARCHIVE_SPAN_MS) : 0;
}

void watch_add(struct watch *w, const struct snapshot *s)
{
    struct buffer body = {0};
    struct head_tally tally = head_tally();
    w->added_ms = instant_monotonic();
    w->began_ms = w->head ? w->began_ms : w->added_ms;
    w->head = w->head ? w->head : head_create("");
    exposition_write(s, EXPOSE_WRITE, &body);
    head_write(w->head, (struct text){body.data, body.length},
               &(struct head_rules){&w->auditing->settings, s->time_ms, NULL, NULL}, &tally,
               &(struct error){""});
    buffer_release(&body);
}

static int read_head(void *watch, const struct inputs_job *job, struct input_report *report,
                     struct error *err)
{
    struct watch *w = watch;
    struct auditing *a = w->auditing;
    (void)report;
    head_peek(w->head, instant_now(), &a->chronicle);
    chronicle_seal(&a->chronicle);
    series_read_progress(&a->chronicle, &a->roster);
    return head_give(w->head, TIME_NEVER, job->sinks[0], err);
}

int watch_judge(struct watch *w, struct audit *audit, struct error *err)
{
    struct auditing *a = w->auditing;
    chronicle_release(&a->chronicle);
    roster_release(&a->roster);
    a->roster = (struct roster){0};
    a->threads = 1;
    return auditing_judge(a, read_head, w, audit, err);
}

void watch_release(struct watch *w)
{
    head_destroy(w->head);
}

const struct workload *watch_find(const struct audit *a, const struct gpu_holder *h)
{
    for (size_t i = 0; i < a->workloads.count; i++) {
        const struct workload *w = &a->workloads.items[i];
        if (hold_is_on_host(w->hold) ? text_equal(text_of(w->terms.unit_uid), text_of(h->id))
            : h->kind == HOLDER_POD  ? strstr(w->id, h->id) != NULL
                                     : strcmp(w->name, h->id) == 0)
            return w;
    }
    return NULL;
}
