/* state.c - what a stream saves between windows, when it comes back damaged. */
#include <stdio.h>

#include "engine/engine.h"
#include "fuzz.h"
#include "model/chronicle_store.h"
#include "model/docket.h"
#include "telemetry/head.h"

static void restore_chronicle(struct unpacker *in)
{
    struct chronicle chronicle = {0};
    chronicle_restore(&chronicle, in);
    chronicle_release(&chronicle);
}

static void restore_head(struct unpacker *in)
{
    struct head *head = head_create("");
    head_restore(head, FUZZ_START_MS, in);
    head_destroy(head);
}

/* The input is the state before it is packed. */
void fuzz_state(struct text input)
{
    struct packer out = {0};
    pack_bytes(&out, input.at, input.length);
    struct buffer packed = pack_finish(&out);
    struct unpacker for_chronicle = {.packed = {packed.data, packed.length}},
                    for_head = for_chronicle;
    restore_chronicle(&for_chronicle);
    restore_head(&for_head);
    unpack_finish(&for_chronicle);
    unpack_finish(&for_head);
    buffer_release(&packed);
}

/* Enough that the state is unpacked in several pieces, of which only the last has a checksum. */
enum { JOBS = 32 };

static void add_samples(struct sink *sink, int job, struct span time)
{
    struct error err = {""};
    char name[16];
    snprintf(name, sizeof name, "%d", job);
    struct labels labels = {.of = {[LABEL_UUID] = text_of(name), [LABEL_JOB] = text_of(name)}};
    int handle = sink->series(sink, &labels, 1U << SIGNAL_UTIL, &err);
    for (int64_t time_ms = time.from_ms - MINUTE_MS; time_ms <= time.to_ms; time_ms += MINUTE_MS)
        sink->add(sink, (int64_t[]){handle, time_ms, time_ms % 7 ? 0 : 80 * PERCENT}, 3);
    if (sink->commit(sink, &err) < 0 || sink->settle(sink, &err) < 0)
        abort();
}

/* Judges ten minutes of the jobs. Returns the state after them; or nothing, if it fails. */
static struct buffer judge_window(int number, const struct buffer *before)
{
    struct settings settings;
    struct chronicle chronicle = {0};
    struct error err = {""};
    int64_t from_ms = FUZZ_START_MS + number * 10 * MINUTE_MS, to_ms = from_ms + 10 * MINUTE_MS;
    struct docket docket = {.time = {from_ms, to_ms},
                            .zone = &settings.zone,
                            .state_before = {before->data, before->length},
                            .next_id = 1 + number * JOBS};
    struct audit audit = {.docket = &docket};
    struct engine_options options = {.threads = 1,
                                     .budget_bytes = ENGINE_BUDGET_BYTES,
                                     .from_ms = from_ms,
                                     .to_ms = to_ms,
                                     .is_window = true,
                                     .chronicle = &chronicle};
    settings_init(&settings);
    struct engine *engine = engine_create(&settings, &options);
    for (int job = 1; job <= JOBS; job++)
        add_samples(engine_sinks(engine)[0], job, docket.time);
    struct buffer after = {0};
    if (fuzz_succeeded(engine_judge(engine, &(struct roster){0}, &audit, &err), &err))
        buffer_add(&after, docket.state_after.data, docket.state_after.length);
    engine_destroy(engine);
    audit_release(&audit);
    docket_release(&docket);
    settings_release(&settings);
    return after;
}

/* The engine's structs are saved as they lie in memory, so the input only damages a true state: of
 * each three bytes, two choose a place in it, and the third the bits to flip. */
void fuzz_engine_state(struct text input)
{
    static struct buffer whole;
    if (!whole.length)
        whole = judge_window(0, &whole);
    assert(whole.length);
    struct buffer damaged = {0};
    buffer_add(&damaged, whole.data, whole.length);
    unsigned char *bytes = (unsigned char *)damaged.data;
    const unsigned char *flips = (const unsigned char *)input.at;
    for (size_t i = 0; i + 3 <= input.length; i += 3)
        bytes[(flips[i] * 256U + flips[i + 1]) % damaged.length] ^= flips[i + 2];
    struct buffer after = judge_window(1, &damaged);
    assert(after.length || memcmp(damaged.data, whole.data, whole.length) != 0);
    buffer_release(&after);
    buffer_release(&damaged);
}
