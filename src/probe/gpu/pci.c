#include "probe/gpu/pci.h"

#include "probe/system/procfs.h"

#include <limits.h>
#include <stdlib.h>

enum {
    CLASS_DISPLAY = 0x03,
    CLASS_ACCELERATOR = 0x12 /* AMD's MI300, and Intel's Gaudi and NPUs, which are no GPUs */
};

static unsigned long read_hex(Procfs *devices, const char *address, const char *file)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", address, file);
    const char *text = procfs_read(devices, path);
    return text ? strtoul(text, NULL, 16) : 0;
}

static bool is_gpu_of(Procfs *devices, const char *address, unsigned vendor_id)
{
    if (read_hex(devices, address, "vendor") != vendor_id)
        return false;
    unsigned long class = read_hex(devices, address, "class") >> 16;
    return class == CLASS_DISPLAY || (class == CLASS_ACCELERATOR && vendor_id == PCI_VENDOR_AMD);
}

bool pci_has_gpu(unsigned vendor_id)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/bus/pci/devices", sysfs_path());
    Procfs devices;
    DIR *listing = procfs_open(&devices, path) ? NULL : procfs_list(&devices, ".");
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = is_gpu_of(&devices, entry->d_name, vendor_id);
    if (listing)
        closedir(listing);
    procfs_close(&devices);
    return found;
}
