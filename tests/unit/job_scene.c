#include "job_scene.h"

#include "model/findings/detector.h"

enum {
    SECONDS = 300,
    FAULT_FROM = 100,
    FAULT_UNTIL = 200,
    MOST_RANKS = 8,
    SLOW_READ_PERIOD = 4
};

typedef struct {
    Story story;
    uint64_t random;
    int ranks, odd_one;
    double load, severity; /* SM%, and 0 to 1 */
    double starts_at[MOST_RANKS], bias[MOST_RANKS], clock[MOST_RANKS], throttle[MOST_RANKS];
} Play;

typedef struct {
    double sm, watts, clock;
    ThrottleReason throttle;
} Rank;

const char *story_name(Story story)
{
    static const char *const names[] = {
        "even load",
        "very noisy samples",
        "staggered start-up",
        "checkpoints on one rank",
        "all at the power cap",
        "at 20 to 60% of the others",
        "stalled",
        "throttled at 100%",
        "others spin at 100%",
        "others sleep",
        "at 70 to 90% of the others",
    };
    return names[story];
}

bool story_is_healthy(Story story)
{
    return story < STORY_STARVED;
}

static double between(Play *play, double low, double high)
{
    play->random = play->random * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(play->random >> 40) / (1 << 24);
}

/* Roughly normal. */
static double noise(Play *play, double deviation)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += between(play, -1, 1);
    return deviation * sum;
}

static double busy_watts(double sm)
{
    return 110 + 5.2 * sm;
}

static Rank healthy_rank(Play *play, int rank, int second)
{
    double sm = play->load + play->bias[rank];
    bool saving = play->story == STORY_CHECKPOINTS && second % 60 >= 30 &&
                  second % 60 < 35 + 10 * play->severity;
    if (saving) /* it writes while the others wait for it in NCCL */
        return rank == play->odd_one ? (Rank){0, 120, 1980} : (Rank){100, 150, 1980};
    if (play->story == STORY_START_UP && second < play->starts_at[rank])
        return (Rank){0, 80, 345};
    if (play->story == STORY_POWER_CAPPED)
        return (Rank){99, 695, 1600 + 25 * play->bias[rank] + noise(play, 40), THROTTLE_POWER_CAP};
    return (Rank){sm, busy_watts(sm), 1980};
}

static Rank troubled_rank(Play *play, int rank, int second)
{
    bool is_culprit = rank == play->odd_one;
    Rank usual = healthy_rank(play, rank, second);
    double share =
        play->story == STORY_STARVED ? 0.6 - 0.4 * play->severity : 0.9 - 0.2 * play->severity;
    switch (play->story) {
    case STORY_STALLED:
        return is_culprit ? (Rank){0, 120, 1980} : (Rank){100, 150, 1980};
    case STORY_THROTTLED:
        return is_culprit ? (Rank){100, 450, 1500 - 700 * play->severity, THROTTLE_SOFTWARE_THERMAL}
                          : (Rank){100, 480, 1980};
    case STORY_OTHERS_SPIN:
        return (Rank){100, is_culprit ? 620 : 370 - 200 * play->severity, 1980};
    case STORY_OTHERS_SLEEP:
        return is_culprit ? usual : (Rank){usual.sm * (0.5 - 0.3 * play->severity), 280, 1980};
    default:
        return is_culprit ? (Rank){usual.sm * share, busy_watts(usual.sm * share), 1980} : usual;
    }
}

static void add_rank(Play *play, Snapshot *snapshot, int rank, int second)
{
    bool faulty = !story_is_healthy(play->story) && second >= FAULT_FROM && second < FAULT_UNTIL;
    Rank now = faulty ? troubled_rank(play, rank, second) : healthy_rank(play, rank, second);
    double deviation = play->story == STORY_NOISY ? 20 : now.sm == 0 || now.sm == 100 ? 1 : 6;
    double sm = now.sm + noise(play, deviation);
    if (second % SLOW_READ_PERIOD == 0) {
        play->clock[rank] = now.clock;
        play->throttle[rank] = now.throttle;
    }

    Gpu gpu = {
        .index = value_number(rank),
        .name = value_text("H100"),
        .power_watts = value_number(now.watts * (1 + noise(play, 0.05))),
        .sm_clock_mhz = value_number(play->clock[rank]),
        .throttle_reasons = value_number(play->throttle[rank]),
    };
    Process process = {
        .pid = value_number(100 + rank),
        .gpu = value_number(rank),
        .type = value_number(PROCESS_COMPUTE),
        .sm_percent = value_number(CLAMP(sm, 0, 100)),
        .job_id = value_text("mpi:1"),
        .rank = value_number(rank),
    };
    ARRAY_ADD(snapshot->gpus, gpu);
    ARRAY_ADD(snapshot->processes, process);
}

static void score(Outcome *outcome, const Snapshot *snapshot, int second)
{
    bool flagged = false;
    ARRAY_EACH (finding, snapshot->findings) {
        if (value_int(finding->kind) != FINDING_STRAGGLER)
            continue;
        if (value_int(finding->rank) != outcome->culprit || second < FAULT_FROM) {
            outcome->false_alarm = true;
            continue;
        }
        flagged = true;
        if (isnan(outcome->seconds_to_flag)) {
            outcome->seconds_to_flag = second - FAULT_FROM;
            text_copy(outcome->message, sizeof outcome->message, finding->message.text);
        }
    }
    if (flagged)
        outcome->seconds_to_clear = MAX(second + 1 - FAULT_UNTIL, 0);
}

Outcome story_play(Story story, unsigned seed)
{
    /* Of two ranks, the one that sleeps cannot be told from one that is starved. */
    static const int sizes[] = {4, 8, 3, 2};
    Play play = {.story = story, .random = seed * 0x9E3779B97F4A7C15U + story};
    play.ranks = sizes[seed % (story == STORY_OTHERS_SLEEP ? 3 : 4)];
    play.odd_one = (int)between(&play, 0, play.ranks);
    play.load = between(&play, 70, 96);
    play.severity = between(&play, 0, 1);
    for (int rank = 0; rank < play.ranks; rank++) {
        play.starts_at[rank] = between(&play, 20, 35);
        play.bias[rank] = between(&play, -4, 4);
    }

    Outcome outcome = {play.ranks, story_is_healthy(story) ? -1 : play.odd_one, NAN};
    Detector detector = {.window = DETECTOR_UNLIMITED};
    Snapshot snapshot = {0};
    for (int second = 0; second < SECONDS; second++) {
        snapshot_clear(&snapshot);
        snapshot.uptime = second;
        for (int rank = 0; rank < play.ranks; rank++)
            add_rank(&play, &snapshot, rank, second);
        detector_examine(&detector, &snapshot);
        score(&outcome, &snapshot, second);
    }
    snapshot_free(&snapshot);
    detector_free(&detector);
    return outcome;
}
