/* Hands a request that only reads to the real nvidia-smi, further along the PATH. */
#pragma once

#include "base/common.h"

/* Runs it with these arguments, which end in a NULL, and gives its exit code, or a negative number
 * if there is none to run. With `seconds` it is ended then; with 0 it takes this process's place.
 */
int smi_run_original(char **words, double seconds);
