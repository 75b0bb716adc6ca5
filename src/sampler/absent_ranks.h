/* Finds the ranks that a launch should have on this host's GPUs and has not, and what became of
 * them. */
#pragma once

#include "model/jobs/jobs.h"
#include "sampler/gpu_processes.h"

typedef struct {
    uint64_t launch;
    AbsentRank facts;
    double start_ticks;
    int exit_watch; /* negative for none */
    bool is_watched;
    unsigned on_gpu_in, launch_seen_in; /* the last such rounds */
} KnownRank;

/* A zeroed one is ready to use. It lasts as long as the sampler. */
typedef struct {
    ARRAY(KnownRank) known;
    Index index; /* of those, by launch and rank */
    JobMembers members;
} AbsentRanks;

/* Replaces the absent ranks of a snapshot that has its listed processes. It may be called again in
 * the same round, when more is known of the tasks. */
void absent_ranks_describe(AbsentRanks *ranks, GpuProcesses *processes, Snapshot *snapshot);
