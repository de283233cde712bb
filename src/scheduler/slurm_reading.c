#include "scheduler/slurm_reading.h"

#include "base/hostlist.h"

void slurm_skip(struct slurm_reading *r, int64_t line, const char *why)
{
    input_counts_skip(r->counts, (struct damage){line, why});
    input_counts_check(r->counts, &r->refusal);
}

void slurm_take(struct slurm_reading *r, const struct slurm_record *record)
{
    static const char *(*const takers[])(struct slurm_reading *, const struct slurm_record *) = {
        [SLURM_JOB] = slurm_take_job,
        [SLURM_NODE] = slurm_take_node,
        [SLURM_EVENT] = slurm_take_event,
        [SLURM_RESERVATION] = slurm_take_reservation,
    };
    if (slurm_is_refused(r))
        return;
    const char *damage = takers[record->kind](r, record);
    if (damage)
        slurm_skip(r, record->line, damage);
    else
        r->counts->rows++;
}

const char *slurm_cluster_of(struct slurm_reading *r, const struct slurm_record *record)
{
    struct text named = record->field[SLURM_CLUSTER];
    if (r->forced_cluster)
        return r->forced_cluster;
    return named.length ? roster_keep(r->roster, named) : r->cluster;
}

static bool is_host_list(struct text hosts)
{
    for (size_t i = 0; i < hosts.length; i++)
        if (!is_letter(hosts.at[i]) && !is_digit(hosts.at[i]) && !strchr("[],-_.", hosts.at[i]))
            return false;
    return true;
}

int slurm_place(struct slurm_reading *r, struct claim *claim, struct text hosts,
                const struct slurm_gpus *gpus, bool is_for_each_host)
{
    struct roster *roster = r->roster;
    string_list names = {0};
    int host_count = is_host_list(hosts) ? hostlist_count(hosts) : -1;
    if (host_count < 0 || claim->placements.count + (size_t)host_count > LIMIT_HOSTS)
        return -1;
    if ((r->hosts_placed += host_count) > LIMIT_SLURM_PLACEMENTS)
        return error_set(
            &r->refusal,
            "its jobs name more hosts in all than the limit of %d; take a shorter time",
            LIMIT_SLURM_PLACEMENTS);
    if (hostlist_expand(hosts, &names, &(struct error){""}) < 0) {
        string_list_release(&names);
        return -1;
    }
    int parts = is_for_each_host ? 1 : host_count;
    for (int h = 0; h < host_count; h++) {
        const char *host = roster_keep(roster, text_of(names.items[h]));
        /* Which host had which of several kinds is not recorded. */
        if (!gpus->kind_count || (gpus->kind_count > 1 && parts > 1)) {
            ARRAY_PUSH(claim->placements, (struct placement){.host = host});
            continue;
        }
        for (const struct slurm_gpu_kind *k = gpus->kinds; k < gpus->kinds + gpus->kind_count; k++)
            ARRAY_PUSH(claim->placements,
                       (struct placement){.host = host,
                                          .count = k->count % parts ? 0 : k->count / parts,
                                          .indices = parts == 1 ? k->indices : 0,
                                          .profile = roster_keep(roster, k->profile),
                                          .sharers = k->sharers});
    }
    int64_t added = (int64_t)gpus->total * (is_for_each_host ? host_count : 1);
    claim->count = (int)MIN(claim->count + added, INT32_MAX);
    string_list_release(&names);
    return host_count;
}

int slurm_reading_close(struct slurm_reading *r, struct error *err)
{
    for (size_t i = 0; i < r->doubtful_claims.count; i++) {
        if (r->accounts_gpus)
            claim_release(&r->doubtful_claims.items[i]);
        else
            roster_add_claim(r->roster, r->doubtful_claims.items[i]);
    }
    for (size_t i = 0; !r->accounts_gpus && i < r->doubtful_waits.count; i++)
        roster_add_wait(r->roster, r->doubtful_waits.items[i]);
    for (size_t i = 0; i < r->steps.count; i++) {
        struct claim *step = &r->steps.items[i];
        if (map_get(&r->jobs_seen, text_of(step->unit)))
            claim_release(step);
        else
            roster_add_claim(r->roster, *step);
    }
    if (r->undated_outages)
        string_list_format(&r->roster->warnings,
                           "Slurm does not say since when %d of its nodes have been out of "
                           "service, so they are not counted as unavailable",
                           r->undated_outages);
    free(r->doubtful_claims.items);
    free(r->doubtful_waits.items);
    free(r->steps.items);
    map_release(&r->jobs_seen, NULL);
    map_release(&r->latest_steps, free);
    return slurm_is_refused(r) ? error_set(err, "%s", r->refusal.text) : 0;
}
