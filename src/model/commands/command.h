/* Makes command lines short while keeping what tells them apart. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "model/schema/records.h"

/* What a person would call the program: the script or module where an interpreter runs one, and
 * without its folder. Moves `*command` on to the arguments, which start with a space. */
Span command_program(const char **command);

/* The same for a process; the kernel's short name where its command is withheld. */
Span process_program(const Process *process);

/* What to call its job: by the name that it was submitted under, or else its task or program. */
Span process_job_title(const Process *process);

/* Appends the program and its arguments: "/opt/bin/python -u src/train.py --lr 3e-4" gives
 * "train.py --lr 3e-4". If that is longer than `room` bytes, arguments give way to an ellipsis,
 * except those that set it apart from one of the `others`, which may include the command itself. */
void command_shorten(Buffer *out, const char *command, size_t room, const char *const *others,
                     size_t other_count);
