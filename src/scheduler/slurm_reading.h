/* slurm_reading.h - one pass over a file or a live cluster, which turns records into the roster. */
#ifndef GPUREAP_SCHEDULER_SLURM_READING_H
#define GPUREAP_SCHEDULER_SLURM_READING_H

#include "model/input.h"
#include "model/roster.h"
#include "scheduler/slurm_gres.h"
#include "scheduler/slurm_record.h"

/* The tag by which a reservation tells its number of CPUs. */
#define SLURM_CPUS_TAG "slurm-reserved-cpus"

/* Over all the records of a reading. Each takes some 100 bytes. */
#define LIMIT_SLURM_PLACEMENTS 20000000

/* Set the first three and leave the rest zero. */
struct slurm_reading {
    struct roster *roster;
    const struct zone *zone;
    struct input_counts *counts;

    const char *cluster;         /* For records that name none. */
    const char *forced_cluster;  /* For all. */
    bool accounts_gpus;          /* TRES counts GPUs here, so a job with none in it had none. */
    bool manages_no_gpus;        /* No node has GPUs as GRES, so any job may have had some. */
    int64_t asked_ms;            /* When a live controller was asked; else 0. */
    bool controller_is_complete; /* It showed every job that had not ended. */
    int64_t runaways;            /* Jobs that only accounting believes to be running. */
    int undated_outages;
    struct map jobs_seen;
    int64_t hosts_placed;
    struct error refusal; /* Set once it is past a limit. No record is taken after that. */

    /* These wait for the end of the input, which may show them to be wrong. */
    ARRAY(struct claim) doubtful_claims, steps;
    ARRAY(struct wait) doubtful_waits;
    struct map latest_steps;
};

/* Counts the record as read or as damaged. */
void slurm_take(struct slurm_reading *r, const struct slurm_record *record);
void slurm_skip(struct slurm_reading *r, int64_t line, const char *why);
/* Adds what was held back, and releases the reading. Fails if it passed a limit. */
int slurm_reading_close(struct slurm_reading *r, struct error *err);

static inline bool slurm_is_refused(const struct slurm_reading *r)
{
    return r->refusal.text[0];
}

/* For slurm_take. Each gives the reason why the record is damaged, or NULL. */
const char *slurm_take_job(struct slurm_reading *r, const struct slurm_record *record);
const char *slurm_take_node(struct slurm_reading *r, const struct slurm_record *record);
const char *slurm_take_event(struct slurm_reading *r, const struct slurm_record *record);
const char *slurm_take_reservation(struct slurm_reading *r, const struct slurm_record *record);

/* From the roster. */
const char *slurm_cluster_of(struct slurm_reading *r, const struct slurm_record *record);
/* Places the GPUs on each host, or else spreads them over all, with counts if they divide evenly.
 * Gives the number of hosts, or -1 for a list that cannot be read. */
int slurm_place(struct slurm_reading *r, struct claim *claim, struct text hosts,
                const struct slurm_gpus *gpus, bool is_for_each_host);

#define SLURM_BAD_TIME "a time cannot be read; unset SLURM_TIME_FORMAT when saving"
#define SLURM_BAD_HOSTS "the node list cannot be read"

#endif
