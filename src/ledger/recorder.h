/* recorder.h - what the steps of recording a window share. */
#ifndef GPUREAP_LEDGER_RECORDER_H
#define GPUREAP_LEDGER_RECORDER_H

#include <math.h>

#include "base/pack.h"
#include "ledger/posting.h"
#include "ledger/record.h"

/* What the window adds to a workload's sums. */
struct workload_change {
    int64_t verdict_ms[VERDICT_COUNT], waste_opportunity;
    double held_gpus; /* At its end. */
};

struct recorded_episode {
    struct episode_key key;
    int64_t id;
    /* What the engine's sum lacks: devices that it no longer knows, and earlier prices. */
    struct amounts beyond;
};

struct recorder {
    struct db *db;
    const struct recording_job *job;
    const struct audit *audit;
    struct docket *docket;
    struct postings postings;
    struct unpacker before;
    struct packer after;

    int64_t *device_ids;                     /* By place in the audit. */
    struct workload_change *changes;         /* The same. */
    ARRAY(struct recorded_episode) episodes; /* By key. */
    struct buffer tenant, key;
    struct map accounts;
};

/* In this order: */
void record_devices(struct recorder *r);
void record_usage(struct recorder *r);
void record_whole_usage(struct recorder *r); /* In its place, for a whole audit. */
void record_draws(struct recorder *r);
void record_signals(struct recorder *r);
void record_holds(struct recorder *r);
void record_workloads(struct recorder *r);
/* The steps above write only the stream's own rows. These need the writers' turn: */
void record_wholes(struct recorder *r);
void record_findings(struct recorder *r);

/* After record_holds: the share of a GPU that the workload still has of the device. */
double recorder_held_share(const struct recorder *r, size_t workload, size_t device);

/* Shares are floats, whose sums are a little off. */
static inline double recorder_round_gpus(double gpus)
{
    return round(gpus * 1000) / 1000;
}

struct amounts recorder_price(struct recorder *r, const struct booking *b, struct usage usage,
                              struct span time);
/* With no episode yet. */
struct payer recorder_payer(struct recorder *r, const struct booking *b);
/* Adds to the workload's sums; or, with a sign of -1, takes from them. */
void recorder_count(struct recorder *r, uint32_t workload, int64_t verdict,
                    const struct amounts *amounts, int sign);
/* Call it in order of key. */
void recorder_add_episode(struct recorder *r, struct episode_key key, const struct payer *who,
                          struct span time);
/* Unknown and unheld time is final as soon as it is booked. */
void recorder_post_slotwise(struct recorder *r, const struct booking *b);

/* Borrowed until the next call; or NULL. `w` may be NULL. */
const char *recorder_tenant(struct recorder *r, const struct workload *w);
/* `w` is NULL for time that nobody held, and `tenant` for time that is billed to none. */
int64_t recorder_account(struct recorder *r, const struct workload *w, const char *tenant,
                         const struct device *d);
/* A hash of the values. A row keeps that of its indexed and slow-changing columns, which are then
 * written only when they change. */
int64_t recorder_stamp(const struct db_value *values, size_t count);

#endif
