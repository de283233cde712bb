/* slurm_record.h - one job, node, event or reservation as text, whichever form it came in. */
#ifndef GPUREAP_SCHEDULER_SLURM_RECORD_H
#define GPUREAP_SCHEDULER_SLURM_RECORD_H

#include "base/zone.h"

enum slurm_field {
    SLURM_OTHER,
    /* Text that users choose, and so may hold anything. */
    SLURM_NAME,
    SLURM_COMMENT,
    SLURM_SUBMIT_LINE,
    SLURM_FOLDER,
    SLURM_OUTPUT,
    SLURM_ERRORS,
    SLURM_FREE_TEXT, /* Of no use to us, as a command. */
    SLURM_LAST_FREE = SLURM_FREE_TEXT,

    SLURM_ID,
    SLURM_RAW_ID,
    SLURM_ARRAY_ID,
    SLURM_TASK_ID,
    SLURM_LEADER_ID,
    SLURM_CLUSTER,
    SLURM_USER,
    SLURM_ACCOUNT,
    SLURM_GROUPS,
    SLURM_PARTITION,
    SLURM_WCKEY,
    SLURM_BATCH_FLAG,
    SLURM_RESTARTS,
    SLURM_SLUID,
    SLURM_STATE,
    SLURM_REASON,
    SLURM_FLAGS,
    SLURM_SUBMIT,
    SLURM_ELIGIBLE,
    SLURM_START,
    SLURM_END,
    SLURM_ELAPSED,
    SLURM_HOSTS,
    SLURM_NODES, /* A job's number of nodes; a reservation's list of them. */
    SLURM_TASKS,
    SLURM_TRES,
    SLURM_REQUESTED_TRES,
    SLURM_JOB_GRES,
    SLURM_PER_JOB,
    SLURM_PER_NODE, /* Also a node's own GRES. */
    SLURM_PER_TASK,
    SLURM_PER_SOCKET,
    SLURM_NODE_NAME,
    SLURM_HOST_NAME,
    SLURM_CPUS,
    SLURM_USABLE_CPUS,
    SLURM_CORE_IDS,
    SLURM_GRES_USED,
    SLURM_FIELD_COUNT
};

/* What a job has on each of some hosts: "gpu:h100:2(IDX:0-1)". */
struct slurm_detail {
    struct text hosts, gres;
};

enum slurm_record_kind { SLURM_JOB, SLURM_NODE, SLURM_EVENT, SLURM_RESERVATION };

struct slurm_record {
    enum slurm_record_kind kind;
    struct text field[SLURM_FIELD_COUNT]; /* Empty where Slurm wrote "(null)" or the like. */
    const struct slurm_detail *details;
    size_t detail_count;
    bool from_controller; /* Not from accounting. */
    bool tells_requests;  /* Its form has every way of asking for GPUs, so that none means none. */
    bool tells_eligible;  /* Its form has the time at which a job became eligible. */
    bool is_cut;          /* A narrow column lost part of it. */
    int64_t line;
};

/* The field that a column's heading or one of scontrol's keys stands for. */
enum slurm_field slurm_field_named(struct text name);
static inline bool slurm_field_is_free(enum slurm_field field)
{
    return field != SLURM_OTHER && field <= SLURM_LAST_FREE;
}

/* The first value given for a field stands. */
void slurm_record_set(struct slurm_record *record, enum slurm_field field, struct text value);

enum slurm_state { SLURM_NO_STATE, SLURM_PENDING, SLURM_RUNNING, SLURM_ENDED };

enum slurm_state slurm_state_of(struct text state);
/* Whether a list such as "IDLE+DRAIN" has one of the words, which are parted by '|'. */
bool slurm_list_has(struct text list, const char *words);

/* "12", "12_3", "12_[4-9%2]" or "12+1", and perhaps a step: ".0", ".batch". */
bool slurm_is_job_id(struct text id);
bool slurm_is_unset(struct text value);
/* Gives TIME_NONE for "Unknown" and the like. False for what is no time. A wall time that comes
 * twice is the first, unless that is before `earliest_ms`. */
bool slurm_parse_time(struct text t, const struct zone *zone, int64_t earliest_ms, int64_t *out_ms);
/* "2-03:00:00", "4:59", or seconds. */
bool slurm_parse_duration(struct text t, int64_t *out_ms);
/* 0 for anything but a number of a sane size. */
int slurm_parse_count(struct text t);

#endif
