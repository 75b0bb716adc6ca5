/* The rule about processes that hold GPU memory and do nothing with it. */
#include "base/format.h"
#include "model/commands/roles.h"
#include "model/findings/rules.h"

#define IDLE_SECONDS 30.0
#define FORGOTTEN_SECONDS 3600.0 /* people and programs pause for less than this */
#define PREPARING_PERCENT 20     /* of a CPU */

/* Where the driver has no per-process figures, a GPU at rest still proves its processes idle. */
static bool is_idle(const Snapshot *snapshot, const Process *process)
{
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    Value busy = value_known(process->sm_percent) || !gpu ? process->sm_percent : gpu->util_percent;
    return value_or_nan(busy) == 0 && !(value_or_nan(process->encoder_percent) > 0) &&
           !(value_or_nan(process->decoder_percent) > 0);
}

/* A process's memory may serve work that it does on another GPU, or that its rank does in a child.
 * So work is credited to the rank, where there is one. */
static Key worker_key(const Process *process)
{
    JobKey job = process_job_key(process);
    return process_is_one_of_many(process) && job.id
               ? (Key){{job.id, job.user, job.host, ~(uint64_t)value_int(process->rank)}}
               : KEY(process_key(process));
}

/* As when it compiles, or writes a checkpoint. */
static bool is_preparing(const Process *process)
{
    return value_or_nan(process->cpu_percent) >= PREPARING_PERCENT ||
           value_or_nan(process->children_cpu_percent) >= PREPARING_PERCENT ||
           value_int(process->state) == STATE_BLOCKED;
}

static void report(Detector *detector, Snapshot *snapshot, const Process *process, double seconds)
{
    Report found = {FINDING_IDLE_HOLDER, snapshot_gpu(snapshot, process->gpu), process,
                    .seconds = seconds};
    bool is_server = process_is_server(process);
    if (is_server)
        found.cure = "Nothing, if it is a server that waits for requests";
    if (is_server || seconds < FORGOTTEN_SECONDS)
        found.at_most = SEVERITY_NOTICE;

    detector_report(detector, snapshot, found, "(%s%spid %d) holds %s on GPU %d, idle for %s",
                    value_text_or(process->user, ""), value_known(process->user) ? ", " : "",
                    value_int(process->pid),
                    format_bytes_in_words(process->gpu_memory_bytes.number).text,
                    value_int(process->gpu), format_elapsed_in_words(seconds).text);
}

void rules_check_idle_holders(Detector *detector, Snapshot *snapshot, const Index *paused)
{
    Index working = {0};
    bool knows_who_works = false;
    ARRAY_EACH (process, snapshot->processes) {
        if (!(value_or_nan(process->gpu_memory_bytes) >= IDLE_HOLDER_LEAST_BYTES) ||
            !is_idle(snapshot, process) || !process_is_job(process))
            continue;
        if (!knows_who_works)
            ARRAY_EACH (other, snapshot->processes)
                if (value_or_nan(other->sm_percent) > 0)
                    index_add(&working, worker_key(other), 0);
        knows_who_works = true;
        if (index_has(&working, worker_key(process)))
            continue;

        Condition *condition = detector_condition(detector, FINDING_IDLE_HOLDER,
                                                  snapshot_gpu(snapshot, process->gpu), process);
        double seconds = condition ? detector->now - condition->since : 0;
        bool starting_up = value_or_nan(process->run_seconds) < IDLE_SECONDS;

        /* Ranks pause together, as for a checkpoint, so a short window proves nothing of them. */
        double needed = process_is_one_of_many(process)
                            ? IDLE_SECONDS
                            : detector_wait_seconds(detector, IDLE_SECONDS);

        /* Such work has pauses of its own, as for a compiler or an fsync. */
        if (condition)
            condition->credit =
                is_preparing(process) ? IDLE_SECONDS : condition->credit - detector->interval;
        bool has_prepared = condition && condition->credit > 0;
        bool is_explained =
            index_has(paused, KEY(process_launch_key(process))) ||
            (has_prepared && !process_is_server(process) && seconds < LONG_PAUSE_SECONDS);
        if (!starting_up && !is_explained && seconds >= needed)
            report(detector, snapshot, process, seconds);
    }
    index_free(&working);
}
