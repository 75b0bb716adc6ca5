/* Finds the CUPTI that suits the program, and loads it. */
#pragma once

#include <stddef.h>

/* Returns a handle from dlopen. Or NULL, with the loader's complaint about a file that it could not
 * load; `complaint` is left alone if there was no such file. */
void *cupti_search(char *complaint, size_t size);
