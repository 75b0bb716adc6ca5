/* Follows some jobs over a run of snapshots, to say what each is doing and why. */
#pragma once

#include "model/findings/detector.h"
#include "model/summary/means.h"
#include "model/why/places.h"
#include "model/why/trace_window.h"

#define INQUIRY_GROUPS (GROUP_ACTIVITY | GROUP_STACKS | GROUP_FRAMES | GROUP_TRACES)

/* What the rules have made of one launch, or lone process. */
typedef struct {
    Key subject;
    char id[160];
    ARRAY(RankSigns) ranks; /* in the latest snapshot; none once it has ended */
    Stall stall;
    Mean sm, gpu_busy, working; /* percent */
} Followed;

/* Starts zeroed but for the first four, and never moves. */
typedef struct {
    const PidList *pids; /* the launches in these processes' trees; NULL for all */
    uint64_t host;       /* of those pids, as in keys.h; 0 for any */
    FindingKinds ignored;
    double window; /* the least seconds that it will watch for */

    Detector detector; /* which, unlike a watch's, knows how long this has been */
    Snapshot judged; /* the latest snapshot's rows, borrowed, with that detector's findings added */
    ARRAY(Followed) followed;
    Places places;
    TraceWindow traces;
    double seconds, faded_at; /* watched so far, and until its past last faded */
} Inquiry;

/* The snapshot must stay as it is until the next one is added. */
void inquiry_add(Inquiry *inquiry, const Snapshot *snapshot);

/* Adds the pids whose stacks it wants on one host. While none of its processes is on a GPU, those
 * are the ones that it was given. */
void inquiry_list_pids(const Inquiry *inquiry, uint64_t host, PidList *pids);

void inquiry_free(Inquiry *inquiry);
