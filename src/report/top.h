/* top.h - one look at GPUs and who holds them, as a table or as JSON. */
#ifndef GPUREAP_REPORT_TOP_H
#define GPUREAP_REPORT_TOP_H

#include "base/map.h"
#include "report/page.h"

/* One holder of one device, or a device that nobody holds. What is not known is NULL, NaN,
 * TIME_NONE or UNPRICED. */
struct top_row {
    const char *host, *gpu, *model;
    double util_pct, memory_mib, total_mib, watts;
    const char *holder, *user;
    const char *verdict, *cause;
    int64_t since_ms;    /* Of the verdict. */
    int64_t cost, waste; /* Of the whole workload so far, in millionths. */
    bool is_repeat;      /* An earlier row has the same workload. */
};

/* All zeros is empty. Its text is its own, from top_keep. */
struct top {
    const char *source, *currency;
    int64_t now_ms;
    ARRAY(struct top_row) rows;
    string_list troubles, notes;
    struct map strings, workloads;
};

const char *top_keep(struct top *t, const char *text);
struct top_row top_blank_row(void);
/* `workload` is a key for the row's holder, or NULL. */
void top_add(struct top *t, struct top_row row, const char *workload);
void top_release(struct top *t);

/* If the rows do not fit `most_lines`, those that waste come first. 0 is no limit. */
void top_draw(struct page *p, const struct top *t, size_t most_lines);
void top_write_json(FILE *file, const struct top *t);

#endif
