#include "probe/gpu/nvml/memory.h"

static NvMemoryValues checked(NvResult result, NvMemory memory)
{
    NvResult verdict = result == NV_OK && !memory.total ? NV_NOT_SUPPORTED : result;
    Value total = nv_value(verdict, (double)memory.total, NV_LARGEST_EXACT);
    double limit = value_or_nan(total);
    return (NvMemoryValues){
        .result = result,
        .total = total,
        .used = nv_value(verdict, (double)memory.used, limit),
        .free = nv_value(verdict, (double)memory.free, limit),
        .reserved = nv_failure(verdict == NV_OK ? NV_NOT_SUPPORTED : verdict),
    };
}

NvMemoryValues nv_memory_read(const Nvml *api, NvDevice device)
{
    NvMemoryV2 v2 = {.version = NV_STRUCT_VERSION(NvMemoryV2, 2)};
    NvResult result = NV_CALL(api->memory_v2, device, &v2);
    if (nv_status(result) == VALUE_UNSUPPORTED) {
        NvMemory v1 = {0};
        result = NV_CALL(api->memory, device, &v1);
        return checked(result, v1);
    }

    NvMemoryValues values = checked(result, (NvMemory){v2.total, v2.free, v2.used});
    if (value_known(values.total))
        values.reserved = nv_value(result, (double)v2.reserved, values.total.number);
    return values;
}

NvMemoryValues nv_bar1_read(const Nvml *api, NvDevice device)
{
    NvMemory bar1 = {0};
    NvResult result = NV_CALL(api->bar1, device, &bar1);
    return checked(result, bar1);
}
