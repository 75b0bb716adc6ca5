/* The C++ library's demangler, loaded at run time where there is one. */
#pragma once

#include "base/common.h"

enum {
    DEMANGLE_LONGEST_SYMBOL = 1024 /* its own limit, since it recurses */
};

bool demangle_is_available(void);

/* The declaration, for the caller to free, or NULL. A crafted symbol can take any time and memory.
 */
char *demangle(const char *symbol);
