/* Helper processes for work that may never return, such as a call into a stuck driver.
 *
 * A child has /dev/null for stdio, no other descriptor but its socket, and a session of its own, so
 * the terminal's signals pass it by. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

enum {
    CHILD_SOCKET = 3 /* the child's end */
};

typedef struct {
    pid_t pid;  /* 0 when there is no child */
    int socket; /* the parent's end, which does not block */
} Child;

typedef void ChildMain(int socket, const void *argument);

/* Forks, so only a program without threads may call it. Returns 0 or an errno value. */
int child_start(Child *child, ChildMain *run, const void *argument);

/* Runs the program at argv[0] instead, which any thread may do. The program must begin with
 * child_settle. Returns 0 or an errno value. */
int child_spawn(Child *child, char *const *argv, char *const *environment);

/* Closes what the parent left open, and sees to it that this process ends when the parent does. */
void child_settle(void);

/* Kills the child without waiting for it, as one stuck in the kernel cannot die. */
void child_stop(Child *child);

/* Only kills it, so that its end shows on the socket. */
void child_interrupt(const Child *child);

/* As child_stop, for all that it has started, too. */
void child_stop_group(Child *child);

/* For a child: becomes a program that has the socket for its stdio. Returns an errno value. */
int child_exec(int socket, const char *const *argv);

/* For a child that computes for long: lets others go first, and ends it when its parent dies. */
void child_work_in_background(void);

/* For a child: sets the name that ps shows for it. */
void child_set_name(const char *name);

/* Whether a stopped child is gone. Reaps it, and never blocks. */
bool child_reap(Child *child);

/* The same, but waits the few milliseconds that a healthy child takes to die. */
bool child_reap_soon(Child *child);

/* Runs a child to its end and collects what it sends. Returns 0, ETIMEDOUT or another errno. */
int child_collect(ChildMain *run, const void *argument, double seconds, Buffer *output);
