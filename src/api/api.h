/* What the parts of the library share: its plain handles, and how errors and values go out. */
#pragma once

#include "base/error.h"
#include "model/summary/summary.h"

#include <warptop.h>

struct warptop_snapshot {
    Snapshot snapshot;
    Buffer json;
};

struct warptop_summary {
    Summary summary;
    Buffer json;
};

/* These keep the message for warptop_error_message. An error of no kind gives WARPTOP_OK. */
warptop_code api_report(const Error *error);
warptop_code api_fail(warptop_code code, const char *message);
warptop_code api_out_of_memory(void);

warptop_value api_value(UnitId unit, Value value);
warptop_value api_not_found(void);

/* Hands out what was written to a handle's buffer. */
warptop_code api_give_text(Buffer *buffer, const char **text);
