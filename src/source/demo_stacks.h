/* Where the demo's made-up processes are. */
#pragma once

#include "model/snapshot/snapshot.h"

void demo_stacks_describe(Snapshot *snapshot);
