/* Narrows a snapshot to the GPUs and processes that the user asked about. */
#pragma once

#include "base/error.h"
#include "model/select/visible.h"

/* Texts are lists as typed, with commas. NULL selects everything. */
typedef struct {
    const char *gpus; /* indices, ranges, UUID prefixes and bus ids */
    Visibility visible;
    Vendors vendors;     /* none selects all */
    const char *users;   /* names and uids */
    const PidList *pids; /* with their descendants */
    const char *jobs;    /* as in job_name.h */
    FindingKinds ignored;
    bool own_tree; /* only what descends from warptop itself */
} Filter;

bool filter_narrows_processes(const Filter *filter);

/* Adds what the filter needs in order to decide. */
void filter_add_needs(const Filter *filter, Demand *demand);

/* Fails if the filter names a GPU that is not there, or leaves none. */
bool filter_check(const Filter *filter, const Snapshot *snapshot, Error *error);

/* GPUs stay when only processes are filtered. Jobs are derived again from what is left. */
void filter_apply(const Filter *filter, Snapshot *snapshot);
