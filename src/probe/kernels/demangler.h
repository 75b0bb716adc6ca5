/* Demangles kernels' names, and remembers them. The names are untrusted: none can crash or hang the
 * caller, or take much of its memory. */
#pragma once

#include "base/text.h"

enum {
    DEMANGLER_LONGEST_NAME = 16000 /* bytes; a name that would be longer stays mangled */
};

typedef struct Demangler Demangler;

/* NULL when memory runs out. */
Demangler *demangler_new(void);
void demangler_free(Demangler *demangler);

/* Replaces each name by what its programmer wrote, or leaves it, and does the same to it every
 * time. Two names may become one, as those in anonymous namespaces do. The new ones last as long as
 * the demangler, and are not yet cleaned.
 *
 * For names that it has not met, it starts a child and reaps it. No other thread may wait for
 * children meanwhile. */
void demangler_run(Demangler *demangler, Span *names, size_t count);
