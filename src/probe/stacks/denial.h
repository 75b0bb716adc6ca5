/* Works out why the kernel does not let us read a process, since it only says EPERM. */
#pragma once

#include "base/error.h"

/* Sets the error, with CAUSE_DENIED and a cure, and returns false. `procfs` is a descriptor of
 * /proc. */
bool denial_explain(int procfs, int pid, Error *error);
