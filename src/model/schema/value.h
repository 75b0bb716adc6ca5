/* One reading, together with whether it is known. Unknown is never 0. */
#pragma once

#include "base/common.h"

#include <math.h>
#include <string.h>

typedef enum {
    VALUE_NONE, /* there is nothing to know, such as the rank of a lone process */
    VALUE_KNOWN,
    VALUE_UNSUPPORTED, /* this GPU, driver or platform does not give it */
    VALUE_DENIED,      /* it needs more privilege, or a container hides it */
    VALUE_STALE,       /* there is no current reading: no answer, junk, or a rate's first sample */
    VALUE_STATUS_COUNT,
} ValueStatus;

/* What a driver's recent samples of one reading come to. Packed, as it is kept among texts. */
typedef struct __attribute__((packed)) {
    double seconds, count, highest, lowest, mean;
} SampleStats;

/* The metric's unit says which member holds. Doubles are exact up to 8 PiB. */
typedef struct {
    union {
        double number;
        const char *text;         /* borrowed, usually from the snapshot */
        const SampleStats *stats; /* the same */
    };
    ValueStatus status;
    uint16_t driver_code; /* the driver's error, where that is why it is stale; otherwise 0 */
} Value;

static inline Value value_number(double number)
{
    return (Value){.number = number, .status = VALUE_KNOWN};
}

static inline Value value_unknown(ValueStatus status)
{
    return (Value){.status = status};
}

/* NaN gives a value that is unknown for this reason. */
static inline Value value_unless_nan(double number, ValueStatus otherwise)
{
    return isnan(number) ? value_unknown(otherwise) : value_number(number);
}

/* NULL gives VALUE_NONE. */
static inline Value value_text(const char *text)
{
    return (Value){.text = text, .status = text ? VALUE_KNOWN : VALUE_NONE};
}

/* NULL and the empty text give a value that is unknown for this reason. */
static inline Value value_text_if_any(const char *text, ValueStatus otherwise)
{
    return text && *text ? value_text(text) : value_unknown(otherwise);
}

static inline bool value_known(Value value)
{
    return value.status == VALUE_KNOWN;
}

/* NaN when unknown, so that every ordered comparison with it is false. */
static inline double value_or_nan(Value value)
{
    return value_known(value) ? value.number : NAN;
}

static inline const char *value_text_or(Value value, const char *fallback)
{
    return value_known(value) ? value.text : fallback;
}

/* For indices, pids and enumerations; -1 when unknown. */
static inline int value_int(Value value)
{
    return value_known(value) ? (int)value.number : -1;
}

static inline bool value_true(Value value)
{
    return value_known(value) && value.number != 0;
}

/* An unknown value is the same as no other. */
static inline bool value_same_number(Value a, Value b)
{
    return value_known(a) && value_known(b) && a.number == b.number;
}

static inline bool value_same_text(Value a, Value b)
{
    return value_known(a) && value_known(b) && strcmp(a.text, b.text) == 0;
}

/* Adds to a sum that starts zeroed. Unknown parts are left out; a sum of only those is unknown. */
static inline void value_accumulate(Value *sum, Value part)
{
    if (value_known(*sum) && value_known(part))
        sum->number += part.number;
    else if (!value_known(*sum) && part.status != VALUE_NONE)
        *sum = part;
}

static inline Value value_percent(Value part, Value whole)
{
    if (!value_known(part) || !value_known(whole))
        return value_known(part) ? whole : part;
    return whole.number > 0 ? value_number(100 * part.number / whole.number)
                            : value_unknown(VALUE_UNSUPPORTED);
}
