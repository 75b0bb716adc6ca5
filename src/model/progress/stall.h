/* Whether a launch's GPUs have stopped working, and how much that says. */
#pragma once

#include "model/progress/signs.h"

typedef enum {
    STALL_UNKNOWN, /* a reading that would tell is missing */
    STALL_NONE,
    STALL_UNEVEN,  /* some ranks work and others do not, as when rank 0 validates */
    STALL_IDLE,    /* no GPU works, and no rank waits for another */
    STALL_SERVING, /* it awaits requests or a user */

    /* Ranks wait. These three are hangs only if they last very long. */
    STALL_BUSY,    /* something else goes on, such as a checkpoint */
    STALL_PARTIAL, /* all that are here wait, perhaps for a rank elsewhere */
    STALL_KERNEL,  /* a lone process spins, or runs one long and light kernel */

    STALL_STUCK, /* ranks wait, and nothing goes on */
} Stall;

/* Marks as suspects the ranks that the others seem to wait for. */
Stall stall_assess(Launch *launch);

static inline bool stall_has_waiters(Stall stall)
{
    return stall >= STALL_BUSY;
}
