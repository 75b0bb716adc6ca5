/* Puts a process's trace file into the folder. No descriptor stays open between calls. */
#pragma once

#include "base/common.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX], draft_path[PATH_MAX], error_path[PATH_MAX];
    int reported_error; /* what the link at `error_path` says, or 0 if there is none */
} TraceWriter;

/* Chooses the file's name. False if there is no such folder. */
bool trace_writer_init(TraceWriter *writer, const char *folder);

/* Replaces the file. Returns 0, or an errno value and leaves the old file in place. */
int trace_writer_write(TraceWriter *writer, const void *bytes, size_t size);

/* Whether that error says that the folder has gone. */
bool trace_writer_is_orphaned(int error);
