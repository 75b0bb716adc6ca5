/* The table of device readings: which call fills which metric, and how often. */
#pragma once

#include "probe/gpu/nvml/gpu.h"

/* Takes the readings that are demanded and due. Returns false when the GPU turns out to be lost. */
bool nv_readings_take(NvGpu *gpu, const Demand *demand, double now);
