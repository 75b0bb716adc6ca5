/* The rule about GPUs that wait for the job's own data loading or CPU work. */
#include "model/commands/roles.h"
#include "model/findings/progress.h"

/* In percent. */
#define CPU_BOUND_BELOW 50 /* of the GPU's use */
#define LEAST_SM 2         /* below which a process that computes is not yet in its steps */
#define LOADING_SHARE 30
#define WORKERS_BUSY 40 /* a second loader's workers, as for validation, are idle */
#define FULL_CPU 70

typedef enum {
    KEEPS_UP,
    OWN_CPU,
    LOADING,
} Holdup;

static Holdup holdup_of(const Launch *launch, const RankSigns *rank, double leeway)
{
    const Levels *recent = &rank->recent;
    const Process *process = rank->process;
    bool has_loader = value_or_nan(process->loader_count) > 0;
    if (!(recent->gpu_busy < UNDERUSED_PERCENT / leeway) || rank_is_in_phase(rank) ||
        rank_awaits_peers(rank))
        return KEEPS_UP;

    bool is_stepping = recent->sm >= LEAST_SM;
    bool workers_lag =
        recent->workers_busy >= leeway * WORKERS_BUSY && !(recent->cpu >= FULL_CPU / leeway);
    bool stacks_tell = rank_has_stacks(rank) && has_loader;
    bool loads = recent->loading >= leeway * LOADING_SHARE || (workers_lag && !stacks_tell);
    if (loads && (is_stepping || has_loader))
        return LOADING;

    /* Without stacks, polling in MPI looks just like work. */
    bool computes = recent->cpu + recent->cpu_wait >= leeway * FULL_CPU &&
                    rank_activity(rank) != ACTIVITY_GPU_WAIT &&
                    (rank_has_stacks(rank) || !launch_is_mpi(launch));
    return computes && is_stepping && recent->gpu_busy < CPU_BOUND_BELOW / leeway ? OWN_CPU
                                                                                  : KEEPS_UP;
}

static void word_workers(Buffer *out, const RankSigns *rank)
{
    int workers = value_int(rank->process->worker_count);
    double cpu = rank->recent.children_cpu;
    if (workers <= 0 || isnan(cpu))
        return;
    buffer_printf(out, "; its %d worker%s ", workers, text_plural((size_t)workers));
    if (cpu / workers + rank->recent.workers_wait >= 50)
        buffer_printf(out, "compute%s at %.0f%% CPU", workers == 1 ? "s" : "", cpu);
    else
        buffer_printf(out, "mostly wait%s, at %.0f%% CPU", workers == 1 ? "s" : "", cpu);
}

static void report(LaunchCheck *check, const RankSigns *rank, Holdup holdup, double seconds)
{
    const Levels *recent = &rank->recent;
    Report found = check_report(check, FINDING_INPUT_BOUND, seconds);
    Buffer text = {0};
    check_word_suspects(check, &text);
    size_t count = launch_count_suspects(&check->launch);
    bool is_one =
        count == 1 || (count == check->launch.count && !launch_is_partial(&check->launch));
    buffer_printf(&text, " leave%s the GPU idle %.0f%% of the time", is_one ? "s" : "",
                  100 - recent->gpu_busy);
    if (holdup == OWN_CPU) {
        buffer_printf(&text, ", while busy on the CPU");
        found.at_most = SEVERITY_NOTICE;
        found.cure = "Move loading into workers, use larger batches, or move that work to the GPU";
    } else {
        if (recent->loading >= LOADING_SHARE)
            buffer_printf(&text, ", and wait%s for data in %.0f%% of the samples",
                          is_one ? "s" : "", recent->loading);
        word_workers(&text, rank);
    }
    detector_report(check->detector, check->snapshot, found, "is %s: %s",
                    holdup == OWN_CPU ? "bound by its CPU work" : "bound by its input",
                    buffer_text(&text));
    buffer_free(&text);
}

bool rules_check_input(LaunchCheck *check)
{
    Launch *launch = &check->launch;
    bool is_exempt = check->stall == STALL_UNEVEN || check->stall == STALL_SERVING;
    double leeway = check_leeway(check, FINDING_INPUT_BOUND);
    Holdup gravest = KEEPS_UP;
    const RankSigns *example = NULL;
    EACH_RANK (rank, launch) {
        Holdup holdup = is_exempt ? KEEPS_UP : holdup_of(launch, rank, leeway);
        if (holdup != KEEPS_UP &&
            (process_is_server(rank->process) || (holdup == OWN_CPU && launch_is_pipeline(launch))))
            holdup = KEEPS_UP;
        holdup = (Holdup)check_hold_verdict(check, FINDING_INPUT_BOUND, rank, (int)holdup);
        rank->is_suspect = holdup != KEEPS_UP;
        if (holdup > gravest) {
            gravest = holdup;
            example = rank;
        }
    }
    double seconds = check_weigh(check, FINDING_INPUT_BOUND, example);
    if (seconds > 0 && example)
        report(check, example, gravest, seconds);
    return gravest == LOADING;
}
