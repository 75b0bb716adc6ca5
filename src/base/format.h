/* Numbers as text. Results come back by value, so a call can stand among printf's arguments. */
#pragma once

#include "base/common.h"

typedef struct {
    char text[40];
} Formatted;

/* Exactly `decimals` digits after the point (0 to 6), at a fraction of printf's cost. */
Formatted format_fixed(double number, int decimals);

/* At most `decimals` digits after the point, with no trailing zeros. */
Formatted format_decimal(double number, int decimals);

/* For tables, in powers of 1024: 0, 12K, 640M, 54.6G, 1007G. */
Formatted format_bytes(double bytes);

/* Both figures in the whole's unit: 55.1/79.6G. */
Formatted format_bytes_of(double part, double whole);

/* For sentences: 640 MiB, 54.6 GiB. */
Formatted format_bytes_in_words(double bytes);

/* For tables: 0:07, 14:09, 2:14:09, 3d04h. */
Formatted format_elapsed(double seconds);

/* For sentences: 20 s, 2 min, 3 h, 4 days. */
Formatted format_elapsed_in_words(double seconds);

/* RFC 3339 in UTC, to the millisecond. */
Formatted format_timestamp(double unix_seconds);

/* In hexadecimal, with dashes. */
Formatted format_uuid(const uint8_t bytes[16]);
