/* receipt.h - how well one command used its GPUs, and what would help. */
#ifndef GPUREAP_REPORT_RECEIPT_H
#define GPUREAP_REPORT_RECEIPT_H

#include "report/page.h"

struct receipt {
    const char *command;
    int64_t ran_ms;
    const struct workload *workload; /* Of the page's audit; NULL if it was never on a GPU. */
    bool is_guessed;                 /* That the GPU processes were its own. */
    struct moments held, at_work;    /* Of each of its devices, in turn. */
    double most_mib, total_mib;      /* On any one device; NaN if not known. */
};

void receipt_write(struct page *p, const struct receipt *r);

#endif
