/* Each GPU's and process's rates, averaged over a run of snapshots. */
#pragma once

#include "model/snapshot/keys.h"

typedef struct {
    double sum, seconds; /* of reading times seconds, and the seconds in which it was known */
} Mean;

/* An unknown value leaves it alone. */
void mean_add(Mean *mean, Value value, double seconds);
Value mean_or(Mean mean, Value fallback);

/* It starts zeroed. */
typedef struct {
    ARRAY(Mean) means;
    Index index; /* of those, by row and metric */
    bool has_begun;
    double uptime; /* of the previous snapshot */
} Means;

/* A snapshot's readings stand for the time since the previous one, so the first only starts the
 * clock. */
void means_add(Means *means, const Snapshot *snapshot);

/* Puts the means in place of the snapshot's readings, and derives its jobs again. A reading that
 * is unknown there stays so. */
void means_apply(const Means *means, Snapshot *snapshot);

void means_free(Means *means);
