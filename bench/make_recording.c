/* Writes a recording of 8 GPUs with noisy readings, at 1 Hz, to standard output:
 * make_recording SAMPLES [FIRST_SECOND [PROCESSES [JOB_SECONDS]]]
 * With JOB_SECONDS, each process is a job of its own, and another takes its place so often. */
#include "codec/recording/writer.h"
#include "source/demo_scene.h"

#include <unistd.h>

#define START 1.8e9

enum {
    SAMPLES,
    FIRST_SECOND,
    PROCESSES,
    JOB_SECONDS,
    ARGUMENTS
};

static Value noisy(double low, double high, double step)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return value_number(low + step * (double)((state >> 33) % (uint64_t)((high - low) / step + 1)));
}

static void describe(Snapshot *snapshot, int second, int processes, int job_seconds)
{
    snapshot_clear(snapshot);
    snapshot->uptime = second + noisy(0, 0.002, 0.001).number;
    snapshot->time = START + snapshot->uptime;
    demo_scene_describe(snapshot, snapshot->uptime);

    Process model = snapshot->processes.items[0];
    snapshot->processes.count = 0;
    int round = job_seconds ? second / job_seconds : 0;
    for (int i = 0; i < processes; i++) {
        Process process = model;
        process.pid = value_number(50000 + round * processes + i);
        process.start_time = value_number(START + round * job_seconds);
        process.rank = value_number(i);
        if (job_seconds) {
            char id[32];
            text_format(id, sizeof id, "slurm:%d", round * processes + i);
            process.job_id = process.cluster_job_id =
                value_text(arena_copy(&snapshot->text, id, strlen(id)));
            process.rank = process.world_size = (Value){0};
        }
        process.gpu = value_number(i % 8);
        process.gpu_uuid = snapshot->gpus.items[i % 8].uuid;
        process.sm_percent = noisy(10, 25, 1);
        process.memory_bus_percent = noisy(5, 15, 1);
        process.cpu_percent = noisy(90, 110, 1);
        process.gpu_memory_bytes = noisy(9000 * MIB, 9030 * MIB, 2 * MIB);
        ARRAY_ADD(snapshot->processes, process);
    }
    ARRAY_EACH (gpu, snapshot->gpus) {
        gpu->util_percent = noisy(60, 100, 1);
        gpu->power_watts = noisy(400, 690, 0.001);
        gpu->energy_joules.number += gpu->power_watts.number / 2;
    }
    ARRAY_EACH (ancestor, snapshot->ancestors)
        ancestor->start_time = value_number(1.7e9);
}

int main(int argc, char **argv)
{
    int given[ARGUMENTS] = {[PROCESSES] = 32};
    if (argc < 2 || argc > 1 + ARGUMENTS)
        return 2;
    for (int i = 1; i < argc; i++)
        if (!parse_index(span_of(argv[i]), &given[i - 1]))
            return 2;

    Subject subject = {SUBJECT_MACHINE, 1};
    RecordingWriter *writer = recording_writer_open(STDOUT_FILENO, &subject);
    if (!writer)
        return 1;
    Snapshot snapshot = {0};
    for (int i = 0; i < given[SAMPLES]; i++) {
        describe(&snapshot, given[FIRST_SECOND] + i, given[PROCESSES], given[JOB_SECONDS]);
        recording_writer_add(writer, &snapshot);
    }
    snapshot_free(&snapshot);
    return recording_writer_close(writer, &subject) != 0;
}
