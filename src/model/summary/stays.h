/* When each process of one command came to a GPU and left it. */
#pragma once

#include "model/snapshot/keys.h"
#include "model/summary/moment.h"

enum {
    STAYS_MOST = 4096 /* past which the briefest that has ended is forgotten */
};

typedef struct {
    GpuKey key;
    Value used_bytes, total_bytes;
    bool is_own; /* the process was on it */
} GpuMemory;

typedef enum {
    STAY_GOING_ON,
    STAY_ENDED,     /* its GPUs have listed their processes, and it was not among them */
    STAY_CUT_SHORT, /* its recording ended first */
} StayState;

typedef struct {
    ProcessKey key;
    int parent_pid;
    Value rank;
    char host[64], command[256];
    StayState state;
    Moment came, last_seen, gone; /* the last only once it has ended */

    /* As it was last seen. */
    ARRAY(GpuMemory) gpus; /* all of its host's */
    uint64_t mig;          /* as from key_value */
} Stay;

/* A zeroed one is ready to use. */
typedef struct {
    ARRAY(Stay) list;
    Index index;
} Stays;

/* The snapshot must have every process of the command that is on one of its GPUs. One of several
 * hosts adds nothing, as a process is missing from that as well when only its host's file is. */
void stays_add(Stays *stays, const Snapshot *snapshot, double seconds);

/* Ends one recording, so that those in the next one say nothing of its processes. */
void stays_cut_short(Stays *stays);

/* Nothing can be added to the copy, which must be freed even if memory ran out. */
bool stays_copy(Stays *copy, const Stays *stays);
void stays_free(Stays *stays);

static inline double stay_seconds(const Stay *stay)
{
    return stay->last_seen.seconds - stay->came.seconds;
}
