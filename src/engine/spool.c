#include "engine/spool.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/fragment.h"

/* Small, so that what is written is still in the core's own cache. */
enum { WRITE_BYTES = 256 << 10 };

/* Some of one track's fragments in a log, and which part came before; or SIZE_MAX. */
struct part {
    const char *fragments;
    size_t length, previous;
};

typedef ARRAY(struct part) part_list;

/* Reads the bundle at *at and moves past it. Returns its fragments, or NULL at the end. */
static const char *next_bundle(const struct buffer *log, size_t *at, struct bundle *b)
{
    if (*at >= log->length)
        return NULL;
    memcpy(b, log->data + *at, sizeof *b);
    *at += sizeof *b + b->length;
    return log->data + *at - b->length;
}

static void add_untimed(struct track *t, const char *fragment)
{
    struct fragment_head head = fragment_head_at(fragment);
    struct fragment_cells cells =
        fragment_cells_at(&head, fragment, fragment_count_cells(t->signals));
    if (!t->untimed)
        t->untimed = alloc_zeroed(1, sizeof *t->untimed);
    t->untimed->count++;
    EACH_SIGNAL (s, t->signals & ~SIGNAL_BIT(ENERGY)) {
        int32_t value = fragment_take_cell(&head, &cells).last;
        t->untimed->sums[s] += value;
        t->untimed->peaks[s] = MAX(t->untimed->peaks[s], value);
    }
}

/* Links each track's parts of the log. */
static part_list index_log(struct spool *s, const struct buffer *log)
{
    part_list parts = {0};
    struct bundle b;
    size_t at = 0;
    s->touched.count = 0;
    for (const char *fragments; (fragments = next_bundle(log, &at, &b));) {
        struct track *t = b.track;
        if (b.first_ms == TIME_NONE) {
            for (size_t i = 0; i < b.length; i += fragment_head_at(fragments + i).length)
                add_untimed(t, fragments + i);
            continue;
        }
        if (!t->run.length) {
            ARRAY_PUSH(s->touched, t);
            t->last_part = SIZE_MAX;
        }
        ARRAY_PUSH(parts, (struct part){fragments, b.length, t->last_part});
        t->last_part = parts.count - 1;
        bundle_extend(&t->run, &b);
    }
    return parts;
}

static int by_time(const void *left, const void *right)
{
    struct fragment_head a = fragment_head_at(*(const char *const *)left),
                         b = fragment_head_at(*(const char *const *)right);
    return fragment_precedes(&b, &a) - fragment_precedes(&a, &b);
}

static void sort_fragments(char *fragments, size_t length)
{
    ARRAY(const char *) order = {0};
    char *copy = memcpy(alloc_resize(NULL, length, 1), fragments, length);
    for (size_t at = 0; at < length; at += fragment_head_at(copy + at).length)
        ARRAY_PUSH(order, copy + at);
    ARRAY_SORT(order, by_time);
    for (size_t i = 0; i < order.count; i++)
        fragments = mempcpy(fragments, order.items[i], fragment_head_at(order.items[i]).length);
    free(order.items);
    free(copy);
}

/* The links are on disk, so memory does not grow with the number of runs. */
static int chain(struct spool *s, struct track *t, struct block_link block)
{
    t->samples += t->run.samples;
    t->first_ms = MIN(t->first_ms, t->run.first_ms);
    t->last_ms = MAX(t->last_ms, t->run.last_ms);
    for (size_t i = t->strands.count; i-- > 0;) {
        struct strand *strand = &t->strands.items[i];
        if (strand->last_start_ms >= t->run.first_ms)
            continue;
        int64_t previous = strand->last_offset;
        strand->last_offset = block.offset;
        strand->last_start_ms = t->run.last_start_ms;
        return file_write_at(s->fd, &block, sizeof block, previous);
    }
    ARRAY_PUSH(t->strands,
               (struct strand){block, block.offset, t->run.first_ms, t->run.last_start_ms});
    return 0;
}

static int add_block(struct spool *s, struct track *t, const struct part *parts)
{
    struct block_link block = {s->file_size + (int64_t)s->tail.length,
                               (int64_t)(sizeof block + t->run.length)};
    buffer_add(&s->tail, &(struct block_link){0}, sizeof block);
    char *fragments = buffer_reserve(&s->tail, t->run.length) + t->run.length;
    for (size_t i = t->last_part; i != SIZE_MAX; i = parts[i].previous)
        memcpy(fragments -= parts[i].length, parts[i].fragments, parts[i].length);
    s->tail.length += t->run.length;
    if (t->run.disordered)
        sort_fragments(fragments, t->run.length);
    t->run.length = 0;
    return chain(s, t, block);
}

/* Moves the tail to the file: all of it, or only what fills whole writes. */
static int write_tail(struct spool *s, bool all)
{
    size_t done = 0;
    while (s->on_disk && done < s->tail.length) {
        size_t length = WRITE_BYTES - (size_t)s->file_size % WRITE_BYTES;
        if (length > s->tail.length - done && !all)
            break;
        length = MIN(length, s->tail.length - done);
        if (file_write_at(s->fd, s->tail.data + done, length, s->file_size) < 0)
            return -1;
        s->file_size += (int64_t)length;
        done += length;
    }
    s->tail.length -= done;
    if (done)
        memmove(s->tail.data, s->tail.data + done, s->tail.length);
    return 0;
}

static int store_run(struct spool *s, const struct buffer *log)
{
    part_list parts = index_log(s, log);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < s->touched.count; i++)
        rc = add_block(s, s->touched.items[i], parts.items) < 0
                 ? -1
                 : write_tail(s, i + 1 == s->touched.count);
    free(parts.items);
    return rc;
}

int spool_add(struct spool *s, const struct buffer *log, bool is_last, struct error *err)
{
    if (!s->on_disk && !is_last) {
        s->fd = file_open_temporary(err);
        if (s->fd < 0)
            return -1;
        s->on_disk = true;
    }
    if (!s->on_disk)
        buffer_reserve(&s->tail, log->length);
    if (store_run(s, log) < 0)
        return error_set(
            err, "cannot write the temporary file: %s; set TMPDIR to a folder with more room",
            strerror(errno));
    if (is_last && s->on_disk)
        buffer_release(&s->tail);
    return 0;
}

int spool_read(const struct spool *s, void *into, size_t length, int64_t offset)
{
    if (!s->on_disk) {
        memcpy(into, s->tail.data + offset, length);
        return 0;
    }
    errno = EIO;
    return file_read_at(s->fd, into, length, offset) == (ssize_t)length ? 0 : -1;
}

void spool_release(struct spool *s)
{
    if (s->on_disk)
        close(s->fd);
    buffer_release(&s->tail);
    free(s->touched.items);
}
