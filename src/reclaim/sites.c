#include "reclaim/sites.h"

/* A stream that fell silent longer ago than this is taken to have been retired. */
#define RETIRED_AFTER_MS DAY_MS
#define SLACK_MS (2 * SECOND_MS)

enum { P_IS_FRESH, P_VERDICT, P_STOPPED, P_RUNG, P_IS_SAVED, P_READY };

/* A part may have begun where nothing is seen. Another tenant's does not show that the second site
 * is watched. */
static bool are_in_sight(struct ladder *l, const struct climb *c, int64_t now_ms)
{
    return db_number(l->db,
                     "SELECT count(DISTINCT stream) > 1 AND NOT EXISTS (SELECT 1 FROM streams "
                     "WHERE tenant = '' AND fresh_until_ms < $2 AND fresh_until_ms > $3) FROM "
                     "workloads WHERE whole_id = $1 AND coalesce(tenant, '') = $4",
                     DB_VALUES(db_integer(c->whole), db_integer(now_ms),
                               db_integer(now_ms - RETIRED_AFTER_MS),
                               db_text(c->tenant ? c->tenant : "")));
}

static bool is_any(struct db_rows *part, int column, const char *words)
{
    return text_is_any(text_of(db_text_at(part, column)), words);
}

/* Saving and stopping change a part's verdict, so from then on its climb speaks for it. */
static enum sites hear(struct db_rows *part, const struct climb *c, const struct dossier *d)
{
    bool is_to_save = c->checkpoints && !c->is_saved,
         agrees = db_integer_at(part, P_IS_FRESH) &&
                  (d->reason == REASON_TIME_LIMIT ? !is_any(part, P_VERDICT, "unknown")
                                                  : is_any(part, P_VERDICT, "zombie")),
         is_ready = llabs(d->now_ms - db_integer_at(part, P_READY)) <=
                    2 * sites_rest_ms(d->settings) + SLACK_MS;
    if (db_integer_at(part, P_STOPPED) || is_any(part, P_RUNG, "handed"))
        return SITES_READY;
    if (!agrees && !is_any(part, P_RUNG, "checkpoint|stopping"))
        return SITES_DISAGREE;
    return is_to_save ? (is_ready || is_any(part, P_RUNG, "checkpoint") ? SITES_READY : SITES_AGREE)
           : is_ready && db_integer_at(part, P_IS_SAVED) ? SITES_READY
                                                         : SITES_AGREE;
}

/* The parts go by their key, so that one which is not joined to the whole yet has its say too. */
enum sites sites_ask(struct ladder *l, const struct climb *c, const struct dossier *d)
{
    if (!c->whole)
        return SITES_NO_OTHER;
    if (!are_in_sight(l, c, d->now_ms))
        return SITES_UNSEEN;
    enum sites least = d->reason == REASON_SPARE_REPLICAS ? SITES_DISAGREE : SITES_READY;
    struct db_rows *parts = db_query(
        l->db,
        "SELECT s.fresh_until_ms >= $2, p.verdict, EXISTS (SELECT 1 FROM actions WHERE workload = "
        "p.id AND rung = 'stopped' AND is_partial = 0 AND (p.verdict NOT IN ('working', 'starved') "
        "OR p.until_ms <= stopped_ms)), a.rung, a.checkpoints = 0 OR a.is_saved = 1, CASE WHEN "
        "a.rung = 'stopping' THEN a.rung_ms WHEN a.guard = '" GUARD_SITES_READY
        "' THEN a.ready_ms END FROM workloads p JOIN streams s ON s.id = p.stream LEFT JOIN "
        "actions a ON a.workload = p.id AND a.reason = $3 AND a.rung NOT IN ('ended', 'stopped') "
        "WHERE p.key = (SELECT key FROM workloads WHERE id = $1) AND p.id <> $1 AND p.live + 0 = 1 "
        "AND p.whole_id IS NOT NULL",
        DB_VALUES(db_integer(c->workload), db_integer(d->now_ms),
                  db_text(reason_names[d->reason])));
    while (db_next(parts)) {
        enum sites own = hear(parts, c, d);
        least = MIN(least, own);
    }
    return least;
}
