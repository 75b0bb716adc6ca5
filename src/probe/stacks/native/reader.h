/* Reads the machine-code stacks of a process's main thread and of a few that are running. Each is
 * stopped briefly, which makes a call such as epoll_wait fail with EINTR. */
#pragma once

#include "base/error.h"
#include "probe/stacks/stacks.h"

typedef struct NativeReader NativeReader;

/* `procfs` is a descriptor of /proc, which must outlast the reader. On failure the cause is
 * CAUSE_DENIED where the kernel refuses. */
NativeReader *native_reader_open(int procfs, int pid, Error *error);

/* Replaces the stacks, which may be deeper than STACK_MOST_FRAMES. A thread that is in
 * uninterruptible sleep, or does not stop in time, is left out. Frames of a Python interpreter have
 * its object for a file, whatever debug information it has. */
bool native_reader_read(NativeReader *reader, ProcessStacks *stacks, Error *error);

void native_reader_close(NativeReader *reader);
