/* Ranks that no variable gives, and that follow from a process's place in a grid: its node and
 * local rank under Lightning, or its place in each kind of parallelism in an inference server. The
 * grid's size is not given either, so it is learnt from the members that are seen. */
#pragma once

#include "model/schema/value.h"

enum {
    GRID_AXES = 4,
    GRID_INNERMOST = GRID_AXES - 1,
    GRID_LARGEST_INDEX = 4095,
};

/* Outermost first. A place has indices, and a size counts; both are 0 on an axis that is not used.
 */
typedef struct {
    int along[GRID_AXES];
} GridPoint;

/* Returns whether the size changed. */
bool grid_include(GridPoint *size, GridPoint place);

/* Counts through the grid with the innermost axis fastest. */
Value grid_rank(GridPoint size, GridPoint place);
