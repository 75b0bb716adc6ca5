/* The GPUs on the PCI bus, whether or not a driver has taken them. Asking wakes none. */
#pragma once

#include "base/common.h"

enum {
    PCI_VENDOR_AMD = 0x1002,
    PCI_VENDOR_NVIDIA = 0x10de,
    PCI_VENDOR_INTEL = 0x8086
};

/* A server has hundreds of devices, so they are read once, for the life of the process. */
bool pci_has_gpu(unsigned vendor_id);
