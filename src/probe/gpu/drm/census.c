#include "probe/gpu/drm/census.h"

#include "os/clock.h"
#include "probe/system/pid_policy.h"

#include <pthread.h>

#define SAME_ROUND 0.25 /* seconds */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Under the lock. */
static struct {
    unsigned number;
    double taken_at;
    bool was_thorough;
    DescriptorScan scan;
    Procfs kfd;
    KfdProcesses kfd_processes;
    bool kfd_pids_resolve;
    Index users; /* of KFD, at the last census */
} shared;

static void prepare(void)
{
    procfs_open(&shared.scan.procfs, procfs_path());
    kfd_open(&shared.kfd);
    shared.kfd_pids_resolve = pid_policy_detect(&shared.scan.procfs, NULL, "").lists_resolve;
}

static Key key_of(const KfdUse *use)
{
    return (Key){{use->pid, (uint64_t)use->gpu_id}};
}

/* A process that has just begun to use ROCm has just opened render nodes. */
static void examine_newcomers(void)
{
    ARRAY_EACH (use, shared.kfd_processes.uses)
        if (shared.kfd_pids_resolve && shared.number && !index_has(&shared.users, key_of(use)))
            descriptor_scan_examine(&shared.scan, use->pid);
    INDEX_ARRAY(&shared.users, use, shared.kfd_processes.uses, key_of(use));
}

static void copy_to(Census *census)
{
    census->number = shared.number;
    census->descriptors.count = census->kfd_uses.count = 0;
    ARRAY_EACH (descriptor, shared.scan.descriptors)
        ARRAY_ADD(census->descriptors, *descriptor);
    ARRAY_EACH (use, shared.kfd_processes.uses)
        ARRAY_ADD(census->kfd_uses, *use);
    census->misses_some = shared.scan.misses_some;
    census->kfd_has_failed = shared.kfd_processes.has_failed;
    census->kfd_pids_resolve = shared.kfd_pids_resolve;
}

void census_take(Census *census)
{
    pthread_mutex_lock(&lock);
    double now = clock_monotonic();
    if (!shared.number)
        prepare();
    if (census->number == shared.number || now - shared.taken_at > SAME_ROUND) {
        descriptor_scan_update(&shared.scan, now);
        kfd_processes_read(&shared.kfd_processes, &shared.kfd, false, now);
        examine_newcomers();
        shared.was_thorough = !shared.number++;
        shared.taken_at = clock_monotonic();
    }
    copy_to(census);
    pthread_mutex_unlock(&lock);
}

bool census_retake(Census *census)
{
    pthread_mutex_lock(&lock);
    double now = clock_monotonic();
    if (!shared.was_thorough) {
        kfd_processes_read(&shared.kfd_processes, &shared.kfd, true, now);
        examine_newcomers();
        shared.was_thorough = descriptor_scan_sweep(&shared.scan, now);
    }
    bool is_thorough = shared.was_thorough;
    copy_to(census);
    pthread_mutex_unlock(&lock);
    return is_thorough;
}

double census_progress_time(void)
{
    return shared.scan.progress_at;
}
