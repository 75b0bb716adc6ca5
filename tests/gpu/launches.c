/* Launches a known number of kernels on the last device that CUDA shows, for a trace to be judged
 * by. It prints "running" before them, and a line of JSON with its own measurements after. */
#include "driver.h"

#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COPIED_BYTES = 4 << 20, /* to the device; half as many come back */
    GRAPH_KERNELS = 1000,
    GRAPH_SECONDS = 90, /* at most */
};

/* Found once, so that the time of a launch is the driver's alone. */
static int (*launch_kernel)(void *, int, int, int, int, int, int, int, void *, void **, void **);
static void *spin, *stream;
static uint64_t nanoseconds;

/* Each way to launch returns how many kernels it did. */
static long launch_queued(long count)
{
    void *arguments[] = {&nanoseconds};
    for (long i = 0; i < count; i++)
        driver_check("cuLaunchKernel",
                     launch_kernel(spin, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL));
    return count;
}

/* One at a time, until stdin closes. */
static long launch_singly(long count)
{
    long done = 0;
    while (done < count && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) == 0) {
        done += launch_queued(1);
        CUDA(cuStreamSynchronize, (void *), stream);
    }
    return done;
}

/* The child runs its exit handlers, as a data loader's worker may. */
static long launch_around_fork(long count)
{
    launch_queued(count / 2);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    driver_check("the forked child", status);
    launch_queued(count - count / 2);
    return count;
}

static long launch_graphs(long count)
{
    void *graph = NULL;
    void *executable = NULL;
    CUDA(cuStreamBeginCapture_v2, (void *, int), stream, 0);
    launch_queued(GRAPH_KERNELS);
    CUDA(cuStreamEndCapture, (void *, void **), stream, &graph);
    CUDA(cuGraphInstantiateWithFlags, (void **, void *, uint64_t), &executable, graph, 0);
    double end = seconds_now() + GRAPH_SECONDS;
    long done = 0;
    for (; done < count && seconds_now() < end; done += GRAPH_KERNELS) {
        CUDA(cuGraphLaunch, (void *, void *), executable, stream);
        CUDA(cuStreamSynchronize, (void *), stream);
    }
    return done;
}

static void prepare(void)
{
    int device_count = 0;
    int sm_count = 0;
    driver_start();
    CUDA(cuDeviceGetCount, (int *), &device_count);
    void *module = driver_load_kernels(device_count - 1, &sm_count);
    CUDA(cuModuleGetFunction, (void **, void *, const char *), &spin, module, "spin");
    CUDA(cuStreamCreate, (void **, unsigned), &stream, 0);
    launch_kernel = (__typeof__(launch_kernel))driver_find("cuLaunchKernel");

    static char pageable[COPIED_BYTES];
    uint64_t memory = 0;
    CUDA(cuMemAlloc_v2, (uint64_t *, size_t), &memory, COPIED_BYTES);
    CUDA(cuMemcpyHtoD_v2, (uint64_t, void *, size_t), memory, pageable, COPIED_BYTES);
    CUDA(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), pageable, memory, COPIED_BYTES / 2);
}

static long long free_bytes(void)
{
    size_t unused = 0;
    size_t total = 0;
    CUDA(cuMemGetInfo_v2, (size_t *, size_t *), &unused, &total);
    return (long long)unused;
}

static void *record_event(void)
{
    void *event = NULL;
    CUDA(cuEventCreate, (void **, unsigned), &event, 0);
    CUDA(cuEventRecord, (void *, void *), event, stream);
    return event;
}

static void measure(long (*launch)(long), long count)
{
    prepare();
    long long free_before = free_bytes();
    puts("running");
    fflush(stdout);

    double began = seconds_now();
    void *first = record_event();
    count = launch(count);
    void *last = record_event();
    CUDA(cuStreamSynchronize, (void *), stream);
    double seconds = seconds_now() - began;

    float milliseconds = 0;
    CUDA(cuEventElapsedTime, (float *, void *, void *), &milliseconds, first, last);
    printf("{\"count\": %ld, \"seconds\": %.6f, \"event_seconds\": %.6f, \"to_device_bytes\": %d, "
           "\"to_host_bytes\": %d, \"lost_bytes\": %lld}\n",
           count, seconds, milliseconds / 1e3, COPIED_BYTES, COPIED_BYTES / 2,
           free_before - free_bytes());
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        long (*launch)(long count);
    } ways[] = {{"queued", launch_queued},
                {"singly", launch_singly},
                {"fork", launch_around_fork},
                {"graphs", launch_graphs}};

    for (size_t i = 0; argc == 4 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            nanoseconds = strtoull(argv[3], NULL, 10);
            measure(ways[i].launch, strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    fputs("Usage: gpu_launches queued|singly|fork|graphs COUNT NANOSECONDS\n", stderr);
    return 2;
}
