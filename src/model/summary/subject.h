/* What a run of snapshots is about. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef enum {
    SUBJECT_MACHINE,
    SUBJECT_SELECTION, /* the processes that a filter chose */
    SUBJECT_COMMAND,   /* the process tree of `warptop run`, or of a tracker */
    SUBJECT_GPUS,      /* another tool's log, which may have no processes */
} SubjectKind;

typedef struct {
    SubjectKind kind;
    double interval;    /* seconds between samples, as intended */
    char command[1024]; /* clean and masked; empty unless it is a command */
    bool is_rank;       /* warptop itself was started as one rank of a launch */

    /* Known once a command has ended. */
    Value exit_code, run_seconds;
} Subject;

/* Sets the command from its words, which blanks or NULs separate. */
void subject_set_command(Subject *subject, Span words);
