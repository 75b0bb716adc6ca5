/* Finds the one place that stands for a process: a line of the user's code, and the call in it. */
#pragma once

#include "probe/places/activity.h"

/* It points into the stacks that it was found in. */
typedef struct {
    int thread_id;             /* 0 where that is unknown */
    const ThreadFrame *frames; /* innermost first */
    size_t count;
} ChosenThread;

typedef struct {
    const ThreadFrame *own;  /* NULL where the stack has only libraries */
    const ThreadFrame *call; /* NULL while the user's own line is at work */
    Activity activity;
} Place;

/* The thread that does the job's work, without what it inherited by forking. False if there is no
 * thread. */
bool place_choose_thread(const ProcessStacks *stacks, ChosenThread *chosen);

Place place_of(const ChosenThread *thread);
