/* Whether a thread runs, and otherwise what it sleeps on. Neither needs the right to trace it. */
#pragma once

#include "model/schema/records.h"
#include "probe/system/procfs.h"

/* A ProcessState, from the letter in `stat`. */
Value thread_state_of(char letter);

/* The Wait of a thread that is in this state. It is denied for another user's. */
Value thread_wait(Procfs *procfs, int pid, int thread_id, Value state);
