#include "base/pack.h"

#include <zstd.h>

enum { PIECE_BYTES = 128 << 10, MOST_TEXT_BYTES = 1 << 30 };

static void compress_waiting(struct packer *p, ZSTD_EndDirective directive)
{
    if (!p->compressor) {
        p->compressor = ZSTD_createCCtx();
        if (!p->compressor)
            abort();
        ZSTD_CCtx_setParameter(p->compressor, ZSTD_c_compressionLevel, -1);
        ZSTD_CCtx_setParameter(p->compressor, ZSTD_c_checksumFlag, 1);
    }
    ZSTD_inBuffer in = {p->waiting.data, p->waiting.length, 0};
    for (size_t left = 1; in.pos < in.size || (left && directive == ZSTD_e_end);) {
        ZSTD_outBuffer out = {buffer_reserve(&p->packed, PIECE_BYTES), PIECE_BYTES, 0};
        left = ZSTD_compressStream2(p->compressor, &out, &in, directive);
        if (ZSTD_isError(left))
            abort(); /* For want of memory. */
        p->packed.length += out.pos;
    }
    p->waiting.length = 0;
}

void pack_bytes(struct packer *p, const void *bytes, size_t length)
{
    if (length)
        buffer_add(&p->waiting, bytes, length);
    if (p->waiting.length >= PIECE_BYTES)
        compress_waiting(p, ZSTD_e_continue);
}

void pack_number(struct packer *p, int64_t number)
{
    pack_bytes(p, &number, sizeof number);
}

void pack_text(struct packer *p, struct text text)
{
    pack_number(p, (int64_t)text.length);
    pack_bytes(p, text.at, text.length);
}

struct buffer pack_finish(struct packer *p)
{
    compress_waiting(p, ZSTD_e_end);
    struct buffer packed = p->packed;
    ZSTD_freeCCtx(p->compressor);
    buffer_release(&p->waiting);
    *p = (struct packer){0};
    return packed;
}

/* False if there is no more. */
static bool refill(struct unpacker *u)
{
    if (!u->decompressor && !(u->decompressor = ZSTD_createDCtx()))
        abort();
    u->plain.length = u->taken = 0;
    while (!u->plain.length && !u->failed && !u->ended) {
        ZSTD_inBuffer in = {u->packed.at, u->packed.length, 0};
        ZSTD_outBuffer out = {buffer_reserve(&u->plain, PIECE_BYTES), PIECE_BYTES, 0};
        size_t left = ZSTD_decompressStream(u->decompressor, &out, &in);
        u->failed = ZSTD_isError(left) || (left && !in.pos && !out.pos);
        u->ended = left == 0;
        u->packed = text_after(u->packed, in.pos);
        u->plain.length = u->failed ? 0 : out.pos;
    }
    return u->plain.length > 0;
}

void unpack_bytes(struct unpacker *u, void *into, size_t length)
{
    for (char *at = into; length;) {
        if (u->failed || (u->taken == u->plain.length && !refill(u))) {
            u->failed = true;
            memset(at, 0, length);
            return;
        }
        size_t some = MIN(length, u->plain.length - u->taken);
        at = mempcpy(at, u->plain.data + u->taken, some);
        u->taken += some;
        length -= some;
    }
}

int64_t unpack_number(struct unpacker *u)
{
    int64_t number;
    unpack_bytes(u, &number, sizeof number);
    return number;
}

struct text unpack_text(struct unpacker *u)
{
    size_t length = (size_t)unpack_number(u);
    u->failed |= length > MOST_TEXT_BYTES;
    /* A damaged length must take no more room than there are bytes. */
    for (u->text.length = 0; !u->failed && u->text.length < length;) {
        size_t some = MIN(length - u->text.length, PIECE_BYTES);
        unpack_bytes(u, buffer_reserve(&u->text, some), some);
        u->text.length += some;
    }
    u->text.length = u->failed ? 0 : length;
    return (struct text){buffer_string(&u->text), u->text.length};
}

bool unpack_finish(struct unpacker *u)
{
    bool whole = u->taken == u->plain.length && !refill(u) && !u->failed;
    ZSTD_freeDCtx(u->decompressor);
    buffer_release(&u->plain);
    buffer_release(&u->text);
    *u = (struct unpacker){0};
    return whole;
}

bool unpack_is_whole(struct text packed)
{
    struct unpacker u = {.packed = packed};
    while (refill(&u))
        continue;
    return unpack_finish(&u);
}
