#include "scheduler/slurm.h"

#include <unistd.h>

#include "base/process.h"
#include "scheduler/slurm_ends.h"
#include "scheduler/slurm_guess.h"
#include "scheduler/slurm_json.h"
#include "scheduler/slurm_live.h"
#include "scheduler/slurm_scontrol.h"
#include "scheduler/slurm_settle.h"

static bool is_at_hand(void)
{
    return process_is_on_path("squeue") && process_is_on_path("scontrol") &&
           (getenv("SLURM_CONF") || getenv("SLURM_CONF_SERVER") ||
            access("/etc/slurm/slurm.conf", F_OK) == 0 ||
            access("/etc/slurm-llnl/slurm.conf", F_OK) == 0 ||
            access("/run/slurm/conf", F_OK) == 0 || access("/usr/local/etc/slurm.conf", F_OK) == 0);
}

static int read_live(const struct scheduler_source *source, struct span period,
                     struct roster *roster, struct error *err)
{
    struct slurm_setup setup = {0};
    int rc =
        slurm_ask(&(struct slurm_live){.source = source, .setup = &setup}, period, roster, err);
    slurm_setup_release(&setup);
    return rc;
}

static bool recognises(struct text start)
{
    return slurm_json_recognises(start) || slurm_scontrol_recognises(start) ||
           slurm_table_recognises(start) || slurm_guess_recognises(start);
}

static int read_json(struct slurm_reading *r, struct text text, struct error *err)
{
    struct slurm_document document;
    int rc = slurm_json_open(&document, text, err) < 0 ? -1 : slurm_json_read(r, &document, err);
    yajl_tree_free(document.root);
    return rc;
}

static int read_table(struct slurm_reading *r, struct saved_output *saved, struct error *err)
{
    struct slurm_table table = {0};
    int rc;
    if (slurm_table_recognises(saved->text))
        rc = slurm_table_read(r, &table, saved->text, err);
    else if ((rc = slurm_guess_layout(r, &table, saved->text, err)) == 0)
        slurm_table_read_rows(r, &table, saved->text);
    saved->format = table.format ? table.format : "sacct";
    slurm_table_release(&table);
    return rc;
}

static int read_saved(struct saved_output *saved, struct roster *roster, struct error *err)
{
    struct slurm_reading r = {.roster = roster, .zone = saved->zone, .counts = &saved->counts};
    int rc = 0;
    if (slurm_json_recognises(saved->text)) {
        saved->format = "Slurm JSON";
        rc = read_json(&r, saved->text, err);
    } else if (!slurm_table_recognises(saved->text) && slurm_scontrol_recognises(saved->text)) {
        saved->format = "scontrol";
        slurm_scontrol_read(&r, saved->text);
    } else {
        rc = read_table(&r, saved, err);
    }
    rc = slurm_reading_close(&r, err) < 0 ? -1 : rc;
    if (rc == 0 && !saved->counts.rows && saved->counts.skipped_rows)
        return error_set(err, "no record of this %s output can be read; at line %lld, %s",
                         saved->format, (long long)saved->counts.examples[0].line,
                         saved->counts.examples[0].why);
    return rc;
}

static void finish(const struct chronicle *chronicle, struct roster *roster)
{
    (void)chronicle;
    slurm_settle(roster, instant_now());
    slurm_end_jobs(roster);
    slurm_end_outages(roster);
}

const struct scheduler slurm_scheduler = {
    .name = "Slurm",
    .is_at_hand = is_at_hand,
    .read_live = read_live,
    .recognises = recognises,
    .read_saved = read_saved,
    .finish = finish,
};
