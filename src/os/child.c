#include "os/child.h"

#include "os/clock.h"
#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

enum {
    BACKGROUND_NICENESS = 10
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

/* The first end is the parent's. */
static int open_sockets(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;

    /* Both ends are moved above CHILD_SOCKET, so that neither takes the number of a closed stdout
     * or of the child's socket. */
    for (int *end = ends; end < ends + 2; end++) {
        int first = *end;
        if (first <= CHILD_SOCKET) {
            *end = fcntl(first, F_DUPFD_CLOEXEC, CHILD_SOCKET + 1);
            close(first);
        }
    }
    return 0;
}

static int keep_parents_end(Child *child, pid_t pid, const int ends[2], int failure)
{
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return failure;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    *child = (Child){.pid = pid, .socket = ends[0]};
    return 0;
}

int child_start(Child *child, ChildMain *run, const void *argument)
{
    int ends[2];
    int failure = open_sockets(ends);
    if (failure)
        return failure;
    pid_t pid = fork();
    if (pid == 0) {
        leave_terminal();
        keep_only_socket(ends[1]);
        run(CHILD_SOCKET, argument);
        _exit(0);
    }
    return keep_parents_end(child, pid, ends, pid < 0 ? errno : 0);
}

int child_spawn(Child *child, char *const *argv, char *const *environment)
{
    int ends[2];
    int failure = open_sockets(ends);
    if (failure)
        return failure;

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    failure = posix_spawn_file_actions_adddup2(&files, ends[1], CHILD_SOCKET);
    for (int fd = 0; fd < CHILD_SOCKET && !failure; fd++)
        failure = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);

    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &none);
    posix_spawnattr_setsigdefault(&settings, &all);
    posix_spawnattr_setflags(&settings,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid = 0;
    if (!failure)
        failure = posix_spawn(&pid, argv[0], &files, &settings, argv, environment);
    posix_spawnattr_destroy(&settings);
    posix_spawn_file_actions_destroy(&files);
    return keep_parents_end(child, pid, ends, failure);
}

/* Polls for the parent's death. The socket may stay open after it, because the parent's forks have
 * copies. PR_SET_PDEATHSIG would fire too early, when the thread that spawned us ends. */
static void *outlive_no_parent(void *unused)
{
    struct ucred parent = {.pid = getppid()};
    getsockopt(CHILD_SOCKET, SOL_SOCKET, SO_PEERCRED, &parent, &(socklen_t){sizeof parent});
    int death = (int)syscall(SYS_pidfd_open, parent.pid, 0); /* from Linux 5.3 */
    while (kill(parent.pid, 0) == 0 || errno != ESRCH)
        if (io_wait(death, clock_monotonic() + (death < 0 ? 1 : 3600)))
            break;
    _exit(0);
    return unused;
}

void child_settle(void)
{
    io_close_from(CHILD_SOCKET + 1);
    pthread_t watcher;
    pthread_create(&watcher, NULL, outlive_no_parent, NULL);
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

void child_interrupt(const Child *child)
{
    if (child->pid)
        kill(child->pid, SIGKILL);
}

bool child_reap(Child *child)
{
    if (child->pid && waitpid(child->pid, NULL, WNOHANG) != 0)
        child->pid = 0;
    return !child->pid;
}

bool child_reap_soon(Child *child)
{
    for (int tries = 0; tries < 50 && !child_reap(child); tries++)
        io_wait(-1, clock_monotonic() + 0.001);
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
    child_reap_soon(&child); /* a stuck one is left to init */
    return failure == EPIPE ? 0 : failure;
}

void child_stop_group(Child *child)
{
    if (child->pid && child->socket >= 0)
        kill(-child->pid, SIGKILL);
    child_stop(child);
}

int child_exec(int socket, const char *const *argv)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(socket, fd);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], (char *const *)argv);
    return errno;
}

void child_work_in_background(void)
{
    setpriority(PRIO_PROCESS, 0, BACKGROUND_NICENESS);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void child_set_name(const char *name)
{
    prctl(PR_SET_NAME, name);
}
