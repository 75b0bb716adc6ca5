/* From a row's values to a snapshot's GPUs and processes, whichever columns the log gave them in.
 */
#pragma once

#include "codec/smi_log/row.h"
#include "model/snapshot/snapshot.h"

/* `gpu` is the snapshot's. With `dash_is_idle`, a process whose use is not given was at rest. */
void log_readings_add(Snapshot *snapshot, Gpu *gpu, const Row *row, bool dash_is_idle);

/* Where a log has only the count over a GPU's life, the errors since `first` are new ones. */
void log_readings_count_new_errors(Gpu *gpu, Value *first);

void log_readings_finish(Snapshot *snapshot, bool lists_processes);
