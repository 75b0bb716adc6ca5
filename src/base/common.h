/* Small macros that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(table) (sizeof(table) / sizeof((table)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MAX(MIN(value, high), low)

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        __typeof__(a) first_ = (a);                                                                \
        (a) = (b);                                                                                 \
        (b) = first_;                                                                              \
    } while (0)

/* Negative, zero or positive, as qsort wants it, and without overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Walks a C array whose size the compiler knows. */
#define TABLE_EACH(row, table)                                                                     \
    for (__typeof__(&(table)[0]) row = (table); row < (table) + COUNT_OF(table); row++)

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define KIB 1024.0
#define MIB (1024.0 * KIB)
#define GIB (1024.0 * MIB)
