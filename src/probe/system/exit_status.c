#include "probe/system/exit_status.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
typedef struct {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t exit_status;
} PidfdInfo;

#define GET_INFO _IOWR(0xFF, 11, PidfdInfo)
#define INFO_EXIT 8U

int exit_status_watch(Procfs *procfs, int pid)
{
    return procfs_has_our_pids(procfs) ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
}

Value exit_status_read(int watch)
{
    PidfdInfo info = {INFO_EXIT};
    return watch >= 0 && ioctl(watch, GET_INFO, &info) == 0 && (info.mask & INFO_EXIT)
               ? value_number(info.exit_status)
               : value_unknown(VALUE_UNSUPPORTED);
}
