/* Finds the CPython in a process, and decides whether it can be read. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "probe/stacks/python/layout.h"
#include "probe/stacks/python/memory.h"

typedef struct {
    int memory;      /* not owned */
    Address address; /* of _PyRuntime */
    PythonLayout layout;
} PythonRuntime;

/* `process` is a descriptor of /proc/PID, and `auxv` the contents of that file in it. */
bool python_runtime_find(PythonRuntime *runtime, int process, int memory, const Buffer *auxv,
                         Error *error);
