/* Fits a name into a width by leaving out pieces of its words. */
#pragma once

#include "base/buffer.h"
#include "model/kernels/names/words.h"

/* Appends at most `width` columns. Fillers go first, and then the ends of the longest words, for
 * which an ellipsis stands. The pieces at the differences stay, unless the end must be cut off. */
void kernel_name_add_abbreviated(Buffer *out, const char *name, const Differences *differences,
                                 int width);
