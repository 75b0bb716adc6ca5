#include "probe/system/holders.h"

#include "probe/system/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEVICE_PREFIX "/dev/nvidia"
#define WSL_DEVICE "/dev/dxg"

enum {
    MOST_MINORS = 256
};

typedef struct {
    bool any;
    bool wsl_device;
    bool minors[MOST_MINORS];
} OpenDevices;

/* The kernel may follow a path with " (deleted)". */
static void note_path(OpenDevices *open, const char *path)
{
    open->wsl_device |= text_starts_with(path, WSL_DEVICE);
    if (!text_starts_with(path, DEVICE_PREFIX))
        return;
    open->any = true;
    const char *rest = path + strlen(DEVICE_PREFIX);
    int minor;
    if (parse_index((Span){rest, strcspn(rest, " \n")}, &minor) && minor < MOST_MINORS)
        open->minors[minor] = true;
}

/* Returns false where permission is lacking. */
static bool note_descriptors(OpenDevices *open, const Procfs *procfs, int pid)
{
    char path[64];
    text_format(path, sizeof path, "%d/fd", pid);
    DIR *listing = procfs_list(procfs, path);
    if (!listing)
        return errno != EACCES && errno != EPERM;

    bool allowed = true;
    for (int fd; allowed && procfs_next_number(listing, &fd);) {
        char target[64];
        text_format(path, sizeof path, "%d/fd/%d", pid, fd);
        if (procfs_read_link(procfs, path, target, sizeof target))
            note_path(open, target);
        else
            allowed = errno != EACCES && errno != EPERM;
    }
    closedir(listing);
    return allowed;
}

/* A mapping keeps the device alive after its descriptor is closed. Read by line: it can be huge. */
static void note_mappings(OpenDevices *open, const Procfs *procfs, int pid)
{
    char path[64];
    text_format(path, sizeof path, "%d/maps", pid);
    int fd = openat(procfs->root, path, O_RDONLY | O_CLOEXEC);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    if (!maps) {
        if (fd >= 0)
            close(fd);
        return;
    }
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        const char *mapped = strchr(line, '/');
        if (mapped)
            note_path(open, mapped);
    }
    free(line);
    fclose(maps);
}

/* A process whose first thread has ended looks dead, and shows its files only through the others.
 */
static int find_live_thread(const Procfs *procfs, int pid)
{
    char path[32];
    text_format(path, sizeof path, "%d/task", pid);
    DIR *listing = procfs_list(procfs, path);
    if (!listing)
        return 0;
    int thread = pid;
    while (thread == pid && procfs_next_number(listing, &thread))
        continue;
    closedir(listing);
    return thread == pid ? 0 : thread;
}

static void scan_process(HolderScan *scan, Procfs *procfs, int pid)
{
    ProcStat stat;
    if (!proc_stat_parse(procfs_read_of(procfs, pid, "stat"), &stat) || stat.is_kernel_thread ||
        text_equal(stat.name, SAMPLER_PROCESS_NAME))
        return;

    OpenDevices open = {0};
    int thread = stat.state == 'Z' ? find_live_thread(procfs, pid) : pid;
    if (!thread)
        return;
    if (!note_descriptors(&open, procfs, thread)) {
        scan->hidden_count++;
        return;
    }
    note_mappings(&open, procfs, thread);

    size_t before = scan->holders.count;
    for (int minor = 0; open.any && minor < MOST_MINORS; minor++)
        if (open.minors[minor])
            ARRAY_ADD(scan->holders, (Holder){pid, stat.start_ticks, minor});
    if (open.any && scan->holders.count == before)
        ARRAY_ADD(scan->holders, (Holder){pid, stat.start_ticks, HOLDER_NO_MINOR});
}

void holders_scan(HolderScan *scan, const char *procfs_root)
{
    scan->holders.count = 0;
    scan->hidden_count = 0;
    Procfs procfs;
    DIR *listing = procfs_open(&procfs, procfs_root) ? NULL : procfs_list(&procfs, ".");
    if (listing) {
        for (int pid; procfs_next_number(listing, &pid);)
            scan_process(scan, &procfs, pid);
        closedir(listing);
    }
    procfs_close(&procfs);
}

Value holders_has_wsl_device(const Procfs *procfs, int pid)
{
    OpenDevices open = {0};
    bool allowed = note_descriptors(&open, procfs, pid);
    if (open.wsl_device || (allowed && access(WSL_DEVICE, F_OK) == 0))
        return value_number(open.wsl_device);
    return value_unknown(allowed ? VALUE_UNSUPPORTED : VALUE_DENIED);
}
