#include "reclaim/guard.h"

#include "model/signal.h"

#define MOST_INTERVAL_MS (5 * MINUTE_MS)
enum { LEAST_OUTAGE_WORKLOADS = 3 };

static bool is_limit(const struct dossier *d)
{
    return d->reason == REASON_TIME_LIMIT;
}

static bool is_of_age(const struct dossier *d)
{
    return is_limit(d) && d->class != CLASS_SERVING;
}

static const char *opt_in(const struct dossier *d)
{
    return d->is_enforced ? NULL : "its tenant's mode is not enforce";
}

static const char *exemption(const struct dossier *d)
{
    return d->is_exempt ? "it is snoozed or exempt" : NULL;
}

static const char *pause_switch(const struct dossier *d)
{
    return d->is_paused ? "all actions are paused" : NULL;
}

static const char *verdict(const struct dossier *d)
{
    return d->is_current ? NULL : "its telemetry is out of date, or does not show it idle now";
}

static const char *serving(const struct dossier *d)
{
    return !is_limit(d) && d->class == CLASS_SERVING &&
                   d->seen_ms < d->settings->policy.serving_after_ms
               ? "an endpoint must go without traffic for longer"
               : NULL;
}

static const char *trickle(const struct dossier *d)
{
    return !is_limit(d) && d->cause == CAUSE_TRICKLE && !d->has_ceased
               ? "nothing shows that its steps or its link traffic have ceased"
               : NULL;
}

static const char *successor(const struct dossier *d)
{
    return d->is_superseded && !d->is_relieved
               ? "its successor is not serving, or does not meet the quality target"
               : NULL;
}

static const char *witnesses(const struct dossier *d)
{
    return is_limit(d) || d->is_corroborated ? NULL : "only one independent signal shows it idle";
}

static const char *coverage(const struct dossier *d)
{
    return is_limit(d) || d->seen_ms * 10 >= (d->until_ms - d->since_ms) * 9
               ? NULL
               : "under 90% of its idle time was seen";
}

static const char *sampling(const struct dossier *d)
{
    return is_limit(d) || (d->interval_ms > 0 && d->interval_ms <= MOST_INTERVAL_MS)
               ? NULL
               : "its samples are over 5 minutes apart";
}

static const char *estimate(const struct dossier *d)
{
    return is_limit(d) && d->limit_ms == TIME_NEVER
               ? "it gives no estimate of its time, so it has no limit"
               : NULL;
}

static const char *certain_link(const struct dossier *d)
{
    return d->is_certain ? NULL : "it is not certain which GPUs it has";
}

static const char *outage(const struct dossier *d)
{
    return !is_of_age(d) && d->fellows.workloads >= LEAST_OUTAGE_WORKLOADS &&
                   d->fellows.gpus * 100 * PERCENT >=
                       d->fellows.held_gpus * (double)d->settings->policy.outage_share
               ? "much of its cluster went idle when it did, as in an outage"
               : NULL;
}

static const char *sites(const struct dossier *d)
{
    return d->sites == SITES_UNSEEN     ? "it spans sites, and some may be out of sight"
           : d->sites == SITES_DISAGREE ? "the verdict of another of its sites does not agree"
                                        : NULL;
}

static const char *notice(const struct dossier *d)
{
    return d->is_delivered ? NULL : "no notice has reached its owner or tenant";
}

static const char *grace(const struct dossier *d)
{
    return d->is_delivered && d->graced_ms < settings_grace_ms(d->settings, d->class)
               ? "its grace period is running"
               : NULL;
}

static const char *limit(const struct dossier *d)
{
    return is_limit(d) && d->limit_ms != TIME_NEVER && d->now_ms < d->limit_ms
               ? "its time limit is not up"
               : NULL;
}

static const char *approval(const struct dossier *d)
{
    return d->approval == APPROVAL_LACKING ? "it waits for approval" : NULL;
}

static const char *demand(const struct dossier *d)
{
    return d->settings->policy.only_on_demand && d->wanted_gpus <= 0
               ? "no waiting work could use its GPUs"
               : NULL;
}

static const char *cap(const struct dossier *d)
{
    return d->recent_actions < d->settings->policy.actions_per_hour
               ? NULL
               : "the cap on actions in an hour is reached";
}

static bool is_still_so(const struct dossier *d)
{
    const struct glimpse *g = &d->glimpse;
    if (d->reason == REASON_SPARE_REPLICAS)
        return text_equal(text_of(g->spare_units), text_of(d->spare_units));
    if (d->saved_ms && d->class != CLASS_SERVING)
        return !g->is_working &&
               g->idle_since_ms <= d->saved_ms + d->interval_ms + 2 * d->settings->slot_ms;
    return d->since_ms == (is_limit(d) ? g->idle_since_ms : g->zombie_since_ms);
}

static const char *fresh_data(const struct dossier *d)
{
    const struct settings *s = d->settings;
    if (!d->glimpse.is_known ||
        llabs(d->now_ms - d->glimpse.until_ms) > MIN(s->lateness_ms, MOST_INTERVAL_MS) + s->slot_ms)
        return "there are no fresh samples of it";
    if (d->glimpse.exempt_until_ms != d->exempt_until_ms ||
        d->glimpse.estimate_ms != d->estimate_ms)
        return "it has just declared another exemption or estimate";
    return is_of_age(d) || is_still_so(d) ? NULL : "its newest samples show life";
}

static const char *scheduler(const struct dossier *d)
{
    return d->plan == OUTCOME_DONE ? NULL : "its scheduler does not confirm it";
}

static const char *sites_ready(const struct dossier *d)
{
    return d->sites == SITES_AGREE ? "another of its sites has not passed its own guards" : NULL;
}

static const char *intent(const struct dossier *d)
{
    return d->is_intent_kept ? NULL : "the ledger did not take the intent";
}

const struct guard guards[] = {
    {"opt-in", opt_in, GATE_WARN, true},
    {"exemption", exemption, GATE_WARN, true},
    {"pause", pause_switch, GATE_WARN, true},
    {"verdict", verdict, GATE_WARN, false},
    {"serving", serving, GATE_WARN, false},
    {"trickle", trickle, GATE_WARN, false},
    {"successor", successor, GATE_WARN, false},
    {"witnesses", witnesses, GATE_WARN, false},
    {"coverage", coverage, GATE_WARN, false},
    {"sampling", sampling, GATE_WARN, false},
    {"estimate", estimate, GATE_WARN, true},
    {"link", certain_link, GATE_WARN, false},
    {"outage", outage, GATE_WARN, true},
    {"sites", sites, GATE_WARN, true},
    {"notice", notice, GATE_ACT, false},
    {"grace", grace, GATE_ACT, false},
    {"limit", limit, GATE_ACT, false},
    {"approval", approval, GATE_ACT, false},
    {"demand", demand, GATE_ACT, false},
    {"cap", cap, GATE_ACT, false},
    {"fresh-data", fresh_data, GATE_LAST, false},
    {"scheduler", scheduler, GATE_LAST, false},
    {GUARD_SITES_READY, sites_ready, GATE_LAST, false},
    {"intent", intent, GATE_STOP, false},
    {0},
};

struct refusal guards_check(const struct guard *list, enum gate gate, const struct dossier *d)
{
    for (const struct guard *g = list; g->name; g++) {
        const char *why = g->gate <= gate ? g->refuse(d) : NULL;
        if (why)
            return (struct refusal){g, why};
    }
    return (struct refusal){0};
}
