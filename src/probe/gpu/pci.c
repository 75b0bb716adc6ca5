#include "probe/gpu/pci.h"

#include "base/index.h"
#include "probe/system/attribute.h"

#include <limits.h>
#include <pthread.h>

enum {
    CLASS_DISPLAY = 0x03,
    CLASS_ACCELERATOR = 0x12 /* AMD's MI300, and Intel's Gaudi and NPUs, which are no GPUs */
};

static Index gpu_vendors;

static long read_hex(Procfs *devices, const char *address, const char *file)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", address, file);
    return attribute_hex(devices, path);
}

static void note_device(Procfs *devices, const char *address)
{
    long class = read_hex(devices, address, "class") >> 16;
    if (class != CLASS_DISPLAY && class != CLASS_ACCELERATOR)
        return;
    unsigned vendor_id = (unsigned)read_hex(devices, address, "vendor");
    if (class == CLASS_DISPLAY || vendor_id == PCI_VENDOR_AMD)
        index_add(&gpu_vendors, KEY(vendor_id), 0);
}

static void scan_bus(void)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/bus/pci/devices", sysfs_path());
    Procfs devices;
    DIR *listing = procfs_open(&devices, path) ? NULL : procfs_list(&devices, ".");
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        note_device(&devices, entry->d_name);
    if (listing)
        closedir(listing);
    procfs_close(&devices);
}

bool pci_has_gpu(unsigned vendor_id)
{
    static pthread_once_t scanned = PTHREAD_ONCE_INIT;
    pthread_once(&scanned, scan_bus);
    return index_has(&gpu_vendors, KEY(vendor_id));
}
