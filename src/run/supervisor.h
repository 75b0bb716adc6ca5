/* Runs a command as if the shell had started it: it has the caller's stdio, terminal, process group
 * and signal settings, gets each signal once, and its orphans stay the caller's descendants.
 * As their ancestor, the caller serves their stacks until the command ends. */
#pragma once

#include "run/group_signals.h"
#include "run/stack_server.h"

#include <signal.h>
#include <sys/types.h>

typedef struct {
    pid_t command;
    int exec_failure; /* the errno of a command that could not be run */
    bool ended;
    int exit_code;       /* where it exited */
    int killed_by;       /* the signal that has killed it, or 0 */
    int stopped_by;      /* the signal that has stopped the command, or 0 */
    int suspend_request; /* the signal that has asked the job to stop, or 0 */

    int signals;    /* has input when supervisor_attend has work */
    double wake_at; /* monotonic time by which to call it in any case */
    double started_at;
    GroupSignals group;
    StackServer stacks;
} Supervisor;

/* Returns 0, or an errno value if no process could be started. */
int supervisor_start(Supervisor *supervisor, char *const *argv);

/* Passes signals on, collects children that have ended, and takes connections. Never waits for
 * long. */
void supervisor_attend(Supervisor *supervisor);

/* As a shell reports it: 128 and the signal's number for a command that was killed. */
int supervisor_exit_code(const Supervisor *supervisor);

/* Dies of the signal that killed the command, if one did. */
void supervisor_imitate_death(const Supervisor *supervisor);
