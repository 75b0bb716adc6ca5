/* Decides whose activity is read, and when. */
#pragma once

#include "sampler/gpu_processes.h"

/* Where GROUP_ACTIVITY is demanded, it is read for every process. Otherwise it is read for those
 * that a finding may be about, and is then added to the snapshot's groups. */
void process_activity_describe(GpuProcesses *processes, const Demand *demand, Snapshot *snapshot);
