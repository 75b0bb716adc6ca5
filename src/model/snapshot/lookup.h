/* Finds a snapshot's processes by pid in constant time, for code that does so for many rows. */
#pragma once

#include "model/snapshot/keys.h"

/* Starts zeroed but for `snapshot`. It indexes rows when they are first needed, so the snapshot may
 * gain more in between; it must not lose or reorder any. */
typedef struct {
    const Snapshot *snapshot;
    Index rows, warnings;
    size_t processes_done, ancestors_done, findings_done;
} Lookup;

/* The first row of a resolved process or ancestor, or NULL. `host` is as in a Process. */
const Process *lookup_process(Lookup *lookup, Value host, Value pid);
const Process *lookup_parent(Lookup *lookup, const Process *child);

/* The process that a finding names, or NULL. */
const Process *lookup_subject(Lookup *lookup, const Finding *finding);

/* The most urgent finding that names a process and is more than a notice, or NULL. */
const Finding *lookup_warning(Lookup *lookup, const Process *process);

/* Whether a process has one of these pids, each a KEY(int), or descends from one that has. Needs
 * ROWS_ANCESTORS. */
bool lookup_descends_from(Lookup *lookup, const Process *process, const Index *pids);

void lookup_free(Lookup *lookup);

/* What a pid means at one moment: the same for a finding as for the process that it names. */
Key pid_key(Value host, Value pid);
Key finding_pid_key(const Snapshot *snapshot, const Finding *finding);
