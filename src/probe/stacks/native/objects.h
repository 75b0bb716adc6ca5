/* The executable and the shared objects that a process has loaded, as modules of a libdw session.
 * Each one's file is opened when libdw first needs it. */
#pragma once

#include "base/arena.h"
#include "probe/stacks/native/libdw.h"
#include "probe/stacks/native/memory.h"

typedef struct {
    Mapping extent; /* from its first mapping to its last */
    bool is_executable, is_interpreter, is_library;
    Dwfl_Module *module;
    const struct Objects *owner;
    char *image; /* a copy of its memory, where it has no file */
} Object;

/* It must not move while it is open. */
typedef struct Objects {
    int procfs, pid;
    uint64_t fingerprint;
    Dwfl *session;
    ARRAY(Object) list;
    Arena paths;
} Objects;

/* False when memory runs out. */
bool objects_open(Objects *objects, int procfs, int pid, const MemoryMap *map);

/* Whether they are open, and a later map has just the same code. */
bool objects_match(const Objects *objects, const MemoryMap *map);

/* The one that holds an address, or NULL. */
const Object *objects_find(const Objects *objects, uint64_t address);

/* Leaves them zeroed. */
void objects_close(Objects *objects);
