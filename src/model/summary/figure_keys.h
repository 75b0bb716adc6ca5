/* The numbers of a summary's JSON that runs are compared by, and that limits are set on. */
#pragma once

#include "model/schema/unit.h"

typedef struct {
    const char *key;
    UnitId unit;
    const char *label; /* NULL for one that comparisons do not show */
    bool is_of_phases_too;
    const char *unknown_key; /* of the share of time in which it lacked a reading; may be NULL */
} FigureKey;

#define UNKNOWN_TOLERATED_PERCENT 10.0 /* of a run's time, for a figure to stand for all of it */

/* The last has no key. */
extern const FigureKey figure_keys[];

#define EACH_FIGURE_KEY(figure) for (const FigureKey *figure = figure_keys; figure->key; figure++)

/* NULL if there is none of that name. */
const FigureKey *figure_key_find(Span key);

/* After less before; as a share of before, in percent. The latter is infinite from 0 upwards. */
Value figure_change(Value before, Value after);
Value figure_change_percent(Value before, Value after);
