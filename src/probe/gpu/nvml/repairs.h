/* What the driver says of a GPU that needs a reset, a reboot or replacing. */
#pragma once

#include "probe/gpu/nvml/reading.h"

Reader read_remapped_rows, read_repair_status, read_unrepairable, read_sram_status;

NvResult store_recovery_action(NvGpu *gpu, const Reading *reading, NvResult result, double action);

/* What an error code says about the GPU itself, as opposed to the call. */
ReportedFault nv_fault_of(NvResult result);

/* The gravest that any reading of these groups has failed with. */
ReportedFault nv_fault_among_readings(const Gpu *record, MetricGroups groups);

/* The details that only nvidia-smi's formats show. read_errors_at takes this as its `which`. */
#define NV_ERRORS_AT(location, kind, span) ((location) << 2 | (kind) << 1 | (span))
Reader read_errors_at, read_sram_kinds, read_repair_parts, read_spare_rows;
