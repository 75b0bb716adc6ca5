/* Shows a simulated job to a Detector as the sampler would, without stacks. */
#pragma once

#include "model/findings/detector.h"
#include "progress_plots.h"

/* Starts zeroed but for the play and the detector's window. */
typedef struct {
    const Play *play;
    Detector detector;
    Snapshot snapshot;
    struct {
        double seen_at; /* on its GPU; 0 if never */
        double read_at;
        int read_count;
        Conduct activity;
    } ranks[PLAY_MOST_RANKS];
} Scene;

/* Leaves the snapshot of that moment, and its findings, in the scene. `interval` is the seconds
 * since the last. A stale snapshot is that of a driver which does not answer. */
void scene_advance(Scene *scene, double time, double interval, bool is_stale);

void scene_free(Scene *scene);
