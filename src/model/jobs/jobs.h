/* Jobs and totals, derived from what each process says about itself. */
#pragma once

#include "model/snapshot/snapshot.h"

/* A rank on one GPU, with its children folded in; or one process, where there are no ranks. */
typedef struct {
    const Process *lead; /* the oldest of its processes */
    Value gpu_memory_bytes, sm_percent, cpu_percent;
    int process_count;
} JobMember;

typedef ARRAY(JobMember) JobMembers;

typedef struct {
    int gpu;
    Value sm_percent;
} GpuShare;

/* What a set of processes uses. It starts zeroed. */
typedef struct {
    Value gpu_memory_bytes;
    ARRAY(GpuShare) gpus;
} Totals;

void totals_add(Totals *totals, const Process *process);

/* The mean over the GPUs in use. */
Value totals_sm_percent(const Totals *totals);

void totals_free(Totals *totals);

/* Replaces the snapshot's jobs with those of its processes, ordered by id. */
void jobs_derive(Snapshot *snapshot);

/* Replaces `members` with those of every job, in the order of the snapshot's jobs, and then of
 * launch, rank and GPU. They point into the snapshot. */
void job_members(const Snapshot *snapshot, JobMembers *members);

/* Leaves one member per rank: that on the GPU where it holds most, as many keep a context on GPU 0.
 */
void members_keep_main_gpus(JobMembers *members);

/* How many members, from this one on, are of its launch. */
size_t members_in_launch(const JobMembers *members, size_t first);

/* Whether it is a rank, and not known to be the only one. */
bool process_is_one_of_many(const Process *process);

/* Whether it is that, in a job that is known. */
bool process_is_in_launch(const Process *process);

bool process_is_in_job(const Process *process, const Job *job);

/* Whether two processes count their ranks in the same launch. */
bool process_same_launch(const Process *a, const Process *b);
