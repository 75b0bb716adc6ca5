/* Forked helpers for work that may never return, such as a call into a stuck driver.
 *
 * A child has /dev/null for stdio, no other descriptor but its socket, and a session of its own, so
 * the terminal's signals pass it by. Only a program without threads may start one. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;  /* 0 when there is no child */
    int socket; /* the parent's end, which does not block */
} Child;

typedef void ChildMain(int socket, const void *argument);

/* Returns 0 or an errno value. */
int child_start(Child *child, ChildMain *run, const void *argument);

/* Kills the child without waiting for it, as one stuck in the kernel cannot die. */
void child_stop(Child *child);

/* Whether a stopped child is gone. Collects its remains, and never blocks. */
bool child_reap(Child *child);

/* Runs a child to its end and collects what it sends. Returns 0, ETIMEDOUT or another errno. */
int child_collect(ChildMain *run, const void *argument, double seconds, Buffer *output);
