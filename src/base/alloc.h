/* alloc.h - allocation that never returns NULL, and growable arrays. */
#ifndef GPUREAP_BASE_ALLOC_H
#define GPUREAP_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* These end the process when memory runs out. Release the results with free. */
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *text, size_t length) __attribute__((returns_nonnull));
/* Returns freed pages to the system. Large arrays cannot use what small objects have left. */
void alloc_give_back(void);

/* A growable array. All zeros is empty; release it with free(array.items). */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Appends the value. Pointers into the array do not survive this. */
#define ARRAY_PUSH(array, ...)                                                                     \
    do {                                                                                           \
        if ((array).count == (array).capacity) {                                                   \
            (array).capacity = (array).capacity ? (array).capacity * 2 : 2;                        \
            (array).items = alloc_resize((array).items, (array).capacity, sizeof *(array).items);  \
        }                                                                                          \
        (array).items[(array).count++] = (__VA_ARGS__);                                            \
    } while (0)

#define ARRAY_SORT(array, compare)                                                                 \
    do {                                                                                           \
        if ((array).count > 1)                                                                     \
            qsort((array).items, (array).count, sizeof *(array).items, compare);                   \
    } while (0)

/* Sets the size_t `place` to the first item for which `is_before`, an expression in `place`, is
 * false; or to the count. The items for which it is true must come first. */
#define ARRAY_BISECT(array, place, is_before)                                                      \
    do {                                                                                           \
        size_t low = 0, high = (array).count;                                                      \
        for ((place) = high / 2; low < high; (place) = (low + high) / 2) {                         \
            if (is_before)                                                                         \
                low = (place) + 1;                                                                 \
            else                                                                                   \
                high = (place);                                                                    \
        }                                                                                          \
    } while (0)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
