#include "probe/system/cpu_quota.h"

#include <limits.h>
#include <unistd.h>

#define SEARCH_PERIOD 30.0 /* seconds */

/* A /sys that stands in for the GPUs' devices need not have the cgroups of real processes. */
static void find_mounts(char folder[PATH_MAX], const Procfs *procfs)
{
    text_format(folder, PATH_MAX, "%s/fs/cgroup", sysfs_path());
    if (procfs->is_kernels && access(folder, F_OK) != 0)
        text_copy(folder, PATH_MAX, "/sys/fs/cgroup");
}

/* Appends the process's cgroup to the folder, and returns the length of its hierarchy's root. A
 * line is "number:controllers:path", and version 2's has no controllers. */
static size_t add_cgroup(char folder[PATH_MAX], const char *lines)
{
    size_t root = strlen(folder);
    for (Span span; text_next_token(&lines, "\n", &span);) {
        char line[PATH_MAX];
        text_copy_span(line, sizeof line, span);
        char *controllers = strchr(line, ':');
        char *path = controllers ? strchr(++controllers, ':') : NULL;
        if (!path)
            continue;
        *path++ = '\0';
        if (text_position(controllers, ",", "cpu") >= 0) {
            text_format(folder + root, PATH_MAX - root, "/cpu%s", path);
            return root + strlen("/cpu");
        }
        if (!*controllers)
            text_copy(folder + root, PATH_MAX - root, path);
    }
    return root;
}

static size_t read_numbers(Procfs *procfs, const char *folder, const char *file, double *numbers,
                           size_t count)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, file);
    const char *text = procfs_read(procfs, path);
    return text ? procfs_scan_numbers(text, numbers, count) : 0;
}

/* In CPUs; infinite where the folder sets none. */
static double read_limit(Procfs *procfs, const char *folder)
{
    double times[2]; /* allowed in a period, and the period */
    bool is_set = read_numbers(procfs, folder, "cpu.max", times, 2) == 2 ||
                  (read_numbers(procfs, folder, "cpu.cfs_quota_us", times, 1) && times[0] > 0 &&
                   read_numbers(procfs, folder, "cpu.cfs_period_us", times + 1, 1));
    return is_set && times[0] > 0 && times[1] > 0 ? times[0] / times[1] : INFINITY;
}

/* A container may have only its own cgroup mounted, as the root, where the walk ends. */
static void search(CpuQuota *quota, Procfs *procfs, int pid)
{
    char folder[PATH_MAX];
    find_mounts(folder, procfs);
    const char *lines = procfs_read_of(procfs, pid, "cgroup");
    size_t root = add_cgroup(folder, lines ? lines : "");

    double tightest = INFINITY;
    buffer_clear(&quota->stat_path);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder + root, '/')) {
        *end = '\0';
        double limit = read_limit(procfs, folder);
        if (limit < tightest) {
            tightest = limit;
            buffer_clear(&quota->stat_path);
            buffer_printf(&quota->stat_path, "%s/cpu.stat", folder);
        }
    }
    Value cpus = isfinite(tightest) ? value_number(tightest) : value_unknown(VALUE_NONE);
    if (!value_same_number(cpus, quota->cpus))
        quota->periods = NAN;
    quota->cpus = cpus;
}

void cpu_quota_read(CpuQuota *quota, Procfs *procfs, int pid, double now)
{
    if (quota->searched_at == 0 || now - quota->searched_at >= SEARCH_PERIOD) {
        quota->searched_at = now;
        search(quota, procfs, pid);
    }
    quota->throttled_percent = value_unknown(value_known(quota->cpus) ? VALUE_STALE : VALUE_NONE);
    if (!value_known(quota->cpus))
        return;

    /* Periods are counted only while the cgroup has work. */
    const char *stat = procfs_read(procfs, buffer_text(&quota->stat_path));
    double periods = procfs_labelled_number(stat, "nr_periods");
    double throttled = procfs_labelled_number(stat, "nr_throttled");
    if (periods >= quota->periods && throttled >= quota->throttled)
        quota->throttled_percent = value_number(
            MIN(100 * (throttled - quota->throttled) / MAX(periods - quota->periods, 1), 100));
    quota->periods = periods;
    quota->throttled = throttled;
}

void cpu_quota_free(CpuQuota *quota)
{
    buffer_free(&quota->stat_path);
}
