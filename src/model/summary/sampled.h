/* The processes in a snapshot's table of stacks, and the part that each plays in its job. */
#pragma once

#include "model/snapshot/keys.h"

#define IDLE_BELOW_PERCENT 50 /* of SM use */

typedef struct SampledProcess SampledProcess;

/* It points into the snapshot. */
struct SampledProcess {
    ARRAY(const Stack *) rows;
    const Stack *usual;          /* the row with the most samples */
    double usual_samples;        /* how many */
    const Process *on_gpu;       /* NULL if it is on none */
    const SampledProcess *owner; /* NULL unless it is a worker */
    size_t worker_count;
    bool has_users_code;
    bool sm_is_unknown;
    bool is_hung, is_idle; /* a worker's are its owner's */

    bool is_left_out; /* such as a launcher, or a worker that shows no work */
};

typedef ARRAY(SampledProcess) SampledProcesses;

/* Adds the pids to follow: those on a GPU or, while there are none, the command's. */
void sampled_choose(PidList *pids, const Snapshot *snapshot, int command);

void sampled_find(SampledProcesses *processes, const Snapshot *snapshot);
void sampled_free(SampledProcesses *processes);

/* Its pid on its host. */
Key sampled_key(const SampledProcess *process);

static inline bool sampled_has_place(const Stack *row)
{
    return value_known(row->function) || value_known(row->call);
}

/* Whether the row counts towards the time in which the GPU was idle. */
bool sampled_row_is_idle(const SampledProcess *process, const Stack *row);

/* Drops the rows that make no difference to a summary. */
void sampled_drop_unused(Snapshot *snapshot);
