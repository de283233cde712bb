/* audit.c - telemetry and schedulers' saved output, read as `gpureap audit` reads them. */
#include <stdio.h>

#include "base/tree.h"
#include "engine/engine.h"
#include "fuzz.h"
#include "progress/series.h"
#include "report/report.h"
#include "scheduler/kube_document.h"
#include "scheduler/kubernetes.h"
#include "scheduler/schedulers.h"
#include "scheduler/slurm.h"
#include "telemetry/inputs.h"

struct run {
    struct settings settings;
    struct read_options read;
    struct chronicle chronicle;
    struct roster roster;
    struct engine *engine;
    struct audit audit;
};

static int read_saved(void *context, struct text whole, const char **format,
                      struct input_counts *counts, struct error *err)
{
    struct run *r = context;
    struct saved_output saved = {.text = whole, .zone = &r->read.zone};
    int rc = schedulers_read_saved(&saved, &r->roster, err);
    *format = saved.format;
    *counts = saved.counts;
    return rc;
}

/* The input's length stands for the flags. */
static void start(struct run *r, struct text input)
{
    size_t flags = input.length % 7;
    settings_init(&r->settings);
    r->chronicle.settings = &r->settings;
    r->read = (struct read_options){.settings = &r->settings,
                                    .documents = {schedulers_recognise, read_saved, r},
                                    .zone = *fuzz_zone(input),
                                    .date_order = (enum date_order)(flags % 3),
                                    .gpus = flags == 4 ? 2 : 0,
                                    .interval_ms = flags >= 5 ? MINUTE_MS : 0,
                                    .start_ms = flags == 6 ? FUZZ_START_MS : 0};
}

/* Form feeds part the input into files. */
static bool read_files(struct run *r, struct text input, const struct engine_options *options)
{
    struct error err = {""};
    string_list paths = {0};
    for (int i = 0; i < FUZZ_FILES && input.length; i++)
        string_list_format(&paths, "%s", fuzz_write(i, text_cut(&input, '\f')));
    r->engine = engine_create(&r->settings, options);
    struct inputs_job job = {
        .options = &r->read, .sinks = engine_sinks(r->engine), .sink_count = 1};
    int rc = inputs_read(&job, &paths, &r->audit.input, &err);
    string_list_release(&paths);
    if (!fuzz_succeeded(rc, &err))
        return false;
    chronicle_seal(&r->chronicle);
    r->roster.sampled_until_ms = engine_time_read(r->engine).to_ms;
    schedulers_finish(&r->chronicle, &r->roster);
    series_read_progress(&r->chronicle, &r->roster);
    return true;
}

static void finish(struct run *r)
{
    engine_destroy(r->engine);
    audit_release(&r->audit);
    roster_release(&r->roster);
    chronicle_release(&r->chronicle);
    settings_release(&r->settings);
}

static struct engine_options options_of(struct run *r)
{
    return (struct engine_options){.threads = 1,
                                   .budget_bytes = ENGINE_BUDGET_BYTES,
                                   .from_ms = TIME_NONE,
                                   .to_ms = TIME_NEVER,
                                   .chronicle = &r->chronicle,
                                   .heat_columns = REPORT_HEAT_COLUMNS};
}

void fuzz_telemetry(struct text input)
{
    struct run r = {0};
    struct engine_options options = options_of(&r);
    start(&r, input);
    read_files(&r, input, &options);
    finish(&r);
}

/* Whatever the names in it, the JSON must be valid. */
static void write_reports(const struct audit *audit)
{
    char *bytes;
    size_t length;
    FILE *file = open_memstream(&bytes, &length);
    report_json(file, audit, FACET_HOST);
    fflush(file);
    yajl_val tree = tree_parse((struct text){bytes, length}, &(struct error){""});
    assert(tree);
    yajl_tree_free(tree);
    report_terminal(file, audit, FACET_HOST, (struct terminal_style){false, 100, 10});
    report_csv(file, audit);
    report_html(file, audit, FACET_NONE);
    fclose(file);
    free(bytes);
}

void fuzz_audit(struct text input)
{
    struct run r = {0};
    struct error err = {""};
    struct engine_options options = options_of(&r);
    start(&r, input);
    /* Judging takes time for each slot, and two samples may be years apart. */
    if (read_files(&r, input, &options) && span_ms(engine_time_read(r.engine)) < 3 * DAY_MS &&
        fuzz_succeeded(engine_judge(r.engine, &r.roster, &r.audit, &err), &err))
        write_reports(&r.audit);
    finish(&r);
}

static void read_scheduler(const struct scheduler *s, struct text input)
{
    struct roster roster = {.sampled_until_ms = FUZZ_START_MS + DAY_MS};
    const struct zone *zone = fuzz_zone(input);
    bool is_read = true;
    while (is_read && input.length) {
        struct error err = {""};
        struct saved_output saved = {.text = text_cut(&input, '\f'), .zone = zone};
        is_read =
            s->recognises(saved.text) && fuzz_succeeded(s->read_saved(&saved, &roster, &err), &err);
    }
    if (is_read)
        schedulers_finish(&(struct chronicle){0}, &roster);
    roster_release(&roster);
}

void fuzz_slurm(struct text input)
{
    read_scheduler(&slurm_scheduler, input);
}

void fuzz_kubernetes(struct text input)
{
    struct error err = {""};
    yajl_val whole = kube_document_parse(input, &err);
    assert(whole || err.text[0]);
    yajl_tree_free(whole);
    read_scheduler(&kubernetes_scheduler, input);
}
