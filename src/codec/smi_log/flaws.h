/* What was odd about a log, counted by kind, so that each kind costs one warning. */
#pragma once

#include "base/buffer.h"

typedef enum {
    FLAW_DAMAGE,
    FLAW_HOLES,
    FLAW_UNREADABLE_LINE,
    FLAW_SMI_MESSAGE,
    FLAW_FAILED_CELL,
    FLAW_UNKNOWN_COLUMN,
    FLAW_UNCLEAR_MARK,
    FLAW_FRACTIONS,
    FLAW_FOREIGN_ZONE,
    FLAW_OTHER_TIME,
    FLAW_CLOCK_SET_BACK,
    FLAW_LEAP_BACK,
    FLAW_REPEATED_HOUR,
    FLAW_NEXT_DAY,
    FLAW_HOUR_MISSING,
    FLAW_COPIED_ROW,
    FLAW_SAME_SECOND,
    FLAW_UNEVEN,
    FLAW_TWO_HEADERS,
    FLAW_SHARED_INDEX,
    FLAW_UNMATCHED_NAMES,
    FLAW_NO_TIMES,
    FLAW_FEW_TIMES,
    FLAW_NO_GPU_NAMES,
    FLAW_GPUS_BY_MODEL,
    FLAW_GPUS_BY_POSITION,
    FLAW_LABELS_AS_HOSTS,
    FLAW_KINDS
} FlawKind;

typedef struct {
    size_t count;
    size_t line;       /* of the first; 0 for a flaw of the whole log */
    char example[200]; /* likewise, or empty */
} Flaw;

/* Starts zeroed. */
typedef struct {
    Flaw of[FLAW_KINDS];
} Flaws;

void flaws_add(Flaws *flaws, FlawKind kind, size_t line);
PRINTF_LIKE(4) void flaws_add_example(Flaws *flaws, FlawKind kind, size_t line, const char *format,
                                      ...);

/* Adds a line for each kind that there is. */
void flaws_describe(const Flaws *flaws, Buffer *lines);
