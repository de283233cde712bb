/* board.h - the health of each source, for the routes to show and the log to follow. Thread-safe.
 */
#ifndef GPUREAP_SERVER_BOARD_H
#define GPUREAP_SERVER_BOARD_H

#include <pthread.h>

#include "base/map.h"
#include "server/service.h"
#include "telemetry/head.h"

/* Initialise the lock, and leave the rest zero. */
struct board {
    pthread_mutex_t lock;
    struct map by_name;
};

/* Names that do not apply are NULL. */
struct source_news {
    const char *kind, *name, *cluster, *tenant;
    bool is_up;
    const char *problem;
    const struct head_tally *tally;
    int64_t heard_ms;   /* For one that is up; 0 for now. */
    int64_t expires_ms; /* When it is down if nothing more is heard; 0 for never. */
};

void board_post(struct board *b, const struct source_news *news);
/* For a source that the configuration no longer names. */
void board_remove(struct board *b, const struct source_news *source);
/* For a stream that has gone to another instance. */
void board_forget(struct board *b, const char *cluster, const char *tenant);
/* By kind and name. The caller frees the items. */
source_health_list board_read(struct board *b);

/* For other instances to read. The caller releases it. */
struct buffer board_pack(struct board *b);
void board_unpack(const struct buffer *packed, source_health_list *into);
/* Sorts them, and keeps one of each: a scheduler may be followed by several instances. */
void board_tidy(source_health_list *all);

void board_release(struct board *b);

#endif
