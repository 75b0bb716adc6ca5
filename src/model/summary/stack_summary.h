/* What the stacks of a run of snapshots come to. */
#pragma once

#include "model/summary/idle_places.h"
#include "model/summary/last_places.h"

/* A zeroed one is ready to use. */
typedef struct {
    bool were_sampled;
    IdlePlaces own, workers; /* their seconds are means over the processes of each snapshot */
    double unknown_seconds;  /* likewise, in which it is unknown whether they were idle */
    LastPlaces last;
    LastGroups groups; /* of those, once it is finished */

    char unread_reason[384], unread_cure[384]; /* the latest */
    size_t unread_count;                       /* of snapshots that gave one for a GPU process */
    bool any_was_read;
    bool saw_users_code; /* so that those without any, and on no GPU, were only its launchers */
} StackSummary;

/* `seconds` is the time that the snapshot stands for. */
void stack_summary_add(StackSummary *summary, const Snapshot *snapshot, Moment now, double seconds);

/* The copy can only be finished, and must be freed even if memory ran out. */
bool stack_summary_copy(StackSummary *copy, const StackSummary *summary);

void stack_summary_finish(StackSummary *summary);
void stack_summary_free(StackSummary *summary);

/* Whether the reason why some could not be read is worth telling. Finishing clears any other. */
bool stack_summary_lacks_stacks(const StackSummary *summary);

/* Whether a process's last place was in a job that had hung. It must be finished. */
bool stack_summary_ends_hung(const StackSummary *summary);
