#include "telemetry/stencil.h"

#include "base/alloc.h"

enum { NO_DIGIT = 0x80 };

static void set_lane(struct stencil_group *g, size_t lane, const struct stencil_number *n)
{
    g->factor[lane] = n->factor;
    g->least[lane] = n->least;
    g->most[lane] = n->most;
    g->at[lane] = n->at;
    g->place[lane] = n->place;
    uint8_t *shuffle = g->shuffle + 8 * lane;
    memset(shuffle, NO_DIGIT, 8);
    for (size_t i = 0; i < n->digits; i++)
        shuffle[8 - n->digits + i] = (uint8_t)(lane % 2 * 8 + i + (i >= n->whole_digits));
}

struct stencil *stencil_cut(struct stencil *old, struct text line,
                            const struct stencil_draft *draft)
{
    size_t padded =
        (line.length + STENCIL_VECTOR_BYTES - 1) / STENCIL_VECTOR_BYTES * STENCIL_VECTOR_BYTES;
    size_t group_count = (draft->number_count + STENCIL_LANES - 1) / STENCIL_LANES;
    struct stencil *s = old;
    if (!s || s->padded_length != padded || s->group_count != group_count)
        s = alloc_resize(old, 1, sizeof *s + group_count * sizeof *s->groups + 2 * padded);
    *s = (struct stencil){padded, group_count};
    for (size_t i = 0; i < group_count * STENCIL_LANES; i++)
        set_lane(&s->groups[i / STENCIL_LANES], i % STENCIL_LANES,
                 &draft->numbers[MIN(i, draft->number_count - 1)]);

    unsigned char *lowest = (unsigned char *)(s->groups + group_count), *leeway = lowest + padded;
    memcpy(lowest, line.at, padded);
    memset(leeway, 0, line.length);
    memset(leeway + line.length, 0xFF, padded - line.length);
    for (const struct text *span = draft->spans; span < draft->spans + draft->span_count; span++) {
        for (size_t i = (size_t)(span->at - line.at), end = i + span->length; i < end; i++) {
            bool varies = is_digit(line.at[i]);
            lowest[i] = varies ? '0' : lowest[i];
            leeway[i] = varies ? 9 : 0;
        }
    }
    return s;
}

bool stencil_read_portable(const struct stencil *s, const char *line, int64_t *words)
{
    const unsigned char *lowest = stencil_bounds(s), *leeway = lowest + s->padded_length;
    unsigned char outside = 0;
    for (size_t i = 0; i < s->padded_length; i++)
        outside |= (unsigned char)((unsigned char)line[i] - lowest[i]) > leeway[i];

    for (const struct stencil_group *g = s->groups; g < s->groups + s->group_count && !outside;
         g++) {
        for (size_t lane = 0; lane < STENCIL_LANES; lane++) {
            int64_t value = 0;
            for (const uint8_t *from = g->shuffle + 8 * lane, *end = from + 8; from < end; from++)
                value = value * 10 + (*from == NO_DIGIT ? 0 : line[g->at[lane] + *from % 8] - '0');
            value = words[g->place[lane]] = value * g->factor[lane];
            outside |= value < g->least[lane] || value > g->most[lane];
        }
    }
    return !outside;
}
