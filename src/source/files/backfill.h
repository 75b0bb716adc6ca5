/* Extends a past backwards from recordings, a little at a time and only as far as is wanted. */
#pragma once

#include "model/past/past.h"
#include "model/select/filter.h"
#include "source/files/playback.h"

/* Starts zeroed but for the first three members. */
typedef struct {
    InputRequest request; /* with no paths, there is nothing to do; its range is the most to read */
    Filter filter;
    const Snapshot *live; /* whose machine the recordings must be of; NULL for any */

    Error warning; /* about what it could not use; its user may clear it */

    Playback *playback; /* of the stretch at hand */
    double stretch_since;
    Past stretch;
    Snapshot snapshot;
} Backfill;

bool backfill_is_due(const Backfill *backfill, const Past *past, double since);

/* Reads until the monotonic deadline, and returns whether the past has changed. After a failure,
 * nothing is ever due again. */
bool backfill_read(Backfill *backfill, Past *past, double since, double deadline);

/* Forgets the stretch at hand. It can be used again. */
void backfill_stop(Backfill *backfill);
