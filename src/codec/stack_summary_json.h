/* A summary's `stacks`. */
#pragma once

#include "model/summary/stack_summary.h"

#include <jansson.h>

void stack_summary_json_write(Buffer *out, const StackSummary *stacks);

/* Gives back what views need of a finished one. `stacks` starts zeroed, and must be freed. */
void stack_summary_json_read(StackSummary *stacks, const json_t *object);
