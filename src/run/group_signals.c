#include "run/group_signals.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/io.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define TIMEOUT 0.05 /* seconds */
#define LOOK_PERIOD 0.002

enum {
    LARGEST_STATUS = 65536
};

void group_signals_start(GroupSignals *group)
{
    int ends[2];
    group->pid = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    group->pid = fork();
    if (group->pid == 0) {
        dup2(ends[0], STDIN_FILENO);
        io_close_from(STDOUT_FILENO);
        open("/dev/null", O_WRONLY);
        execle("/bin/cat", "cat", NULL, (char *[]){NULL});
        io_wait(STDIN_FILENO, clock_monotonic() + 1e9); /* where there is no cat */
        _exit(0);
    }
    close(ends[0]);
    group->lifeline = ends[1];
}

static uint64_t pending_signals(pid_t pid)
{
    char path[32];
    text_format(path, sizeof path, "/proc/%d/status", pid);
    Buffer status = {0};
    io_read_file(AT_FDCWD, path, &status, LARGEST_STATUS);
    const char *mask = text_after(buffer_text(&status), "\nShdPnd:");
    uint64_t pending = mask ? strtoull(mask, NULL, 16) : 0;
    buffer_free(&status);
    return pending;
}

bool group_signals_had(GroupSignals *group, int number)
{
    uint64_t bit = UINT64_C(1) << (number - 1);
    double deadline = clock_monotonic() + TIMEOUT;
    while (!(group->seen & bit) && group->pid > 0 && clock_monotonic() < deadline) {
        uint64_t pending = pending_signals(group->pid);
        group->seen |= pending;
        if (pending) { /* they stay pending there, so the next signals need a new helper */
            close(group->lifeline);
            group_signals_start(group);
        } else {
            io_wait(-1, clock_monotonic() + LOOK_PERIOD);
        }
    }
    bool saw = group->seen & bit;
    group->seen &= ~bit;
    return saw;
}
