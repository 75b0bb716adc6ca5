#include "probe/gpu/nvml/repairs.h"

NvResult read_remapped_rows(NvGpu *gpu, const Reading *reading)
{
    unsigned got[4] = {0};
    NvResult result =
        NV_CALL(gpu->api->remapped_rows, gpu->handle, &got[0], &got[1], &got[2], &got[3]);
    gpu->record.remapped_rows_uncorrected_count = nv_value(result, got[1], ANY);
    gpu->record.row_remap_pending = nv_value(result, got[2], 1);
    gpu->record.row_remap_failed = nv_value(result, got[3], 1);
    return reading_store(gpu, reading, result, got[0]);
}

NvResult read_repair_status(NvGpu *gpu, const Reading *reading)
{
    NvRepairStatus got = {.version = NV_STRUCT_VERSION(NvRepairStatus, 1)};
    NvResult result = NV_CALL(gpu->api->repair_status, gpu->handle, &got);
    return reading_store(gpu, reading, result, got.channel_pending | got.tpc_pending);
}

NvResult read_unrepairable(NvGpu *gpu, const Reading *reading)
{
    const unsigned version = NV_STRUCT_VERSION(NvUnrepairable, 1);
    NvUnrepairable got = {version};
    NvResult result = NV_CALL(gpu->api->unrepairable, gpu->handle, &got);
    return reading_store(gpu, reading, result,
                         got.version_or_flag == version ? got.flag : got.version_or_flag);
}

NvResult read_sram_status(NvGpu *gpu, const Reading *reading)
{
    NvSramStatus got = {.version = NV_STRUCT_VERSION(NvSramStatus, 1)};
    NvResult result = NV_CALL(gpu->api->sram_status, gpu->handle, &got);
    return reading_store(gpu, reading, result, got.threshold_exceeded);
}

NvResult read_errors_at(NvGpu *gpu, const Reading *reading)
{
    unsigned which = reading->which;
    uint64_t got = 0;
    NvResult result =
        NV_CALL(gpu->api->errors_at, gpu->handle, which >> 1 & 1, which & 1, which >> 2, &got);
    return reading_store(gpu, reading, result, (double)got);
}

NvResult read_sram_kinds(NvGpu *gpu, const Reading *reading)
{
    NvSramStatus got = {.version = NV_STRUCT_VERSION(NvSramStatus, 1)};
    NvResult result = NV_CALL(gpu->api->sram_status, gpu->handle, &got);
    gpu->record.sram_secded_count = nv_value(result, (double)got.since_load.secded, ANY);
    gpu->record.sram_parity_lifetime_count = nv_value(result, (double)got.lifetime.parity, ANY);
    gpu->record.sram_secded_lifetime_count = nv_value(result, (double)got.lifetime.secded, ANY);
    return reading_store(gpu, reading, result, (double)got.since_load.parity);
}

NvResult read_repair_parts(NvGpu *gpu, const Reading *reading)
{
    NvRepairStatus got = {.version = NV_STRUCT_VERSION(NvRepairStatus, 1)};
    NvResult result = NV_CALL(gpu->api->repair_status, gpu->handle, &got);
    gpu->record.tpc_repair_pending = nv_value(result, got.tpc_pending, 1);
    return reading_store(gpu, reading, result, got.channel_pending);
}

NvResult read_spare_rows(NvGpu *gpu, const Reading *reading)
{
    NvSpareRows got = {0};
    NvResult result = NV_CALL(gpu->api->spare_rows, gpu->handle, &got);
    gpu->record.banks_spare_high_count = nv_value(result, got.high, ANY);
    gpu->record.banks_spare_partial_count = nv_value(result, got.partial, ANY);
    gpu->record.banks_spare_low_count = nv_value(result, got.low, ANY);
    gpu->record.banks_spare_none_count = nv_value(result, got.none, ANY);
    return reading_store(gpu, reading, result, got.max);
}

NvResult store_recovery_action(NvGpu *gpu, const Reading *reading, NvResult result, double action)
{
    bool is_newer = action > RECOVERY_OTHER && action <= reading->limit;
    return reading_store(gpu, reading, result, is_newer ? RECOVERY_OTHER : action);
}

ReportedFault nv_fault_of(NvResult result)
{
    switch (result) {
    case NV_RESET_REQUIRED:
        return FAULT_RESET_REQUIRED;
    case NV_INSUFFICIENT_POWER:
        return FAULT_POWER_CABLES;
    case NV_CORRUPT_INFOROM:
        return FAULT_CORRUPT_INFOROM;
    default:
        return FAULT_NONE;
    }
}

ReportedFault nv_fault_among_readings(const Gpu *record, MetricGroups groups)
{
    ReportedFault gravest = FAULT_NONE;
    METRIC_EACH (metric, &gpu_scope) {
        ReportedFault fault = nv_fault_of(metric_get(metric, record).driver_code);
        if ((metric->group & groups) && fault > gravest)
            gravest = fault;
    }
    return gravest;
}
