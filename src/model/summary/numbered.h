/* Names several ranks or processes in few words. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef ARRAY(int) Numbers;

/* Sorts them, and keeps each once. */
void numbers_settle(Numbers *numbers);

/* Appends "rank 2" or "ranks 0-1,3-7" for the noun "rank" and settled numbers. A long list ends in
 * how many are left out. */
void numbered_add(Buffer *out, const char *noun, const Numbers *numbers);
