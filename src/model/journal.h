/* journal.h - a job's own account of its progress, from its log or its metrics. */
#ifndef GPUREAP_MODEL_JOURNAL_H
#define GPUREAP_MODEL_JOURNAL_H

#include "base/span.h"
#include "model/shape.h"

/* One line of a log, or one scrape. Start from journal_blank_entry. */
struct entry {
    int64_t time_ms;
    int64_t step;  /* Over all epochs; -1 if not told. */
    bool has_loss; /* The training loss, which may be NaN or infinite. */
    bool skipped;  /* The optimiser passed this step over, as after an overflow. */
    double loss;
    double learning_rate, tokens_per_second; /* 0 if not told. */
};

/* A point of the loss curve: the mean of `count` neighbouring entries, at the last one's time. */
struct mark {
    int64_t time_ms;
    double step, loss;
    double learning_rate; /* The last one's; 0 if not told. */
    int count;
};

/* Losses in a row that were not finite. */
struct bad_run {
    struct span time; /* From the first to the last. */
    int64_t first_step;
    int count;
};

/* A collective that timed out. The rank is -1 if not told. */
struct timeout {
    int64_t time_ms;
    int rank;
};

enum { JOURNAL_MOST_MARKS = 512, JOURNAL_MOST_TIMEOUTS = 64 };
/* Steps this close together count as unbroken progress. */
#define JOURNAL_JOIN_MS (5 * MINUTE_MS)

/* Text is the roster's, and NULL if not known. A number that is not known is 0. */
struct journal {
    const char *source, *format; /* A path, "the log of pod a/b" or a metric; "Megatron". */
    /* Whose it is: a pod or a job, as a claim names it; else the workload that a user named, as
     * `explain` takes it; else, with neither, the only workload. */
    const char *cluster, *namespace, *unit, *workload;

    /* When a step would have shown. For a log: from its first entry until it was read. */
    span_list seen;
    /* When it read or wrote over 1 MB a second, or showed the agent another sign of life. */
    span_list transferring;
    bool times_estimated;
    /* Even the last entry's time is a guess, so none is a sign of life. Set it before adding. */
    bool times_doubtful;
    bool finished; /* It said that training is over. */
    int64_t total_steps;
    bool tokens_are_per_gpu;
    double tflops_per_gpu, mfu_pct; /* As the job itself reckons them, lately. */
    struct shape shape;
    double sequence;

    /* Kept by journal_add. */
    span_list advancing;      /* When steps passed their previous high. */
    span_list moving;         /* When steps changed at all, as they do after a restart too. */
    ARRAY(struct mark) marks; /* By step. A restart drops those that it goes back over. */
    ARRAY(struct bad_run) bad_runs;
    ARRAY(struct timeout) timeouts;
    size_t entries;
    struct entry last; /* The latest of each figure. */
    int64_t first_ms, high_step;
    double high_learning_rate;
    double tokens_per_second; /* The mean of the latest entries. */
    int stride, token_entries;
    bool has_loss; /* At any step. */
    bool in_bad_run;
};

typedef ARRAY(struct journal *) journal_list;

static inline struct entry journal_blank_entry(int64_t time_ms)
{
    return (struct entry){.time_ms = time_ms, .step = -1};
}

/* Adds an empty one to the list, which owns it. */
struct journal *journals_add(journal_list *list);
void journals_release(journal_list *list);

/* Entries and timeouts each come in time order. The curve takes fixed room. */
void journal_add(struct journal *j, const struct entry *e);
void journal_add_timeout(struct journal *j, struct timeout t);

#endif
