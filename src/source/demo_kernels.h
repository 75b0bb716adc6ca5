/* What the demo's made-up processes run on their GPUs. */
#pragma once

#include "model/snapshot/snapshot.h"

/* Adds the traces of a snapshot that has its processes, and their kernels if it has that group. */
void demo_kernels_describe(Snapshot *snapshot, double seconds);
