/* What an Xid, the driver's number for an error, means and calls for. */
#pragma once

#include "model/records.h"

#define XID_REMEMBERED 600.0 /* seconds */

typedef struct {
    int code;
    Severity severity;
    const char *meaning; /* a clause; NULL for an Xid that is not in the table, as is `cure` */
    const char *cure;
} XidFacts;

/* Never NULL. */
const XidFacts *xid_facts(int code);
