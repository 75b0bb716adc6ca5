/* The live view. */
#pragma once

#include "source/files/inputs.h"
#include "watch/watch.h"

typedef struct {
    bool color;
    bool readonly;
    InputRequest recordings; /* that have the time before the first snapshot; may have no paths */
    bool names_recordings;   /* the user did, and so hears of trouble with them */
} TuiOptions;

typedef struct {
    bool ran;      /* false if stdout is no terminal that can show it */
    int signal;    /* that ended it, or 0 */
    Error error;   /* that ended it */
    Error warning; /* to print now that the terminal is back */
} TuiOutcome;

/* The groups to open the watch's source with. The view adjusts them as it goes. */
#define TUI_GROUPS (GROUPS_FOR_FINDINGS | GROUP_HOST | GROUP_ALLOCATIONS)

TuiOutcome tui_run(Watch *watch, const TuiOptions *options);
