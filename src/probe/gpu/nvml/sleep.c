#include "probe/gpu/nvml/sleep.h"

#include "probe/system/procfs.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static int by_bus_id(const void *a, const void *b)
{
    return strcmp(((const SleepingGpu *)a)->bus_id, ((const SleepingGpu *)b)->bus_id);
}

static bool add_if_suspended(SleepingGpus *gpus, Procfs *devices, const char *address)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/power/runtime_status", address);
    const char *status = procfs_read(devices, path);
    SleepingGpu *gpu = status && text_starts_with(status, "suspended") ? ARRAY_PUSH(*gpus) : NULL;
    if (!gpu)
        return false;
    text_format(gpu->bus_id, sizeof gpu->bus_id, "0000%s", address);
    for (char *digit = gpu->bus_id; *digit; digit++)
        *digit = (char)toupper((unsigned char)*digit);
    return true;
}

bool sleep_all_gpus_suspended(SleepingGpus *gpus)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/bus/pci/drivers/nvidia", sysfs_path());
    Procfs devices;
    DIR *listing = procfs_open(&devices, path) ? NULL : procfs_list(&devices, ".");

    gpus->count = 0;
    bool all = listing;
    for (const struct dirent *entry; all && (entry = readdir(listing));)
        if (strchr(entry->d_name, ':'))
            all = add_if_suspended(gpus, &devices, entry->d_name);
    if (listing)
        closedir(listing);
    procfs_close(&devices);
    ARRAY_SORT(*gpus, by_bus_id);
    return all && gpus->count;
}
