/* slurm_json.h - reads the JSON of slurmrestd, and of sacct, squeue and scontrol with --json. */
#ifndef GPUREAP_SCHEDULER_SLURM_JSON_H
#define GPUREAP_SCHEDULER_SLURM_JSON_H

#include "base/tree.h"
#include "scheduler/slurm_reading.h"

enum { SLURM_LIST_COUNT = 3 };

/* Its records stay text, and become trees one at a time. */
struct slurm_document {
    yajl_val root; /* Its lists are empty. The caller frees it. */
    struct text lists[SLURM_LIST_COUNT];
};

bool slurm_json_recognises(struct text start);
/* Borrows the text. After a failure the root is NULL. */
int slurm_json_open(struct slurm_document *d, struct text json, struct error *err);
/* From the roster; NULL if the document names none. */
const char *slurm_json_cluster(const struct slurm_document *d, struct roster *roster);
/* Fails if the document reports an error, or lists nothing that we read. A damaged record's "line"
 * is its place in the list. */
int slurm_json_read(struct slurm_reading *r, const struct slurm_document *d, struct error *err);

#endif
