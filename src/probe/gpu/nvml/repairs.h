/* What the driver says of a GPU that needs a reset, a reboot or replacing. */
#pragma once

#include "probe/gpu/nvml/reading.h"

Reader read_remapped_rows, read_repair_status, read_unrepairable, read_sram_status;

NvResult store_recovery_action(NvGpu *gpu, const Reading *reading, NvResult result, double action);

/* What an error code says about the GPU itself, as opposed to the call. */
ReportedFault nv_fault_of(NvResult result);

/* The gravest that any reading of these groups has failed with. */
ReportedFault nv_fault_among_readings(const Gpu *record, MetricGroups groups);
