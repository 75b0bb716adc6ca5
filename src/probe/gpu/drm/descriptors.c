#include "probe/gpu/drm/descriptors.h"

#include "os/clock.h"
#include "probe/gpu/drm/cards.h"
#include "probe/system/holders.h"
#include "probe/system/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Processes a second. */
#define LISTING_RATE 400.0
#define TURN_RATE 8.0

/* In seconds. */
#define LONGEST_LISTING_PERIOD 10.0
#define NEW_FOR 120.0
#define LONGEST_SWEEP_DELAY 60.0

enum {
    NOT_DRM = -1,
    IS_KFD = -2,
    IS_DENIED = -3
};

static int classify_by_path(const Procfs *procfs, const char *link)
{
    char target[64];
    procfs_read_link(procfs, link, target, sizeof target);
    return text_equal(target, "/dev/kfd") ? IS_KFD : drm_minor_of_path(target);
}

/* A container may have a device under any name, so DRM's are known by their major number. KFD's is
 * any free one, which are all higher. Cached attributes will do, so no file server is asked. */
int descriptor_drm_minor(const Procfs *procfs, int pid, int fd)
{
    char link[48];
    text_format(link, sizeof link, "%d/fd/%d", pid, fd);
    struct statx file;
    if (statx(procfs->root, link, AT_STATX_DONT_SYNC, STATX_TYPE, &file) != 0) {
        bool is_denied = errno == EACCES || errno == EPERM;
        char target[2];
        return is_denied && !procfs_read_link(procfs, link, target, sizeof target)
                   ? IS_DENIED
                   : classify_by_path(procfs, link);
    }
    if (!S_ISCHR(file.stx_mode) || file.stx_rdev_major < DRM_MAJOR)
        return NOT_DRM;
    return file.stx_rdev_major == DRM_MAJOR           ? (int)file.stx_rdev_minor
           : classify_by_path(procfs, link) == IS_KFD ? IS_KFD
                                                      : NOT_DRM;
}

/* Adds them at the list's end. Returns false where permission is lacking. */
static bool find_descriptors(DescriptorScan *scan, int pid, bool *has_kfd)
{
    char path[32];
    text_format(path, sizeof path, "%d/fd", pid);
    DIR *listing = procfs_list(&scan->procfs, path);
    if (!listing)
        return errno != EACCES && errno != EPERM;
    int minor = NOT_DRM;
    for (int fd; minor != IS_DENIED && procfs_next_number(listing, &fd);) {
        minor = descriptor_drm_minor(&scan->procfs, pid, fd);
        *has_kfd |= minor == IS_KFD;
        if (minor >= 0)
            ARRAY_ADD(scan->descriptors, (DrmDescriptor){pid, fd, minor});
        scan->progress_at = clock_monotonic();
    }
    closedir(listing);
    return minor != IS_DENIED;
}

static void examine(DescriptorScan *scan, ExaminedProcess *process)
{
    if (process->is_kernel_thread)
        return;
    DrmDescriptors *all = &scan->descriptors;
    ARRAY_KEEP(descriptor, *all, descriptor->pid != process->pid);
    size_t first = all->count;
    bool has_kfd = false;
    process->is_hidden = !find_descriptors(scan, process->pid, &has_kfd);
    if (!process->is_hidden && all->count == first)
        return;

    ProcStat stat = {0};
    if (!proc_stat_parse(procfs_read_of(&scan->procfs, process->pid, "stat"), &stat) ||
        stat.is_kernel_thread || text_equal(stat.name, SAMPLER_PROCESS_NAME)) {
        process->is_kernel_thread = stat.is_kernel_thread;
        process->is_hidden = false;
        all->count = first;
    }
    for (size_t i = first; i < all->count; i++) {
        all->items[i].start_ticks = stat.start_ticks;
        all->items[i].only_keeps =
            text_position("systemd systemd-logind elogind elogind-daemon seatd", " ", stat.name) >=
            0;
        all->items[i].has_kfd = has_kfd;
    }
}

static void list_processes(DescriptorScan *scan, double now)
{
    bool is_first = scan->listed_at == 0;
    scan->listed_at = now;
    scan->fresh.count = 0;
    DIR *listing = procfs_list(&scan->procfs, ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        ExaminedProcess process = {.inode = entry->d_ino,
                                   .first_seen_at = is_first ? -INFINITY : now};
        if (!parse_index(span_of(entry->d_name), &process.pid))
            continue;
        size_t position = index_find(&scan->index, KEY(process.pid));
        if (position != INDEX_NONE && scan->known.items[position].inode == process.inode)
            process = scan->known.items[position];
        ARRAY_ADD(scan->fresh, process);
    }
    if (listing)
        closedir(listing);
    SWAP(scan->known, scan->fresh);
    INDEX_ARRAY(&scan->index, process, scan->known, KEY(process->pid));
    ARRAY_KEEP(descriptor, scan->descriptors, index_has(&scan->index, KEY(descriptor->pid)));
}

static void examine_due(DescriptorScan *scan, double now, bool all)
{
    scan->misses_some = !scan->shows_whole_machine;
    ARRAY_EACH (process, scan->known) {
        if (all || process->due_at <= now) {
            examine(scan, process);
            double age = now - process->first_seen_at;
            process->due_at = age < NEW_FOR ? now + age / 2 : INFINITY;
        }
        scan->misses_some |= process->is_hidden;
    }
}

void descriptor_scan_update(DescriptorScan *scan, double now)
{
    size_t count = scan->known.count;
    if (scan->listed_at == 0) {
        /* A folder of plain files has what its maker put there, and hides nothing. */
        scan->shows_whole_machine =
            procfs_shows_whole_machine(&scan->procfs) ||
            (!scan->procfs.is_kernels && !pid_namespace_is_nested(&scan->procfs));
        scan->swept_at = scan->updated_at = now;
    }
    if (scan->listed_at == 0 ||
        now - scan->listed_at >= MIN((double)count / LISTING_RATE, LONGEST_LISTING_PERIOD))
        list_processes(scan, now);

    count = scan->known.count;
    size_t turns = (size_t)MIN((now - scan->updated_at) * TURN_RATE, (double)count);
    scan->updated_at = turns ? now : scan->updated_at;
    while (turns--)
        scan->known.items[scan->turn++ % count].due_at = 0;
    examine_due(scan, now, false);
}

void descriptor_scan_examine(DescriptorScan *scan, int pid)
{
    size_t position = index_find(&scan->index, KEY(pid));
    examine(scan, position == INDEX_NONE ? &(ExaminedProcess){pid} : &scan->known.items[position]);
}

bool descriptor_scan_sweep(DescriptorScan *scan, double now)
{
    double least = (double)scan->known.count / LISTING_RATE;
    if (now - scan->swept_at < MIN(MAX(scan->sweep_delay, least), LONGEST_SWEEP_DELAY))
        return false;
    size_t before = scan->descriptors.count;
    list_processes(scan, now);
    examine_due(scan, now, true);
    scan->sweep_delay = scan->descriptors.count > before
                            ? 0
                            : MIN(2 * MAX(scan->sweep_delay, MAX(least, 0.5)), LONGEST_SWEEP_DELAY);
    scan->swept_at = now;
    return true;
}
