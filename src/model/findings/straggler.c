/* The rule about a rank that stays apart from the others of its launch.
 *
 * A rank earns a second of credit for each second apart, and loses two for each second in line. It
 * is flagged when the credit is full and cleared when half is gone, so neither noise nor a pause
 * that is shorter than the credit gets through. */
#include "base/format.h"
#include "model/commands/roles.h"
#include "model/findings/rules.h"

#define CREDIT_SECONDS 20.0
#define SMOOTHING_SECONDS 1.5

#define SM_GAP 20.0 /* percentage points */
#define SM_RATIO 0.75
#define WORKING_PERCENT 30 /* below this, the job as a whole is not computing */
#define STOPPED_PERCENT 5
#define SPINNING_PERCENT 90
#define CLOCK_RATIO 0.8
#define POWER_RATIO 1.5

typedef enum {
    IN_LINE,
    SLOW_CLOCK, /* its GPU runs slower than the others */
    LOW_SM,     /* it leaves its GPU waiting, as for input */
    HIGH_SM,    /* the others sleep while it works */
    HIGH_POWER, /* the others spin, which looks busy but draws little */
} Evidence;

typedef enum {
    SM,
    POWER,
    CLOCK,
    TROUBLE,
    SIGNAL_COUNT
} Signal;

/* One rank's signals, NaN where unknown. Those of its GPU count only if that is like the others. */
typedef struct {
    double of[SIGNAL_COUNT];
} Signals;

static double smooth(double mean, double fresh, double elapsed)
{
    return isnan(mean) || isnan(fresh)
               ? fresh
               : mean + (fresh - mean) * elapsed / (elapsed + SMOOTHING_SECONDS);
}

static Signals observe(Detector *detector, const Snapshot *snapshot, const JobMember *rank,
                       bool gpus_alike)
{
    Signals signals = {{NAN, NAN, NAN, NAN}};
    const Gpu *gpu = snapshot_gpu(snapshot, rank->lead->gpu);
    Condition *condition = detector_condition(detector, FINDING_STRAGGLER, NULL, rank->lead);
    if (!gpu || !condition)
        return signals;

    signals.of[SM] = condition->sm =
        smooth(condition->sm, value_or_nan(rank->sm_percent), detector->elapsed);
    condition->power = smooth(condition->power, value_or_nan(gpu->power_watts), detector->elapsed);
    if (value_known(gpu->throttle_reasons))
        signals.of[TROUBLE] = (gpu_throttle_bits(gpu) & THROTTLE_TROUBLE) != 0;
    if (gpus_alike) {
        signals.of[POWER] = condition->power;
        signals.of[CLOCK] = value_or_nan(gpu->sm_clock_mhz);
    }
    return signals;
}

/* The known values of one signal over all ranks, in order. */
typedef ARRAY(double) Sorted;

/* Of two middle values it takes the nearer, or one fast rank of three would make both others slow.
 */
static double median_of_others(const Sorted *sorted, double own)
{
    if (isnan(own) || sorted->count < 2)
        return NAN;
    size_t others = sorted->count - 1;
    size_t middle[] = {(others - 1) / 2, others / 2};
    TABLE_EACH (index, middle) /* from its own place on, the others stand one further along */
        *index += sorted->items[*index] >= own;
    return CLAMP(own, sorted->items[middle[0]], sorted->items[middle[1]]);
}

static Evidence weigh(const Signals *own, const Signals *peers, size_t count)
{
    double sm = own->of[SM];
    double usual = peers->of[SM];
    if (usual < WORKING_PERCENT && sm < WORKING_PERCENT)
        return IN_LINE;

    bool throttled_alone = own->of[TROUBLE] == 1 && peers->of[TROUBLE] == 0;
    bool slow = own->of[CLOCK] <= CLOCK_RATIO * peers->of[CLOCK];
    if (throttled_alone || (slow && !(sm < WORKING_PERCENT))) /* an idle GPU slows down by itself */
        return SLOW_CLOCK;
    if (usual - sm >= SM_GAP && sm <= SM_RATIO * usual)
        return LOW_SM;

    /* Of two ranks, the one that stands out upwards is just the other seen from below. */
    if (count > 2 && sm - usual >= SM_GAP && usual <= SM_RATIO * sm)
        return HIGH_SM;
    bool all_look_busy = sm >= SPINNING_PERCENT && usual >= SPINNING_PERCENT;
    return all_look_busy && own->of[POWER] >= POWER_RATIO * peers->of[POWER] ? HIGH_POWER : IN_LINE;
}

static void word_evidence(char *text, size_t size, Evidence evidence, const Gpu *gpu,
                          const Signals *own, const Signals *peers)
{
    const char *cause = throttle_cause(gpu);
    if (evidence == SLOW_CLOCK && own->of[CLOCK] < peers->of[CLOCK])
        text_format(text, size, "%.0f MHz%s%s%s against a median of %.0f", own->of[CLOCK],
                    cause ? " (" : "", cause ? cause : "", cause ? ")" : "", peers->of[CLOCK]);
    else if (evidence == SLOW_CLOCK)
        text_format(text, size, "its GPU alone is slowed by %s", cause ? cause : "throttling");
    else if (evidence == HIGH_POWER)
        text_format(text, size, "%.0f W while the others spin at %.0f W", own->of[POWER],
                    peers->of[POWER]);
    else
        text_format(text, size, "%.0f%% SM against a median of %.0f%%", own->of[SM], peers->of[SM]);
}

static void report(Detector *detector, Snapshot *snapshot, const Process *rank, const Gpu *gpu,
                   Condition condition)
{
    Report found = {FINDING_STRAGGLER, gpu, rank, .seconds = detector->now - condition.since};
    found.suspects = snapshot_printf(snapshot, "%d", value_int(rank->rank));
    if (condition.blames_gpu) {
        found.cure = "Check that GPU's cooling and power limit, or move the rank to another";
    } else if (process_is_server(rank)) {
        found.at_most = SEVERITY_NOTICE;
        found.cure = "Nothing, if the server's replicas or stages get different shares of the work";
    }
    detector_report(detector, snapshot, found, "may be a straggler: %s, for %s", condition.evidence,
                    format_elapsed_in_words(found.seconds).text);
}

static void judge(Detector *detector, Snapshot *snapshot, const JobMember *rank, Evidence evidence,
                  const Signals *own, const Signals *peers)
{
    const Gpu *gpu = snapshot_gpu(snapshot, rank->lead->gpu);
    Condition *condition = detector_condition(detector, FINDING_STRAGGLER, NULL, rank->lead);
    if (!gpu || !condition || gpu_is_stale(gpu))
        return;

    /* Within a short window, a side that has stopped may be starting up or saving a checkpoint. */
    bool stopped = MIN(own->of[SM], peers->of[SM]) < STOPPED_PERCENT && evidence != SLOW_CLOCK;
    double needed = stopped ? CREDIT_SECONDS : detector_wait_seconds(detector, CREDIT_SECONDS);
    if (condition->credit == 0 && evidence == IN_LINE)
        condition->since = detector->now;
    condition->credit += evidence == IN_LINE ? -2 * detector->elapsed : detector->elapsed;
    condition->credit = CLAMP(condition->credit, 0, CREDIT_SECONDS);
    condition->flagged = condition->credit >= (condition->flagged ? needed / 2 : needed - 1e-3);

    /* While it is clearing, the last figures that set it apart still stand as the evidence. */
    if (evidence != IN_LINE && condition->flagged)
        word_evidence(condition->evidence, sizeof condition->evidence, evidence, gpu, own, peers);
    if (evidence != IN_LINE)
        condition->blames_gpu = evidence == SLOW_CLOCK;
    if (condition->flagged)
        report(detector, snapshot, rank->lead, gpu, *condition);
}

static bool have_like_gpus(const Snapshot *snapshot, const JobMember *ranks, size_t count)
{
    const Gpu *first = snapshot_gpu(snapshot, ranks[0].lead->gpu);
    for (size_t i = 0; i < count; i++) {
        const Gpu *gpu = snapshot_gpu(snapshot, ranks[i].lead->gpu);
        if (!first || !gpu || !value_same_text(gpu->name, first->name))
            return false;
    }
    return true;
}

void rules_check_stragglers(Detector *detector, Snapshot *snapshot, const JobMember *ranks,
                            size_t count, Symptoms explained)
{
    typedef struct {
        Signals own, peers;
        Evidence evidence;
    } Case;
    Case *cases = count > 1 ? calloc(count, sizeof *cases) : NULL;
    if (!cases)
        return;

    bool gpus_alike = have_like_gpus(snapshot, ranks, count);
    for (size_t i = 0; i < count; i++)
        cases[i].own = observe(detector, snapshot, &ranks[i], gpus_alike);

    Sorted sorted = {0};
    for (Signal signal = 0; signal < SIGNAL_COUNT; signal++) {
        sorted.count = 0;
        for (size_t i = 0; i < count; i++)
            if (!isnan(cases[i].own.of[signal]))
                ARRAY_ADD(sorted, cases[i].own.of[signal]);
        ARRAY_SORT(sorted, array_compare_doubles);
        for (size_t i = 0; i < count; i++)
            cases[i].peers.of[signal] = median_of_others(&sorted, cases[i].own.of[signal]);
    }
    ARRAY_FREE(sorted);

    /* Where most ranks stand apart, the job has two kinds of rank, and the low ones are named. */
    size_t apart = 0;
    for (size_t i = 0; i < count; i++) {
        cases[i].evidence = weigh(&cases[i].own, &cases[i].peers, count);
        apart += cases[i].evidence != IN_LINE;
    }
    for (size_t i = 0; i < count; i++) {
        Case *one = &cases[i];
        bool stands_above = one->evidence == HIGH_SM || one->evidence == HIGH_POWER;
        if ((stands_above && 2 * apart > count) ||
            (explained.hides_uneven_work && one->evidence != SLOW_CLOCK))
            one->evidence = IN_LINE;
        judge(detector, snapshot, &ranks[i], one->evidence, &one->own, &one->peers);
    }
    free(cases);
}
