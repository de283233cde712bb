/* One reading of a live cluster, by whichever way its source names. */
#include "scheduler/slurm_live.h"

/* How far back accounting is asked when the period has no start. */
#define DEFAULT_HISTORY_MS (7 * DAY_MS)
/* How long a cluster's settings are taken to stay as they are. */
#define SETUP_LIFE_MS (10 * MINUTE_MS)

/* Slurm counts in whole seconds, and has nothing to tell of the future. */
static struct span history_for(struct span period, int64_t now_ms)
{
    int64_t to_ms = instant_floor(MIN(period.to_ms, now_ms), SECOND_MS) + SECOND_MS;
    int64_t from_ms = period.from_ms <= 0 ? to_ms - DEFAULT_HISTORY_MS : period.from_ms;
    return (struct span){instant_floor(MIN(from_ms, to_ms - MINUTE_MS), SECOND_MS), to_ms};
}

void slurm_setup_release(struct slurm_setup *setup)
{
    buffer_release(&setup->config);
    buffer_release(&setup->accounting_config);
    buffer_release(&setup->sacct_columns);
    buffer_release(&setup->history_options);
    *setup = (struct slurm_setup){0};
}

int slurm_ask(struct slurm_live *live, struct span period, struct roster *roster, struct error *err)
{
    static const struct zone utc;
    int64_t now_ms = instant_now();
    live->reading = (struct slurm_reading){.roster = roster,
                                           .zone = &utc,
                                           .counts = &live->counts,
                                           .forced_cluster =
                                               roster_keep(roster, text_of(live->source->cluster)),
                                           .asked_ms = now_ms};
    live->history = history_for(period, now_ms);
    live->subject = "Slurm";
    live->first_node = roster->nodes.count;
    if (now_ms >= live->setup->until_ms) {
        slurm_setup_release(live->setup);
        live->setup->until_ms = now_ms + SETUP_LIFE_MS;
    }
    int rc = live->source->access.url ? slurm_ask_rest(live, err) : slurm_ask_commands(live, err);
    rc = slurm_reading_close(&live->reading, err) < 0 ? -1 : rc;
    if (rc == 0 && live->counts.skipped_rows)
        slurm_lacks(live, NULL, "%lld of its records were skipped; in the first, %s",
                    (long long)live->counts.skipped_rows, live->counts.examples[0].why);
    if (rc == 0)
        return 0;
    slurm_setup_release(live->setup); /* It may come back as another version. */
    checks_add(&roster->checks, CHECK_FAILED, live->subject, NULL, "%s", err->text);
    return error_prefix(err, "%s", live->subject);
}
