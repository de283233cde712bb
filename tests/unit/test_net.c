/* What comes from a server, whole, in pieces and damaged; and what goes to one. */
#include "unit.h"

#include <math.h>

#include "../../bench/chunk_writer.h"
#include "base/random.h"
#include "net/query_reply.h"
#include "net/remote_read.h"

enum { POINTS = 300 };

struct seen {
    struct buffer keys;
    ARRAY(struct point) points;
};

static bool keep(void *context, struct text key, const struct point *points, size_t count)
{
    struct seen *s = context;
    for (size_t i = 0; i < key.length; i++)
        buffer_add_char(&s->keys, (char)(key.at[i] ? key.at[i] : '/'));
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(s->points, points[i]);
    return true;
}

static void release_seen(struct seen *s)
{
    buffer_release(&s->keys);
    free(s->points.items);
    *s = (struct seen){0};
}

static void make_stream(struct buffer *stream, struct point points[POINTS], uint64_t *seed)
{
    int64_t time_ms = 56 * YEAR_MS;
    for (int i = 0; i < POINTS; i++) {
        time_ms += 30000 + random_between(seed, 0, (INT64_C(1) << random_between(seed, 0, 24)) - 1);
        double value = i && random_between(seed, 0, 2)
                           ? points[i - 1].value
                           : (double)random_between(seed, -9, 1 << 30) / 7;
        points[i] = (struct point){time_ms, value};
    }
    frame_write(stream, (const char *[]){"UUID", "a", "__name__", "util", NULL}, points, POINTS);
}

TEST(a_stream_reads_the_same_in_any_pieces)
{
    assert_int_equal(crc32c(text_of("123456789")), 0xE3069283);
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        struct buffer stream = {0};
        struct point points[POINTS];
        struct seen seen = {0};
        struct frame_reader reader = {.visit = keep, .context = &seen};
        make_stream(&stream, points, &seed);
        assert_int_equal(crc32c((struct text){stream.data, stream.length}),
                         crc32c_portable((struct text){stream.data, stream.length}));
        for (size_t at = 0, step; at < stream.length; at += step) {
            assert_true(at == 0 || !frame_reader_is_whole(&reader));
            step = (size_t)random_between(&seed, 1, (int64_t)MIN(stream.length - at, 400));
            assert_true(frame_reader_feed(&reader, (struct text){stream.data + at, step}));
        }
        assert_true(frame_reader_is_whole(&reader));
        assert_string_equal(buffer_string(&seen.keys), "util/UUID/a/");
        assert_int_equal(seen.points.count, POINTS);
        assert_memory_equal(seen.points.items, points, sizeof points);
        frame_reader_release(&reader);
        release_seen(&seen);
        buffer_release(&stream);
    }
}

/* With the checksum mended, the damage reaches the decoder, which must stay inside its bytes. */
TEST(damage_never_passes_the_checksum)
{
    for (uint64_t seed = 2, round = 0; round < 4000; round++) {
        struct buffer stream = {0};
        struct point points[POINTS];
        struct seen seen = {0};
        struct frame_reader reader = {.visit = keep, .context = &seen};
        make_stream(&stream, points, &seed);
        char *victim =
            &stream
                 .data[random_between(&seed, 6, round % 4 == 1 ? 60 : (int64_t)stream.length - 1)];
        *victim = (char)(*victim ^ random_between(&seed, 1, 255));
        uint32_t sum = crc32c((struct text){stream.data + 6, stream.length - 6});
        for (int i = 0; round % 2 && i < 4; i++)
            stream.data[2 + i] = (char)(sum >> (24 - 8 * i));
        bool read = frame_reader_feed(&reader, (struct text){stream.data, stream.length});
        assert_true(round % 2 || (!read && !seen.points.count));
        frame_reader_release(&reader);
        release_seen(&seen);
        buffer_release(&stream);
    }
}

/* The error, or else the reason that it is partial, or else "". */
static struct error read_reply(const char *json, struct seen *seen)
{
    struct error err = {""};
    struct query_reply *reply = query_reply_create(keep, seen, false);
    while (*json && query_reply_feed(reply, (struct text){json, 1}))
        json++;
    if (query_reply_finish(reply, &err) == 0 && query_reply_partial(reply))
        error_set(&err, "%s", query_reply_partial(reply));
    query_reply_destroy(reply);
    return err;
}

TEST(replies_give_their_samples_or_say_what_is_wrong)
{
    struct seen seen = {0};
    assert_string_equal(
        read_reply(
            "{\"data\":{\"result\":[{\"values\":[[1.5,\"2e3\"],[2,\"NaN\"],[3,null]],\"metric\":"
            "{\"values\":\"x\",\"__name__\":\"m\"}}]},\"warnings\":[\"PromQL info: x\"]}",
            &seen)
            .text,
        "");
    assert_string_equal(buffer_string(&seen.keys), "m/values/x/");
    assert_true(seen.points.count == 3 && seen.points.items[0].time_ms == 1500 &&
                seen.points.items[0].value == 2000 && isnan(seen.points.items[1].value) &&
                seen.points.items[2].time_ms == 3000);
    static const char *const cases[][2] = {
        {"{\"status\":\"error\",\"error\":\"no\"}", "the query failed: no"},
        {"{\"data\":{\"result\":[{\"metric\"", "damaged or cut short"},
        {"{\"data\":{\"result\":[{\"values\":[[\"x\",\"1\"]]}]}}", "damaged or cut short"},
        {"{\"data\":[],\"isPartial\":true}", "did not answer"},
        {"<html>", "not the JSON"},
        {"{}", "not the JSON"},
        {"[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]", "limit of 16 levels"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_non_null(strstr(read_reply(cases[i][0], &seen).text, cases[i][1]));
    release_seen(&seen);
}

TEST(names_stay_text_in_a_selector)
{
    matcher_list list = {0};
    struct buffer out = {0};
    struct error err = {""};
    assert_int_equal(matchers_parse(&list, " {a=\"x\\\"}\", b !~ `\\d+`,c=plain} ", &err), 0);
    matchers_add_any(&list, "pod", (char *[]){"a.b", "\"} or (up"}, 2);
    matchers_write(&list, &out);
    assert_string_equal(
        buffer_string(&out),
        "{a=\"x\\\"}\",b!~\"\\\\d+\",c=\"plain\",pod=~\"a\\\\.b|\\\"\\\\} or \\\\(up\"}");
    assert_int_equal(matchers_parse(&list, "d=\"\\n\\\\n\"", &err), 0);
    assert_string_equal(list.items[list.count - 1].value, "\n\\n");
    static const char *const wrong[] = {"a", "a=", "{a=\"b\"", "a=\"b\"} or up", "=\"b\"", "a=\"b"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_int_equal(matchers_parse(&list, wrong[i], &err), -1);
    matchers_release(&list);
    buffer_release(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_reads_the_same_in_any_pieces),
        cmocka_unit_test(damage_never_passes_the_checksum),
        cmocka_unit_test(replies_give_their_samples_or_say_what_is_wrong),
        cmocka_unit_test(names_stay_text_in_a_selector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
