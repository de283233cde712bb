/* streams.h - the streams in the ledger, and the state that each goes on from. */
#ifndef GPUREAP_LEDGER_STREAMS_H
#define GPUREAP_LEDGER_STREAMS_H

#include "base/buffer.h"
#include "ledger/db.h"
#include "model/roster.h"

enum state_part { STATE_ENGINE, STATE_OPEN_USAGE, STATE_CHRONICLE, STATE_SAMPLES, STATE_PODS };

/* The stream's id; it is added if it is new. An empty name is none. */
int64_t streams_find(struct db *db, const char *cluster, const char *tenant);
/* TIME_NONE before its first window. */
int64_t streams_judged_until_ms(struct db *db, int64_t stream);
/* How far any of the operator's streams has counted that device; or TIME_NONE. */
int64_t streams_counted_until_ms(struct db *db, const char *device_key);
/* Whether another stream, the operator's or that tenant's, has heard that device since then. */
bool streams_other_has_heard(struct db *db, int64_t stream, const char *tenant,
                             const char *device_key, int64_t since_ms);
/* Keeps others from advancing it until the transaction ends, and returns how far it is judged. */
int64_t streams_hold(struct db *db, int64_t stream);
void streams_advance(struct db *db, int64_t stream, int64_t judged_until_ms,
                     int64_t fresh_until_ms);

/* Empty if there is none. The caller releases it. */
struct buffer streams_load_state(struct db *db, int64_t stream, enum state_part part);
void streams_save_state(struct db *db, int64_t stream, enum state_part part,
                        const struct buffer *state);

/* Replaces the stream's with those that still wait, and that a stop might help. Call it once the
 * window is recorded. */
void streams_save_waits(struct db *db, int64_t stream, const struct roster *roster);

#endif
