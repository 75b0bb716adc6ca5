/* Turns trace files into a snapshot's `traces` and `kernels`. */
#pragma once

#include "probe/kernels/demangler.h"
#include "probe/kernels/folder.h"
#include "probe/kernels/traced_process.h"
#include "probe/system/users.h"

/* Starts zeroed. */
typedef struct {
    Demangler *demangler;
    Users users;
    TracedFile file;
    Error first_fault; /* that a process has had, other than ending abruptly */
} TraceReader;

/* Adds the processes that are running, of every run that this user may see. The snapshot's groups
 * say whether to add their kernels. */
void trace_reader_add_running(TraceReader *reader, Snapshot *snapshot);

/* Adds those of one's own folder. One that has ended comes once, with its kernels in any case, and
 * its file is removed. */
void trace_reader_add_own(TraceReader *reader, const TraceFolder *folder, bool with_kernels,
                          Snapshot *snapshot);

void trace_reader_free(TraceReader *reader);
