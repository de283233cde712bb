#include "engine/cursor.h"

int cursor_open(struct cursor *c, const struct spool *spool, const struct strand *strand,
                size_t capacity)
{
    *c = (struct cursor){.next = strand->first};
    if (strand->last_offset == strand->first.offset)
        capacity = MIN(capacity, (size_t)strand->first.length);
    c->capacity = MAX(capacity, FRAGMENT_MOST_BYTES + sizeof(struct block_link));
    c->at = c->end = c->buffer = alloc_resize(NULL, c->capacity + sizeof(struct fragment_cell), 1);
    return cursor_refill(c, spool);
}

static int read_more(struct cursor *c, const struct spool *spool)
{
    size_t kept = (size_t)(c->end - c->at);
    bool starts_block = c->unread.length == 0;
    if (starts_block)
        c->unread = c->next;
    memmove(c->buffer, c->at, kept);
    size_t length = MIN(c->capacity - kept, (size_t)c->unread.length);
    if (spool_read(spool, c->buffer + kept, length, c->unread.offset) < 0)
        return -1;
    c->unread.offset += (int64_t)length;
    c->unread.length -= (int64_t)length;
    c->at = c->buffer;
    c->end = c->buffer + kept + length;
    if (starts_block) {
        memcpy(&c->next, c->at, sizeof c->next);
        c->at += sizeof c->next;
    }
    return 0;
}

int cursor_refill(struct cursor *c, const struct spool *spool)
{
    c->head.first_ms = TIME_NEVER;
    /* No fragment spans two blocks, so the next is begun only when this one is used up. */
    bool wants_more = c->unread.length || (c->at == c->end && c->next.length);
    if (wants_more && read_more(c, spool) < 0)
        return -1;
    if (c->at < c->end)
        c->head = fragment_head_at(c->at);
    return 0;
}

void cursor_close(struct cursor *c)
{
    free(c->buffer);
    c->buffer = NULL;
}
