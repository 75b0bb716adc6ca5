/* Reads a CPython process's stacks from its memory, without stopping it. */
#pragma once

#include "base/error.h"
#include "probe/stacks/stacks.h"

typedef struct PythonReader PythonReader;

/* `procfs` is a descriptor of /proc, which must outlast the reader. On failure the cause is
 * CAUSE_DENIED where the kernel refuses, and CAUSE_NO_PYTHON where the process has none loaded. */
PythonReader *python_reader_open(int procfs, int pid, Error *error);

/* Replaces the stacks. A thread that moved too much while it was read is left out. False means
 * that the process has ended or runs another program, and the reader is of no more use. */
bool python_reader_read(PythonReader *reader, ProcessStacks *stacks, Error *error);

void python_reader_close(PythonReader *reader);
