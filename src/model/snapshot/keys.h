/* What makes a process, a job, a GPU or a finding the same one in another snapshot or file.
 *
 * Keys hold no pointers, so they outlive their snapshot. Wrap one in KEY() to compare it or to look
 * it up. A `host` is that of key_text, and 0 in a snapshot that has only one host. */
#pragma once

#include "base/format.h"
#include "base/index.h"
#include "model/snapshot/snapshot.h"

static inline uint64_t key_value(Value text)
{
    return key_text(value_text_or(text, NULL));
}

/* Pids are reused, so the start time is part of it. What is unknown is -1. */
typedef struct {
    uint64_t host;
    double start_ticks;
    int pid, gpu;
} ProcessKey;

/* The process, on whichever GPU. */
ProcessKey process_key(const Process *process);

/* Its row for one GPU. */
ProcessKey process_row_key(const Process *process);

/* Whether the row is of that process, on whichever GPU. */
bool process_has_key(const Process *process, ProcessKey key);

/* Two users may pick the same port, and so get the same id. */
typedef struct {
    uint64_t id, user, host;
} JobKey;

/* The only host on which its job's id holds, as for one made from a pid; otherwise VALUE_NONE. */
Value process_job_host(const Process *process);
JobKey process_job_key(const Process *process);
JobKey job_key(const Job *job);

/* The same for the processes that count their ranks together. */
JobKey process_launch_key(const Process *process);

/* A GPU is known by its UUID, since an index can pass to another GPU. One that has none, as while
 * it does not answer, is known by its place. */
typedef struct {
    uint64_t uuid, host;
    int64_t index; /* on its host */
} GpuKey;

GpuKey gpu_key(const Snapshot *snapshot, const Gpu *gpu);

/* An Index of GPUs needs these two, since either side of a match may lack its UUID. */
size_t gpu_index_find(const Index *index, GpuKey key);
void gpu_index_put(Index *index, GpuKey key, size_t position);

/* Within one snapshot. */
Key mig_key(const MigInstance *mig);

/* A line of the user's code and the call in it, whichever process is there. */
uint64_t stack_place(const Stack *stack);

/* Within one snapshot. */
Key stack_key(const Stack *stack);

typedef struct {
    uint64_t id, host;
} FindingKey;

FindingKey finding_key(const Finding *finding);

/* Equal where two detectors have found the same kind of thing about one GPU and process. Their ids
 * need not be equal, because a job may have another name on its own host. */
Key finding_subject_key(const Finding *finding);

/* The `id` of a finding. `part` tells apart those of one kind about one thing, and is usually
 * empty. NULL makes one up for a finding of an older warptop. Recordings keep these ids, so the
 * method must not change. */
Formatted finding_id(const Finding *finding, const char *part);
