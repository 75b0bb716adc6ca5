#include "probe/system/pid_policy.h"

#include "probe/system/stat.h"

#include <string.h>

#define INITIAL_NAMESPACE "pid:[4026531836]"

bool pid_namespace_is_nested(const Procfs *procfs)
{
    char name[64];
    return procfs_read_link(procfs, "self/ns/pid", name, sizeof name) &&
           !text_equal(name, INITIAL_NAMESPACE);
}

/* Kernel threads live in the first namespace alone, and pid 2 is always one of them. */
bool procfs_shows_whole_machine(Procfs *procfs)
{
    ProcStat stat;
    return proc_stat_parse(procfs_read(procfs, "2/stat"), &stat) && stat.is_kernel_thread;
}

static bool file_mentions(Procfs *procfs, const char *path, const char *words)
{
    const char *text = procfs_read(procfs, path);
    return text && strcasestr(text, words);
}

bool kernel_is_wsl(Procfs *procfs)
{
    return file_mentions(procfs, "sys/kernel/osrelease", "microsoft");
}

/* It gives a made-up kernel version, always with this date. */
static bool kernel_is_gvisor(Procfs *procfs)
{
    return file_mentions(procfs, "version", "Sun Jan 10 15:06:54 PST 2016") ||
           file_mentions(procfs, "version", "-gvisor") ||
           file_mentions(procfs, "sys/kernel/osrelease", "gvisor");
}

PidPolicy pid_policy_detect(Procfs *procfs, ContainerPids *in_container, const char *driver_version)
{
    const PidPolicy plain = {
        .lists_resolve = true, .samples_resolve = true, .lists_everyone = true};
    bool nested = pid_namespace_is_nested(procfs);

    /* WSL's kernel lists each process by its pid in its own namespace, and nothing of Windows. */
    if (kernel_is_wsl(procfs))
        return (PidPolicy){
            .lists_resolve = true,
            .shares_with_windows = true,
            .lists_foreign_pids = true,
            .needs_own_procfs = nested,
        };
    if (kernel_is_gvisor(procfs))
        return (PidPolicy){
            PID_NOTICE("gVisor hides per-process figures: the driver sees its whole sandbox as one "
                       "process",
                       "Go by each GPU's own figures, or use another container runtime"),
        };
    if (!nested)
        return plain;

    PidPolicy own;
    if (in_container && in_container(procfs, driver_version, &own))
        return own;

    if (procfs_shows_whole_machine(procfs))
        return plain;
    return (PidPolicy){
        .lists_everyone = true,
        PID_NOTICE("The driver gives the host's pids, which this container cannot see",
                   "Share the host's PID namespace (--pid=host, hostPID: true), or mount its /proc "
                   "and set WARPTOP_PROC_ROOT"),
    };
}

PidPolicy pid_policy_of_other_procfs(PidPolicy policy)
{
    return (PidPolicy){
        .lists_everyone = policy.lists_everyone,
        .needs_own_procfs = policy.needs_own_procfs,
        .reads_other_procfs = true,
        PID_NOTICE("One vendor's driver gives this container's pids, and another's the host's",
                   "Choose one with --vendor, or share the host's PID namespace (--pid=host)"),
    };
}
