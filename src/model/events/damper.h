/* Chooses the events that are worth a notification: a finding once as it begins, and once when it
 * has stayed away. Times are seconds on a steady clock. */
#pragma once

#include "model/events/episode.h"

typedef struct {
    Episode episode;  /* as it was when it last cleared */
    double began;     /* the episode_start that was told */
    bool is_told;     /* its beginning was, and its end has not been */
    double hold;      /* for which it must stay away */
    double due_at;    /* when its end is told; infinite while it stands */
    double forget_at; /* once its end has been told */
} DampedFinding;

/* Starts zeroed but for the first three members. */
typedef struct {
    EventHandler handler;
    Severity mildest; /* that is told */
    bool tells_of_jobs;
    ARRAY(DampedFinding) findings;
    Index index;
} Damper;

void damper_take(Damper *damper, const Event *event, double now);

/* Tells of the ends that are due. An infinite time tells of all that are waiting. */
void damper_advance(Damper *damper, double now);

void damper_free(Damper *damper);
