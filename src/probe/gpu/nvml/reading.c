#include "probe/gpu/nvml/reading.h"

NvResult reading_store(NvGpu *gpu, const Reading *reading, NvResult result, double number)
{
    double scaled = reading->divisor > 0 ? number / reading->divisor : number;
    metric_set(reading_metric(reading), &gpu->record, nv_value(result, scaled, reading->limit));
    return result;
}

NvResult read_number(NvGpu *gpu, const Reading *reading)
{
    unsigned got = 0;
    NvResult result = NV_CALL(FUNCTION_OF(NvGetNumber, gpu, reading), gpu->handle, &got);
    return reading_store(gpu, reading, result, got);
}

NvResult read_number_of(NvGpu *gpu, const Reading *reading)
{
    unsigned got = 0;
    NvResult result =
        NV_CALL(FUNCTION_OF(NvGetNumberOf, gpu, reading), gpu->handle, reading->which, &got);
    return reading_store(gpu, reading, result, got);
}

NvResult read_wide_number(NvGpu *gpu, const Reading *reading)
{
    uint64_t got = 0;
    NvResult result = NV_CALL(FUNCTION_OF(NvGetWideNumber, gpu, reading), gpu->handle, &got);
    return reading_store(gpu, reading, result, (double)got);
}

NvResult read_one_of_two(NvGpu *gpu, const Reading *reading)
{
    unsigned got[2] = {0};
    NvResult result =
        NV_CALL(FUNCTION_OF(NvGetTwoNumbers, gpu, reading), gpu->handle, &got[0], &got[1]);
    return reading_store(gpu, reading, result, got[reading->which]);
}

NvResult reading_ask_field(const NvGpu *gpu, unsigned id, unsigned scope, double *number)
{
    NvField field = {id, scope, .result = NV_UNKNOWN};
    NvResult result = nv_fields_read(gpu->api, gpu->handle, &field, 1, gpu->timeout);
    *number = nv_number(field.type, field.value);
    return result == NV_OK ? field.result : result;
}
