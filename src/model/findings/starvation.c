/* The rule about a launch that wants more CPU than it gets. A quota shows as a wait for the CPU
 * too, and so does a binding, so they are tested in that order. */
#include "model/findings/progress.h"

/* In percent. */
#define THROTTLED 40
#define BOUND_WAIT 25
#define CROWDED_WAIT 60

typedef enum {
    FED,
    CROWDED,
    BOUND,
    OVER_QUOTA,
} Want;

static size_t count_bound_alike(const Launch *launch, const Process *process)
{
    size_t count = 0;
    EACH_RANK (rank, launch)
        count += value_same_text(rank->process->bound_cpus, process->bound_cpus) &&
                 key_value(rank->process->host) == key_value(process->host);
    return count;
}

static double longest_wait(const Levels *recent)
{
    return recent->workers_wait > recent->cpu_wait ? recent->workers_wait : recent->cpu_wait;
}

static Want want_of(const Launch *launch, const RankSigns *rank, double leeway)
{
    const Levels *recent = &rank->recent;
    const Process *process = rank->process;
    if (!(recent->gpu_busy < UNDERUSED_PERCENT / leeway && recent->sm >= 1) ||
        rank_is_in_phase(rank))
        return FED;
    if (recent->throttled >= leeway * THROTTLED)
        return OVER_QUOTA;
    if (longest_wait(recent) >= leeway * BOUND_WAIT && value_known(process->bound_cpus) &&
        (double)count_bound_alike(launch, process) * (1 + value_or_nan(process->worker_count)) >
            value_or_nan(process->allowed_cpu_count))
        return BOUND;
    return recent->cpu_wait >= leeway * CROWDED_WAIT && !(recent->loading > 50) ? CROWDED : FED;
}

static void word_binding(Buffer *out, const LaunchCheck *check, const Process *process)
{
    size_t ranks = count_bound_alike(&check->launch, process);
    int workers = value_int(process->worker_count);
    if (ranks > 1)
        buffer_printf(out, "%zu ranks%s are", ranks, workers > 0 ? " and their workers" : "");
    else
        buffer_printf(out, "a process and its %d worker%s are", workers,
                      text_plural((size_t)workers));
    buffer_printf(out, " bound to CPU%s %s",
                  text_plural((size_t)value_int(process->allowed_cpu_count)),
                  process->bound_cpus.text);
}

static void report(LaunchCheck *check, const RankSigns *rank, Want want, double seconds)
{
    const Process *process = rank->process;
    Report found = check_report(check, FINDING_CPU_STARVED, seconds);
    Buffer cause = {0};
    if (want == OVER_QUOTA) {
        double cpus = value_or_nan(process->cpu_quota);
        buffer_printf(&cause, "its cgroup's quota of %s CPU%s runs out in %.0f%% of the periods",
                      format_decimal(cpus, 2).text, cpus == 1 ? "" : "s", rank->recent.throttled);
        found.cure =
            "Raise the CPU limit of its container or job, or start fewer threads and workers";
    } else if (want == BOUND) {
        word_binding(&cause, check, process);
        buffer_printf(&cause, ", and wait %.0f%% of the time to run", longest_wait(&rank->recent));
        found.cure = "Give each rank cores of its own, as with 'mpirun --bind-to none' or 'srun "
                     "--cpus-per-task'";
    } else {
        check_word_suspects(check, &cause);
        buffer_printf(&cause,
                      " must wait %.0f%% of the time to run, as other threads fill the %d CPUs",
                      rank->recent.cpu_wait, value_int(process->allowed_cpu_count));
        found.cure = "See in 'top' what fills the CPUs. If it is the job itself, lower "
                     "OMP_NUM_THREADS or its workers";
    }
    detector_report(check->detector, check->snapshot, found, "is starved of CPU: %s",
                    buffer_text(&cause));
    buffer_free(&cause);
}

bool rules_check_starvation(LaunchCheck *check)
{
    /* Ranks that poll while they wait for another fill any CPU, which is no cause of the wait. */
    Launch *launch = &check->launch;
    bool awaits_one = check->stall == STALL_UNEVEN || check->stall == STALL_SERVING ||
                      stall_has_waiters(check->stall);

    double leeway = check_leeway(check, FINDING_CPU_STARVED);
    Want gravest = FED;
    const RankSigns *example = NULL;
    EACH_RANK (rank, launch) {
        Want want = awaits_one ? FED : want_of(launch, rank, leeway);
        want = (Want)check_hold_verdict(check, FINDING_CPU_STARVED, rank, (int)want);
        rank->is_suspect = want != FED;
        if (want > gravest) {
            gravest = want;
            example = rank;
        }
    }
    double seconds = check_weigh(check, FINDING_CPU_STARVED, example);
    if (seconds > 0 && example)
        report(check, example, gravest, seconds);
    return example;
}
