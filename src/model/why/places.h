/* Where samples have found processes over a whole watch, and the groups that are at one place. */
#pragma once

#include "base/numbers.h"
#include "model/snapshot/keys.h"

/* A zeroed one is empty and ready to use. */
typedef struct {
    Snapshot seen; /* its stacks count all samples, and its frames are theirs */
    Index rows, frames;
} Places;

void places_add(Places *places, const Snapshot *snapshot);

/* Multiplies the counts so far, and forgets the places that are left with under one sample. */
void places_fade(Places *places, double factor);

void places_free(Places *places);

/* A process to be placed. */
typedef struct {
    const Process *process;
    bool spins, is_suspect;
} Placed;

typedef struct PlaceGroup PlaceGroup;
typedef ARRAY(PlaceGroup) PlaceGroups;

/* Its texts and frames belong to the Places and the snapshot, until either changes. */
struct PlaceGroup {
    Stack place; /* with the most usual state; its `activity` says whether it could be read */
    const StackFrame *frames;
    size_t frame_count;
    Numbers ranks;
    PidList pids;
    ARRAY(Value) hosts; /* one for each pid */
    Value share;        /* from 0 to 1: of their samples, as a mean */
    bool spins, has_suspect;
    PlaceGroups children;
};

/* Adds the groups in the order of their ranks. A process that moves about may be in several. */
void places_group(const Places *places, const Placed *processes, size_t count, PlaceGroups *groups);

void place_groups_free(PlaceGroups *groups);

/* Such as "spinning" or "sleeping". */
const char *place_group_state(const PlaceGroup *group);

/* The same with what it sleeps on, such as "awaiting a pipe". */
const char *place_group_doing(const PlaceGroup *group);

/* Whether it is a worker without work, or some helper that sleeps. */
bool place_group_is_idle(const PlaceGroup *group);
