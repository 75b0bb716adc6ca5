/* Finds an address in an object's debug information. */
#pragma once

#include "probe/stacks/native/libdw.h"

enum {
    SOURCE_MOST_PLACES = 32
};

/* The texts are libdw's, and any may be NULL. */
typedef struct {
    const char *name, *symbol; /* of the function: as in the source, and for the linker */
    const char *folder, *file; /* the compiler ran in the folder, and the file may be relative */
    int line;
} SourcePlace;

/* Gives the functions that were inlined at the address, innermost first, and then the one that
 * holds them. Returns their count, which is 0 without debug information. */
size_t source_find(Dwfl_Module *module, uint64_t address, SourcePlace places[SOURCE_MOST_PLACES]);
