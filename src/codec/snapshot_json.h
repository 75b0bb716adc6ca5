/* A snapshot as the JSON that docs/json.md describes. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/snapshot.h"

/* Each appends one line. The last has only the jobs and the findings. */
void snapshot_json_write(Buffer *out, const Snapshot *snapshot);
void snapshot_json_write_array(Buffer *out, const Snapshot *snapshots, size_t count);
void snapshot_json_write_jobs(Buffer *out, const Snapshot *snapshot);
