#include "scheduler/slurm_record.h"

#include "base/alloc.h"
#include "base/date.h"
#include "base/number.h"

enum { MOST_COUNT = 10000000 };

/* Without case or punctuation, in which sacct, squeue and scontrol differ. */
static const char *const names[SLURM_FIELD_COUNT] = {
    [SLURM_NAME] = "jobname|name|reservationname",
    [SLURM_COMMENT] = "comment",
    [SLURM_SUBMIT_LINE] = "submitline",
    [SLURM_FOLDER] = "workdir",
    [SLURM_OUTPUT] = "stdout",
    [SLURM_ERRORS] = "stderr",
    [SLURM_FREE_TEXT] = "command|constraints|features|extra|admincomment|systemcomment",
    [SLURM_ID] = "jobid",
    [SLURM_RAW_ID] = "jobidraw",
    [SLURM_ARRAY_ID] = "arrayjobid",
    [SLURM_TASK_ID] = "arraytaskid",
    [SLURM_LEADER_ID] = "hetjobid|packjobid",
    [SLURM_CLUSTER] = "cluster",
    [SLURM_USER] = "user|userid|username|users",
    [SLURM_ACCOUNT] = "account|accounts",
    [SLURM_GROUPS] = "groups",
    [SLURM_PARTITION] = "partition|partitionname",
    [SLURM_WCKEY] = "wckey",
    [SLURM_BATCH_FLAG] = "batchflag",
    [SLURM_RESTARTS] = "restarts",
    [SLURM_SLUID] = "sluid",
    [SLURM_STATE] = "state|st|jobstate",
    [SLURM_REASON] = "reason",
    [SLURM_FLAGS] = "flags",
    [SLURM_SUBMIT] = "submit|submittime",
    [SLURM_ELIGIBLE] = "eligible|eligibletime",
    [SLURM_START] = "start|starttime|timestart",
    [SLURM_END] = "end|endtime|timeend",
    [SLURM_ELAPSED] = "elapsed|elapsedraw|runtime|time",
    [SLURM_HOSTS] = "nodelist|nodelistreason",
    [SLURM_NODES] = "nodes|nnodes|numnodes|allocnodes",
    [SLURM_TASKS] = "tasks|ntasks|numtasks",
    [SLURM_TRES] = "tres|alloctres|tresalloc",
    [SLURM_REQUESTED_TRES] = "reqtres",
    [SLURM_JOB_GRES] = "jobgres|allocgres",
    [SLURM_PER_JOB] = "tresperjob",
    [SLURM_PER_NODE] = "trespernode|gres|reqgres",
    [SLURM_PER_TASK] = "trespertask",
    [SLURM_PER_SOCKET] = "trespersocket",
    [SLURM_NODE_NAME] = "nodename",
    [SLURM_HOST_NAME] = "nodehostname",
    [SLURM_CPUS] = "cputot",
    [SLURM_USABLE_CPUS] = "cpuefctv",
    [SLURM_CORE_IDS] = "coreids",
    [SLURM_GRES_USED] = "gresused",
};

enum slurm_field slurm_field_named(struct text name)
{
    char plain[24];
    size_t length = 0;
    for (size_t i = 0; i < name.length && length < sizeof plain; i++)
        if (is_letter(name.at[i]) || is_digit(name.at[i]))
            plain[length++] = name.at[i];
    for (enum slurm_field field = SLURM_NAME; length && field < SLURM_FIELD_COUNT; field++)
        if (text_is_any((struct text){plain, length}, names[field]))
            return field;
    return SLURM_OTHER;
}

bool slurm_is_unset(struct text value)
{
    return !value.length || text_is_any(value, "(null)|N/A|Unknown|None|None assigned");
}

void slurm_record_set(struct slurm_record *record, enum slurm_field field, struct text value)
{
    value = text_trim(value);
    bool is_word = slurm_field_is_free(field) || field == SLURM_USER || field == SLURM_ACCOUNT ||
                   field == SLURM_REASON;
    if (!record->field[field].length &&
        !(is_word ? text_is(value, "(null)") : slurm_is_unset(value)))
        record->field[field] = value;
}

bool slurm_list_has(struct text list, const char *words)
{
    for (size_t from = 0, to = 0; to <= list.length && list.length; to++) {
        if (to < list.length && (is_letter(list.at[to]) || list.at[to] == '_'))
            continue;
        if (to > from && text_is_any((struct text){list.at + from, to - from}, words))
            return true;
        from = to + 1;
    }
    return false;
}

enum slurm_state slurm_state_of(struct text state)
{
    if (slurm_list_has(state, "PENDING|PD|REQUEUE_HOLD|RH|REQUEUE_FED|RF|RESV_DEL_HOLD|RD|"
                              "SPECIAL_EXIT|SE|EXPEDITING|EXPEDITI"))
        return SLURM_PENDING;
    /* A suspended or stopped job keeps its GPUs. */
    if (slurm_list_has(state, "RUNNING|R|SUSPENDED|S|STOPPED|ST|CONFIGURING|CF|SIGNALING|SI"))
        return SLURM_RUNNING;
    /* The last few are as narrow columns cut them. */
    return slurm_list_has(state, "COMPLETED|CD|COMPLETING|CG|CANCELLED|CA|FAILED|F|TIMEOUT|TO|"
                                 "NODE_FAIL|NF|PREEMPTED|PR|REQUEUED|RQ|RESIZING|RS|BOOT_FAIL|BF|"
                                 "DEADLINE|DL|OUT_OF_MEMORY|OOM|REVOKED|RV|STAGE_OUT|SO|"
                                 "OUT_OF_ME|COMPLETI|COMPLETE|CANCELLE")
               ? SLURM_ENDED
               : SLURM_NO_STATE;
}

static bool take_digits(struct text *t)
{
    size_t length = 0;
    while (length < t->length && is_digit(t->at[length]))
        length++;
    *t = text_after(*t, length);
    return length > 0 && length <= 10;
}

bool slurm_is_job_id(struct text id)
{
    if (text_starts(id, "0") || !take_digits(&id))
        return false;
    if (text_starts(id, "_["))
        return true;
    if (text_starts(id, "_") || text_starts(id, "+")) {
        id = text_after(id, 1);
        if (!take_digits(&id))
            return false;
    }
    if (!text_starts(id, "."))
        return !id.length;
    id = text_after(id, 1);
    return text_is_any(id, "batch|extern|interactive") ||
           (take_digits(&id) && (!id.length || id.at[0] == '+'));
}

bool slurm_parse_time(struct text t, const struct zone *zone, int64_t earliest_ms, int64_t *out_ms)
{
    int64_t seconds;
    struct date date;
    *out_ms = TIME_NONE;
    if (slurm_is_unset(t) || text_is(t, "0"))
        return true;
    if (text_all_digits(t)) {
        if (t.length < 9 || !number_parse_whole(t, INT64_C(9999999999), &seconds))
            return false;
        /* The two highest 32-bit numbers are Slurm's "no value" and "infinite". */
        *out_ms = seconds >= UINT32_MAX - 1 ? TIME_NONE : seconds * SECOND_MS;
        return true;
    }
    if (!date_parse(t, DATE_ORDER_UNKNOWN, &date) || !date.has_day || !date.has_time ||
        date.needs_order)
        return false;
    struct zone_offsets offsets =
        date.zoned ? (struct zone_offsets){0} : zone_offsets_at(zone, date.ms);
    *out_ms = date.ms - offsets.first_ms;
    if (*out_ms < earliest_ms)
        *out_ms = date.ms - offsets.second_ms;
    return true;
}

bool slurm_parse_duration(struct text t, int64_t *out_ms)
{
    int64_t days = 0, seconds = 0, part;
    if (!t.length ||
        (memchr(t.at, '-', t.length) && !number_parse_whole(text_cut(&t, '-'), 9999, &days)))
        return false;
    for (int parts = 0; t.length; parts++) {
        if (parts == 3 || !number_parse_whole(text_cut(&t, ':'), INT32_MAX, &part))
            return false;
        seconds = seconds * 60 + part;
    }
    *out_ms = days * DAY_MS + seconds * SECOND_MS;
    return true;
}

int slurm_parse_count(struct text t)
{
    int64_t count;
    return number_parse_whole(t, MOST_COUNT, &count) ? (int)count : 0;
}
