/* What an Xid, the driver's number for an error, means and calls for. */
#pragma once

#include "model/schema/records.h"

#define XID_REMEMBERED 600.0 /* seconds */

typedef struct {
    int code;
    Severity severity;
    const char *meaning; /* a clause; NULL for an Xid that is not in the table, as is `cure` */
    const char *cure;
} XidFacts;

/* Never NULL. */
const XidFacts *xid_facts(int code);

/* Whether an Xid that came at `time` still bears on the GPU at `now`, both in Unix seconds. One
 * that calls for a reset does until the driver says that none is needed, since no reset can happen
 * while warptop watches. */
bool xid_still_counts(const Gpu *gpu, Value code, Value time, double now);
