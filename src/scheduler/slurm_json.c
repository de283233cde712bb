#include "scheduler/slurm_json.h"

#include "base/hostlist.h"
#include "base/outline.h"

enum { LIST_NODES, LIST_JOBS, LIST_RESERVATIONS };
static const char *const list_keys[SLURM_LIST_COUNT] = {"nodes", "jobs", "reservations"};
static const enum slurm_record_kind list_kinds[] = {SLURM_NODE, SLURM_JOB, SLURM_RESERVATION};

struct member {
    enum slurm_field field;
    const char *path;
};

/* Where versions differ, the first path that has a value wins. */
static const struct member controller_job[] = {
    {SLURM_ID, "job_id"},
    {SLURM_ARRAY_ID, "array_job_id"},
    {SLURM_TASK_ID, "array_task_string"},
    {SLURM_TASK_ID, "array_task_id"},
    {SLURM_LEADER_ID, "het_job_id"},
    {SLURM_USER, "user_name"},
    {SLURM_USER, "user_id"},
    {SLURM_COMMENT, "comment"},
    {SLURM_WCKEY, "wckey"},
    {SLURM_FOLDER, "current_working_directory"},
    {SLURM_OUTPUT, "standard_output"},
    {SLURM_ERRORS, "standard_error"},
    {SLURM_BATCH_FLAG, "batch_flag"},
    {SLURM_RESTARTS, "restart_cnt"},
    {SLURM_SLUID, "step_id.sluid"},
    {SLURM_STATE, "job_state"},
    {SLURM_REASON, "state_reason"},
    {SLURM_SUBMIT, "submit_time"},
    {SLURM_ELIGIBLE, "eligible_time"},
    {SLURM_START, "start_time"},
    {SLURM_END, "end_time"},
    {SLURM_NODES, "node_count"},
    {SLURM_TASKS, "tasks"},
    {SLURM_TRES, "tres_alloc_str"},
    {SLURM_REQUESTED_TRES, "tres_req_str"},
    {SLURM_PER_JOB, "tres_per_job"},
    {SLURM_PER_NODE, "tres_per_node"},
    {SLURM_PER_TASK, "tres_per_task"},
    {SLURM_PER_SOCKET, "tres_per_socket"},
    {0},
};

static const struct member accounted_job[] = {
    {SLURM_ID, "job_id"},
    {SLURM_ARRAY_ID, "array.job_id"},
    {SLURM_TASK_ID, "array.task_id"},
    {SLURM_TASK_ID, "array.task"},
    {SLURM_LEADER_ID, "het.job_id"},
    {SLURM_USER, "user"},
    {SLURM_USER, "association.user"},
    {SLURM_COMMENT, "comment.job"},
    {SLURM_WCKEY, "wckey.wckey"},
    {SLURM_STATE, "state.current"},
    {SLURM_REASON, "state.reason"},
    {SLURM_SUBMIT, "time.submission"},
    {SLURM_ELIGIBLE, "time.eligible"},
    {SLURM_START, "time.start"},
    {SLURM_END, "time.end"},
    {SLURM_NODES, "allocation_nodes"},
    {SLURM_TRES, "tres.allocated"},
    {SLURM_REQUESTED_TRES, "tres.requested"},
    {SLURM_JOB_GRES, "used_gres"},
    {0},
};

static const struct member any_job[] = {
    {SLURM_NAME, "name"},
    {SLURM_CLUSTER, "cluster"},
    {SLURM_ACCOUNT, "account"},
    {SLURM_HOSTS, "nodes"},
    {SLURM_PARTITION, "partition"},
    {SLURM_SUBMIT_LINE, "submit_line"},
    {0},
};

static const struct member node[] = {
    {SLURM_NODE_NAME, "name"},
    {SLURM_HOST_NAME, "hostname"},
    {SLURM_CPUS, "cpus"},
    {SLURM_USABLE_CPUS, "effective_cpus"},
    {SLURM_PER_NODE, "gres"},
    {SLURM_GRES_USED, "gres_used"},
    {SLURM_STATE, "state"},
    {SLURM_FLAGS, "state_flags"},
    {SLURM_REASON, "reason"},
    {SLURM_START, "reason_changed_at"},
    {0},
};

static const struct member reservation[] = {
    {SLURM_NAME, "name"},
    {SLURM_NODES, "node_list"},
    {SLURM_START, "start_time"},
    {SLURM_END, "end_time"},
    {SLURM_FLAGS, "flags"},
    {SLURM_TRES, "tres"},
    {SLURM_USER, "users"},
    {SLURM_GROUPS, "groups"},
    {SLURM_ACCOUNT, "accounts"},
    {SLURM_PARTITION, "partition"},
    {0},
};

static bool has(struct text t, const char *part)
{
    return memmem(t.at, t.length, part, strlen(part)) != NULL;
}

bool slurm_json_recognises(struct text start)
{
    struct text t = text_trim(start);
    if (!text_starts(t, "{"))
        return false;
    text_cut(&t, '"');
    if (!text_is_any(text_cut(&t, '"'), "meta|errors|warnings|jobs|nodes|reservations|last_update|"
                                        "last_backfill"))
        return false;
    return has(start, "\"job_state\"") || has(start, "\"allocation_nodes\"") ||
           has(start, "\"gres_used\"") || has(start, "\"node_list\"") ||
           has(start, "\"data_parser\"") || (has(start, "\"Slurm\"") && has(start, "\"release\""));
}

/* A list as Slurm's text would have it: "IDLE,DRAIN", or "cpu=4,gres/gpu=2". */
static const char *join(yajl_val list, string_list *owned)
{
    struct buffer text = {0};
    for (size_t i = 0; i < tree_length(list); i++) {
        yajl_val item = tree_item(list, i);
        const char *type = tree_text_at(item, "type"), *name = tree_text_at(item, "name");
        const char *count = tree_text_at(item, "count");
        if (type && count)
            buffer_format(&text, "%s%s%s=%s,", type, name ? "/" : "", name ? name : "", count);
        else if (tree_text(item))
            buffer_format(&text, "%s,", tree_text(item));
    }
    text.length -= text.length > 0;
    ARRAY_PUSH(*owned, buffer_take(&text));
    return owned->items[owned->count - 1];
}

static const char *text_for(yajl_val value, string_list *owned)
{
    if (YAJL_IS_ARRAY(value))
        return join(value, owned);
    if (YAJL_IS_FALSE(value))
        return "false";
    if (!YAJL_IS_OBJECT(value))
        return tree_text(value);
    yajl_val set = tree_member(value, "set"), infinite = tree_member(value, "infinite");
    return YAJL_IS_FALSE(set) || YAJL_IS_TRUE(infinite) ? NULL : tree_text_at(value, "number");
}

static void fill(struct slurm_record *record, yajl_val item, const struct member *members,
                 string_list *owned)
{
    for (const struct member *m = members; m->path; m++)
        slurm_record_set(record, m->field, text_of(text_for(tree_at(item, m->path), owned)));
}

/* The GRES detail has an entry for each of the job's hosts, in order. If it has fewer, as when some
 * hosts have no GRES, there is no telling which is whose. */
static void take_with_details(struct slurm_reading *r, struct slurm_record *record, yajl_val gres)
{
    string_list hosts = {0};
    ARRAY(struct slurm_detail) details = {0};
    if (tree_length(gres) && hostlist_count(record->field[SLURM_HOSTS]) == (int)tree_length(gres) &&
        hostlist_expand(record->field[SLURM_HOSTS], &hosts, &(struct error){""}) == 0)
        for (size_t i = 0; i < hosts.count; i++)
            ARRAY_PUSH(details, (struct slurm_detail){text_of(hosts.items[i]),
                                                      text_of(tree_text(tree_item(gres, i)))});
    record->details = details.items;
    record->detail_count = details.count;
    slurm_take(r, record);
    free(details.items);
    string_list_release(&hosts);
}

static void read_item(struct slurm_reading *r, enum slurm_record_kind kind, yajl_val item, size_t i)
{
    string_list owned = {0};
    bool is_accounted = kind == SLURM_JOB && tree_member(item, "time");
    struct slurm_record record = {.kind = kind,
                                  .from_controller = !is_accounted,
                                  .tells_requests = !is_accounted,
                                  .tells_eligible = true,
                                  .line = (int64_t)i + 1};
    if (kind == SLURM_JOB) {
        fill(&record, item, is_accounted ? accounted_job : controller_job, &owned);
        fill(&record, item, any_job, &owned);
    } else {
        fill(&record, item, kind == SLURM_NODE ? node : reservation, &owned);
    }
    if (tree_length(tree_member(item, "core_specializations")))
        record.field[SLURM_CORE_IDS] = text_of("some");
    take_with_details(r, &record, tree_member(item, "gres_detail"));
    string_list_release(&owned);
}

/* A job's steps can be most of the document, and are not used. */
static yajl_val take_item(struct text *list, struct error *err)
{
    return outline_parse(outline_take_item(list), (const char *const[]){"steps"}, 1,
                         &(struct text){0}, err);
}

static int read_list(struct slurm_reading *r, enum slurm_record_kind kind, struct text list,
                     struct error *err)
{
    for (size_t i = 0; list.length && !slurm_is_refused(r); i++) {
        yajl_val item = take_item(&list, err);
        if (!item)
            return error_prefix(err, "record %zu", i + 1);
        read_item(r, kind, item, i);
        yajl_tree_free(item);
    }
    return 0;
}

int slurm_json_open(struct slurm_document *d, struct text json, struct error *err)
{
    d->root = outline_parse(json, list_keys, SLURM_LIST_COUNT, d->lists, err);
    return d->root ? 0 : -1;
}

/* Older versions name the cluster only in its jobs. */
const char *slurm_json_cluster(const struct slurm_document *d, struct roster *roster)
{
    struct text jobs = d->lists[LIST_JOBS];
    const char *name = tree_text_at(d->root, "meta.slurm.cluster");
    yajl_val first = name || !jobs.length ? NULL : take_item(&jobs, &(struct error){""});
    name = roster_keep(roster, text_of(name ? name : tree_text_at(first, "cluster")));
    yajl_tree_free(first);
    return name;
}

int slurm_json_read(struct slurm_reading *r, const struct slurm_document *d, struct error *err)
{
    yajl_val root = d->root;
    yajl_val failure = tree_item(tree_member(root, "errors"), 0);
    const char *why = tree_text_at(failure, "description"), *what = tree_text_at(failure, "error");
    /* Old versions report an empty list as an error. */
    if (failure && !text_has(text_of(why), "Nothing found"))
        return error_set(err, "Slurm reported an error: %.200s",
                         why    ? why
                         : what ? what
                                : "unnamed");
    if (!r->cluster)
        r->cluster = roster_keep(r->roster, text_of(tree_text_at(root, "meta.slurm.cluster")));
    bool found = false;
    for (size_t l = 0; l < SLURM_LIST_COUNT; l++) {
        if (!d->lists[l].at)
            continue;
        found = true;
        r->roster->knows_queue |= l == LIST_JOBS;
        if (read_list(r, list_kinds[l], d->lists[l], err) < 0)
            return -1;
    }
    return found ? 0 : error_set(err, "this JSON of Slurm's lists no jobs, nodes or reservations");
}
