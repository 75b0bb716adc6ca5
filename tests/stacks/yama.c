/* Stands in for Yama on kernels without it, when it is preloaded. YAMA_SCOPE gives the scope: at 1,
 * only a process's ancestors may read its memory or trace it, and above that no one may. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static const char *scope(void)
{
    const char *chosen = getenv("YAMA_SCOPE");
    return chosen ? chosen : "1";
}

static long parent_of(long pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%ld/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool is_refused(long pid, int failure)
{
    if (scope()[0] == '1')
        while ((pid = parent_of(pid)))
            if (pid == getpid())
                return false;
    errno = failure;
    return true;
}

static long pid_of_folder(int folder)
{
    char link[32];
    char target[32] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    return readlink(link, target, sizeof target - 1) < 0
               ? 0
               : strtol(target + strlen("/proc/"), NULL, 10);
}

static int open_scope(void)
{
    int fd = memfd_create("ptrace_scope", MFD_CLOEXEC);
    dprintf(fd, "%s\n", scope());
    return fd;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int openat(int folder, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);

    if (strcmp(path, "mem") == 0 && is_refused(pid_of_folder(folder), EACCES))
        return -1;
    if (strcmp(path, "sys/kernel/yama/ptrace_scope") == 0)
        return open_scope();
    return (int)syscall(SYS_openat, folder, path, flags, mode);
}

ssize_t process_vm_readv(pid_t pid, const struct iovec *here, unsigned long here_count,
                         const struct iovec *there, unsigned long there_count, unsigned long flags)
{
    return is_refused(pid, EPERM)
               ? -1
               : syscall(SYS_process_vm_readv, pid, here, here_count, there, there_count, flags);
}

long ptrace(enum __ptrace_request request, ...)
{
    va_list rest;
    va_start(rest, request);
    pid_t pid = va_arg(rest, pid_t);
    void *address = va_arg(rest, void *);
    void *data = va_arg(rest, void *);
    va_end(rest);
    if (request == PTRACE_SEIZE && is_refused(pid, EPERM))
        return -1;
    return syscall(SYS_ptrace, request, pid, address, data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
