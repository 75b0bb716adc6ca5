#include "probe/gpu/nvml/result.h"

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

Value nv_failure(NvResult result)
{
    Value value = value_unknown(nv_status(result));
    if (value.status == VALUE_STALE && result != NV_NOT_ASKED)
        value.driver_code = (uint16_t)MIN((unsigned)result, NV_UNKNOWN);
    return value;
}

Value nv_value(NvResult result, double number, double limit)
{
    if (result != NV_OK)
        return nv_failure(result);
    bool is_all_ones = number == UINT32_MAX; /* those of 64 bits are beyond every limit */
    return number >= 0 && number <= limit && !is_all_ones ? value_number(number)
                                                          : value_unknown(VALUE_STALE);
}

NvResult nv_checked_word(NvResult result, char *text)
{
    for (const char *next = text; result == NV_OK && *next; next++)
        if (*next < ' ' || *next > '~')
            result = NV_UNKNOWN;
    if (result != NV_OK)
        text[0] = '\0';
    return result;
}

double nv_number(NvFieldType type, NvNumber number)
{
    switch (type) {
    case NV_TYPE_DOUBLE:
        return number.real;
    case NV_TYPE_UINT:
        return number.u32;
    case NV_TYPE_ULONG:
    case NV_TYPE_ULONGLONG:
        return (double)number.u64;
    case NV_TYPE_LONGLONG:
        return (double)number.i64;
    case NV_TYPE_INT:
        return number.i32;
    case NV_TYPE_USHORT:
        return number.u16;
    }
    return NAN;
}

Value nv_field_value(NvResult batch_result, const NvField *field, double limit)
{
    return nv_value(batch_result == NV_OK ? field->result : batch_result,
                    nv_number(field->type, field->value), limit);
}
