/* An Intel card's own memory, which its driver gives through an ioctl alone. */
#pragma once

#include "probe/gpu/drm/cards.h"

/* Opens the render node for the moment, which wakes the GPU. */
void intel_memory_read(const DrmCard *card, Gpu *record);
