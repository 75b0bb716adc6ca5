#include "progress_scene.h"

#define FIRST_DRAW 1000
#define EPOCH 1e9 /* Unix seconds */

/* Roughly normal, and new for each rank and half second. */
#define NOISE(deviation)                                                                           \
    ((deviation) * 1.22 * (DRAW(16 * time + rank, -1, 1) + DRAW(16 * time + rank, -1, 1)))

static bool has(const Play *play, PlotTrait trait)
{
    return play->plot->traits & trait;
}

static Value percent(double number)
{
    return value_number(round(CLAMP(number, 0, 100)));
}

/* Rates are means since the last read, however long ago that was. */
static Conduct mean_conduct(const Play *play, int rank, double from, double until)
{
    Conduct mean = play_conduct(play, rank, until);
    for (int count = 2; count <= 4; count++) {
        Conduct then = play_conduct(play, rank, until - (until - from) * (count - 1) / 4);
        mean.cpu_wait += (then.cpu_wait - mean.cpu_wait) / count;
        mean.throttled += (then.throttled - mean.throttled) / count;
        mean.workers_cpu += (then.workers_cpu - mean.workers_cpu) / count;
        mean.workers_wait += (then.workers_wait - mean.workers_wait) / count;
        mean.io += (then.io - mean.io) / count;
    }
    return mean;
}

static Conduct read_activity(const Play *play, int rank, double from, double time)
{
    Conduct read = mean_conduct(play, rank, from, time);
    read.cpu_wait *= 1 + NOISE(0.1);
    read.throttled *= 1 + NOISE(0.1);
    read.workers_cpu *= 1 + NOISE(0.1);

    /* Each worker is seen at one instant, busy or not. */
    int busy = 0;
    for (int worker = 0; worker < PLAY_WORKERS; worker++)
        busy += DRAW((16 * time + rank) * PLAY_WORKERS + worker, 0, 100) < read.workers_busy;
    read.workers_busy = 100.0 * busy / PLAY_WORKERS;
    return read;
}

static void describe_binding(const Play *play, int rank, Process *process)
{
    static const char *const cores[PLAY_MOST_RANKS] = {"0", "1", "2", "3", "4", "5", "6", "7"};
    bool is_bound = has(play, PLOT_CORE_EACH | PLOT_ONE_CORE);
    process->allowed_cpu_count = value_number(is_bound ? 1 : 64);
    if (is_bound)
        process->bound_cpus = value_text(cores[has(play, PLOT_CORE_EACH) ? rank : 0]);
}

static void describe_activity(Scene *scene, int rank, double time, double interval,
                              Process *process)
{
    const Play *play = scene->play;
    __typeof__(&scene->ranks[0]) known = &scene->ranks[rank];
    if (known->read_count < 2 || time - known->read_at + interval > 4.5) {
        known->activity = read_activity(play, rank, known->read_at, time);
        known->read_at = time;
        known->read_count++;
    }
    const Conduct *read = &known->activity;
    int workers = play->has_loader ? PLAY_WORKERS : 0;
    int wait = play_conduct(play, rank, time).waits_for;
    process->state = value_number(wait == WAIT_STORAGE ? STATE_BLOCKED
                                  : wait               ? STATE_SLEEPING
                                                       : STATE_RUNNING);
    if (wait && read->waits_for)
        process->waits_for = value_number(read->waits_for);
    process->child_count = process->loader_count = process->worker_count = value_number(workers);
    describe_binding(play, rank, process);

#define RATE(value) (known->read_count < 2 ? value_unknown(VALUE_STALE) : (value))
    process->cpu_wait_percent = RATE(percent(read->cpu_wait));
    process->children_cpu_percent = RATE(value_number(workers * read->workers_cpu));
    process->io_read_bytes_per_second = RATE(value_number(read->io));
    process->io_write_bytes_per_second = RATE(value_number(0));
    if (workers) {
        process->workers_busy_percent = percent(read->workers_busy);
        process->workers_cpu_wait_percent = RATE(percent(read->workers_wait));
    }
    if (has(play, PLOT_QUOTA)) {
        process->cpu_quota = value_number(2 * play->ranks);
        process->cpu_throttled_percent = RATE(percent(read->throttled));
    }
    scene->snapshot.groups |= GROUP_ACTIVITY;
}

/* An idle GPU reads 0 and one that spins 100, whatever the noise in between. */
static Gpu describe_gpu(const Play *play, int rank, double time, const Conduct *now, double bytes)
{
    const Card *card = play->card;
    bool is_light = has(play, PLOT_LIGHT_KERNELS);
    double sm = now->sm + NOISE(MIN(6, 0.5 * MIN(now->sm, 100 - now->sm)));
    double bus = now->work * (is_light ? DRAW(0, 0, 0.1) : DRAW(0, 0.2, 0.7));

    /* The driver gives the mean power of the last second. */
    double work = (now->work + play_conduct(play, rank, MAX(time - 1, 0)).work) / 2;
    double base = card->idle_watts + (card->spinning_watts - card->idle_watts) * now->sm / 100;
    double effort = work / 100 * (is_light ? DRAW(0, 0.05, 0.3) : DRAW(0, 0.6, 1));
    double watts = (base + (card->limit_watts - base) * effort) * DRAW(rank, 0.93, 1.07);
    return (Gpu){
        .index = value_number(rank),
        .name = value_text("GPU"),
        .util_percent = percent(sm),
        .memory_bus_percent = percent(bus * (1 + NOISE(0.15))),
        .power_watts = value_number(watts * (1 + NOISE(0.03))),
        .power_limit_watts = value_number(card->limit_watts),
        .memory_used_bytes = value_number(bytes),
        .memory_free_bytes = value_number(card->bytes - bytes),
        .compute_process_count = value_number(!now->is_absent),
    };
}

static Process describe_process(const Play *play, int rank, double time)
{
    int world = play->ranks * (has(play, PLOT_HALF_IN_VIEW) ? 2 : 1);
    Process process = {
        .pid = value_number(100 + rank),
        .gpu = value_number(rank),
        .type = value_number(PROCESS_COMPUTE),
        .resolved = value_number(true),
        .name = value_text("python"),
        .command = value_text(has(play, PLOT_SERVER) ? "vllm serve" : "train"),
        .run_seconds = value_number(time + (has(play, PLOT_YOUNG) ? 10 : DRAW(0, 60, 3600))),
    };
    if (world > 1) {
        process.job_id = value_text("job:1");
        process.launcher = value_text(has(play, PLOT_MPI) ? "openmpi" : "torchrun");
        process.rank = value_number(world - play->ranks + rank);
        process.local_rank = value_number(rank);
        process.world_size = value_number(world);
    }
    return process;
}

/* In an endless watch, only what the rules suspect has its activity read. */
static bool is_activity_read(const Scene *scene, const Gpu *gpu, const Process *process)
{
    GpuWork work = gpu_work_of(gpu, process->sm_percent);
    bool is_suspect = work == GPU_IDLE
                          ? process_is_one_of_many(process)
                          : work == GPU_SPINNING ||
                                gpu_busy_percent(gpu, process->sm_percent) < UNDERUSED_PERCENT;
    return scene->detector.window != DETECTOR_UNLIMITED || (is_suspect && scene->detector.rounds);
}

static void add_rank(Scene *scene, int rank, double time, double interval)
{
    const Play *play = scene->play;
    Conduct now = play_conduct(play, rank, time);
    double bytes = now.is_absent ? 0 : play_memory_bytes(play, rank, time);
    Gpu gpu = describe_gpu(play, rank, time, &now, bytes);
    ARRAY_ADD(scene->snapshot.gpus, gpu);
    if (now.is_absent)
        return;

    Process process = describe_process(play, rank, time);
    process.gpu_memory_bytes = value_number(bytes);
    process.sm_percent = gpu.util_percent;
    process.cpu_percent = scene->ranks[rank].seen_at > 0 ? value_number(now.cpu * (1 + NOISE(0.04)))
                                                         : value_unknown(VALUE_STALE);
    if (is_activity_read(scene, &gpu, &process))
        describe_activity(scene, rank, time, interval, &process);
    scene->ranks[rank].seen_at = time;
    ARRAY_ADD(scene->snapshot.processes, process);
}

/* Of a rank that went before the watch began, nothing is known. */
static AbsentRank describe_absence(const Scene *scene, int rank, double time)
{
    const Play *play = scene->play;
    double seen_at = scene->ranks[rank].seen_at;
    bool is_to_come = !play_conduct(play, rank, time + 60).is_absent && time < 60;
    AbsentRank absent = {scene->snapshot.processes.items->pid, value_number(rank),
                         value_number(rank), .running = value_number(is_to_come)};
    if (seen_at > 0 || is_to_come)
        absent.pid = value_number(100 + rank);
    if (seen_at > 0)
        absent.last_on_gpu_time = value_number(EPOCH + seen_at);
    if (seen_at > 0 && has(play, PLOT_STATUS_KNOWN) && play->plot->kind == HEALTHY)
        absent.exit_code = value_number(0);
    else if (seen_at > 0 && has(play, PLOT_STATUS_KNOWN))
        absent.signal = value_number(9);
    return absent;
}

void scene_advance(Scene *scene, double time, double interval, bool is_stale)
{
    Snapshot *snapshot = &scene->snapshot;
    snapshot_clear(snapshot);
    snapshot->uptime = time;
    snapshot->time = EPOCH + time;
    for (int rank = 0; rank < scene->play->ranks; rank++)
        add_rank(scene, rank, time, interval);
    for (int rank = 0; rank < scene->play->ranks && snapshot->processes.count; rank++)
        if (scene->ranks[rank].seen_at != time)
            ARRAY_ADD(snapshot->absent_ranks, describe_absence(scene, rank, time));
    if (is_stale)
        snapshot_mark_stale(snapshot, "the driver does not answer");
    detector_examine(&scene->detector, snapshot);
}

void scene_free(Scene *scene)
{
    snapshot_free(&scene->snapshot);
    detector_free(&scene->detector);
}
