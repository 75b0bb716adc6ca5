#include "api/api.h"

_Static_assert((int)WARPTOP_ERROR_FAILURE == ERROR_FAILURE &&
                   (int)WARPTOP_ERROR_USAGE == ERROR_USAGE &&
                   (int)WARPTOP_ERROR_NO_GPU == ERROR_NO_GPU &&
                   (int)WARPTOP_ERROR_NOT_ANSWERING == ERROR_NOT_ANSWERING,
               "the kinds of error are public codes");

static _Thread_local ErrorText latest;

const char *warptop_version(void)
{
    return WARPTOP_VERSION;
}

const char *warptop_error_message(void)
{
    return latest.text;
}

warptop_code api_fail(warptop_code code, const char *message)
{
    text_copy(latest.text, sizeof latest.text, message);
    return code;
}

warptop_code api_report(const Error *error)
{
    return error->kind ? api_fail((warptop_code)error->kind, error_text(error).text) : WARPTOP_OK;
}

warptop_code api_out_of_memory(void)
{
    return api_fail(WARPTOP_ERROR_FAILURE, "out of memory");
}

warptop_value api_value(UnitId unit, Value value)
{
    static const warptop_status statuses[VALUE_STATUS_COUNT] = {
        [VALUE_NONE] = WARPTOP_ABSENT,
        [VALUE_KNOWN] = WARPTOP_KNOWN,
        [VALUE_UNSUPPORTED] = WARPTOP_UNSUPPORTED,
        [VALUE_DENIED] = WARPTOP_DENIED,
        [VALUE_STALE] = WARPTOP_STALE,
    };
    warptop_value result = {statuses[value.status], NAN, NULL};
    if (!value_known(value))
        return result;
    if (unit_get(unit)->type == TYPE_TEXT)
        result.text = value.text;
    else if (unit_get(unit)->type == TYPE_CHOICE)
        result.text = unit_choice_name(unit, value_int(value));
    else
        result.number = value.number;
    return result;
}

warptop_value api_not_found(void)
{
    return (warptop_value){WARPTOP_NOT_FOUND, NAN, NULL};
}

warptop_code api_give_text(Buffer *buffer, const char **text)
{
    *text = buffer->failed ? NULL : buffer_text(buffer);
    if (*text)
        return WARPTOP_OK;
    buffer_free(buffer);
    return api_out_of_memory();
}
