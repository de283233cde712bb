/* prometheus.c - Prometheus's protocols. */
#include "base/crc.h"
#include "engine/engine.h"
#include "fuzz.h"
#include "model/chronicle_store.h"
#include "net/protobuf.h"
#include "net/query_reply.h"
#include "net/remote_read.h"
#include "net/remote_write.h"
#include "net/xor_chunk.h"
#include "telemetry/head.h"
#include "telemetry/scrape.h"

#define WINDOW_END_MS (FUZZ_START_MS + HOUR_MS)

static bool count_points(void *total, struct text key, const struct point *points, size_t count)
{
    size_t ends = 0;
    for (size_t i = 0; i < key.length; i++)
        ends += !key.at[i];
    assert(ends % 2 == 1 && !key.at[key.length - 1] && (points || !count));
    *(size_t *)total += count;
    return true;
}

/* What a window saves, the next must be able to restore. */
static void run_window(struct head *head, const struct settings *settings)
{
    struct chronicle chronicle = {.settings = settings}, next_chronicle = chronicle;
    struct engine_options options = {.threads = 1,
                                     .budget_bytes = ENGINE_BUDGET_BYTES,
                                     .from_ms = FUZZ_START_MS,
                                     .to_ms = WINDOW_END_MS};
    struct engine *engine = engine_create(settings, &options);
    struct error err = {""};
    struct packer out = {0};
    head_begin_window(head, WINDOW_END_MS, &chronicle);
    fuzz_succeeded(head_give(head, WINDOW_END_MS, engine_sinks(engine)[0], &err), &err);
    engine_destroy(engine);
    chronicle_seal(&chronicle);
    chronicle_save(&chronicle, WINDOW_END_MS, &out);
    head_save(head, WINDOW_END_MS, &(struct roster){0}, &out);
    head_end_window(head, WINDOW_END_MS);

    struct buffer saved = pack_finish(&out);
    struct unpacker in = {.packed = {saved.data, saved.length}};
    struct head *next = head_create("");
    chronicle_restore(&next_chronicle, &in);
    head_restore(next, WINDOW_END_MS, &in);
    bool is_whole = unpack_finish(&in);
    assert(is_whole);
    head_destroy(next);
    buffer_release(&saved);
    chronicle_release(&chronicle);
    chronicle_release(&next_chronicle);
}

static bool write_body(const struct buffer *body, const struct settings *settings)
{
    struct head *head = head_create("");
    struct head_rules rules = {.settings = settings, .now_ms = WINDOW_END_MS};
    struct head_tally tally = head_tally();
    struct error err = {""};
    int rc = head_write(head, (struct text){body->data, body->length}, &rules, &tally, &err);
    if (fuzz_succeeded(rc, &err))
        run_window(head, settings);
    else
        assert(!tally.taken);
    head_destroy(head);
    return rc == 0;
}

/* The input is the message before Snappy packs it. */
void fuzz_remote_write(struct text input)
{
    struct settings settings;
    struct buffer message = {0}, body = {0};
    settings_init(&settings);
    buffer_add(&message, input.at, input.length);
    remote_write_pack(&message, &body);
    assert(remote_write_unpacked_bytes((struct text){body.data, body.length}) == input.length);
    write_body(&body, &settings);
    buffer_release(&message);
    buffer_release(&body);
    settings_release(&settings);
}

/* An exporter's page, which must become a body that is taken. Nothing is fetched. */
void fuzz_scrape(struct text input)
{
    struct settings settings;
    struct buffer page = {0}, body = {0};
    struct error err = {""};
    settings_init(&settings);
    buffer_add(&page, input.at, input.length);
    int rc = scrape_convert(&page, "http://n1:9400/metrics", &settings, FUZZ_START_MS, &body, &err);
    if (fuzz_succeeded(rc, &err)) {
        bool is_taken = write_body(&body, &settings);
        assert(is_taken);
    }
    buffer_release(&page);
    buffer_release(&body);
    settings_release(&settings);
}

/* The samples in a stream that arrives in two parts; or -1. */
static int64_t read_frames(struct text stream, size_t cut)
{
    size_t total = 0;
    struct frame_reader r = {.visit = count_points, .context = &total};
    bool is_whole = frame_reader_feed(&r, (struct text){stream.at, cut}) &&
                    frame_reader_feed(&r, text_after(stream, cut)) && frame_reader_is_whole(&r);
    frame_reader_release(&r);
    return is_whole ? (int64_t)total : -1;
}

/* As a stream; and as one frame's message, since no mutation would get a checksum right. */
void fuzz_remote_read(struct text input)
{
    struct buffer framed = {0};
    protobuf_add_varint(&framed, input.length);
    for (int shift = 24; shift >= 0; shift -= 8)
        buffer_add_char(&framed, (char)(crc32c(input) >> shift));
    buffer_add(&framed, input.at, input.length);
    struct text stream = {framed.data, framed.length};
    assert(read_frames(stream, 1) == read_frames(stream, stream.length));
    assert(read_frames(input, input.length / 2) == read_frames(input, input.length));
    buffer_release(&framed);
}

/* Bytes after a whole chunk change nothing. */
void fuzz_xor_chunk(struct text input)
{
    size_t count = xor_chunk_count(input);
    struct point *points = alloc_zeroed(count, sizeof *points),
                 *again = alloc_zeroed(count, sizeof *again);
    if (xor_chunk_read(input, points)) {
        struct buffer longer = {0};
        buffer_add(&longer, input.at, input.length);
        buffer_add_string(&longer, "\xff\xff\xff\xff\xff\xff\xff\xff");
        bool is_read = xor_chunk_read((struct text){longer.data, longer.length}, again);
        assert(is_read && memcmp((char *)points, (char *)again, count * sizeof *points) == 0);
        buffer_release(&longer);
    }
    free(points);
    free(again);
}

static int64_t read_reply(struct text reply, size_t cut)
{
    size_t total = 0;
    struct error err = {""};
    struct query_reply *r = query_reply_create(count_points, &total, reply.length % 2);
    if (query_reply_feed(r, (struct text){reply.at, cut}))
        query_reply_feed(r, text_after(reply, cut));
    bool is_whole = fuzz_succeeded(query_reply_finish(r, &err), &err);
    query_reply_destroy(r);
    return is_whole ? (int64_t)total : -1;
}

void fuzz_query_reply(struct text input)
{
    assert(read_reply(input, input.length / 2) == read_reply(input, input.length));
}

/* What is read must be written in a way that reads the same. */
void fuzz_matchers(struct text input)
{
    char *text = fuzz_string(input);
    matcher_list first = {0}, second = {0};
    struct buffer written = {0};
    struct error err = {""};
    if (fuzz_succeeded(matchers_parse(&first, text, &err), &err) && first.count) {
        matchers_write(&first, &written);
        int rc = matchers_parse(&second, buffer_string(&written), &err);
        assert(rc == 0 && first.count == second.count);
        for (size_t i = 0; i < first.count; i++)
            assert(first.items[i].match == second.items[i].match &&
                   strcmp(first.items[i].label, second.items[i].label) == 0 &&
                   strcmp(first.items[i].value, second.items[i].value) == 0);
    }
    buffer_release(&written);
    matchers_release(&first);
    matchers_release(&second);
    free(text);
}
