#include "probe/system/control.h"

#include "os/child.h"
#include "os/io.h"
#include "probe/system/procfs.h"
#include "probe/system/stat.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

#define ENVIRONMENT_TIMEOUT 0.5 /* seconds */

/* Opens /proc/PID itself. That descriptor stays with the process, even if its pid is reused. */
static bool open_process(Procfs *folder, const char *root, const Process *process, Error *error)
{
    int pid = value_int(process->pid);
    if (!value_true(process->resolved) || !value_known(process->start_ticks))
        return error_set(error, ERROR_FAILURE,
                         "pid %d is not resolved, and could be another process here", pid);

    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%d", root, pid);
    procfs_open(folder, path);
    ProcStat stat;
    bool alive = proc_stat_parse(procfs_read(folder, "stat"), &stat);
    if (alive && stat.start_ticks == process->start_ticks.number)
        return true;
    procfs_close(folder);
    return error_set(error, ERROR_FAILURE,
                     alive ? "pid %d now belongs to another process" : "pid %d has exited", pid);
}

/* Whether a /proc numbers processes as kill does: we have exactly one pid in its namespaces. */
static bool numbers_like_kill(const char *root)
{
    Procfs procfs;
    procfs_open(&procfs, root);
    bool same = procfs_has_our_pids(&procfs);
    procfs_close(&procfs);
    return same;
}

static int deliver(const Procfs *folder, const char *root, int pid, int signal)
{
    if (!folder->is_kernels)
        return EINVAL;
    if (syscall(SYS_pidfd_send_signal, folder->root, signal, NULL, 0) == 0)
        return 0;

    /* Kernels before 5.1 lack the call, and some seccomp filters forbid it. */
    int failure = errno;
    if ((failure != ENOSYS && failure != EPERM) || !numbers_like_kill(root))
        return failure;
    return kill(pid, signal) == 0 ? 0 : errno;
}

bool control_send_signal(const char *procfs_root, const Process *process, int signal, Error *error)
{
    Procfs folder = {0};
    if (!open_process(&folder, procfs_root, process, error))
        return false;
    int pid = value_int(process->pid);
    int failure = deliver(&folder, procfs_root, pid, signal);
    procfs_close(&folder);
    if (failure == EINVAL || failure == ENOSYS)
        return error_set(error, ERROR_FAILURE, "pid %d is outside this PID namespace", pid);
    return !failure || error_set(error, ERROR_FAILURE, "pid %d: %s", pid, strerror(failure));
}

typedef struct {
    const char *root;
    const Process *process;
} EnvironmentRequest;

/* Sends an Error, followed by the entries if its kind is ERROR_NONE. */
static void send_environment(int socket, const void *argument)
{
    const EnvironmentRequest *request = argument;
    Error error = {0};
    Procfs folder = {0};
    if (open_process(&folder, request->root, request->process, &error) &&
        !procfs_read(&folder, "environ"))
        error_set(&error, ERROR_FAILURE, "cannot read the environment: %s",
                  errno == EACCES ? "only the process's owner or root may" : strerror(errno));
    io_send_all(socket, &error, sizeof error);
    if (!error.kind)
        io_send_all(socket, folder.contents.data, folder.contents.length);
}

bool control_read_environment(const char *procfs_root, const Process *process, Buffer *entries,
                              Error *error)
{
    EnvironmentRequest request = {procfs_root, process};
    Buffer reply = {0};
    int failure = child_collect(send_environment, &request, ENVIRONMENT_TIMEOUT, &reply);
    if (failure || reply.length < sizeof *error) {
        error_set(error, ERROR_FAILURE, "cannot read the environment: the process is stuck");
    } else {
        memcpy(error, reply.data, sizeof *error);
        buffer_add(entries, reply.data + sizeof *error, reply.length - sizeof *error);
    }
    buffer_free(&reply);
    return !error->kind;
}
