/* top_sources.h - what fills the view of "gpureap top": this machine, or a service. */
#ifndef GPUREAP_CLI_TOP_SOURCES_H
#define GPUREAP_CLI_TOP_SOURCES_H

#include "cli/remote.h"
#include "cli/watch.h"
#include "report/top.h"

/* Set the watch's auditing and the monitor, and leave the rest zero. */
struct top_local {
    struct watch watch;
    struct monitor *monitor;
    struct audit audit;
    struct map spells; /* By workload: its verdict, and since when. */
    int64_t began_ms;
};

/* The view starts as zeros. */
int top_local_fill(struct top_local *l, struct top *view, struct error *err);
void top_local_release(struct top_local *l);

/* `host` may be NULL for all. */
int top_remote_fill(struct remote *r, const char *host, struct top *view, struct error *err);

#endif
