/* The rules, and what they share. */
#pragma once

#include "model/findings/detector.h"
#include "model/findings/kinds.h"
#include "model/jobs/jobs.h"

#define BUSY_PERCENT 50
#define IDLE_HOLDER_LEAST_BYTES GIB
#define LONG_PAUSE_SECONDS 600.0 /* which checkpoints, validation and compiling seldom outlast */

void rules_check_host(Detector *detector, Snapshot *snapshot);
void rules_check_faults(Detector *detector, Snapshot *snapshot, const Gpu *gpu);
void rules_check_throttling(Detector *detector, Snapshot *snapshot, const Gpu *gpu);
void rules_check_links(Detector *detector, Snapshot *snapshot);
void rules_check_memory(Detector *detector, Snapshot *snapshot, const Gpu *gpu);
void rules_check_memory_growth(Detector *detector, Snapshot *snapshot);

/* `paused` has the process_launch_key of each launch whose idleness is explained. */
void rules_check_idle_holders(Detector *detector, Snapshot *snapshot, const Index *paused);

void rules_check_allocations(Detector *detector, Snapshot *snapshot);

/* What the state of a launch explains, so that other rules need not report it. */
typedef struct {
    bool hides_uneven_work, hides_idleness;
} Symptoms;

/* `members` are a launch's ranks, or a lone process. */
Symptoms rules_check_progress(Detector *detector, Snapshot *snapshot, const JobMember *members,
                              size_t count);

/* `ranks` are those of one launch, each on its main GPU. */
void rules_check_sharing(Detector *detector, Snapshot *snapshot, const JobMember *ranks,
                         size_t count);
void rules_check_stragglers(Detector *detector, Snapshot *snapshot, const JobMember *ranks,
                            size_t count, Symptoms explained);

/* The condition on a GPU, a process, or a process on a GPU (either may be NULL). It begins with the
 * first call and ends in the first round without one. NULL when memory runs out. The pointer lasts
 * until the next call, or the next report. */
Condition *detector_condition(Detector *detector, FindingKind kind, const Gpu *gpu,
                              const Process *process);

/* The same for any other subject. `gpu` is one whose stale readings leave it standing. */
Condition *detector_condition_of(Detector *detector, Key subject, const Gpu *gpu);

/* For what one moment can show but a passing moment can fake. True once the condition has held
 * for `seconds`, or ever since the first snapshot. */
bool detector_persists(const Detector *detector, const Condition *condition, double seconds);

/* How long a rule that usually waits `seconds` waits now. A short window shortens it, and one too
 * short to judge by makes it infinite. */
double detector_wait_seconds(const Detector *detector, double seconds);

/* What a rule has found. All but the kind may be left out. */
typedef struct {
    FindingKind kind;
    const Gpu *gpu;
    const Process *process;
    Value job_id;         /* where it is about a job, and not one of its processes */
    Value host, rank;     /* of that job, and one of its ranks that has no process */
    Value suspects;       /* the snapshot's own text */
    Value rank_count;     /* how many of that job's ranks */
    const char *part;     /* see finding_id */
    bool is_about_launch; /* so it stays the same finding when it names another rank */
    Severity at_most;     /* to lower the kind's own */
    const char *cure;     /* in place of the kind's own; a literal */
    double seconds;       /* for which it is known to have held */
} Report;

/* Makes it a report about the launch that this process is in, if it is in one. */
void report_on_launch(Report *report, const Process *member);

/* Adds it to the snapshot's findings. The text is its sentence or, for the kinds in wording.h, what
 * follows the subject. */
PRINTF_LIKE(4) void detector_report(Detector *detector, Snapshot *snapshot, Report report,
                                    const char *format, ...);

/* Such as "heat"; NULL when nothing but idleness or a setting holds the clocks down. */
const char *throttle_cause(const Gpu *gpu);
