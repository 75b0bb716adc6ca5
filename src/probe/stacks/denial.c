#include "probe/stacks/denial.h"

#include "probe/system/procfs.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADD_CAPABILITY "Start warptop's container with --cap-add SYS_PTRACE"

typedef struct {
    double yama_scope;    /* 0 without Yama */
    bool has_capability;  /* CAP_SYS_PTRACE, which overrides all but scope 3 and security modules */
    bool sudo_would_help; /* as opposed to a container in which not even root has that */
    bool is_other_user, is_undumpable;
} Circumstances;

/* A set that cannot be read counts as `otherwise`. */
static bool holds_ptrace(const char *status, const char *label, bool otherwise)
{
    const char *set = status ? text_after(status, label) : NULL;
    return set ? strtoull(set, NULL, 16) >> CAP_SYS_PTRACE & 1 : otherwise;
}

/* The kernel gives root the files of a process that is not dumpable. */
static bool is_undumpable(const Procfs *procfs, int pid, double uid)
{
    char path[32];
    text_format(path, sizeof path, "%d/status", pid);
    struct stat file;
    return fstatat(procfs->root, path, &file, 0) == 0 && file.st_uid != uid;
}

static Circumstances examine(Procfs *procfs, int pid)
{
    Circumstances found = {0};
    const char *scope = procfs_read(procfs, "sys/kernel/yama/ptrace_scope");
    if (scope)
        procfs_scan_numbers(scope, &found.yama_scope, 1);

    const char *own = procfs_read(procfs, "self/status");
    found.has_capability = holds_ptrace(own, "\nCapEff:", false);
    found.sudo_would_help = holds_ptrace(own, "\nCapBnd:", true);

    double uid = procfs_labelled_number(procfs_read_of(procfs, pid, "status"), "Uid:");
    found.is_other_user = uid >= 0 && uid != getuid();
    found.is_undumpable = uid >= 0 && is_undumpable(procfs, pid, uid);
    return found;
}

static bool deny(Error *error, const char *problem, const char *cure)
{
    error_set(error, ERROR_FAILURE, "%s", problem);
    error->cause = CAUSE_DENIED;
    return error_add_cure(error, cure);
}

bool denial_explain(int procfs, int pid, Error *error)
{
    Procfs files = {.root = procfs};
    Circumstances found = examine(&files, pid);
    buffer_free(&files.contents);
    bool sudo = found.sudo_would_help;

    if (found.yama_scope >= 3)
        return deny(error, "the kernel lets no process read another (Yama scope 3)",
                    "Lower kernel.yama.ptrace_scope in /etc/sysctl.d, and reboot");
    if (found.has_capability)
        return deny(error, "a security policy or a user namespace protects it",
                    "Run warptop where the job runs, or as root on the host");
    if (found.is_other_user)
        return deny(error, "it belongs to another user",
                    sudo ? "Run warptop as that user, or with sudo"
                         : "Run warptop as that user, or start its container with --cap-add "
                           "SYS_PTRACE");
    if (found.is_undumpable)
        return deny(error, "it is not dumpable, as after a change of user",
                    sudo ? "Run warptop with sudo" : ADD_CAPABILITY);
    if (found.yama_scope == 2)
        return deny(error, "the kernel lets only root read processes (Yama scope 2)",
                    sudo ? "Run warptop with sudo" : ADD_CAPABILITY);
    if (found.yama_scope == 1)
        return deny(error, "the kernel lets only its ancestors read it (Yama scope 1)",
                    sudo ? "Start the job under 'warptop run', or use sudo, or run 'sudo sysctl "
                           "kernel.yama.ptrace_scope=0'"
                         : "Start the job under 'warptop run', or the container with --cap-add "
                           "SYS_PTRACE");
    return sudo ? deny(error, "the kernel does not let warptop read it", "Run warptop with sudo")
                : deny(error, "this container may not read it", ADD_CAPABILITY);
}
