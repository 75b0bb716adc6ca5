/* Where each process was last seen, so that a job that hung or was killed can be explained. */
#pragma once

#include "base/numbers.h"
#include "model/summary/kept_place.h"
#include "model/summary/moment.h"
#include "model/summary/sampled.h"

/* A process, or one of its workers. */
typedef struct {
    Key owner; /* as from sampled_key */
    int pid;   /* the owner's */
    Value rank;
    bool of_workers, was_on_gpu, was_hung;
    KeptPlace place;
    Value state, waits_for;
    Moment seen;
    bool is_confirmed;     /* more than one sample has found it there */
    uint64_t latest_place; /* the key of the latest that it was found at, confirmed or not */
} LastPlace;

/* A zeroed one is ready to use. When it is full, the half that was seen longest ago is forgotten.
 */
typedef struct {
    ARRAY(LastPlace) list;
    Index index;
} LastPlaces;

void last_places_add(LastPlaces *places, const SampledProcesses *processes, Moment now);

/* Whether it has been seen on a GPU. */
bool last_places_was_on_gpu(const LastPlaces *places, const SampledProcess *process);

void last_places_free(LastPlaces *places);

/* Processes that were last at one place. */
typedef struct {
    LastPlace at;        /* the one that was seen last */
    Numbers ranks, pids; /* for workers, their owners' */
} LastGroup;

typedef ARRAY(LastGroup) LastGroups;

/* Of the processes that were there at the end: the largest group first, and workers last. */
void last_groups_find(LastGroups *groups, const LastPlaces *places);
void last_groups_free(LastGroups *groups);

/* Append "ranks 0-1,3" or "a worker of rank 2"; and "running" or "sleeping (pipe)". */
void last_group_add_name(Buffer *out, const LastGroup *group);
void last_group_add_state(Buffer *out, const LastGroup *group);
