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
    ERROR_NOT_WELL = 5, /* the command worked, and what it checked is not well */
} ErrorKind;

/* What code may need to tell apart within a kind. */
typedef enum {
    CAUSE_OTHER,
    CAUSE_NO_LIBRARY,   /* a driver's library could not be loaded */
    CAUSE_DRIVER,       /* the driver refused, with `driver_code` */
    CAUSE_NOT_BOUND,    /* an AMD or Intel GPU is there, but no driver has taken it */
    CAUSE_NO_DEVICE,    /* it works, but none of its GPUs is the one asked for or may be used */
    CAUSE_DENIED,       /* the kernel does not let us look into a process */
    CAUSE_NO_PYTHON,    /* a process has no Python in it */
    CAUSE_DAMAGED,      /* a recording is cut short or spoilt before its first sample */
    CAUSE_FOREIGN,      /* a file is no recording or log at all */
    CAUSE_NO_SPACE,     /* a disk or a quota is full */
    CAUSE_BAD_DISK,     /* it fails, or has become read-only */
    CAUSE_OUT_OF_RANGE, /* recordings have nothing of the time that was asked for */
    CAUSE_TOO_MANY,     /* an input is past a limit */
} ErrorCause;

/* The texts are for people, and each is one clean line. No code looks into them. */
typedef struct {
    ErrorKind kind;
    ErrorCause cause;
    int driver_code;
    char library_version[48]; /* of a driver's library that does not match its kernel module */
    char problem[768];
    char cure[160];   /* may be empty */
    char detail[640]; /* for a bug report, such as the driver's code; may be empty */
} Error;

typedef struct {
    char text[sizeof(Error)];
} ErrorText;

/* "Problem. Cure (detail)" */
ErrorText error_text(const Error *error);

/* These return false, so that a failing function can end with `return error_set(...)`. The first
 * replaces the whole error with a kind and a problem, and error_add_cure may follow it. */
PRINTF_LIKE(3) bool error_set(Error *error, ErrorKind kind, const char *format, ...);

bool error_add_cure(Error *error, const char *cure);
bool error_out_of_memory(Error *error);
