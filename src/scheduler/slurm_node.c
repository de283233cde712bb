/* Nodes, their outages, and the reservations made of them. */
#include "scheduler/slurm_reading.h"

/* A reason ends as in "bad fan [root@2026-03-14T10:00:00]". Gives the time, and leaves the words.
 */
static struct text take_reason_time(struct text *reason)
{
    const char *mark = reason->length ? memrchr(reason->at, '[', reason->length) : NULL;
    if (!mark || reason->at[reason->length - 1] != ']')
        return (struct text){0};
    struct text stamp = text_between(mark, reason->at + reason->length - 1);
    if (!text_has(stamp, "@"))
        return (struct text){0};
    *reason = text_trim(text_between(reason->at, mark));
    while (text_has(stamp, "@"))
        text_cut(&stamp, '@');
    return stamp;
}

static bool has_later(const span_list *outages, int64_t time_ms)
{
    for (size_t i = 0; i < outages->count; i++)
        if (outages->items[i].from_ms > time_ms)
            return true;
    return false;
}

static void add_outage(const struct slurm_reading *r, struct node *node, struct span time,
                       const char *reason)
{
    if (reason && !has_later(&node->outages, time.from_ms) &&
        !has_later(&node->saved_outages, time.from_ms))
        node->reason = reason;
    if (time.to_ms == TIME_NEVER && !r->asked_ms)
        ARRAY_PUSH(node->saved_outages, time);
    else if (time.from_ms < time.to_ms)
        ARRAY_PUSH(node->outages, time);
    spans_tidy(&node->outages);
}

static void note_gpus(struct roster *roster, struct node *node, const struct slurm_record *record)
{
    struct slurm_gpus gpus = slurm_gpus_parse(record->field[SLURM_PER_NODE]);
    struct slurm_gpus used = slurm_gpus_parse(record->field[SLURM_GRES_USED]);
    bool has_slices = false;
    for (int i = 0; i < gpus.kind_count; i++)
        has_slices |= gpus.kinds[i].profile.length > 0;
    node->capacity = gpus.total;
    node->gpus = has_slices ? 0 : gpus.total;
    node->profile = gpus.kind_count == 1 ? roster_keep(roster, gpus.kinds[0].profile) : NULL;
    node->allocated = 0;
    for (int i = 0; !has_slices && i < used.kind_count; i++)
        node->allocated |= used.kinds[i].indices;
}

const char *slurm_take_node(struct slurm_reading *r, const struct slurm_record *record)
{
    const struct text *f = record->field;
    struct text reason = f[SLURM_REASON], stamp = take_reason_time(&reason);
    int64_t since_ms;
    if (!f[SLURM_NODE_NAME].length || !f[SLURM_STATE].length)
        return "the node has no name or no state";
    if (!slurm_parse_time(f[SLURM_START].length ? f[SLURM_START] : stamp, r->zone, TIME_NONE,
                          &since_ms))
        return SLURM_BAD_TIME;
    struct node *node = roster_node(r->roster, slurm_cluster_of(r, record),
                                    roster_keep(r->roster, f[SLURM_NODE_NAME]));
    const char *alias = roster_keep(r->roster, f[SLURM_HOST_NAME]);
    node->alias = alias == node->name ? NULL : alias;
    node->cpus = slurm_parse_count(f[f[SLURM_USABLE_CPUS].length ? SLURM_USABLE_CPUS : SLURM_CPUS]);
    note_gpus(r->roster, node, record);

    static const char out[] = "DOWN|DRAIN|DRAINED|DRAINING|FAIL|FAILING|INVALID_REG";
    if (!slurm_list_has(f[SLURM_STATE], out) && !slurm_list_has(f[SLURM_FLAGS], out))
        return NULL;
    if (since_ms != TIME_NONE || r->asked_ms)
        add_outage(r, node,
                   (struct span){since_ms == TIME_NONE ? r->asked_ms : since_ms, TIME_NEVER},
                   roster_keep(r->roster, reason));
    else
        r->undated_outages++;
    return NULL;
}

static bool read_span(const struct slurm_reading *r, const struct slurm_record *record,
                      struct span *time)
{
    if (!slurm_parse_time(record->field[SLURM_START], r->zone, TIME_NONE, &time->from_ms) ||
        !slurm_parse_time(record->field[SLURM_END], r->zone, time->from_ms, &time->to_ms))
        return false;
    time->to_ms = time->to_ms == TIME_NONE ? TIME_NEVER : time->to_ms;
    return time->from_ms != TIME_NONE;
}

/* Makes the time an outage of each host. */
static const char *take_out(struct slurm_reading *r, const struct slurm_record *record,
                            struct text hosts, struct span time, struct text reason)
{
    struct claim all = {0};
    int count = slurm_place(r, &all, hosts, &(struct slurm_gpus){0}, true);
    for (size_t i = 0; i < all.placements.count; i++) {
        struct node *node =
            roster_node(r->roster, slurm_cluster_of(r, record), all.placements.items[i].host);
        add_outage(r, node, time, roster_keep(r->roster, reason));
        if (record->kind == SLURM_EVENT && time.to_ms != TIME_NEVER)
            ARRAY_PUSH(node->ended_events, time);
    }
    claim_release(&all);
    return count < 0 ? SLURM_BAD_HOSTS : NULL;
}

/* Accounting records an event only while a node is out of service. One with no node is the
 * cluster's own. */
const char *slurm_take_event(struct slurm_reading *r, const struct slurm_record *record)
{
    struct span time;
    if (!read_span(r, record, &time))
        return SLURM_BAD_TIME;
    return take_out(r, record, record->field[SLURM_NODE_NAME], time, record->field[SLURM_REASON]);
}

/* The one name in a list of those let in, if there is just one. "-bob" keeps bob out. */
static const char *keep_only(struct roster *roster, struct text list)
{
    return text_has(list, ",") || text_starts(list, "-") ? NULL : roster_keep(roster, list);
}

static const char *add_reservation(struct slurm_reading *r, const struct slurm_record *record,
                                   struct text hosts, struct span time)
{
    const struct text *f = record->field;
    struct roster *roster = r->roster;
    struct slurm_gpus gpus = slurm_gpus_parse(f[SLURM_TRES]);
    struct text cpus = slurm_tres_value(f[SLURM_TRES], "cpu");
    if (!gpus.total && f[SLURM_CORE_IDS].length)
        return NULL;
    struct claim claim = {.kind = CLAIM_RESERVATION,
                          .cluster = slurm_cluster_of(r, record),
                          .unit = roster_keep(roster, f[SLURM_NAME]),
                          .name = roster_keep(roster, f[SLURM_NAME]),
                          .user = f[SLURM_GROUPS].length ? NULL : keep_only(roster, f[SLURM_USER]),
                          .account = keep_only(roster, f[SLURM_ACCOUNT]),
                          .partition = roster_keep(roster, f[SLURM_PARTITION]),
                          .comment = roster_keep(roster, f[SLURM_COMMENT]),
                          .is_live = r->asked_ms != 0,
                          .time = time,
                          .created_ms = time.from_ms};
    if (slurm_place(r, &claim, hosts, &gpus, false) < 0)
        return SLURM_BAD_HOSTS;
    for (size_t i = 0; i < claim.placements.count; i++)
        claim.placements.items[i].whole_host = !gpus.total;
    if (cpus.length)
        ARRAY_PUSH(claim.tags, (struct tag){roster_keep(roster, text_of(SLURM_CPUS_TAG)),
                                            roster_keep(roster, cpus)});
    roster_add_claim(roster, claim);
    return NULL;
}

const char *slurm_take_reservation(struct slurm_reading *r, const struct slurm_record *record)
{
    const struct text *f = record->field;
    struct text hosts =
        f[f[SLURM_NODES].length || record->from_controller ? SLURM_NODES : SLURM_NODE_NAME];
    struct span time;
    if (!f[SLURM_NAME].length)
        return "the reservation has no name";
    if (!read_span(r, record, &time))
        return SLURM_BAD_TIME;
    /* A floating one is always about to start, and the others keep no particular node. */
    if (!hosts.length || time.from_ms >= time.to_ms ||
        slurm_list_has(f[SLURM_FLAGS], "TIME_FLOAT|ANY_NODES|LICENSE_ONLY"))
        return NULL;
    return slurm_list_has(f[SLURM_FLAGS], "MAINT|MAINTENANCE")
               ? take_out(r, record, hosts, time, f[SLURM_NAME])
               : add_reservation(r, record, hosts, time);
}
