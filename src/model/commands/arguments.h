/* Takes a process's `arguments` metric apart again. */
#pragma once

#include "base/buffer.h"
#include "model/schema/records.h"

/* Where to start reading; the kernel's name stands in where the arguments are not known. NULL for a
 * process that has neither. */
const char *arguments_of(const Process *process);

/* Replaces `argument` with the next one. False when none is left. */
bool arguments_next(const char **cursor, Buffer *argument);
