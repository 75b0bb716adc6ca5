#include "probe/nvml/result.h"

ValueStatus nv_status(NvResult result)
{
    switch (result) {
    case NV_OK:
        return VALUE_KNOWN;
    case NV_INVALID_ARGUMENT: /* how old drivers refuse a selector that they do not know */
    case NV_NOT_SUPPORTED:
    case NV_NO_FUNCTION:
    case NV_STRUCT_MISMATCH:
    case NV_DEPRECATED:
        return VALUE_UNSUPPORTED;
    case NV_NO_PERMISSION:
    case NV_BLOCKED_BY_OS:
        return VALUE_DENIED;
    default:
        return VALUE_STALE;
    }
}

Value nv_value(NvResult result, double number, double limit)
{
    if (result != NV_OK)
        return value_unknown(nv_status(result));
    return number >= 0 && number <= limit ? value_number(number) : value_unknown(VALUE_STALE);
}

static double field_number(const NvField *field)
{
    switch (field->type) {
    case NV_TYPE_DOUBLE:
        return field->value.real;
    case NV_TYPE_UINT:
        return field->value.u32;
    case NV_TYPE_ULONG:
    case NV_TYPE_ULONGLONG:
        return (double)field->value.u64;
    case NV_TYPE_LONGLONG:
        return (double)field->value.i64;
    case NV_TYPE_INT:
        return field->value.i32;
    case NV_TYPE_USHORT:
        return field->value.u16;
    }
    return NAN;
}

Value nv_field_value(NvResult batch_result, const NvField *field, double limit)
{
    return nv_value(batch_result == NV_OK ? field->result : batch_result, field_number(field),
                    limit);
}
