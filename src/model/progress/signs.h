/* What the rules about progress know of each rank of a launch, or of a lone process. */
#pragma once

#include "model/jobs/jobs.h"
#include "model/kernels/trace_index.h"
#include "model/progress/gpu_work.h"

/* Means over the last few seconds, in percent unless noted. What is unknown is NaN. */
typedef struct {
    double sm, gpu_busy;
    double cpu, cpu_wait, throttled;
    double children_cpu, workers_busy, workers_wait;
    double io;                 /* bytes a second, up to a ceiling */
    double filling;            /* of the time: it takes GPU memory fast, and does no work */
    double memory_bytes;       /* the last reading */
    double loading, messaging; /* of its stack samples */
    double staying;            /* of those, in the function and call that it is usually in */
    double kernel_count;       /* the last reading of its trace */
    double kernel_age;         /* seconds since that rose */
    double unread_seconds;     /* since its activity was last read */
    uint64_t usual_place;
    int activity; /* of that place, or -1 */
    bool is_in_library;
} Levels;

typedef struct {
    const Process *process;
    const Gpu *gpu;
    GpuWork work;
    double memory_bytes;
    Levels recent;
    bool ends_kernels; /* its GPU's readings would fit a spin, but its trace rules that out */
    bool is_suspect;   /* for a rule to set */
} RankSigns;

/* A lone process is a launch of one. */
typedef struct {
    RankSigns *ranks;
    size_t count;
} Launch;

#define EACH_RANK(rank, launch)                                                                    \
    for (RankSigns *rank = (launch)->ranks; rank < (launch)->ranks + (launch)->count; rank++)

/* Where a snapshot has each process's stacks and traces. Starts zeroed. */
typedef struct {
    Index stacks; /* from a pid_key to the first of that process's rows, which stand together */
    TraceIndex traces;
} SignsIndex;

void signs_index_build(SignsIndex *index, const Snapshot *snapshot);
void signs_index_free(SignsIndex *index);

Levels levels_unknown(void);

/* Moves the levels on by `elapsed` seconds, and gives the signs as they then are. */
RankSigns signs_observe(Levels *levels, const Snapshot *snapshot, const SignsIndex *index,
                        const JobMember *member, double elapsed);

/* As gpu_could_spin, unless its trace knows better. */
bool rank_could_spin(const RankSigns *rank);

bool rank_has_stacks(const RankSigns *rank);

/* Whether its stacks find it in one place, time after time. */
bool rank_stays(const RankSigns *rank);

/* The activity of the place where it stays; otherwise ACTIVITY_OTHER. */
Activity rank_activity(const RankSigns *rank);

/* Whether its stacks have it in a collective, a send or a receive. */
bool rank_awaits_peers(const RankSigns *rank);

/* Whether it fills its GPU's memory without working on it. This needs no stacks. */
bool rank_loads_model(const RankSigns *rank);

/* Whether it does that, or they have it in a phase that takes its time, such as a checkpoint. */
bool rank_is_in_phase(const RankSigns *rank);

/* Whether it wants the CPU. That is no progress in itself, as CUDA and MPI poll while they wait. */
bool rank_uses_cpu(const RankSigns *rank);

/* Whether its children compute, or it or they read or write in earnest. */
bool rank_shows_progress(const RankSigns *rank);

/* The same for as long as the launch lasts. Its last word is 0. */
Key launch_key(const Launch *launch);

bool launch_has_process(const Launch *launch, Value host, Value pid);

/* Whether its launcher's ranks wait by polling. */
bool launch_is_mpi(const Launch *launch);

/* Whether its ranks have different work by design, as the stages of a pipeline do. */
bool launch_is_pipeline(const Launch *launch);

/* Whether some of its ranks are on other hosts, or on no GPU. */
bool launch_is_partial(const Launch *launch);

size_t launch_count_suspects(const Launch *launch);
void launch_clear_suspects(Launch *launch);
