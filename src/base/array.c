#include "base/array.h"

#include <string.h>

void *array_push(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
    /* The caller's pointer has its own type, so memcpy is the one legal way to reach it. */
    char *items;
    memcpy(&items, items_address, sizeof items);

    if (*count == *capacity) {
        size_t grown = *capacity ? *capacity * 2 : 8;
        items = reallocarray(items, grown, item_size);
        if (!items)
            return NULL;
        memcpy(items_address, &items, sizeof items);
        *capacity = grown;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}

int array_compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Most arrays here are in order already, which is much cheaper to see than to achieve. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        const char *item = (char *)items + i * item_size;
        if (compare(item - item_size, item) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}

double array_lower_median(double *numbers, size_t count)
{
    array_sort(numbers, count, sizeof *numbers, array_compare_doubles);
    return count ? numbers[(count - 1) / 2] : 0;
}
