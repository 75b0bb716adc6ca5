#include "probe/gpu/drm/kfd_processes.h"

#include "probe/system/attribute.h"

#include <errno.h>

/* In seconds. */
#define SURVEY_PERIOD 4.5
#define YOUNG_FOR 5.0 /* a new process is about to choose its GPU, so it is surveyed every time */

#define MOST_BYTES 1e15 /* the count is unsigned, and has been seen to wrap below zero */

static Value read_memory(Procfs *kfd, int pid, double gpu_id)
{
    char path[64];
    text_format(path, sizeof path, "proc/%d/vram_%.0f", pid, gpu_id);
    return attribute_number(kfd, path, 1, MOST_BYTES);
}

static bool has_use(const KfdUses *uses, size_t first, double gpu_id)
{
    for (size_t i = first; i < uses->count; i++)
        if (uses->items[i].gpu_id == gpu_id)
            return true;
    return false;
}

static void survey_memory(KfdUses *uses, Procfs *kfd, const struct KfdProcess *process)
{
    char path[32];
    text_format(path, sizeof path, "proc/%d", process->pid);
    DIR *listing = procfs_list(kfd, path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        KfdUse use = {process->pid, process->pasid, procfs_labelled_number(entry->d_name, "vram_")};
        if (isnan(use.gpu_id))
            continue;
        use.memory_bytes = read_memory(kfd, use.pid, use.gpu_id);
        bool has_wrapped = use.memory_bytes.status == VALUE_STALE && kfd->contents.length > 15;
        if (value_or_nan(use.memory_bytes) > 0 || has_wrapped)
            ARRAY_ADD(*uses, use);
    }
    closedir(listing);
}

static void survey(KfdUses *uses, Procfs *kfd, struct KfdProcess *process)
{
    char path[64];
    text_format(path, sizeof path, "proc/%d/pasid", process->pid);
    process->pasid = procfs_labelled_number(procfs_read(kfd, path), "");
    size_t first = uses->count;
    survey_memory(uses, kfd, process);

    text_format(path, sizeof path, "proc/%d/queues", process->pid);
    DIR *listing = procfs_list(kfd, path);
    if (!listing)
        return;
    for (int queue; procfs_next_number(listing, &queue);) {
        text_format(path, sizeof path, "proc/%d/queues/%d/gpuid", process->pid, queue);
        double gpu_id = procfs_labelled_number(procfs_read(kfd, path), "");
        if (gpu_id > 0 && !has_use(uses, first, gpu_id))
            ARRAY_ADD(*uses, (KfdUse){process->pid, process->pasid, gpu_id,
                                      read_memory(kfd, process->pid, gpu_id)});
    }
    closedir(listing);
}

/* Returns false if it has no use yet, or one of them may have ended. */
static bool renew(KfdUses *uses, const KfdUses *before, Procfs *kfd, int pid)
{
    size_t first = uses->count;
    ARRAY_EACH (earlier, *before) {
        if (earlier->pid != pid)
            continue;
        KfdUse use = *earlier;
        use.memory_bytes = read_memory(kfd, pid, use.gpu_id);
        if (!(value_or_nan(use.memory_bytes) > 0)) {
            uses->count = first;
            return false;
        }
        ARRAY_ADD(*uses, use);
    }
    return uses->count > first;
}

static struct KfdProcess recall(const KfdProcesses *processes, int pid, double now)
{
    ARRAY_EACH (known, processes->known)
        if (known->pid == pid)
            return *known;
    return (struct KfdProcess){pid, .first_seen_at = now};
}

void kfd_processes_read(KfdProcesses *processes, Procfs *kfd, bool thorough, double now)
{
    KfdUses before = processes->uses;
    processes->uses = (KfdUses){0};
    processes->fresh.count = 0;
    DIR *listing = procfs_list(kfd, "proc");
    processes->has_failed = !listing && attribute_status(errno) != VALUE_UNSUPPORTED;
    for (int pid; listing && procfs_next_number(listing, &pid);) {
        struct KfdProcess process = recall(processes, pid, now);
        bool is_due = thorough || now - process.first_seen_at < YOUNG_FOR ||
                      now - process.surveyed_at > SURVEY_PERIOD;
        if (is_due || !renew(&processes->uses, &before, kfd, pid)) {
            survey(&processes->uses, kfd, &process);
            process.surveyed_at = now;
        }
        ARRAY_ADD(processes->fresh, process);
    }
    if (listing)
        closedir(listing);
    SWAP(processes->known, processes->fresh);
    ARRAY_FREE(before);
}
