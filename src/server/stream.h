/* stream.h - one cluster's telemetry, or one tenant's own, judged on a thread of its own.
 *
 * Sources put samples in its head, and say how far their own time has come. Whatever lies more than
 * the lateness behind the furthest of them is judged and committed, as one window.
 *
 * Every instance knows every stream, but only its leader has its head, inbox and thread. Another
 * thread must enter it to use them. */
#ifndef GPUREAP_SERVER_STREAM_H
#define GPUREAP_SERVER_STREAM_H

#include <pthread.h>

#include "base/worker.h"
#include "ledger/inbox.h"
#include "ledger/streams.h"
#include "model/setup.h"
#include "telemetry/head.h"

enum lead { LEAD_NONE, LEAD_COMING, LEAD_HELD, LEAD_PARTING };

struct stream {
    struct service *service;
    int64_t id;
    char *cluster, *tenant; /* Empty for none. */

    pthread_mutex_t changing; /* Held while it is taken up or put down. */
    _Atomic enum lead lead;
    atomic_int users;
    atomic_int_least64_t term;
    struct head *head;
    struct inbox *inbox;
    struct worker *worker;
    atomic_bool cannot_commit, cannot_append;
    atomic_int_least64_t gpu_heard_ms; /* By the monotonic clock; of scrapes and senders. */

    pthread_mutex_t lock; /* For this group. */
    int64_t reach_ms;     /* The furthest that a source has come. */
    int64_t pushed_ms;    /* The latest sample from a sender, whose others may be on their way. */
    span_list partly_read;
    struct setup *rules_of; /* The setup that the head's series were read by. */
    uint64_t leases_hash;   /* Of those of its leases that admitted them. */

    pthread_mutex_t
        judging; /* For these two, and the inbox. Its own thread may read the time freely. */
    struct db *db;
    int64_t judged_until_ms; /* TIME_NONE before its first window. */

    /* Its own thread's. */
    int64_t counted_until_ms; /* Its GPUs, by another stream; 0 until that is asked. */
    struct {
        int64_t pushed_ms, at_ms;
    } noticed;
    int64_t opened_ms, next_window_ms, rest_ms; /* The first two by the monotonic clock. */
    int64_t loaded_ms;
    int history_failures;
    struct error failure;
    struct map warned;
};

struct stream *stream_create(struct service *service, int64_t id, const char *cluster,
                             const char *tenant);
void stream_destroy(struct stream *s);
/* "east", "acme/east" or "default". */
struct error stream_name(const struct stream *s);

/* Reads its state back, and an inbox that is in the folder. Unload it also after a failure. */
int stream_load(struct stream *s, int64_t term, struct error *err);
/* Stops its thread too. */
void stream_unload(struct stream *s);

/* False unless this instance leads it. If true, that stays so until it is left. */
bool stream_enter(struct stream *s);
void stream_leave(struct stream *s);
/* Lets nobody else enter. */
void stream_part(struct stream *s);

/* Reads what former leaders and other instances have left in its inbox. Hold `judging`. */
int stream_collect(struct stream *s, struct error *err);
/* Takes a sender's remote write, or relays it to the leader, and returns the HTTP status, as
 * service_receive does. It need not have been entered. */
int stream_receive(struct stream *s, struct text body, struct error *err);
/* Takes a scrape, whose own clock says how far it has come, and returns such a status. */
int stream_take(struct stream *s, struct text body, struct head_tally *tally, struct error *err);
/* Says that a source has given all that it has up to that time. */
void stream_reach(struct stream *s, int64_t time_ms);
/* For time whose GPUs were read, but not its requests or pods. */
void stream_doubt(struct stream *s, const span_list *partly_read);

/* Its thread's job. */
worker_job stream_pace;

#endif
