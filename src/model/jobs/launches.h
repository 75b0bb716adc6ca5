/* Recognises the launches whose ranks are spread over several hosts. */
#pragma once

#include "model/snapshot/snapshot.h"

/* Gives the processes of each such launch their `cluster_job_id` as `job_id`, in findings too, and
 * takes `cluster_step` from all others. The snapshots are hosts, or one that has been merged. */
void launches_unite(Snapshot *snapshots, size_t count);
