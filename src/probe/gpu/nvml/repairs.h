/* What the driver says of a GPU that needs a reset, a reboot or replacing. */
#pragma once

#include "probe/gpu/nvml/reading.h"

Reader read_remapped_rows, read_repair_status, read_unrepairable, read_sram_status,
    read_recovery_action;

/* What an error code says about the GPU itself, as opposed to the call. */
ReportedFault nv_fault_of(NvResult result);

/* The gravest that any reading of these groups has failed with. */
ReportedFault nv_fault_among_readings(const Gpu *record, MetricGroups groups);
