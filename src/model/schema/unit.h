/* What a metric's values are: their type, their unit and, for enumerations, their names. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "model/schema/value.h"

typedef enum {
    UNIT_TEXT,
    UNIT_BOOLEAN,
    UNIT_ID,
    UNIT_COUNT,
    UNIT_NUMBER,
    UNIT_PERCENT,
    UNIT_BYTES,
    UNIT_BYTE_RATE,
    UNIT_CELSIUS,
    UNIT_WATTS,
    UNIT_JOULES,
    UNIT_MHZ,
    UNIT_SECONDS,
    UNIT_HOURS,
    UNIT_TIME,
    UNIT_HOST_STATE,
    UNIT_GPU_STATE,
    UNIT_LIST_STATE,
    UNIT_PROCESS_TYPE,
    UNIT_PROCESS_STATE,
    UNIT_WAIT,
    UNIT_ACTIVITY,
    UNIT_SM_SOURCE,
    UNIT_UTIL_SOURCE,
    UNIT_VENDOR,
    UNIT_COMPUTE_MODE,
    UNIT_RECOVERY_ACTION,
    UNIT_REPORTED_FAULT,
    UNIT_GPU_HEALTH,
    UNIT_SEVERITY,
    UNIT_FINDING_KIND,
    UNIT_THROTTLE,
    UNIT_SAMPLE_STATS,
} UnitId;

typedef enum {
    TYPE_TEXT,
    TYPE_BOOLEAN,
    TYPE_NUMBER,
    TYPE_TIME,   /* Unix seconds inside, RFC 3339 outside */
    TYPE_CHOICE, /* an index into `names` */
    TYPE_FLAGS,  /* bit i stands for names[i] */
    TYPE_STATS,  /* a SampleStats inside, and its five numbers in a text outside */
} ValueType;

typedef struct {
    ValueType type;
    int decimals;     /* kept in JSON and CSV */
    const char *name; /* as `warptop fields` prints it */
    const char *const *names;
    size_t name_count;
} Unit;

const Unit *unit_get(UnitId id);

/* The name of a choice; "?" for a number that has none. */
const char *unit_choice_name(UnitId id, int choice);

/* The count of the unit's names if it has no such name. */
size_t unit_position_of(const Unit *unit, Span name);

/* Takes the name of the lowest bit that is left in `flags`; NULL when there is none. */
const char *unit_next_flag(UnitId id, uint64_t *flags);

void unit_add_flag_names(Buffer *out, UnitId id, uint64_t flags, const char *separator);

/* "unsupported", "denied" or "stale"; NULL for a value that is known or does not apply. */
const char *value_unknown_reason(Value value);
