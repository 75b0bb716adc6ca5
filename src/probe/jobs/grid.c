#include "probe/jobs/grid.h"

#include <limits.h>

/* An outer axis adds to the rank only if the inner ones restart from 0 for each of its values.
 * SGLang may number its tensor ranks straight through its data-parallel groups. */
bool grid_include(GridPoint *size, GridPoint place)
{
    bool has_grown = false;
    for (int axis = GRID_INNERMOST; axis >= 0; axis--) {
        if (place.along[axis] >= size->along[axis]) {
            size->along[axis] = place.along[axis] + 1;
            has_grown = true;
        }
        if (place.along[axis] > 0)
            break;
    }
    return has_grown;
}

Value grid_rank(GridPoint size, GridPoint place)
{
    double rank = 0;
    for (int axis = 0; axis < GRID_AXES; axis++)
        if (axis == GRID_INNERMOST || place.along[axis] < size.along[axis])
            rank = rank * MAX(size.along[axis], 1) + place.along[axis];
    return rank <= INT_MAX ? value_number(rank) : value_unknown(VALUE_UNSUPPORTED);
}
