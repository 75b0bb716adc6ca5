/* What a process's code objects say of their source, kept from one read to the next. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/index.h"
#include "probe/stacks/python/lines.h"
#include "probe/stacks/python/origin.h"
#include "probe/stacks/python/runtime.h"

/* Tells a code object from a later one at its address. */
typedef struct {
    Address name, filename, line_table;
    uint64_t version; /* CPython's serial number; 0 before 3.12 */
} CodeIdentity;

typedef struct {
    const char *function, *file; /* these last until the next round */
    Origin origin;
    LineTable lines;
    int64_t length, first_traceable; /* in instructions, from 3.11 */
    Address thread_copies;           /* free-threaded builds copy instructions for each thread */
    CodeIdentity identity;
    uint64_t checked_round;
} Code;

/* Ready to use when it is zeroed but for the runtime. */
typedef struct {
    const PythonRuntime *runtime;
    Address code_type;
    uint64_t round;
    ARRAY(Code) codes;
    Index by_address;
    Arena texts;
    size_t size; /* in bytes, of all that was loaded */
    Buffer scratch;
} CodeCache;

/* Each code object is checked against the process once a round. */
void code_cache_begin_round(CodeCache *cache);

/* NULL if there is no code object at the address. It lasts until the next call. */
const Code *code_cache_get(CodeCache *cache, Address address);

void code_cache_free(CodeCache *cache);
