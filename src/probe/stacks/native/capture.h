/* Stops a thread for just long enough to copy its registers and its stack. */
#pragma once

#include "probe/stacks/native/memory.h"

enum {
    CAPTURE_MOST_REGISTERS = 32,
    CAPTURE_MOST_BYTES = 512 * 1024,
};

typedef struct {
    int thread_id;
    uint64_t pc;
    uint64_t registers[CAPTURE_MOST_REGISTERS]; /* in DWARF's order */
    unsigned register_count;
    uint64_t stack_address;
    size_t stack_size;
    char stack[CAPTURE_MOST_BYTES]; /* its innermost part */
} Capture;

/* Returns 0 or an errno value: EPERM where the kernel refuses, as for a thread that is traced
 * already; ETIMEDOUT if it did not stop by the deadline; ENOEXEC for another architecture.
 *
 * The thread goes on as it was, running or stopped, even if this process is killed meanwhile.
 * This process gets a SIGCHLD, and a wait for any child may report the stop, as CLD_TRAPPED. */
int capture_thread(Capture *capture, int thread_id, const MemoryMap *map, double deadline);
