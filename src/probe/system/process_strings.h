/* Reads a process's arguments and environment. They are in its own memory, so the read waits for
 * ever on a process that is stuck in the driver, and must not be made on a thread that matters. */
#pragma once

#include "probe/jobs/attribution.h"
#include "probe/system/procfs.h"

typedef struct {
    int procfs_root, pid;
    double start_ticks;
    bool wants_evidence, wants_arguments;

    Buffer command;   /* arguments, joined by spaces; empty if there are none to be had */
    Buffer arguments; /* the same, escaped as the metric of that name says */
    JobEvidence evidence;
} ProcessStrings;

void process_strings_read(ProcessStrings *strings);
void process_strings_free(ProcessStrings *strings);

/* The evidence alone, without its pod's container. It starts zeroed. */
void process_evidence_read(JobEvidence *evidence, Procfs *procfs, int pid);
