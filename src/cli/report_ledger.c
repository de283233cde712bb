#include "cli/report_ledger.h"

#include "ledger/ledger.h"
#include "ledger/queue_history.h"
#include "ledger/record.h"
#include "ledger/streams.h"
#include "report/details.h"

static int take_zone(struct reading *r, struct db *db, struct error *err)
{
    struct auditing *a = r->auditing;
    struct zone kept = ledger_zone(db);
    if (db_check(db, err) < 0 || reading_open_zone(r, err) < 0 ||
        (a->settings.zone.given && ledger_check_zone(&kept, &a->settings.zone, err) < 0) ||
        zone_open(&a->settings.zone, zone_name(&kept), err) < 0)
        return -1;
    a->read.zone = a->settings.zone;
    return 0;
}

struct db *report_ledger_open(struct reading *r, struct error *err)
{
    struct db *db = ledger_open(r->auditing->data, DB_READ, err);
    if (db && take_zone(r, db, err) == 0)
        return db;
    db_close(db);
    return NULL;
}

/* Only the report's period is read, however it was given. */
static int prepare(struct reading *r, struct report_bounds *bounds, struct error *err)
{
    struct auditing *a = r->auditing;
    const char *period = a->words[BRIEF_PERIOD];
    struct span time;
    if (period && (r->from || r->to || r->since_ms))
        return error_set(err, "give --period, or --from, --to and --since, not both");
    if (period &&
        (reading_open_zone(r, err) < 0 || books_read_period(&a->read.zone, period, &time, err) < 0))
        return -1;
    if (period) {
        *bounds =
            (struct report_bounds){instant_rfc3339(time.from_ms), instant_rfc3339(time.to_ms)};
        r->from = bounds->from.text;
        r->to = bounds->to.text;
    }
    if (reading_prepare(r, err) < 0)
        return -1;
    if (!period && (r->from || r->since_ms)) {
        bounds->from = instant_rfc3339(a->engine.from_ms);
        a->words[BRIEF_FROM] = bounds->from.text;
    }
    if (!period && r->to) {
        bounds->to = instant_rfc3339(a->engine.to_ms);
        a->words[BRIEF_TO] = bounds->to.text;
    }
    return 0;
}

static int record(struct db *db, const struct audit *audit, const struct roster *roster,
                  struct error *err)
{
    const struct settings *s = audit->settings;
    db_begin(db, DB_WRITE);
    db_run(db, "UPDATE gpureap SET slot_ms = $1, simulated = $2, timezone = $3",
           DB_VALUES(db_integer(s->slot_ms), db_integer(audit->simulation != NULL),
                     db_text(zone_name(&s->zone))));
    struct recording_job job = {db, streams_find(db, "", ""), .audit = audit,
                                .describe_workload = details_of_workload,
                                .describe_finding = details_of_finding};
    int rc = record_window(&job, err);
    buffer_release(&job.open_after);
    streams_save_waits(db, job.stream, roster);
    queue_history_add(db, roster, audit->docket->time, &s->zone);
    streams_advance(db, job.stream, audit->to_ms, TIME_NEVER);
    return rc < 0 || db_commit(db, err) < 0 ? error_prefix(err, "cannot write a temporary ledger")
                                            : 0;
}

static int judge_into(struct db *db, const struct book *book, struct reading *r,
                      string_list *warnings, struct error *err)
{
    struct auditing *a = r->auditing;
    struct docket docket = {.is_whole = true,
                            .next_id = db_number(db, "SELECT next_id FROM gpureap", NULL, 0),
                            .skips_draws = !book->reads_draws};
    struct audit audit = {.simulation = a->simulation, .docket = &docket};
    int rc = auditing_judge(a, reading_read, r, &audit, err);
    if (rc == 0 && !audit.gpus)
        rc = error_set(err, "no GPU telemetry, so there is nothing to report%s%s",
                       audit.input.lack.text[0] ? ": " : "", audit.input.lack.text);
    if (rc == 0 && audit_is_snapshot(&audit))
        rc = error_set(err, "the input is one moment, and a report needs samples over time");
    if (rc == 0)
        rc = record(db, &audit, &a->roster, err);
    if (rc == 0)
        auditing_warn(&audit);
    for (size_t i = 0; i < audit.input.warnings.count; i++)
        string_list_format(warnings, "%s", audit.input.warnings.items[i]);
    audit_release(&audit);
    docket_release(&docket);
    return rc;
}

struct db *report_ledger_make(const struct book *book, struct reading *r,
                              struct report_bounds *bounds, string_list *warnings,
                              struct error *err)
{
    struct db *db = prepare(r, bounds, err) < 0 ? NULL : ledger_open_temporary(err);
    if (db && judge_into(db, book, r, warnings, err) == 0)
        return db;
    db_close(db);
    return NULL;
}
