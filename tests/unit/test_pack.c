/* Saved state, whole and damaged. */
#include "unit.h"

#include "base/pack.h"

TEST(a_text_of_many_pieces_is_whole_until_a_bit_flips)
{
    struct buffer text = {0};
    struct packer out = {0};
    for (int i = 0; i < 100000; i++)
        buffer_format(&text, "%d", i);
    pack_text(&out, (struct text){text.data, text.length});
    struct buffer packed = pack_finish(&out);
    struct unpacker in = {.packed = {packed.data, packed.length}};
    assert_string_equal(unpack_text(&in).at, buffer_string(&text));
    assert_true(unpack_finish(&in));
    assert_true(unpack_is_whole((struct text){packed.data, packed.length}));
    assert_false(unpack_is_whole((struct text){packed.data, packed.length - 1}));
    packed.data[packed.length / 2] ^= 1;
    assert_false(unpack_is_whole((struct text){packed.data, packed.length}));
    buffer_release(&packed);
    buffer_release(&text);
}

TEST(a_damaged_length_takes_little_room)
{
    struct packer out = {0};
    pack_number(&out, 1 << 29);
    struct buffer packed = pack_finish(&out);
    struct unpacker in = {.packed = {packed.data, packed.length}};
    assert_int_equal(unpack_text(&in).length, 0);
    assert_in_range(in.text.capacity, 0, 1 << 20);
    assert_false(unpack_finish(&in));
    buffer_release(&packed);
}

TEST(a_negative_count_has_no_items)
{
    int64_t left = INT64_MIN;
    assert_false(unpack_more(&(struct unpacker){0}, &left));
    assert_true(left == INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_of_many_pieces_is_whole_until_a_bit_flips),
        cmocka_unit_test(a_damaged_length_takes_little_room),
        cmocka_unit_test(a_negative_count_has_no_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
