/* From NVML's return codes to values that carry their status. */
#pragma once

#include "model/schema/value.h"
#include "probe/gpu/nvml/calls.h"

ValueStatus nv_status(NvResult result);

/* The unknown value that a failed call leaves. */
Value nv_failure(NvResult result);

/* The number if the call worked and it is within 0 to `limit`; anything else there is junk. */
Value nv_value(NvResult result, double number, double limit);

/* For ids and versions, which are printable ASCII. Anything else is junk, which counts as a
 * failure. After a failure the text is empty. */
NvResult nv_checked_word(NvResult result, char *text);

/* NaN for a type that is newer than this code. */
double nv_number(NvFieldType type, NvNumber number);

/* One entry of a batched read, which has its own result and type. */
Value nv_field_value(NvResult batch_result, const NvField *field, double limit);

#define NV_LARGEST_EXACT 9007199254740992.0
