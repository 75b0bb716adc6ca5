/* Reads a process's stacks in whichever way is open: itself, or through the `warptop run` that
 * started the process. A call can block while the process is stuck in the kernel. */
#pragma once

#include "base/error.h"
#include "probe/stacks/stacks.h"

typedef struct StackReader StackReader;

/* `procfs` is a descriptor of /proc, which must outlast the reader. With `native`, each read stops
 * the main thread briefly. Gives NULL only when memory runs out. */
StackReader *stack_reader_open(int procfs, int pid, bool native);

/* Replaces the stacks. A failure says why they cannot be read, with a cure where there is one. It
 * may pass, as when the process executes Python, and reads that fail cost next to nothing. */
bool stack_reader_read(StackReader *reader, ProcessStacks *stacks, Error *error);

void stack_reader_close(StackReader *reader);
