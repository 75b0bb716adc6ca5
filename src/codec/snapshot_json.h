/* A snapshot as the JSON that docs/json.md describes. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot.h"

/* Appends one line. */
void snapshot_json_write(Buffer *out, const Snapshot *snapshot);

/* These write keys into an open object: schema, time and source; and jobs and findings. */
void snapshot_json_preamble(Buffer *out, const Snapshot *snapshot);
void snapshot_json_jobs(Buffer *out, const Snapshot *snapshot);
