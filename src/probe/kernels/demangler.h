/* Demangles kernels' names, and remembers them. The names are untrusted: none can crash or hang the
 * caller, or take much of its memory. */
#pragma once

#include "base/text.h"

typedef struct Demangler Demangler;

/* NULL when memory runs out. */
Demangler *demangler_new(void);
void demangler_free(Demangler *demangler);

/* Replaces each name by what its programmer wrote, or leaves it. The new ones last until the next
 * call, and are not yet cleaned. */
void demangler_run(Demangler *demangler, Span *names, size_t count);
