/* news.h - what a workload's own journals say of one slot. */
#ifndef GPUREAP_JUDGE_NEWS_H
#define GPUREAP_JUDGE_NEWS_H

#include "judge/manner.h"
#include "model/training.h"

/* All zeros says nothing. */
struct news {
    bool stepped;       /* A step passed its previous high. */
    bool transferring;  /* On disk or network. */
    bool is_stepping;   /* Steps come about as often as they used to. */
    bool is_stepless;   /* None came, and one would have shown. */
    bool has_stopped;   /* For far longer than is usual, before its end. */
    int64_t timeout_ms; /* Of a collective that no step has followed; or 0. */
    struct ruling ruling;
};

/* A ruling takes the word of every journal that is in sight. */
struct news news_find(struct training *const *trainings, size_t count, struct span slot,
                      const struct class_policy *policy);

int64_t news_longest_gap_ms(const struct journal *j);
bool news_is_finished(const struct journal *j);

#endif
