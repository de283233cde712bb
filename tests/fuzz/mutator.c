/* mutator.c - sometimes puts an extreme in place of a whole number, which changing bytes seldom
 * does. */
#include "base/random.h"
#include "base/text.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const char extremes[] =
    "0 -1 63 64 99999 2147483647 -2147483648 4294967295 99999999999 253402300799 9007199254740993 "
    "999999999999999999 9223372036854775807 -9223372036854775808 1e18 1e30 1e308 -1e308 1e999 "
    "1e-320 NaN Inf 0000 1970 9999";

static struct text pick_extreme(uint64_t *random)
{
    struct text rest = text_of(extremes), picked = text_word(&rest);
    for (int64_t seen = 1; rest.length; seen++) {
        struct text word = text_word(&rest);
        picked = random_between(random, 0, seen) ? picked : word;
    }
    return picked;
}

static bool is_in_number(uint8_t byte)
{
    return is_digit((char)byte) || byte == '.';
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    uint64_t random = seed;
    size_t from = (size_t)random_between(&random, 0, (int64_t)size);
    while (from < size && !is_digit((char)data[from]))
        from++;
    size_t to = from;
    while (to < size && is_in_number(data[to]))
        to++;
    while (from && is_in_number(data[from - 1]))
        from--;
    struct text extreme = pick_extreme(&random);
    size_t new_size = size - (to - from) + extreme.length;
    if (from == to || new_size > most || random_between(&random, 0, 2))
        return LLVMFuzzerMutate(data, size, most);
    memmove(data + from + extreme.length, data + to, size - to);
    memcpy(data + from, extreme.at, extreme.length);
    return new_size;
}
