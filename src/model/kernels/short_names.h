/* Kernels' names for a column: without what C++ adds, but with what tells them apart. */
#pragma once

#include "base/arena.h"

/* Gives each of the whole, demangled `names` a short one, kept in `texts`. The result is aimed at
 * `width` columns, and different names get different short ones even when those are cut there. */
void kernel_names_shorten(const char *const *names, size_t count, int width, Arena *texts,
                          const char **short_names);
