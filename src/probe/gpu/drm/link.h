/* A GPU's PCIe link to its slot. */
#pragma once

#include "probe/gpu/drm/cards.h"

/* Sets the generation and the width, now and at most. It wakes a GPU that is powered off. */
void drm_link_read(const DrmCard *card, Procfs *device, Gpu *record);
