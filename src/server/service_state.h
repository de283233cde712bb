/* service_state.h - the inside of the service, shared by its streams and sources. */
#ifndef GPUREAP_SERVER_SERVICE_STATE_H
#define GPUREAP_SERVER_SERVICE_STATE_H

#include "base/worker.h"
#include "server/board.h"
#include "server/lifetime.h"
#include "server/stream.h"

enum { LIMIT_STREAMS = 256, LIMIT_STREAMS_OF_TENANT = 16 };

struct service {
    struct service_options options;
    struct board board;
    atomic_int_least64_t next_id;      /* Unless the ledger is shared. */
    atomic_int_least64_t orders, news; /* As in struct instance. */
    atomic_bool has_chair;
    struct demo *demo; /* If it has a fleet to simulate. */

    pthread_mutex_t lock; /* For these four. Never held for long. */
    struct setup *setup;
    ARRAY(struct stream *) streams; /* None is ever removed. */
    instance_list instances;
    source_health_list others_sources;
    pthread_mutex_t opening; /* Held while a stream is added. */

    pthread_rwlock_t following; /* For the list. */
    ARRAY(struct followed *) followed;
    pthread_mutex_t refollowing; /* Held while that is brought up to date. */

    pthread_mutex_t arranging; /* For these two, and for a change of the setup. */
    ARRAY(struct feeder *) feeders;
    struct keeper *keeper;

    struct steward *steward;
    struct reclaimer *reclaimer; /* Any thread may wake it. */
};

/* Added if it is new. NULL past a limit or on a failure, with the HTTP status for that. */
struct stream *service_stream(struct service *s, const char *cluster, const char *tenant,
                              int *status, struct error *err);
/* NULL if this instance has not heard of it. */
struct stream *service_find_stream(struct service *s, int64_t id);
/* For one that another instance may have added. */
struct stream *service_know_stream(struct service *s, const struct post *post);
/* Keeps what the routes show of the crew. */
void service_note_crew(struct service *s, const struct crew *c);
/* Logs the cause, which may name our files, and tells the sender to try again. */
void service_refuse_for_now(const struct error *cause, struct error *err);

/* Whether this instance needs to know what tells of that cluster, which may be NULL. */
bool service_needs(struct service *s, const char *cluster);
/* Whether what tells of it is for the stream. It is for the stream of
 * that name; with none, for the nameless one; and with neither, for all of the operator's. */
bool service_routes_to(struct service *s, const char *cluster, const struct stream *stream);
/* Whether some other stream may get the same. */
bool service_has_several(struct service *s);

#endif
