/* Kernels' names for a column: without what C++ adds, but with what tells them apart. */
#pragma once

#include "base/arena.h"

/* Gives each of the whole `names`, no two of which are the same, a short one that no other has. It
 * is kept in `texts`, and fills at most `width` columns, though no width counts as less than 16. */
void kernel_names_shorten(const char *const *names, size_t count, int width, Arena *texts,
                          const char **short_names);
