/* Turns the linker's names for functions into those that programmers wrote. */
#pragma once

#include "base/buffer.h"

/* Whether a symbol holds a C++ scope or a Fortran module. */
bool name_is_qualified(const char *symbol);

/* Appends the name, such as "Grid::exchange" or "MPI_Allreduce". */
void name_add_readable(Buffer *name, const char *symbol);

/* Appends a demangled C++ function without its result, arguments and template arguments. */
void name_add_shortened(Buffer *name, const char *declaration);
