#include "probe/system/holders.h"

#include "probe/system/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WSL_DEVICE "/dev/dxg"

typedef struct {
    bool wsl_device;
    ARRAY(DeviceFile) files; /* each once */
} OpenDevices;

static void note_path(OpenDevices *open, const char *path)
{
    open->wsl_device |= text_starts_with(path, WSL_DEVICE);
    EACH_BACKEND (backend) {
        DeviceFile file = {backend,
                           backend->device_of_path ? backend->device_of_path(path) : DEVICE_NONE};
        bool is_new = file.minor != DEVICE_NONE;
        for (size_t i = 0; is_new && i < open->files.count; i++)
            is_new =
                open->files.items[i].backend != backend || open->files.items[i].minor != file.minor;
        if (is_new)
            ARRAY_ADD(open->files, file);
    }
}

static int by_minor(const void *a, const void *b)
{
    return COMPARE(((const DeviceFile *)a)->minor, ((const DeviceFile *)b)->minor);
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
    if (note_descriptors(&open, procfs, thread)) {
        note_mappings(&open, procfs, thread);
        ARRAY_SORT(open.files, by_minor);
        ARRAY_EACH (file, open.files) /* control files count only where there is no other */
            if (file->minor != DEVICE_CONTROL || file == open.files.items + open.files.count - 1)
                ARRAY_ADD(scan->holders, (Holder){pid, stat.start_ticks, *file});
    } else {
        scan->hidden_count++;
    }
    ARRAY_FREE(open.files);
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
    ARRAY_FREE(open.files);
    if (open.wsl_device || (allowed && access(WSL_DEVICE, F_OK) == 0))
        return value_number(open.wsl_device);
    return value_unknown(allowed ? VALUE_UNSUPPORTED : VALUE_DENIED);
}
