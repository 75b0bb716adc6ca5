/* Reads back a line of `warptop stream`, which may come from another version or be garbage. */
#pragma once

#include "model/snapshot/snapshot.h"

#define SNAPSHOT_JSON_START "{\"schema\":"

typedef enum {
    SNAPSHOT_PARSED,
    SNAPSHOT_MALFORMED,
    SNAPSHOT_TOO_NEW
} SnapshotParse;

/* Replaces the snapshot. Its jobs are left to be derived, and keys that are not known are skipped.
 */
SnapshotParse snapshot_parse(const char *line, Snapshot *snapshot);
