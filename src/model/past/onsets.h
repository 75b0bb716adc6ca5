/* When findings began, for the marks on graphs and for going to them. */
#pragma once

#include "model/snapshot/keys.h"

typedef struct {
    FindingKey key;
    double began_at;          /* as far back as its evidence goes */
    double first_at, last_at; /* of the snapshots that had it */
    int kind, gpu;            /* -1 where there is none */
    Severity severity;        /* its gravest */
} Onset;

/* A zeroed one is empty and ready to use. Past a limit, the oldest that are over are dropped. */
typedef struct {
    ARRAY(Onset) list; /* by `first_at` */
    Index open;        /* those of the latest snapshot */
} Onsets;

/* Returns whether a finding begins in the snapshot, which is of the time `at`. */
bool onsets_add(Onsets *onsets, const Snapshot *snapshot, double at);

/* As for a track. The first leaves the earlier ones empty. */
void onsets_prepend(Onsets *onsets, Onsets *earlier);
void onsets_truncate(Onsets *onsets, double at);

void onsets_free(Onsets *onsets);
