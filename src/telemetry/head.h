/* head.h - a stream's samples that wait to be judged, and the last few from before those, which
 * stand into the next window. Samples may come in any order, and more than once. Thread-safe. */
#ifndef GPUREAP_TELEMETRY_HEAD_H
#define GPUREAP_TELEMETRY_HEAD_H

#include "base/pack.h"
#include "base/span.h"
#include "model/chronicle.h"
#include "model/sample.h"

/* A sample further ahead of the clock than this is from a clock that is wrong. */
#define HEAD_MOST_AHEAD_MS (10 * MINUTE_MS)
#define LIMIT_HEAD_BYTES (INT64_C(768) << 20)

struct head;
struct roster;

/* `cluster` is for series that name none, and may be empty. */
struct head *head_create(const char *cluster);
void head_destroy(struct head *h); /* Accepts NULL. */

/* What became of some samples. Start from head_tally(). */
struct head_tally {
    int64_t taken, late, dropped, refused;
    int64_t latest_ms, latest_gpu_ms; /* Of those taken. */
    struct error refusal;             /* The reason for the first that was refused. */
};

static inline struct head_tally head_tally(void)
{
    return (struct head_tally){.latest_ms = TIME_NONE, .latest_gpu_ms = TIME_NONE};
}

/* Why none was taken, if some were late or dropped; otherwise empty. */
const char *head_tally_problem(const struct head_tally *t);

struct head_rules {
    const struct settings *settings;
    int64_t now_ms;
    /* Optional. Asked once for each series of a GPU, until head_forget_series. */
    bool (*admits)(const void *context, const struct labels *labels);
    const void *context;
};

/* Takes a remote-write body. One that is malformed fails, and none of it is taken. */
int head_write(struct head *h, struct text body, const struct head_rules *rules,
               struct head_tally *tally, struct error *err);
/* For when the rules have changed. */
void head_forget_series(struct head *h);

/* Another way in, for one thread's readers. It adds to the tally, and borrows all three. */
struct sink *head_open_sink(struct head *h, const struct head_rules *rules,
                            struct head_tally *tally);
void head_close_sink(struct sink *sink);

struct head_status {
    int64_t closed_ms; /* Samples before this are late. TIME_NONE before the first window. */
    int64_t oldest_ms; /* Of the GPUs' samples that ever waited; or TIME_NEVER. */
    struct span noted; /* From the first to the last of the other samples that ever did. */
    size_t devices;    /* GPUs and slices. */
    size_t series;     /* Of GPUs, each with all its signals. */
    bool is_full;
};

struct head_status head_status(struct head *h);

/* Adds the UUIDs of up to that many series, from all over the head. */
void head_pick_uuids(struct head *h, size_t most, string_list *uuids);

/* Starts a window that ends at that time, and gives the chronicle its samples; and then gives the
 * sink the GPUs', up to the first from `until_ms` on. They all stay here too, so that a window that
 * fails can be tried again. */
void head_begin_window(struct head *h, int64_t end_ms, struct chronicle *chronicle);
int head_give(struct head *h, int64_t until_ms, struct sink *sink, struct error *err);
/* In place of head_begin_window, for a window that will not be committed. */
void head_peek(struct head *h, int64_t end_ms, struct chronicle *chronicle);
/* Saves what the next window needs from before that time. A silent GPU that is leased stays. */
void head_save(struct head *h, int64_t end_ms, const struct roster *leases, struct packer *out);
/* Once the window is committed, lets go of the rest. */
void head_end_window(struct head *h, int64_t end_ms);
/* Into a new head. */
void head_restore(struct head *h, int64_t end_ms, struct unpacker *in);

#endif
