#include "probe/gpu/nvml/sleep.h"

#include "probe/system/procfs.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static int by_bus_id(const void *a, const void *b)
{
    return strcmp(((const BoundGpu *)a)->bus_id, ((const BoundGpu *)b)->bus_id);
}

static void add_gpu(BoundGpus *gpus, Procfs *devices, const char *address)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/power/runtime_status", address);
    const char *status = procfs_read(devices, path);
    BoundGpu *gpu = ARRAY_PUSH(*gpus);
    if (!gpu)
        return;
    gpu->is_asleep = status && text_starts_with(status, "suspended");
    text_format(gpu->bus_id, sizeof gpu->bus_id, "0000%s", address);
    for (char *digit = gpu->bus_id; *digit; digit++)
        *digit = (char)toupper((unsigned char)*digit);
}

void sleep_list_gpus(BoundGpus *gpus)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/bus/pci/drivers/nvidia", sysfs_path());
    Procfs devices;
    DIR *listing = procfs_open(&devices, path) ? NULL : procfs_list(&devices, ".");

    gpus->count = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strchr(entry->d_name, ':'))
            add_gpu(gpus, &devices, entry->d_name);
    if (listing)
        closedir(listing);
    procfs_close(&devices);
    ARRAY_SORT(*gpus, by_bus_id);
}
