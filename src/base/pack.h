/* pack.h - writes plain data to compressed bytes, and reads it back in the same order. Only the
 * compressed form is ever whole in memory, and it carries a checksum. */
#ifndef GPUREAP_BASE_PACK_H
#define GPUREAP_BASE_PACK_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/text.h"

/* All zeros to begin with. */
struct packer {
    struct buffer waiting, packed;
    void *compressor;
};

void pack_bytes(struct packer *p, const void *bytes, size_t length);
void pack_number(struct packer *p, int64_t number);
void pack_text(struct packer *p, struct text text);
/* The caller releases the result. Leaves the packer as new. */
struct buffer pack_finish(struct packer *p);

/* Set `packed`, and leave the rest zero. Past the end or any damage, everything reads as zeros. */
struct unpacker {
    struct text packed;
    struct buffer plain, text;
    size_t taken; /* Of `plain`. */
    void *decompressor;
    bool failed, ended;
};

void unpack_bytes(struct unpacker *u, void *into, size_t length);
int64_t unpack_number(struct unpacker *u);
/* Followed by a NUL, and borrowed until the next text. Empty after a failure. */
struct text unpack_text(struct unpacker *u);
/* Counts down a number of items that was read, and stops early on a failure. */
static inline bool unpack_more(const struct unpacker *u, int64_t *left)
{
    return !u->failed && *left > 0 && (*left)--;
}
/* Whether all was read, and was whole. */
bool unpack_finish(struct unpacker *u);
/* The checksum comes last, so ask this first if what is read gets used as it comes. */
bool unpack_is_whole(struct text packed);

#endif
