/* spool.h - keeps fragments by track and time: in memory, or past one run in a temporary file. */
#ifndef GPUREAP_ENGINE_SPOOL_H
#define GPUREAP_ENGINE_SPOOL_H

#include "engine/track.h"

/* All zeros is empty. Adding is not thread-safe; once all is added, reading is. */
struct spool {
    struct buffer tail; /* All that is not in the file. */
    track_list touched;
    bool on_disk;
    int fd;
    int64_t file_size;
};

/* Takes a log, which is each struct bundle followed by its fragments. */
int spool_add(struct spool *s, const struct buffer *log, bool is_last, struct error *err);
/* 0, or -1 with errno set. */
int spool_read(const struct spool *s, void *into, size_t length, int64_t offset);
void spool_release(struct spool *s);

#endif
