/* window.h - judges one window of a stream with the audit's engine, and commits it. */
#ifndef GPUREAP_SERVER_WINDOW_H
#define GPUREAP_SERVER_WINDOW_H

#include "reclaim/dossier.h"
#include "server/stream.h"

/* All or nothing: after a failure the stream is as it was, and the window can be tried again. */
int window_judge(struct stream *s, struct setup *setup, struct span time, int64_t fresh_until_ms,
                 struct error *err);

/* All zeros is empty. */
struct preview {
    int64_t stream, taken_ms; /* By the monotonic clock. */
    ARRAY(struct glimpse) glimpses;
};

/* Judges all the samples that wait, up to the present, and keeps nothing of that but the glimpses.
 * There are none if it fails. For any thread that has entered the stream. */
void window_preview(struct stream *s, struct setup *setup, int64_t now_ms, struct preview *out);
/* All zeros if it has none of that workload. */
struct glimpse preview_find(const struct preview *p, int64_t workload);
void preview_release(struct preview *p);

#endif
