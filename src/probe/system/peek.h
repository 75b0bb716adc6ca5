/* Reads a process's arguments and environment. They are in its own memory, so the read waits for
 * ever on a process that is stuck in the driver, and must not be made on a thread that matters. */
#pragma once

#include "probe/jobs/attribution.h"
#include "probe/system/procfs.h"

typedef struct {
    int procfs_root, pid;
    double start_ticks;
    bool wants_clues, wants_arguments;

    Buffer command;   /* arguments, joined by spaces; empty if there are none to be had */
    Buffer arguments; /* the same, escaped as the metric of that name says */
    JobClues clues;
} Peek;

void peek_take(Peek *peek);
void peek_free(Peek *peek);
