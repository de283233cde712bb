/* holders.h - the pods, jobs and processes that the tracks' labels name. */
#ifndef GPUREAP_ENGINE_HOLDERS_H
#define GPUREAP_ENGINE_HOLDERS_H

#include "engine/slicer.h"
#include "model/audit.h"

/* Text belongs to the audit. */
struct holder {
    struct workload workload; /* Its names, as a pattern for the audit's workload. */
    const char *unit, *uid, *account, *partition;
    bool is_system; /* It stands for the machine's own programs, and is no workload. */
};

struct holders {
    ARRAY(struct holder) list; /* By id. */
    struct map by_id, exporter_pods;
    struct buffer id;
};

/* `exporters` has the pods that earlier samples showed to be exporters. */
void holders_collect(struct holders *h, const track_list *tracks, const struct map *exporters,
                     struct audit *audit);
/* Its place in the list, or NO_HOLDER. */
uint32_t holders_find(struct holders *h, const struct track *t);
void holders_release(struct holders *h);

#endif
