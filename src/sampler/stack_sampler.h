/* Samples, between snapshots, the stacks of the processes that the source follows and of their
 * descendants. The reads are made by workers, since they block on a process that is stuck. */
#pragma once

#include "probe/system/process_tree.h"
#include "sampler/worker_pool.h"

/* Starts zeroed but for the first three. It lasts as long as the sampler. */
typedef struct {
    WorkerPool *pool;
    Procfs *procfs;
    ProcessTree *tree;

    ARRAY(struct StackTarget *) targets;
    bool native;
    unsigned ticks, seed;
    double tick_at, stop_at; /* monotonic */
} StackSampler;

/* Replaces the processes to sample. Sampling stops when no demand follows this one. */
void stack_sampler_follow(StackSampler *sampler, const PidList *pids, const Demand *demand);

/* Takes the samples that are due, and returns the monotonic time of the next ones. */
double stack_sampler_tick(StackSampler *sampler);

/* Adds what has been sampled since the last snapshot. */
void stack_sampler_describe(StackSampler *sampler, Snapshot *snapshot);
