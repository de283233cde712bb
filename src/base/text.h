/* text.h - borrowed runs of bytes. Case and digits mean ASCII, whatever the locale. */
#ifndef GPUREAP_BASE_TEXT_H
#define GPUREAP_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    const char *at;
    size_t length;
};

/* The arguments for "%.*s", cut so that a message stays short. */
#define TEXT_ARG(t) (int)((t).length < 80 ? (t).length : 80), ((t).at ? (t).at : "")
/* The same, uncut: for a key or a value. */
#define TEXT_WHOLE(t) (int)(t).length, ((t).at ? (t).at : "")

static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline struct text text_between(const char *from, const char *to)
{
    return (struct text){from, (size_t)(to - from)};
}

static inline struct text text_after(struct text t, size_t skipped)
{
    return skipped ? (struct text){t.at + skipped, t.length - skipped} : t;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* Without blanks, line ends, NULs, no-break spaces and byte-order marks at either end. */
struct text text_trim(struct text t);
bool text_equal(struct text a, struct text b);
bool text_all_digits(struct text t);

/* These four ignore case. `words` is a list parted by '|'. */
bool text_is(struct text t, const char *word);
bool text_is_any(struct text t, const char *words);
bool text_starts(struct text t, const char *prefix);
bool text_has(struct text t, const char *part);

/* Takes what precedes `separator` off *rest, or all of it if there is none. */
struct text text_cut(struct text *rest, char separator);
/* Takes the next run of non-blanks off *rest. Empty at the end. */
struct text text_word(struct text *rest);

/* As strcmp, but "gpu2" sorts before "gpu10". NULL sorts as "". */
int text_compare_naturally(const char *a, const char *b);

/* Tracks the candidate nearest to a mistyped word. Set `word` and leave the rest zero. */
struct nearest {
    const char *word, *best;
    size_t distance;
};

void nearest_offer(struct nearest *n, const char *candidate);

#endif
