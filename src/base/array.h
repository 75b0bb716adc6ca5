/* A growable array of any type. A zeroed one is empty and ready to use. */
#pragma once

#include "base/common.h"

#include <stdlib.h>

#define ARRAY(Item)                                                                                \
    struct {                                                                                       \
        Item *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Appends a zeroed item and points to it; NULL when memory runs out. Earlier pointers go stale. */
#define ARRAY_PUSH(array)                                                                          \
    ((__typeof__((array).items))array_push(&(array).items, &(array).count, &(array).capacity,      \
                                           sizeof *(array).items))

/* Appends a copy of a value; false when memory runs out. */
#define ARRAY_ADD(array, ...)                                                                      \
    (ARRAY_PUSH(array) ? ((array).items[(array).count - 1] = (__VA_ARGS__), true) : false)

#define ARRAY_EACH(item, array)                                                                    \
    for (__auto_type item = (array).items; item && item < (array).items + (array).count; item++)

/* Drops the items that fail a condition on `item`, and keeps the others in order. */
#define ARRAY_KEEP(item, array, condition)                                                         \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        ARRAY_EACH (item, array)                                                                   \
            if (condition)                                                                         \
                (array).items[kept_++] = *item;                                                    \
        (array).count = kept_;                                                                     \
    } while (0)

#define ARRAY_SORT(array, compare)                                                                 \
    array_sort((array).items, (array).count, sizeof *(array).items, compare)

#define ARRAY_FREE(array)                                                                          \
    (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

/* Lowest first, for ARRAY_SORT and qsort. */
int array_compare_doubles(const void *a, const void *b);

/* Of an even count, the lower of the middle two; 0 of none. It sorts them. */
double array_lower_median(double *numbers, size_t count);

void *array_push(void *items_address, size_t *count, size_t *capacity, size_t item_size);
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));
