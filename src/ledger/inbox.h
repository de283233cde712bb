/* inbox.h - the log that holds a stream's remote-write bodies until their slots are committed. It
 * is in the data folder; or, where instances share the ledger, in a table of theirs.
 *
 * Any thread may append. The rest is for one at a time, and `db` is that one's. */
#ifndef GPUREAP_LEDGER_INBOX_H
#define GPUREAP_LEDGER_INBOX_H

#include "ledger/pool.h"

/* Of bodies that were relayed to a stream, and that its leader has not read yet. */
enum { LIMIT_RELAYED_BYTES = 256 << 20, LIMIT_RELAYED_BODIES = 20000 };

/* Returns the latest time in the body. `is_news` unless some leader has read it before. */
typedef int64_t inbox_reader(void *context, struct text body, bool is_news);

/* The first member of each kind's own. */
struct inbox {
    const struct inbox_ops *ops;
};

struct inbox_ops {
    /* Returns once the body is on the disk. `latest_ms` is the latest time in it. */
    int (*append)(struct inbox *b, struct text body, int64_t latest_ms, struct error *err);
    /* Gives `read` what this inbox has neither given nor been given yet. */
    int (*collect)(struct inbox *b, struct db *db, inbox_reader *read, void *context,
                   struct error *err);
    /* Sets apart what it has so far, before a window takes its samples. */
    void (*seal)(struct inbox *b);
    /* Once that window is committed: removes what was set apart, and lies wholly before its end. */
    void (*discard)(struct inbox *b, struct db *db, int64_t before_ms);
    void (*close)(struct inbox *b);
};

/* Collect before the first seal. A record that a crash cut short was never acknowledged, and ends
 * its file. */
struct inbox *inbox_open_files(const char *folder, int64_t stream, struct error *err);
/* For the stream's leader in that term. Borrows the pool. */
struct inbox *inbox_open_table(struct pool *pool, int64_t stream, int64_t term);

/* Leaves a body in the table, for whoever leads the stream. Fails while that has no room. */
int inbox_relay(struct db *db, int64_t stream, struct text body, struct error *err);

#endif
