/* All that is counted for one tracker. It knows nothing of threads; times are monotonic. */
#pragma once

#include "base/error.h"
#include "model/select/tree.h"
#include "model/summary/stretch.h"
#include "model/summary/usage.h"

enum {
    TALLY_MOST_PHASES = 1000
};

typedef struct {
    char *name;
    Stretch *stretch;
} Phase;

/* Starts zeroed but for the tree's root, the run's subject and `visible`. */
typedef struct {
    Tree tree;
    char *visible; /* owned; as for usage_window_add */
    Stretch run;
    ARRAY(Phase) phases;
    UsageWindow window;
    Error blindness; /* why the latest snapshot could not show the tree's use, if it could not */
} Tally;

/* Returns whether the snapshot counted, and then leaves the tree's part of it in `part`. */
bool tally_add(Tally *tally, const Snapshot *whole, Snapshot *part);

/* NULL if there is none of that name. */
Stretch *tally_find_phase(const Tally *tally, const char *name);
Stretch *tally_add_phase(Tally *tally, const char *name, Error *error);

/* Ends the run and every phase. */
void tally_end(Tally *tally, double now);

void tally_free(Tally *tally);
