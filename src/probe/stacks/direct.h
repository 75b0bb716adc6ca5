/* Reads a process's stacks with this process's own rights. */
#pragma once

#include "base/error.h"
#include "probe/stacks/stacks.h"

/* Seconds for which a failure stands before what failed is tried again. */
#define STACK_RETRY_SECONDS 1.0

typedef struct DirectReader DirectReader;

/* These are as in reader.h. Where the kernel refuses, the cause is CAUSE_DENIED. */
DirectReader *direct_reader_open(int procfs, int pid, bool native);
bool direct_reader_read(DirectReader *reader, ProcessStacks *stacks, Error *error);
void direct_reader_close(DirectReader *reader);
