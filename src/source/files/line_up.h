/* Puts files on one line of time. Wall clocks do that, except where one was set between the starts
 * of two files that one recorder wrote in turn. */
#pragma once

#include "source/files/inputs.h"

/* Sets `begins_at` of the files from `first_new` on, and sorts those by it. Returns whether a clock
 * was set. */
bool files_line_up(InputFile *files, size_t count, size_t first_new);
