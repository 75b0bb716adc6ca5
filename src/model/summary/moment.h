/* When a sample of a run was taken. */
#pragma once

typedef struct {
    double time;    /* Unix seconds */
    double seconds; /* into the run, on the steady clock */
} Moment;
