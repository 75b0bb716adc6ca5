/* Tells a signal that was sent to one process from one that went to its whole group or job.
 *
 * Nothing in a signal says which it was. So an idle helper process joins the group, with its
 * signals blocked. Nobody signals it by itself, so any signal that is pending there went to the
 * whole group. It runs cat, so that nothing that looks for warptop by name or by executable finds
 * it. */
#pragma once

#include "base/common.h"

#include <sys/types.h>

/* A zeroed one is ready for group_signals_start. It ends with its parent. */
typedef struct {
    pid_t pid;
    int lifeline;  /* the pipe that it reads, and that is never written to */
    uint64_t seen; /* signals that it had, and that have not been asked about: bit n - 1 for n */
} GroupSignals;

void group_signals_start(GroupSignals *group);

/* Waits a moment for the helper to get the signal too. */
bool group_signals_had(GroupSignals *group, int number);
