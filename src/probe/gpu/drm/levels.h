/* amdgpu's lists of power levels, such as pp_dpm_sclk, in which a star marks the current one. */
#pragma once

#include "model/schema/value.h"

typedef struct {
    Value generation, width;
} PcieLink;

/* Each takes the file's text, which may be NULL. */
Value levels_highest_mhz(const char *text);

/* The current level is unknown unless all starred lines agree. */
void levels_parse_links(const char *text, PcieLink *current, PcieLink *best);

/* Of a speed as the kernel words it, such as "16.0 GT/s PCIe". */
Value pcie_generation_of(const char *speed);
