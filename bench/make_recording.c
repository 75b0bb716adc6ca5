/* Writes a recording of 8 GPUs and 32 processes with noisy readings: make_recording SAMPLES >FILE
 */
#include "codec/recording/writer.h"
#include "source/demo_scene.h"

#include <unistd.h>

enum {
    PROCESSES = 32
};

static Value noisy(double low, double high, double step)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return value_number(low + step * (double)((state >> 33) % (uint64_t)((high - low) / step + 1)));
}

static void describe(Snapshot *snapshot, int second)
{
    snapshot_clear(snapshot);
    snapshot->uptime = second + noisy(0, 0.002, 0.001).number;
    snapshot->time = 1.8e9 + snapshot->uptime;
    demo_scene_describe(snapshot, snapshot->uptime);

    Process model = snapshot->processes.items[0];
    snapshot->processes.count = 0;
    for (int i = 0; i < PROCESSES; i++) {
        Process process = model;
        process.pid = value_number(50000 + i);
        process.start_time = value_number(1.7e9);
        process.rank = value_number(i);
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
    int samples = 0;
    Subject subject = {SUBJECT_MACHINE, 1};
    RecordingWriter *writer = recording_writer_open(STDOUT_FILENO, &subject);
    if (argc != 2 || !parse_index(span_of(argv[1]), &samples) || !writer)
        return 2;
    Snapshot snapshot = {0};
    for (int second = 0; second < samples; second++) {
        describe(&snapshot, second);
        recording_writer_add(writer, &snapshot);
    }
    snapshot_free(&snapshot);
    return recording_writer_close(writer, &subject) != 0;
}
