/* Counts where samples have found one process, until the next snapshot takes the counts. */
#pragma once

#include "base/error.h"
#include "base/index.h"
#include "model/snapshot/snapshot.h"
#include "probe/places/place.h"

/* One look at a process. */
typedef struct {
    ChosenThread thread;  /* without frames where they could not be read */
    const Error *failure; /* why not */
    Value state, waits_for;
} StackSample;

/* A zeroed one is empty and ready to use. */
typedef struct {
    Snapshot seen; /* a row for each stack and state, with its frames */
    Index rows;
    double sample_count;
} StackTally;

void stack_tally_add(StackTally *tally, const StackSample *sample);

/* Adds a row for each place, with the frames that were seen there most often, and starts afresh.
 * `identity` has what the rows share. `framed` has the stacks whose frames the snapshot has. */
void stack_tally_describe(StackTally *tally, Stack identity, Snapshot *snapshot, Index *framed);

void stack_tally_free(StackTally *tally);
