/* Runs another program to its end, within a time. */
#pragma once

#include "base/text.h"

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

bool program_is_on_path(const char *name);
