/* Rewrites the names that would mislead a reader, or that nobody can read. */
#pragma once

#include "base/buffer.h"

/* Appends the identifiers of a name that is still mangled, as a rough declaration, or NCCL's name
 * without its placeholders. For any other name it does nothing, and returns false. */
bool kernel_name_add_readable(Buffer *out, const char *name);
