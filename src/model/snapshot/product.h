/* Families of GPU on which something is normal that would be a fault on others, known by name. */
#pragma once

#include "model/schema/records.h"

/* A laptop's runs at its heat and power limits by design, and its maker moves those limits. */
bool gpu_is_in_laptop(const Gpu *gpu);

/* A desktop's or workstation's board often wires its slots with different numbers of lanes. */
bool gpu_is_desktop_card(const Gpu *gpu);

/* An AMD or Intel processor's own graphics, as opposed to an accelerator such as MI300A. */
bool gpu_is_integrated_graphics(const Gpu *gpu);

/* GH200 and its successors. Their link to the CPU is not PCIe, and Linux manages their memory, in
 * which it keeps cached files until a program needs the room. */
bool gpu_is_superchip(const Gpu *gpu);

/* Whether a GPU of this name allocates from the host's RAM. */
bool product_is_integrated(const char *name);
