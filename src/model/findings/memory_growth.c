/* The rule about GPU memory that climbs steadily while a process works. */
#include "model/commands/roles.h"
#include "model/findings/rules.h"
#include "model/progress/gpu_work.h"
#include "model/progress/growth.h"

/* In seconds. */
#define SHORTEST_SPAN 30.0
#define FURTHEST_END 86400.0

/* A young process that allocates while it does no work is loading its model. */
#define LOADING_PAUSE 3.0
#define LOADING_AGE 1800.0
#define LOADING_BYTES (32 * MIB)

#define MOST_SPANS_AHEAD 500 /* to which a climb is taken to go on */

typedef struct {
    const Process *process;
    Climb climb;
    double seconds_left;
    bool is_told; /* with another rank's */
} Leak;

static double free_bytes(const Snapshot *snapshot, const Process *process, const Gpu *gpu)
{
    const MigInstance *mig = snapshot_mig(snapshot, process->mig_uuid);
    return value_or_nan(mig ? mig->memory_free_bytes : gpu->memory_free_bytes);
}

static bool is_loading(Condition *condition, const Gpu *gpu, const Process *process, double elapsed,
                       double span)
{
    double bytes = process->gpu_memory_bytes.number;
    bool is_idle = gpu_at_most_copies(gpu, process->sm_percent);
    condition->waited = is_idle ? condition->waited + elapsed : 0;
    if (!is_idle)
        condition->growth.bytes_at_work = bytes;
    return condition->waited >= MIN(LOADING_PAUSE, span / 2) && !condition->flagged &&
           bytes >= condition->growth.bytes_at_work + LOADING_BYTES &&
           value_or_nan(process->run_seconds) < LOADING_AGE;
}

static Leak observe(Detector *detector, const Snapshot *snapshot, const Process *process,
                    GrowthSpans spans)
{
    const Gpu *gpu = snapshot_gpu(snapshot, process->gpu);
    Condition *condition =
        gpu && value_known(process->gpu_memory_bytes) && process_computes(process)
            ? detector_condition(detector, FINDING_MEMORY_GROWING, gpu, process)
            : NULL;
    if (!condition)
        return (Leak){0};

    if (is_loading(condition, gpu, process, detector->elapsed, spans.shortest))
        condition->growth = (Growth){0};
    growth_add(&condition->growth, process->gpu_memory_bytes.number,
               condition->since == detector->now ? 0 : detector->interval, spans);

    Leak leak = {process, growth_climb(&condition->growth, condition->flagged)};
    leak.seconds_left = leak.climb.bytes_per_second > 0
                            ? free_bytes(snapshot, process, gpu) / leak.climb.bytes_per_second
                            : NAN;
    double horizon = MIN(FURTHEST_END, MOST_SPANS_AHEAD * leak.climb.seconds);
    condition->flagged =
        leak.seconds_left <= (condition->flagged ? 2 : 1) * horizon && process_is_job(process);
    return condition->flagged ? leak : (Leak){0};
}

static void report(Detector *detector, Snapshot *snapshot, const Leak *leak, size_t others)
{
    const Process *process = leak->process;
    Report found = {FINDING_MEMORY_GROWING, snapshot_gpu(snapshot, process->gpu), process,
                    .seconds = leak->climb.seconds};
    report_on_launch(&found, process);
    char whose[32] = "";
    char more[48] = "";
    if (process_is_one_of_many(process)) {
        text_format(whose, sizeof whose, " in rank %d", value_int(process->rank));
        found.suspects = snapshot_printf(snapshot, "%d", value_int(process->rank));
    }
    if (others)
        text_format(more, sizeof more, " and %zu more", others);
    detector_report(
        detector, snapshot, found,
        "%s GPU memory%s%s: %s a minute over the last %s. At that rate GPU %d is full in %s",
        leak->climb.seconds < SHORTEST_SPAN - 1 ? "may be leaking, or warming up, as it takes"
                                                : "keeps taking",
        whose, more, format_bytes_in_words(60 * leak->climb.bytes_per_second).text,
        format_elapsed_in_words(leak->climb.seconds).text, value_int(gpu_own_index(found.gpu)),
        format_elapsed_in_words(leak->seconds_left).text);
}

static bool is_same_work(const Process *a, const Process *b)
{
    return process_is_in_launch(a) && process_is_in_launch(b) && process_same_launch(a, b);
}

void rules_check_memory_growth(Detector *detector, Snapshot *snapshot)
{
    double span = detector_wait_seconds(detector, SHORTEST_SPAN);
    if (isinf(span))
        return;

    /* Periods end only at snapshots, so those that should just fill a short window may not. */
    GrowthSpans spans = span < SHORTEST_SPAN ? (GrowthSpans){span / 2, 2} : (GrowthSpans){span, 8};
    ARRAY(Leak) leaks = {0};
    ARRAY_EACH (process, snapshot->processes) {
        Leak leak = observe(detector, snapshot, process, spans);
        if (leak.process)
            ARRAY_ADD(leaks, leak);
    }

    /* Ranks leak together. The first stands for them all, unless another's GPU fills much sooner.
     */
    ARRAY_EACH (leak, leaks) {
        const Leak *worst = leak;
        size_t others = 0;
        for (Leak *other = leak + 1; !leak->is_told && other < leaks.items + leaks.count; other++) {
            if (other->is_told || !is_same_work(leak->process, other->process))
                continue;
            other->is_told = true;
            others++;
            worst = other->seconds_left < 0.8 * worst->seconds_left ? other : worst;
        }
        if (!leak->is_told)
            report(detector, snapshot, worst, others);
    }
    ARRAY_FREE(leaks);
}
