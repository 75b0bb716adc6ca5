#include "progress_plots.h"

#define FIRST_DRAW 0
#define DRAW_SCALE(low, high) exp(DRAW(0, log(low), log(high)))

double play_draw(const Play *play, int what, double which, double low, double high)
{
    uint64_t bits = ((uint64_t)play->seed << 44) ^ ((uint64_t)what << 32) ^ (uint32_t)(int)which;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ (bits >> 31)) * 0x9E3779B97F4A7C15U + 1;
    return low + (high - low) * (double)(bits >> 40) / (1 << 24);
}

/* What a rank can be doing. CUDA polls while it waits, so one that steps or spins fills a core. */

static Conduct stepping(const Play *play, double sm)
{
    double workers = play->has_loader ? DRAW(0, 5, 60) : 0;
    return (Conduct){
        sm, sm, .cpu = 100, .workers_cpu = workers, .workers_busy = workers, .io = 1e6 * workers};
}

static const Conduct spinning = {.sm = 100, .cpu = 100, .io = 200};
static const Conduct computing = {.cpu = 100};
static const Conduct asleep = {.waits_for = WAIT_LOCK};
static const Conduct absent = {.is_absent = true};

/* Each epoch ends with a pause, in which the loader's workers start again. */
static double seconds_paused(const Play *play, double time)
{
    double epoch = DRAW(0, 60, 400);
    double pause = DRAW(0, 0, 3);
    return pause * floor(time / epoch) + MAX(fmod(time, epoch) - (epoch - pause), 0);
}

static double seconds_trained(const Play *play, double time)
{
    return time - seconds_paused(play, time);
}

static Conduct training(const Play *play, int rank, double time)
{
    if (seconds_paused(play, time + 1e-3) > seconds_paused(play, time))
        return (Conduct){.cpu = 30, .workers_cpu = 90, .workers_busy = 100, .io = 1e7};
    return stepping(play, DRAW(0, 72, 98) + DRAW(rank, -3, 2));
}

/* Healthy jobs. */

static double loading_begins(const Play *play, int rank)
{
    return DRAW(rank, 5, 40);
}

static double loading_seconds(const Play *play, int rank)
{
    return DRAW_SCALE(15, 240) * DRAW(rank, 0.7, 1);
}

static Conduct start_up(const Play *play, int rank, double time)
{
    double last = 0;
    for (int other = 0; other < play->ranks; other++)
        last = MAX(last, loading_begins(play, other) + loading_seconds(play, other));
    double since = time - loading_begins(play, rank);
    if (since < 0 || since >= loading_seconds(play, rank))
        return since < 0 ? absent : time < last ? spinning : training(play, rank, time);

    /* Copies to the GPU count as use, though they hardly load it. */
    bool copies = DRAW(8 * floor(time) + rank, 0, 1) < DRAW(0, 0, 1);
    return (Conduct){.sm = copies ? DRAW(0, 1, 15) : 0, .cpu = DRAW(0, 30, 100), .io = 5e8};
}

static double loaded_memory(const Play *play, int rank, double time)
{
    return 0.03 + 0.4 * MIN((time - loading_begins(play, rank)) / loading_seconds(play, rank), 1);
}

/* It traces, has its children compile, and times a kernel now and then. */
static Conduct compilation(const Play *play, int rank, double time)
{
    double seconds = DRAW_SCALE(40, 400);
    if (rank > 0 && time > seconds * DRAW(rank, 0.8, 1) && time < seconds)
        return spinning;
    if (time >= seconds)
        return training(play, rank, time);
    double task = DRAW(8 * floor(time / 3) + rank, 0, 1);
    if (task < 0.15)
        return (Conduct){30, 20, .cpu = 100};
    return task < 0.7 ? computing
                      : (Conduct){.cpu = 5, .workers_cpu = 90, .io = 1e6, .waits_for = WAIT_LOCK};
}

/* Seconds into a pause of 5 s to 5 min, which recurs; negative between two. */
static double into_pause(const Play *play, double time)
{
    double gap = DRAW(0, 60, 200);
    return fmod(time, gap + DRAW_SCALE(5, 300)) - gap;
}

static Conduct checkpoints(const Play *play, int rank, double time)
{
    double since = into_pause(play, time);
    if (since < 0 || rank > 0)
        return since < 0 ? training(play, rank, time) : spinning;
    double writing = DRAW(0, 3, 20);
    return fmod(since, writing + DRAW_SCALE(1, 40)) < writing
               ? (Conduct){.cpu = DRAW(0, 30, 100), .io = 4e8}
               : (Conduct){.waits_for = WAIT_STORAGE};
}

static Conduct remote_checkpoints(const Play *play, int rank, double time)
{
    return into_pause(play, time) < 0 ? training(play, rank, time) : spinning;
}

static Conduct validation(const Play *play, int rank, double time)
{
    if (into_pause(play, time) < 0)
        return training(play, rank, time);
    return rank > 0 ? spinning : stepping(play, DRAW(0, 50, 95));
}

/* A stage spins for some of the time in which it awaits its neighbours. */
static Conduct pipeline(const Play *play, int rank, double time)
{
    double work = DRAW(rank, 45, 90);
    return (Conduct){work + (100 - work) * DRAW(0, 0, 1), work, .cpu = 100};
}

/* Earlier stages keep the activations of more microbatches. */
static double stage_memory(const Play *play, int rank, double time)
{
    return 0.8 - DRAW(0, 0.2, 0.5) * rank / (play->ranks - 1);
}

static double quick_warm_up(const Play *play, int rank, double time)
{
    return 0.6 - 0.4 * exp(-time / DRAW(0, 0.5, 5));
}

static double slow_warm_up(const Play *play, int rank, double time)
{
    double pace = DRAW_SCALE(1, 30);
    return 0.3 + DRAW(0, 0.05, 0.4) * MIN(log1p(time / pace) / log1p(DRAW(0, 120, 600) / pace), 1);
}

/* The first steps, the optimizer's state, the first validation and so on. */
static double stepwise_warm_up(const Play *play, int rank, double time)
{
    double share = 0.2;
    for (int step = 0; step < 5; step++)
        share += time > DRAW(step, 1, 3) * pow(3, step) ? DRAW(step, 0.01, 0.12) : 0;
    return share;
}

/* The cache grows with each batch that is the largest yet, and those come ever more seldom. */
static double largest_batch(const Play *play, int rank, double time)
{
    double share = 0.3;
    double batch = 1;
    for (int record = 0; batch < time * DRAW(0, 1, 8) && record < 12; record++) {
        share += DRAW(8 * record + rank, 0.002, 0.05);
        batch = ceil(batch / DRAW(8 * record + rank, 0.001, 1));
    }
    return share;
}

static double emptied_cache(const Play *play, int rank, double time)
{
    return 0.7 - 0.4 * exp(-fmod(time, DRAW(0, 20, 200)) / DRAW(0, 0.5, 8));
}

static Conduct serving(const Play *play, int rank, double time)
{
    double period = DRAW_SCALE(10, 300);
    if (fmod(time, period) < period * DRAW(time / period, 0, 0.5))
        return stepping(play, DRAW(time / 3, 20, 95));
    bool polls = rank > 0 && DRAW(0, 0, 1) < 0.5; /* for rank 0's next broadcast */
    return polls ? spinning : (Conduct){.cpu = 1, .waits_for = WAIT_POLL};
}

/* Each works through its own share of the data, tidies up, and exits. */
static Conduct uneven_shares(const Play *play, int rank, double time)
{
    double since = time - DRAW(rank, 300, 800);
    if (since < 0)
        return training(play, rank, time);
    return since < DRAW(0, 1, 8) ? (Conduct){.cpu = DRAW(0, 5, 100)} : absent;
}

static Conduct small_model(const Play *play, int rank, double time)
{
    return stepping(play, DRAW(0, 10, 45) + DRAW(rank, -2, 2));
}

static Conduct tiny_kernels(const Play *play, int rank, double time)
{
    return stepping(play, DRAW(0, 94, 100));
}

static Conduct spare_quota(const Play *play, int rank, double time)
{
    Conduct conduct = training(play, rank, time);
    conduct.throttled = conduct.sm == 0 ? 90 : DRAW(0, 0, 20);
    conduct.cpu_wait = conduct.throttled / 4;
    return conduct;
}

static Conduct core_each(const Play *play, int rank, double time)
{
    Conduct conduct = training(play, rank, time);
    conduct.workers_cpu = conduct.workers_wait = conduct.workers_cpu / 12;
    conduct.workers_busy = 2 * conduct.workers_cpu;
    conduct.cpu_wait = play->has_loader ? PLAY_WORKERS * conduct.workers_cpu : 1;
    conduct.cpu = 100 - conduct.cpu_wait;
    return conduct;
}

/* Sick jobs. */

static Conduct one_asleep(const Play *play, int rank, double time)
{
    return rank == play->culprit ? asleep : spinning;
}

static Conduct all_spin(const Play *play, int rank, double time)
{
    return spinning;
}

static Conduct others_poll(const Play *play, int rank, double time)
{
    return rank == play->culprit ? asleep : computing;
}

static Conduct one_killed(const Play *play, int rank, double time)
{
    return rank == play->culprit ? absent : spinning;
}

/* Workers deliver their batches together, so the GPU works in bursts. This is their share of the
 * last second, in percent. */
static double bursts(const Play *play, double time)
{
    double period = DRAW_SCALE(0.2, 6);
    double burst = period * DRAW(0, 0.15, 0.55);
    double until_now = burst * floor(time / period) + MIN(fmod(time, period), burst);
    double before = burst * floor((time - 1) / period) + MIN(fmod(time - 1, period), burst);
    return 100 * (until_now - before);
}

/* The others spin for as long as the rank at fault is not stepping. */
static Conduct held_up(const Play *play, int rank, double time, Conduct slow)
{
    double work = bursts(play, time);
    if (play->culprit >= 0 && rank != play->culprit) {
        Conduct other = stepping(play, 100);
        other.work = work;
        other.workers_cpu = other.workers_busy = other.workers_cpu / 3;
        return other;
    }
    slow.work = work;
    slow.sm = work * (play->ranks > 1 ? DRAW(rank, 1, 1.15) : 1);
    slow.cpu = slow.cpu > 0 ? slow.cpu : MIN(5 + work, 100);
    return slow;
}

static Conduct loader_computes(const Play *play, int rank, double time)
{
    return held_up(play, rank, time, (Conduct){.workers_cpu = 97, .workers_busy = 97, .io = 3e7});
}

static Conduct loader_waits(const Play *play, int rank, double time)
{
    return held_up(play, rank, time, (Conduct){.workers_cpu = 6, .workers_busy = 97, .io = 5e6});
}

static Conduct one_dawdles(const Play *play, int rank, double time)
{
    double work = DRAW(0, 25, 55);
    return rank == play->culprit ? (Conduct){work, work, .cpu = work}
                                 : (Conduct){100, work, .cpu = 100};
}

static Conduct over_quota(const Play *play, int rank, double time)
{
    Conduct conduct = stepping(play, DRAW(0, 15, 65));
    conduct.throttled = DRAW(0, 70, 100);
    conduct.cpu = conduct.sm;
    conduct.cpu_wait = conduct.workers_wait = 0.8 * (100 - conduct.cpu);
    conduct.workers_busy = 90;
    return conduct;
}

static Conduct one_core(const Play *play, int rank, double time)
{
    Conduct conduct = stepping(play, DRAW(0, 10, 60));
    conduct.cpu = conduct.workers_cpu =
        100.0 / play->ranks / (play->has_loader ? 1 + PLAY_WORKERS : 1);
    conduct.cpu_wait = conduct.workers_wait = (100 - conduct.cpu) * DRAW(0, 0.5, 1);
    conduct.workers_busy = 95;
    return conduct;
}

/* Grows by `share` of the card a second, in a step every `period`. */
static double leak(const Play *play, int rank, double time, double share, double period)
{
    double from = seconds_trained(play, play->fault_from);
    double seconds = CLAMP(time, from, seconds_trained(play, play->fault_until)) - from;
    bool leaks = play->culprit < 0 || rank == play->culprit;
    return 0.25 + (leaks ? share * period * floor(seconds / period) : 0);
}

static double fast_leak(const Play *play, int rank, double time)
{
    return leak(play, rank, time, DRAW_SCALE(3e-4, 1e-3), DRAW_SCALE(0.05, 1));
}

static double slow_leak(const Play *play, int rank, double time)
{
    return leak(play, rank, time, 0.75 / 3600 / DRAW_SCALE(2, 12), 1);
}

static double epoch_leak(const Play *play, int rank, double time)
{
    return leak(play, rank, time, DRAW_SCALE(1e-4, 1e-3), DRAW(0, 10, 60));
}

static double sawtooth_leak(const Play *play, int rank, double time)
{
    double phase = fmod(time / DRAW(0, 4, 30), 1);
    return leak(play, rank, time, DRAW_SCALE(1e-4, 8e-4), 1) + 0.25 * MAX(phase - 0.3, 0);
}

#define MANY PLOT_MANY_RANKS
#define ONE (PLOT_MANY_RANKS | PLOT_ONE_RANK_AT_FAULT)

const Plot plots[] = {
    {"steady training", HEALTHY, 0, 0, training},
    {"start-up and model loading", HEALTHY, PLOT_YOUNG, 0, start_up, loaded_memory},
    {"compilation", HEALTHY, PLOT_YOUNG | PLOT_LOADER, 0, compilation},
    {"checkpoints on rank 0", HEALTHY, 0, 0, checkpoints},
    {"checkpoints on another host", HEALTHY, PLOT_HALF_IN_VIEW, 0, remote_checkpoints},
    {"validation on rank 0", HEALTHY, 0, 0, validation},
    {"a pipeline", HEALTHY, MANY, 0, pipeline, stage_memory},
    {"a cache that fills quickly", HEALTHY, PLOT_YOUNG, 0, training, quick_warm_up},
    {"a cache that fills logarithmically", HEALTHY, PLOT_YOUNG, 0, training, slow_warm_up},
    {"a cache that fills in steps", HEALTHY, PLOT_YOUNG, 0, training, stepwise_warm_up},
    {"batches of varying shapes", HEALTHY, PLOT_YOUNG, 0, training, largest_batch},
    {"empty_cache each epoch", HEALTHY, 0, 0, training, emptied_cache},
    {"a server with bursts", HEALTHY, PLOT_SERVER, 0, serving},
    {"ranks finish early, status known", HEALTHY, MANY | PLOT_STATUS_KNOWN, 0, uneven_shares},
    {"ranks finish early, status unknown", HEALTHY, MANY, 0, uneven_shares},
    {"a small model", HEALTHY, PLOT_LIGHT_KERNELS | PLOT_CPU_BOUND, 0, small_model},
    {"tiny kernels without a gap", HEALTHY, PLOT_LIGHT_KERNELS, 0, tiny_kernels},
    {"a quota that it does not need", HEALTHY, PLOT_QUOTA, 0, spare_quota},
    {"a core for each rank", HEALTHY, PLOT_CORE_EACH, 0, core_each},

    {"one rank sleeps, the others spin", FINDING_HANG, ONE, 40, one_asleep},
    {"all ranks spin", FINDING_HANG, MANY, 40, all_spin},
    {"one MPI rank sleeps, GPUs idle", FINDING_HANG, ONE | PLOT_MPI, 40, others_poll},
    {"a rank killed, status known", FINDING_RANK_MISSING, ONE | PLOT_STATUS_KNOWN, 10, one_killed},
    {"a rank killed, status unknown", FINDING_RANK_MISSING, ONE, 40, one_killed},
    {"loaders compute", FINDING_INPUT_BOUND, PLOT_LOADER, 40, loader_computes},
    {"loaders wait for storage", FINDING_INPUT_BOUND, PLOT_LOADER, 40, loader_waits},
    {"one rank's loader computes", FINDING_INPUT_BOUND, ONE | PLOT_LOADER, 40, loader_computes},
    {"one rank's loader waits", FINDING_INPUT_BOUND, ONE | PLOT_LOADER, 40, loader_waits},
    {"one rank sleeps in each step", FINDING_STRAGGLER, ONE, 30, one_dawdles},
    {"over its quota", FINDING_CPU_STARVED, PLOT_QUOTA, 40, over_quota},
    {"one core for all", FINDING_CPU_STARVED, MANY | PLOT_ONE_CORE, 40, one_core},
    {"a fast leak", FINDING_MEMORY_GROWING, 0, 40, training, fast_leak},
    {"a fast leak in one rank", FINDING_MEMORY_GROWING, ONE, 40, training, fast_leak},
    {"a slow leak", FINDING_MEMORY_GROWING, 0, 360, training, slow_leak},
    {"a leak each epoch", FINDING_MEMORY_GROWING, 0, 360, training, epoch_leak},
    {"a leak under a sawtooth", FINDING_MEMORY_GROWING, 0, 360, training, sawtooth_leak},
};
const size_t plot_count = COUNT_OF(plots);

Play play_cast(const Plot *plot, unsigned seed)
{
    static const Card cards[] = {
        {80 * GIB, 700, 135, 115}, /* H100 */
        {40 * GIB, 400, 90, 65},   /* A100 */
        {24 * GIB, 450, 110, 60},  /* RTX 4090 */
        {22 * GIB, 72, 34, 27},    /* L4 */
        {15 * GIB, 70, 40, 28},    /* T4 */
    };
    static const int sizes[] = {4, 2, 8, 3, 1, 1};
    Play cast = {plot, seed, &cards[seed % COUNT_OF(cards)]};
    const Play *play = &cast;
    cast.ranks = sizes[seed % (plot->traits & PLOT_MANY_RANKS ? 4 : COUNT_OF(sizes))];
    cast.culprit = plot->traits & PLOT_ONE_RANK_AT_FAULT ? (int)DRAW(0, 0, cast.ranks) : -1;
    cast.has_loader = (plot->traits & PLOT_LOADER) ||
                      (!(plot->traits & (PLOT_MPI | PLOT_SERVER)) && DRAW(0, 0, 1) < 0.7);
    cast.fault_from = plot->kind == HEALTHY ? INFINITY : DRAW(0, 60, 150);
    cast.fault_until = cast.fault_from + 500;
    return cast;
}

Conduct play_conduct(const Play *play, int rank, double time)
{
    const Plot *plot = play->plot;
    if (plot->kind == HEALTHY || (time >= play->fault_from && time < play->fault_until))
        return plot->conduct(play, rank, time);
    bool has_ended = plot->kind == FINDING_RANK_MISSING && time >= play->fault_until;
    return has_ended ? absent : training(play, rank, time);
}

double play_memory_bytes(const Play *play, int rank, double time)
{
    const Plot *plot = play->plot;
    time = plot->conduct == training ? seconds_trained(play, time) : time; /* steps allocate */
    double share = plot->memory ? plot->memory(play, rank, time) : 0.5;
    double block = DRAW(0, 0, 1) < 0.5 ? 2 * MIB : 20 * MIB; /* PyTorch's two sizes */
    return block * ceil(share * play->card->bytes / block);
}

double play_leak_bytes_per_second(const Play *play)
{
    /* Over a very long fault, steps and swings come to nothing. */
    Play endless = *play;
    endless.fault_until = 1e8;
    return play_memory_bytes(&endless, MAX(play->culprit, 0), 1e8) / 1e8;
}
