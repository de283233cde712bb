/* doctor.c - gpureap doctor: tries each connection, permission and signal, and says what to add. */
#include "cli/commands.h"
#include "cli/reading.h"
#include "notify/checkup.h"
#include "report/diagnosis.h"
#include "telemetry/scrape.h"

static const char usage[] =
    "Usage: gpureap doctor [FLAG...] [INPUT...]\n"
    "\n"
    "Checks each connection, permission and signal, and prints the lines that would add what is\n"
    "missing. Inputs are as for audit. Of a server, it reads the last hour.\n"
    "\n"
    "Exits 0, or 2 if something could not be read at all.\n";

static const struct flag output_flags[] = {
    {"--json", NULL, NULL, offsetof(struct auditing, json), "print the checks as JSON"},
    {"--data", "DIR", options_text, offsetof(struct auditing, data),
     "also list the owners in this ledger whom no notice reaches"},
    {"--send-test", "TO", options_text, offsetof(struct auditing, test_to),
     "send a test notice to \"operator\", \"reports\", a tenant or an address"},
    {0},
};

static void move_checks(check_list *into, check_list *from)
{
    for (size_t i = 0; i < from->count; i++)
        ARRAY_PUSH(*into, from->items[i]);
    from->count = 0;
}

static const struct check *find_failure(const check_list *checks)
{
    for (size_t i = 0; i < checks->count; i++)
        if (checks->items[i].result == CHECK_FAILED)
            return &checks->items[i];
    return NULL;
}

static int run(struct reading *r, struct error *err)
{
    struct auditing *a = r->auditing;
    r->usual_period_ms = HOUR_MS;
    r->goes_on = true;
    if (auditing_prepare(a, err) < 0 || reading_prepare(r, err) < 0)
        return -1;

    struct audit audit = {0};
    struct error cause = {""};
    int rc = auditing_judge(a, reading_read, r, &audit, &cause);
    bool has_source = r->inputs.count || a->settings.servers.count,
         failed = find_failure(&a->checks) != NULL;
    move_checks(&a->checks, &a->roster.checks);
    check_list notices = {0};
    checkup_add(&notices,
                &(struct checkup){&a->settings, rc == 0 ? &audit : NULL, a->data, a->test_to});
    if (!r->inputs.count)
        scrape_check(&a->settings, &a->checks);
    if (!has_source && !a->settings.scrapes.count)
        checks_add(&a->checks, a->checks.count || notices.count ? CHECK_LACKING : CHECK_FAILED,
                   "Telemetry", "gpureap doctor http://prometheus:9090",
                   "No source is named. Give a Prometheus URL or a file, or list them under "
                   "\"telemetry\" in the configuration. With neither, \"gpureap top\" reads "
                   "this machine's own GPUs.");
    else if (has_source && (rc < 0 || !audit.gpus) && !failed)
        checks_add(&a->checks, CHECK_FAILED, "Telemetry", NULL, "%s",
                   rc < 0                     ? cause.text
                   : audit.input.lack.text[0] ? audit.input.lack.text
                                              : "no GPU is in it");
    if (rc == 0 && audit.gpus)
        diagnosis_add(&a->checks, &audit, &a->chronicle);
    move_checks(&a->checks, &notices);
    checks_release(&notices);
    if (a->json)
        diagnosis_write_json(stdout, &a->checks);
    else
        diagnosis_write(stdout, &a->checks, auditing_style(a));
    audit_release(&audit);
    const struct check *failure = find_failure(&a->checks);
    return failure ? error_set(err, "%s: %s", failure->subject, failure->text) : 0;
}

int command_doctor(int argc, char **argv, struct error *err)
{
    return reading_command(usage, output_flags, run, argc, argv, err);
}
