/* Lists of ranks or pids as people write them: 0-1,3-7. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef ARRAY(int) Numbers;

/* Sorts them, and keeps each once. */
void numbers_settle(Numbers *numbers);

/* These two take settled numbers, and append them. The second begins with the noun, as in "ranks
 * 0-1", and ends a long list with how many are left out. */
void numbers_write(Buffer *out, const Numbers *numbers);
void numbers_word(Buffer *out, const char *noun, const Numbers *numbers);

/* Adds those in a text of numbers_write, which may come from another host. */
void numbers_parse(Numbers *numbers, const char *text);
