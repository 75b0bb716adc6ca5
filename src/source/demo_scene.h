/* The made-up machine that --demo shows. */
#pragma once

#include "model/snapshot/snapshot.h"

/* Fills an empty snapshot, whose times and groups are set, with the scene `seconds` into the demo.
 * Negative times give its past. */
void demo_scene_describe(Snapshot *snapshot, double seconds);
