#include "base/child.h"

#include "base/clock.h"
#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHILD_SOCKET = 3,
    MOST_DESCRIPTORS_TRIED = 4096
};

static void keep_only_socket(int socket)
{
    dup2(socket, CHILD_SOCKET);
    io_close_from(CHILD_SOCKET + 1);
    fcntl(CHILD_SOCKET, F_SETFD, FD_CLOEXEC);

    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < CHILD_SOCKET; fd++)
        if (dup2(null, fd) < 0)
            close(fd);
    if (null > CHILD_SOCKET)
        close(null);
}

static void leave_terminal(void)
{
    static const int handled[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
    setsid();
    TABLE_EACH (number, handled)
        signal(*number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int child_start(Child *child, ChildMain *run, const void *argument)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;

    /* Where stdout is closed, the socket must not take its place. */
    if (ends[0] < CHILD_SOCKET) {
        int low = ends[0];
        ends[0] = fcntl(low, F_DUPFD_CLOEXEC, CHILD_SOCKET);
        close(low);
    }
    pid_t pid = fork();
    if (pid == 0) {
        leave_terminal();
        keep_only_socket(ends[1]);
        run(CHILD_SOCKET, argument);
        _exit(0);
    }

    int failure = pid < 0 ? errno : 0;
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return failure;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *child = (Child){.pid = pid, .socket = ends[0]};
    return 0;
}

void child_stop(Child *child)
{
    if (!child->pid || child->socket < 0)
        return;
    close(child->socket);
    child->socket = -1;
    if (!child_reap(child))
        kill(child->pid, SIGKILL);
}

bool child_reap(Child *child)
{
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0)
        child->pid = 0;
    return !child->pid;
}

int child_collect(ChildMain *run, const void *argument, double seconds, Buffer *output)
{
    double deadline = clock_monotonic() + seconds;
    Child child = {0};
    int failure = child_start(&child, run, argument);
    while (!failure)
        failure = io_wait(child.socket, deadline) ? io_read_more(child.socket, output) : ETIMEDOUT;
    child_stop(&child);

    /* A healthy child is gone within moments. A stuck one is left to init. */
    for (int tries = 0; tries < 50 && !child_reap(&child); tries++)
        io_wait(-1, clock_monotonic() + 0.001);
    return failure == EPIPE ? 0 : failure;
}
