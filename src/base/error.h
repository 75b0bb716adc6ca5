/* How a failure travels up to the command, which alone prints and exits. */
#pragma once

#include "base/common.h"

/* The values are the program's exit codes. */
typedef enum {
    ERROR_NONE = 0,
    ERROR_FAILURE = 1,
    ERROR_USAGE = 2,
    ERROR_NO_GPU = 3,
    ERROR_NOT_ANSWERING = 4,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[768]; /* one clean line: what happened and, where there is one, the cure */
} Error;

/* Returns false, so that a failing function can end with `return error_set(...)`. */
PRINTF_LIKE(3) bool error_set(Error *error, ErrorKind kind, const char *format, ...);

bool error_out_of_memory(Error *error);
