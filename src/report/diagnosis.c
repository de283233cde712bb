#include "report/diagnosis.h"

#include "base/json_writer.h"
#include "report/missing.h"
#include "report/page.h"
#include "report/summary.h"

static const char *const result_names[] = {"ok", "lacking", "failed"};

static void check_signals(check_list *checks, const struct audit *a)
{
    signal_set signals = 0;
    struct buffer text = {0};
    for (size_t i = 0; i < a->devices.count; i++)
        signals |= a->devices.items[i].signals;
    EACH_SIGNAL (s, signals)
        buffer_format(&text, "%s%s", text.length ? ", " : "", signal_infos[s].name);
    checks_add(checks, CHECK_OK, "Signals", NULL, "%zu GPU%s: %s.", a->gpus,
               a->gpus == 1 ? " reports" : "s report", buffer_string(&text));

    struct missing m = missing_find(a);
    char *sentence = m.signals.count ? missing_sentence(&m, a) : NULL;
    for (size_t i = 0; i + 1 < m.steps.count; i += 2)
        checks_add(checks, CHECK_LACKING, "Signals", m.steps.items[i + 1], "%s%s%s",
                   i ? "" : sentence, i ? "" : " ", m.steps.items[i]);
    free(sentence);
    missing_release(&m);
    buffer_release(&text);
}

static bool has_metric(const struct chronicle *chronicle, const char *prefix)
{
    for (size_t i = 0; i < chronicle->series.count; i++)
        if (text_starts(text_of(chronicle->series.items[i]->name), prefix))
            return true;
    return false;
}

struct census {
    size_t by_hold[HOLD_COUNT], unsure[HOLD_COUNT];
    size_t lone_pods, unowned, unmeasured, serving, uncounted;
    const struct workload *first_unmeasured, *first_uncounted;
};

static struct census take_census(const struct audit *a)
{
    struct census c = {0};
    for (const struct workload *w = a->workloads.items;
         w && w < a->workloads.items + a->workloads.count; w++) {
        c.by_hold[w->hold]++;
        c.unsure[w->hold] += w->link != LINK_NONE && !link_is_certain(w->link);
        c.lone_pods += w->hold == HOLD_POD && !w->claimed_ms && !w->owner_kind;
        c.unowned += (w->hold == HOLD_POD || w->hold == HOLD_JOB) && !w->owner;
        if (w->unmeasured && c.unmeasured++ == 0)
            c.first_unmeasured = w;
        c.serving += w->class == CLASS_SERVING;
        if (w->class == CLASS_SERVING && !w->has_requests && c.uncounted++ == 0)
            c.first_uncounted = w;
    }
    return c;
}

#define POD_LABELS_REMEDY                                                                          \
    "# dcgm-exporter's environment, on "                                                           \
    "Kubernetes:\nDCGM_EXPORTER_KUBERNETES=true\nKUBERNETES_VIRTUAL_GPUS=true"
#define JOB_LABELS_REMEDY                                                                          \
    "# dcgm-exporter's environment, on Slurm, with the prolog and epilog of docs/slurm.md:\n"      \
    "DCGM_HPC_JOB_MAPPING_DIR=/run/dcgm-exporter/job-mapping"

static void check_holders(check_list *checks, const struct audit *a, const struct census *c)
{
    char *links = summary_links(a);
    size_t named = a->workloads.count - c->by_hold[HOLD_INFERRED] - c->by_hold[HOLD_DECLARED];
    if (named)
        checks_add(checks, CHECK_OK, "Holders", NULL, "%zu workload%s known by name.%s%s", named,
                   named == 1 ? " is" : "s are", links ? " " : "", links ? links : "");
    else
        checks_add(checks, CHECK_LACKING, "Holders", POD_LABELS_REMEDY "\n" JOB_LABELS_REMEDY,
                   "Nothing names who holds the GPUs. Run \"gpureap agent\" on their hosts; or add "
                   "--slurm, "
                   "--kubernetes or --leases, and have the exporter label them:");
    if (c->unsure[HOLD_JOB])
        checks_add(
            checks, CHECK_LACKING, "Holders", JOB_LABELS_REMEDY,
            "It is not certain which GPUs %zu of the jobs had. An hpc_job label would settle it:",
            c->unsure[HOLD_JOB]);
    if (c->unsure[HOLD_POD])
        checks_add(checks, CHECK_LACKING, "Holders", POD_LABELS_REMEDY,
                   "It is not certain which GPUs the pods of %zu workloads had. A pod label would "
                   "settle it:",
                   c->unsure[HOLD_POD]);
    if (c->first_unmeasured)
        checks_add(checks, CHECK_LACKING, "Holders", NULL,
                   "No telemetry tells of %zu of the workloads, such as %s. Run the exporter on "
                   "their hosts, and see that it "
                   "names each host as the scheduler does.",
                   c->unmeasured, c->first_unmeasured->id);
    free(links);
}

static void check_owners(check_list *checks, const struct census *c,
                         const struct chronicle *chronicle)
{
    if (c->by_hold[HOLD_POD] && !has_metric(chronicle, "kube_pod_"))
        checks_add(checks, CHECK_LACKING, "Owners", CHECKS_LABEL_ALLOWLIST,
                   "There is no kube-state-metrics, so a pod that is gone has only its name%s. "
                   "Install it, and have it export labels:",
                   c->lone_pods == c->by_hold[HOLD_POD]
                       ? ", and without --kubernetes so has every pod"
                       : "");
    if (c->unowned)
        checks_add(checks, CHECK_LACKING, "Owners",
                   "# In the configuration:\nlabels: {owner: [example.org/owner]}",
                   "%zu workload%s no owner. Read the scheduler, label pods with \"owner\", or "
                   "name the label that you use:",
                   c->unowned, c->unowned == 1 ? " has" : "s have");
}

static void check_requests(check_list *checks, const struct census *c)
{
    if (c->first_uncounted)
        checks_add(checks, CHECK_LACKING, "Requests",
                   "# In the configuration:\nrequests:\n  - metric: my_requests_total",
                   "%zu of %zu serving workloads, such as %s, have no request counter, and are "
                   "judged on GPU activity alone. Scrape their "
                   "/metrics with namespace and pod labels, or name their counter:",
                   c->uncounted, c->serving, c->first_uncounted->id);
    else if (c->serving)
        checks_add(checks, CHECK_OK, "Requests", NULL,
                   "Each serving workload has a request counter.");
}

static bool is_told(const check_list *checks, const char *warning)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].result != CHECK_OK && strstr(warning, checks->items[i].text))
            return true;
    return false;
}

void diagnosis_add(check_list *checks, const struct audit *a, const struct chronicle *chronicle)
{
    struct census c = take_census(a);
    check_signals(checks, a);
    check_holders(checks, a, &c);
    check_owners(checks, &c, chronicle);
    check_requests(checks, &c);
    for (size_t i = 0; i < a->input.warnings.count; i++)
        if (!is_told(checks, a->input.warnings.items[i]))
            checks_add(checks, CHECK_LACKING, "Warnings", NULL, "%s", a->input.warnings.items[i]);
}

/* Some checks quote an error, which is written to follow a colon. A program keeps its own case. */
static char *as_sentence(const char *text)
{
    struct buffer out = {0};
    struct text rest = text_of(text), word = text_word(&rest);
    buffer_add_string(&out, text);
    if (word.length && strspn(text, "abcdefghijklmnopqrstuvwxyz") == word.length &&
        !text_is_any(word,
                     "sacct|sacctmgr|squeue|scontrol|slurmrestd|slurmdbd|slurmctld|kubeconfig"))
        out.data[0] = (char)(text[0] - 'a' + 'A');
    if (out.length && !strchr(".:?", out.data[out.length - 1]))
        buffer_add_char(&out, '.');
    return buffer_take(&out);
}

static void write_check(struct page *p, const struct check *c)
{
    static const char *const colours[] = {"32", "1;33", "1;31"};
    buffer_add_string(&p->out, "  ");
    page_put(p, colours[c->result], result_names[c->result]);
    buffer_format(&p->out, "%*s", 9 - (int)strlen(result_names[c->result]), "");
    char *sentence = as_sentence(c->text);
    page_wrap_from(p, 11, sentence);
    free(sentence);
    for (struct text rest = text_of(c->remedy); rest.length;) {
        struct text line = text_cut(&rest, '\n');
        char *copy = alloc_string(line.at, line.length);
        buffer_format(&p->out, "%13s", "");
        page_put(p, NULL, copy);
        page_end_line(p);
        free(copy);
    }
}

void diagnosis_write(FILE *file, const check_list *checks, struct terminal_style style)
{
    struct page p = {.style = style};
    size_t counts[COUNT_OF(result_names)] = {0};
    struct map written = {0};
    for (size_t i = 0; i < checks->count; i++)
        counts[checks->items[i].result]++;
    buffer_format(&p.out, "%zu ok, %zu lacking, %zu failed\n", counts[CHECK_OK],
                  counts[CHECK_LACKING], counts[CHECK_FAILED]);
    for (size_t i = 0; i < checks->count; i++) {
        struct map_entry *subject = map_put(&written, text_of(checks->items[i].subject));
        if (subject->value)
            continue;
        subject->value = &p;
        page_heading(&p, subject->key);
        for (size_t k = i; k < checks->count; k++)
            if (strcmp(checks->items[k].subject, subject->key) == 0)
                write_check(&p, &checks->items[k]);
    }
    map_release(&written, NULL);
    page_finish(&p, file);
}

void diagnosis_write_json(FILE *file, const check_list *checks)
{
    struct json_writer w = {.file = file};
    json_open_object(&w, NULL);
    json_integer(&w, "schema", 1);
    json_open_array(&w, "checks");
    for (size_t i = 0; i < checks->count; i++) {
        json_open_object(&w, NULL);
        json_string(&w, "subject", checks->items[i].subject);
        json_string(&w, "result", result_names[checks->items[i].result]);
        json_string(&w, "text", checks->items[i].text);
        json_string(&w, "remedy", checks->items[i].remedy);
        json_close(&w);
    }
    json_close(&w);
    json_close(&w);
}
