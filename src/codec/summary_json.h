/* A finished summary as JSON. docs/recording.md lists the keys. */
#pragma once

#include "base/buffer.h"
#include "model/summary/summary.h"

#include <jansson.h>

/* One line. */
void summary_json_write(Buffer *out, const Summary *summary);

/* The same with its "timeline", for the caller to free. NULL when memory runs out. */
json_t *summary_json_tree(const Summary *summary);

/* A line for each account of one kind. */
void summary_json_write_accounts(Buffer *out, const Summary *summary, AccountKind kind);
