/* Seeded faults: any call may fail with any code, give junk, or never return. */
#pragma once

#include "scene.h"

#include <nvml.h>

typedef struct {
    nvmlReturn_t error;
    bool hangs; /* for as long as the scene has chaos */
} Fate;

/* Decides what becomes of the call that this thread is making. `chaos` may be NULL. */
Fate chaos_decide(const json_t *chaos);

/* Whether that call's next output is to be junk. */
bool chaos_spoils_output(void);
