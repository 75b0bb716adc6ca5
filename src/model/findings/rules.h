/* The rules, and what they share. */
#pragma once

#include "model/findings/analyst.h"
#include "model/jobs.h"

void rules_check_host(Snapshot *snapshot);
void rules_check_gpu(Analyst *analyst, Snapshot *snapshot, const Gpu *gpu);
void rules_check_idle_holders(Analyst *analyst, Snapshot *snapshot);

/* `ranks` are those of one launch, each on its main GPU. */
void rules_check_sharing(Analyst *analyst, Snapshot *snapshot, const JobMember *ranks,
                         size_t count);
void rules_check_stragglers(Analyst *analyst, Snapshot *snapshot, const JobMember *ranks,
                            size_t count);

/* The watch on a GPU, a process, or a process on a GPU (either may be NULL). It begins with the
 * first call and ends in the first round without one. NULL when memory runs out. The pointer lasts
 * until the next call. */
Watch *analyst_watch(Analyst *analyst, FindingKind kind, const Gpu *gpu, const Process *process);

/* For what one moment can show but a passing moment can fake. Call it while the condition holds:
 * true once that has been so for `seconds`, or ever since the first snapshot. */
bool analyst_persists(Analyst *analyst, FindingKind kind, const Gpu *gpu, const Process *process,
                      double seconds);

/* How long a rule that usually waits `seconds` waits now. A short window shortens it, and one too
 * short to judge by makes it infinite. */
double analyst_patience(const Analyst *analyst, double seconds);

/* Adds a finding about a GPU and a process, either of which may be NULL. Returns it, or NULL. */
Finding *finding_add(Snapshot *snapshot, FindingKind kind, const Gpu *gpu, const Process *process,
                     Value message);

/* Such as "its temperature"; NULL when nothing but idleness or a setting holds the clocks down. */
const char *throttle_cause(const Gpu *gpu);
