/* Runs another program to its end, within a time. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"

#include <limits.h>

/* The name under which the program can open its second input. */
#define PROGRAM_SECOND_INPUT "/dev/fd/3"

typedef struct {
    int failure;      /* an errno value if it could not be run, or ETIMEDOUT */
    int exit_code;    /* 128 and the signal's number if one killed it */
    char output[200]; /* the start of its stdout and stderr */
} ProgramResult;

/* Forks, so only a program without threads may call it. Both inputs are files in memory, so a
 * program that reads neither blocks nothing. One that is late is killed with its process group. */
ProgramResult program_run(const char *const *argv, Span input, Span second_input, double seconds);

/* The same without input, but with all of stdout and of stderr in the two buffers. It does not wait
 * for a late one to die, as one that is stuck in the kernel cannot. */
ProgramResult program_collect(const char *const *argv, double seconds, Buffer *output,
                              Buffer *errors);

/* Finds the next executable file of this name. `*folders` starts as NULL. */
bool program_next_on_path(const char **folders, const char *name, char path[PATH_MAX]);
bool program_is_on_path(const char *name);
