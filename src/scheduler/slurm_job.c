/* Turns a job's record into a claim for its run, and a wait for its time in the queue. */
#include "base/hostlist.h"
#include "scheduler/slurm_output.h"
#include "scheduler/slurm_reading.h"

/* How far the controller's clock may be from ours. */
#define CLOCK_SLACK_MS (5 * MINUTE_MS)

struct job {
    const struct slurm_record *record;
    const struct text *field;
    struct text id, raw_id, step, hosts, reason;
    enum slurm_state state;
    int64_t submit_ms, eligible_ms, start_ms, end_ms, limit_ms;
    bool started;
    struct slurm_gpus gpus;
    bool is_doubtful; /* The GPUs are a guess that holds only where TRES leaves them out. */
};

static const char *read_ids(struct job *job)
{
    struct text id = job->field[SLURM_ID], raw = job->field[SLURM_RAW_ID];
    /* squeue heads both "JOBID". */
    if (!id.length || (text_all_digits(id) && raw.length && !text_all_digits(raw))) {
        raw = id;
        id = job->field[SLURM_RAW_ID];
    }
    if (!slurm_is_job_id(id) || (raw.length && !slurm_is_job_id(raw)))
        return "the job id cannot be read";
    job->id = text_cut(&id, '.');
    job->step = id;
    job->raw_id = raw.length ? text_cut(&raw, '.') : job->id;
    return NULL;
}

static const char *read_times(const struct slurm_reading *r, struct job *job)
{
    const struct text *f = job->field;
    int64_t elapsed_ms;
    if (!slurm_parse_time(f[SLURM_SUBMIT], r->zone, TIME_NONE, &job->submit_ms) ||
        !slurm_parse_time(f[SLURM_ELIGIBLE], r->zone, job->submit_ms, &job->eligible_ms) ||
        !slurm_parse_time(f[SLURM_START], r->zone, job->submit_ms, &job->start_ms) ||
        !slurm_parse_time(f[SLURM_END], r->zone, job->start_ms, &job->end_ms))
        return SLURM_BAD_TIME;
    job->state = slurm_state_of(f[SLURM_STATE]);
    if (!job->state && f[SLURM_STATE].length)
        return "the job's state is none that Slurm has";
    /* The controller gives the time limit as a running job's end. */
    if (!job->state)
        job->state =
            job->start_ms == TIME_NONE || (job->record->from_controller && !job->hosts.length)
                ? SLURM_PENDING
            : job->end_ms == TIME_NONE || job->record->from_controller ? SLURM_RUNNING
                                                                       : SLURM_ENDED;
    /* The time for which a job is suspended does not count towards its limit. */
    if (job->state == SLURM_RUNNING && job->record->from_controller &&
        job->end_ms > job->start_ms && !slurm_list_has(f[SLURM_STATE], "SUSPENDED|S"))
        job->limit_ms = job->end_ms;
    if (job->state != SLURM_ENDED)
        job->end_ms = TIME_NEVER;
    else if (job->end_ms == TIME_NONE && job->start_ms != TIME_NONE &&
             slurm_parse_duration(f[SLURM_ELAPSED], &elapsed_ms))
        job->end_ms = job->start_ms + elapsed_ms;
    /* A job that is cancelled in the queue is given a start, at its end. */
    job->started = job->state != SLURM_PENDING && job->start_ms != TIME_NONE &&
                   (job->hosts.length || job->start_ms < job->end_ms);
    if (!job->started &&
        (job->state == SLURM_RUNNING || (job->state == SLURM_ENDED && job->hosts.length)))
        return "the job has no start time";
    return job->started && job->end_ms < job->start_ms ? "the job has no end after its start"
                                                       : NULL;
}

static int count_nodes(const struct job *job)
{
    struct text nodes = job->field[SLURM_NODES];
    int count = slurm_parse_count(text_cut(&nodes, '-'));
    if (!count)
        count = slurm_parse_count(slurm_tres_value(job->field[SLURM_TRES], "node"));
    count = count ? count : hostlist_count(job->hosts);
    return MAX(count, 0);
}

/* What was allocated comes before what was asked for. */
static void count_gpus(struct slurm_reading *r, struct job *job)
{
    int nodes = count_nodes(job), tasks = slurm_parse_count(job->field[SLURM_TASKS]);
    const struct {
        enum slurm_field field;
        int factor;
    } sources[] = {{SLURM_TRES, 1},      {SLURM_JOB_GRES, 1},     {SLURM_REQUESTED_TRES, 1},
                   {SLURM_PER_JOB, 1},   {SLURM_PER_NODE, nodes}, {SLURM_PER_TASK, tasks},
                   {SLURM_PER_SOCKET, 0}};
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(sources) && !job->gpus.total; i++) {
        enum slurm_field field = sources[i].field;
        job->gpus = slurm_gpus_times(slurm_gpus_parse(job->field[field]), sources[i].factor);
        any |= job->gpus.uncounted;
        r->accounts_gpus |=
            field == SLURM_TRES && slurm_tres_value(job->field[field], "gres/gpu").length;
    }
    job->gpus.uncounted = any || (job->record->is_cut && !job->gpus.total);
    if (slurm_gpus_any(&job->gpus))
        return;
    if (job->record->tells_requests && !r->manages_no_gpus)
        return;
    job->is_doubtful = true;
    /* The components of a heterogeneous job share one command line. */
    if (!text_has(job->id, "+") && !slurm_parse_count(job->field[SLURM_LEADER_ID]))
        job->gpus = slurm_gpus_of_command(job->field[SLURM_SUBMIT_LINE], nodes, tasks);
    job->gpus.uncounted |= !job->gpus.total;
}

static const char *keep_name(struct roster *roster, const struct job *job)
{
    struct text id = job->id, leader = job->field[SLURM_LEADER_ID];
    struct text array = job->field[SLURM_ARRAY_ID], task = job->field[SLURM_TASK_ID];
    if (text_all_digits(leader) && !text_is(leader, "0"))
        return roster_keep(roster, leader);
    if (!text_all_digits(id) || !task.length || !text_all_digits(array) || text_is(array, "0"))
        return roster_keep(roster, text_cut(&id, '+'));
    struct buffer name = {0};
    buffer_format(&name, text_all_digits(task) ? "%.*s_%.*s" : "%.*s_[%.*s]", TEXT_ARG(array),
                  TEXT_ARG(task));
    const char *kept = roster_keep(roster, text_of(buffer_string(&name)));
    buffer_release(&name);
    return kept;
}

/* scontrol writes "ada(1001)". */
static const char *keep_user(struct roster *roster, const struct job *job)
{
    struct text user = job->field[SLURM_USER];
    return roster_keep(roster, text_cut(&user, '('));
}

static struct text file_name(struct text path)
{
    while (text_has(path, "/"))
        text_cut(&path, '/');
    return path;
}

static bool is_interactive(const struct job *job)
{
    struct text name = job->field[SLURM_NAME], command = job->field[SLURM_SUBMIT_LINE];
    struct text program = file_name(text_word(&command));
    return text_is_any(job->field[SLURM_BATCH_FLAG], "0|false") || text_is(program, "salloc") ||
           (text_is(program, "srun") && text_has(command, " --pty")) ||
           text_is_any(name, "bash|sh|zsh|tcsh|csh|fish|interactive|sinteractive|salloc") ||
           text_has(name, "sys/dashboard") || text_starts(name, "ondemand/") ||
           text_starts(name, "OOD ") || text_starts(name, "spawner-jupyterhub");
}

/* Gives false if a host list cannot be read. */
static bool place_by_detail(struct slurm_reading *r, const struct job *job, struct claim *claim)
{
    for (size_t i = 0; i < job->record->detail_count; i++) {
        const struct slurm_detail *detail = &job->record->details[i];
        struct slurm_gpus gpus = slurm_gpus_parse(detail->gres);
        if (slurm_gpus_any(&gpus) && slurm_place(r, claim, detail->hosts, &gpus, true) < 0)
            return false;
    }
    return true;
}

static bool place(struct slurm_reading *r, const struct job *job, struct claim *claim)
{
    if (!place_by_detail(r, job, claim))
        return false;
    if (claim->placements.count || !slurm_gpus_any(&job->gpus))
        return true;
    /* The detail is emptied when a job ends. Before then, an empty one casts doubt on the count. */
    bool is_denied = job->record->detail_count && job->state == SLURM_RUNNING;
    int hosts =
        slurm_place(r, claim, job->hosts, is_denied ? &(struct slurm_gpus){0} : &job->gpus, false);
    /* A completing job lists only the nodes that it has not yet left. */
    for (size_t i = 0; hosts < count_nodes(job) && i < claim->placements.count; i++)
        claim->placements.items[i].count = 0;
    return hosts >= 0;
}

static struct claim describe(struct slurm_reading *r, const struct job *job)
{
    struct roster *roster = r->roster;
    struct text wckey = job->field[SLURM_WCKEY];
    struct claim claim = {
        .kind = CLAIM_JOB,
        .cluster = slurm_cluster_of(r, job->record),
        .unit = roster_keep(roster, job->raw_id),
        .name = keep_name(roster, job),
        .user = keep_user(roster, job),
        .account = roster_keep(roster, job->field[SLURM_ACCOUNT]),
        .partition = roster_keep(roster, job->field[SLURM_PARTITION]),
        .title = job->step.length ? NULL : roster_keep(roster, job->field[SLURM_NAME]),
        .comment = roster_keep(roster, job->field[SLURM_COMMENT]),
        .interactive = job->step.length ? text_is(job->step, "interactive") : is_interactive(job),
        .time = {job->start_ms, job->end_ms},
        .is_live = r->asked_ms != 0,
        .limit_ms = job->limit_ms,
        .created_ms = MAX(job->submit_ms, 0),
    };
    slurm_find_output(roster, job->record, &claim);
    /* A star marks the user's default key. */
    wckey = text_after(wckey, text_starts(wckey, "*"));
    if (wckey.length)
        ARRAY_PUSH(claim.tags, (struct tag){roster_keep(roster, text_of("project")),
                                            roster_keep(roster, wckey)});
    return claim;
}

/* Steps stand in for a job whose own row is missing: from first to last, as large as the largest.
 */
static void add_step(struct slurm_reading *r, const struct job *job, struct claim step)
{
    struct map_entry *entry = map_put(&r->latest_steps, job->raw_id);
    size_t *latest = entry->value;
    bool begins_run = text_is_any(job->step, "batch|extern|interactive");
    if (!latest || (begins_run && !span_overlaps(r->steps.items[*latest].time, step.time))) {
        latest = entry->value = latest ? latest : alloc_zeroed(1, sizeof *latest);
        *latest = r->steps.count;
        ARRAY_PUSH(r->steps, step);
        return;
    }
    struct claim *run = &r->steps.items[*latest];
    struct span time = {MIN(run->time.from_ms, step.time.from_ms),
                        MAX(run->time.to_ms, step.time.to_ms)};
    bool interactive = run->interactive || step.interactive;
    if (step.count > run->count) {
        claim_release(run);
        *run = step;
    } else {
        claim_release(&step);
    }
    run->time = time;
    run->interactive = interactive;
}

static const char *add_run(struct slurm_reading *r, const struct job *job)
{
    bool may_have_gpus = slurm_gpus_any(&job->gpus) && !(job->is_doubtful && r->accounts_gpus);
    if (!job->started || job->start_ms == job->end_ms ||
        (!may_have_gpus && !job->record->detail_count))
        return NULL;
    struct claim claim = describe(r, job);
    bool is_placed = place(r, job, &claim);
    if (!is_placed || (!may_have_gpus && !claim.count)) {
        claim_release(&claim);
        return is_placed ? NULL : SLURM_BAD_HOSTS;
    }
    if (job->step.length)
        add_step(r, job, claim);
    else if (job->is_doubtful && !(job->record->detail_count && claim.count))
        ARRAY_PUSH(r->doubtful_claims, claim);
    else
        roster_add_claim(r->roster, claim);
    return NULL;
}

static bool wants_resources(struct text reason)
{
    return !reason.length || text_is_any(reason, "None|Resources|Priority|Prolog") ||
           text_starts(reason, "ReqNodeNotAvail") || text_starts(reason, "Nodes required") ||
           text_has(reason, "GrpGRES");
}

static void add_wait(struct slurm_reading *r, const struct job *job)
{
    bool is_pending = job->state == SLURM_PENDING;
    int64_t from_ms = job->eligible_ms, to_ms = job->started ? job->start_ms : job->end_ms;
    if (!job->record->tells_eligible && is_pending && job->reason.length)
        from_ms = job->submit_ms;
    /* Accounting keeps the last other reason. These ones ended when the job became eligible. */
    bool was_let_go = !is_pending && (text_is_any(job->reason, "Dependency|BeginTime") ||
                                      (job->started && text_starts(job->reason, "JobHeld")));
    if (from_ms == TIME_NONE || from_ms >= to_ms || !job->gpus.total ||
        (!wants_resources(job->reason) && !was_let_go) ||
        slurm_list_has(job->field[SLURM_STATE], "REQUEUE_HOLD|RH|RESV_DEL_HOLD|RD|SPECIAL_EXIT|SE"))
        return;
    struct wait wait = {.cluster = slurm_cluster_of(r, job->record),
                        .name = keep_name(r->roster, job),
                        .tenant = roster_keep(r->roster, job->field[SLURM_ACCOUNT]),
                        .user = keep_user(r->roster, job),
                        .count = job->gpus.total,
                        .time = {from_ms, to_ms}};
    if (job->is_doubtful)
        ARRAY_PUSH(r->doubtful_waits, wait);
    else
        roster_add_wait(r->roster, wait);
}

/* Of jobs that have not ended, a live controller knows better than accounting. */
static bool is_overruled(struct slurm_reading *r, const struct job *job)
{
    if (!r->controller_is_complete || job->record->from_controller || job->state == SLURM_ENDED)
        return false;
    if (job->state == SLURM_PENDING)
        return true;
    struct map_entry *seen = map_put(&r->jobs_seen, job->raw_id);
    if (seen->value == r || job->start_ms >= r->asked_ms - CLOCK_SLACK_MS)
        return false;
    r->runaways += !seen->value;
    seen->value = &r->runaways;
    return true;
}

const char *slurm_take_job(struct slurm_reading *r, const struct slurm_record *record)
{
    struct job job = {.record = record,
                      .field = record->field,
                      .hosts = record->field[SLURM_HOSTS],
                      .reason = record->field[SLURM_REASON]};
    /* squeue can give a waiting job's reason in place of its nodes. */
    if (text_starts(job.hosts, "(")) {
        struct text reason = text_after(job.hosts, 1);
        job.reason = text_cut(&reason, ')');
        job.hosts = (struct text){0};
    }
    const char *damage = read_ids(&job);
    if (!damage && job.step.length && map_get(&r->jobs_seen, job.raw_id))
        return NULL;
    if (damage || (damage = read_times(r, &job)) || is_overruled(r, &job))
        return damage;
    count_gpus(r, &job);
    if (job.step.length)
        return job.gpus.total && !job.is_doubtful ? add_run(r, &job) : NULL;
    if ((damage = add_run(r, &job)))
        return damage;
    map_put(&r->jobs_seen, job.raw_id)->value = r;
    add_wait(r, &job);
    return NULL;
}
