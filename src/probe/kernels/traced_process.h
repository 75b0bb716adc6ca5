/* What a trace folder and /proc say of one traced process. */
#pragma once

#include "base/error.h"
#include "model/snapshot/snapshot.h"
#include "probe/kernels/contents.h"

#include <dirent.h>

typedef struct {
    char text[48];
} TraceName;

typedef ARRAY(TraceName) TraceNames;

/* Replaces `names` by those of up to `most` traces in a folder. Those of one pid stand together,
 * the latest first. */
void trace_names_list(TraceNames *names, DIR *listing, size_t most);

/* Starts zeroed. Each read replaces what it holds. */
typedef struct {
    TraceContents contents;
    int pid; /* as it is numbered here; 0 if that is not known */
    bool has_ended;
    Error fault;        /* why it has no trace, or only part of one */
    bool was_cut_short; /* the only fault is that it ended without handing over its last records */
} TracedFile;

/* `snapshot` helps to find a process that is in another PID namespace, and may be NULL. */
void traced_process_read(TracedFile *file, DIR *listing, const char *name,
                         const Snapshot *snapshot);

/* Marks the trace as over, and as cut short unless it was finished. */
void traced_process_end(TracedFile *file);

void traced_process_remove_file(DIR *listing, const char *name);

/* Appends the pids of the process and its ancestors, with commas between. */
void traced_process_add_lineage(Buffer *text, int pid);

bool traced_process_any_runs(DIR *listing);
