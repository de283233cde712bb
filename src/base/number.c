#include "base/number.h"

#include <math.h>

const double number_tenths[NUMBER_POWERS] = {1,     1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,
                                             1e-7,  1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13,
                                             1e-14, 1e-15, 1e-16, 1e-17, 1e-18};

static size_t count_digits(struct text t)
{
    size_t count = 0;
    while (count < t.length && is_digit(t.at[count]))
        count++;
    return count;
}

static size_t take_digits(struct text *t, struct number *n, bool fraction)
{
    size_t count = count_digits(*t);
    for (size_t i = 0; i < count; i++) {
        if (n->digits < 100000000000000000U) {
            n->digits = n->digits * 10 + (uint64_t)(t->at[i] - '0');
            n->exponent -= fraction;
        } else {
            n->exponent += !fraction;
        }
    }
    *t = text_after(*t, count);
    return count;
}

/* The length of the mark at the front of t if exactly three digits follow it, else 0. */
static size_t group_mark_length(struct text t)
{
    static const char *const marks[] = {",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"};
    for (size_t i = 0; t.length > 3 && i < sizeof marks / sizeof *marks; i++) {
        if (!text_starts(t, marks[i]))
            continue;
        size_t length = strlen(marks[i]);
        return count_digits(text_after(t, length)) == 3 ? length : 0;
    }
    return 0;
}

/* Whether the first mark, which has three digits behind it, parts thousands. */
static bool starts_groups(struct text t, enum decimal_mark mark)
{
    char first = t.at[0];
    if (first != '.' && first != ',')
        return true;
    if (t.length > 5 && (t.at[4] == '.' || t.at[4] == ',') && is_digit(t.at[5]))
        return true;
    if (t.length > 4 && lower(t.at[4]) == 'e')
        return false;
    return mark == MARK_THOUSANDS || (mark == MARK_POINT && first == ',') ||
           (mark == MARK_COMMA && first == '.');
}

/* Takes the groups of thousands, and returns the mark that parted them, or 0. */
static char take_groups(struct text *t, enum decimal_mark mark, struct number *n)
{
    if (!group_mark_length(*t) || !starts_groups(*t, mark))
        return 0;
    char first = t->at[0];
    for (size_t length; (length = group_mark_length(*t)) && t->at[0] == first;) {
        *t = text_after(*t, length);
        take_digits(t, n, false);
    }
    return first;
}

static void take_exponent(struct text *t, struct number *n)
{
    if (t->length < 2 || lower(t->at[0]) != 'e')
        return;
    bool negative = t->at[1] == '-';
    struct text rest = text_after(*t, negative || t->at[1] == '+' ? 2 : 1);
    struct number power = {0};
    size_t count = take_digits(&rest, &power, false);
    if (count == 0 || count > 3)
        return;
    n->exponent += negative ? -(int)power.digits : (int)power.digits;
    *t = rest;
}

bool number_take(struct text *t, enum decimal_mark mark, struct number *out)
{
    struct text rest = *t;
    struct number n = {0};
    if (rest.length && (rest.at[0] == '-' || rest.at[0] == '+')) {
        n.negative = rest.at[0] == '-';
        rest = text_after(rest, 1);
    }
    size_t whole = take_digits(&rest, &n, false), fraction = 0;
    bool may_group = whole >= 1 && whole <= 3 && n.digits > 0;
    char grouped_by = '\0';
    if (may_group)
        grouped_by = take_groups(&rest, mark, &n);

    if (rest.length > 1 && (rest.at[0] == '.' || rest.at[0] == ',') && rest.at[0] != grouped_by &&
        is_digit(rest.at[1])) {
        char point = rest.at[0];
        rest = text_after(rest, 1);
        fraction = take_digits(&rest, &n, true);
        if (grouped_by || !may_group || fraction != 3)
            n.proven_mark = point;
    }
    if (whole + fraction == 0)
        return false;
    take_exponent(&rest, &n);
    n.negative = n.negative && n.digits;
    *t = rest;
    *out = n;
    return true;
}

/* Digits, perhaps with a point among them: what programs write, and quick to read. */
static bool parse_plain(struct text t, struct number *out)
{
    uint64_t digits = 0;
    size_t point = 0;
    if (!t.length || t.length > 18)
        return false;
    for (size_t i = 0; i < t.length; i++) {
        if (is_digit(t.at[i]))
            digits = digits * 10 + (uint64_t)(t.at[i] - '0');
        else if (t.at[i] == '.' && !point && i && i + 1 < t.length)
            point = i;
        else
            return false;
    }
    *out = (struct number){digits, point ? (int)(point + 1) - (int)t.length : 0, false,
                           (char)(point ? '.' : 0)};
    return true;
}

bool number_parse(struct text t, struct number *out)
{
    if (parse_plain(t, out))
        return true;
    for (size_t i = 0; i < t.length; i++)
        if (!is_digit(t.at[i]) && !strchr(".+-eE", t.at[i]))
            return false;
    return number_take(&t, MARK_POINT, out) && t.length == 0;
}

bool number_parse_whole(struct text t, int64_t most, int64_t *out)
{
    struct number n;
    int64_t whole;
    if (!text_all_digits(t) || !number_parse(t, &n) || !number_fixed(n, 0, &whole) || whole > most)
        return false;
    *out = whole;
    return true;
}

double number_value(struct number n)
{
    double size = (double)n.digits;
    if (n.exponent <= 0 && n.exponent > -NUMBER_POWERS)
        size *= number_tenths[-n.exponent];
    else if (n.digits)
        size *= pow(10, n.exponent);
    return n.negative ? -size : size;
}

bool number_fixed(struct number n, int places, int64_t *out)
{
    uint64_t digits = n.digits;
    int shift = n.exponent + places;
    for (; shift > 0 && digits; shift--) {
        if (digits > INT64_MAX / 10)
            return false;
        digits *= 10;
    }
    for (; shift < 0 && digits; shift++)
        digits = (digits + (shift == -1 ? 5 : 0)) / 10;
    *out = n.negative ? -(int64_t)digits : (int64_t)digits;
    return true;
}
