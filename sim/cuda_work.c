/* libcuda.so.1's allocations and kernels, as far as the GPU kit uses them. They take time, leave a
 * line in the scene's "cuda_log" and are reported to CUPTI; what NVML then shows is for the scene
 * to say. */
#include "libcuda.h"
#include "scene.h"

#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SM_COUNT = 132,
    SWEEP_MICROSECONDS = 20000,
    NOT_FOUND = 500,
    HOST_TO_DEVICE = 1, /* these four as CUPTI numbers them */
    DEVICE_TO_HOST = 2,
    PAGEABLE = 1,
    DEVICE_MEMORY = 3,
};

static uint32_t current_device;
static uint64_t worked_ns; /* the clock of events, which the host's delays do not move */
static bool is_capturing;
static struct {
    const char *kernel;
    uint64_t count;
} graph; /* the only one */

/* Returns the scene's fault for `function`, or 0. */
static int note(const char *function, const char *what, uint64_t amount)
{
    const json_t *scene = scene_acquire();
    const char *path = scene_text_or(scene, "cuda_log", NULL);
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "%s %llu\n", what, (unsigned long long)amount);
        fclose(log);
    }
    const json_t *fault = json_object_get(json_object_get(scene, "faults"), function);
    int result = (int)json_integer_value(fault);
    scene_release();
    return result;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = SM_COUNT;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    *context = NULL;
    current_device = (uint32_t)device;
    return note(__func__, "context", (uint64_t)device);
}

int cuCtxSetCurrent(void *context)
{
    return 0;
}

int cuMemAlloc_v2(uint64_t *memory, size_t bytes)
{
    *memory = 0;
    return note(__func__, "allocate", bytes);
}

int cuMemAllocManaged(uint64_t *memory, size_t bytes, unsigned flags)
{
    *memory = 0;
    return note(__func__, "manage", bytes);
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = (size_t)80 << 30;
    return 0;
}

static int copy(size_t bytes, uint8_t direction, uint8_t source, uint8_t destination)
{
    uint64_t now = sim_cuda_now();
    sim_cuda_report(&(SimWork){SIM_COPY, NULL, now - 1, now, bytes, current_device, 0, direction,
                               source, destination});
    return 0;
}

int cuMemcpyHtoD_v2(uint64_t memory, const void *host, size_t bytes)
{
    return copy(bytes, HOST_TO_DEVICE, PAGEABLE, DEVICE_MEMORY);
}

int cuMemcpyDtoH_v2(void *host, uint64_t memory, size_t bytes)
{
    return copy(bytes, DEVICE_TO_HOST, DEVICE_MEMORY, PAGEABLE);
}

int cuMemsetD32_v2(uint64_t memory, unsigned value, size_t count)
{
    return note(__func__, "set", count);
}

/* A module is its PTX, and a function is its name. */
int cuModuleLoadData(const char **module, const char *text)
{
    *module = text;
    return 0;
}

int cuModuleGetFunction(const char **function, const char *module, const char *name)
{
    *function = name;
    return strstr(module, name) ? 0 : NOT_FOUND;
}

/* The real driver keeps a core busy while it waits for a kernel. */
static void busy_wait(void)
{
    for (time_t began = time(NULL); time(NULL) == began;)
        continue;
}

/* "spin" lasts for as many nanoseconds as its argument says. The others log their threads, and
 * "await" lasts for up to a second. */
int cuLaunchKernel(const char *function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void *stream, uint64_t **arguments, void **extra)
{
    if (is_capturing) {
        graph.kernel = function;
        graph.count++;
        return 0;
    }
    uint64_t start = sim_cuda_now();
    sim_cuda_report(&(SimWork){SIM_HANG, function, start, .device = current_device});
    bool spins = strcmp(function, "spin") == 0;
    if (strcmp(function, "await") == 0)
        busy_wait();
    if (strcmp(function, "sweep") == 0)
        usleep(SWEEP_MICROSECONDS);
    if (spins)
        sim_cuda_sleep_until(start + *arguments[0]);
    uint64_t end = sim_cuda_now();
    worked_ns += end - start;
    sim_cuda_report(&(SimWork){SIM_FINISH, .end = end});
    return note(__func__, function, spins ? *arguments[0] : (uint64_t)blocks * threads);
}

int cuStreamCreate(void **stream, unsigned flags)
{
    *stream = NULL;
    return 0;
}

int cuStreamSynchronize(void *stream)
{
    return 0;
}

/* Events are never destroyed, and the kit makes two. */
int cuEventCreate(uint64_t **event, unsigned flags)
{
    static uint64_t events[2];
    static size_t count;
    *event = &events[count++ % 2];
    return 0;
}

int cuEventRecord(uint64_t *event, void *stream)
{
    *event = worked_ns;
    return 0;
}

int cuEventElapsedTime(float *milliseconds, const uint64_t *first, const uint64_t *last)
{
    *milliseconds = (float)(*last - *first) / 1e6F;
    return 0;
}

int cuStreamBeginCapture_v2(void *stream, int mode)
{
    is_capturing = true;
    return 0;
}

int cuStreamEndCapture(void *stream, void **captured)
{
    is_capturing = false;
    *captured = &graph;
    return 0;
}

int cuGraphInstantiateWithFlags(void **executable, void *captured, unsigned long long flags)
{
    *executable = captured;
    return 0;
}

/* Each of its kernels takes a nanosecond. */
int cuGraphLaunch(void *executable, void *stream)
{
    uint64_t start = sim_cuda_now() - graph.count;
    for (uint64_t time = start; time < start + graph.count; time++)
        sim_cuda_report(&(SimWork){SIM_KERNEL, graph.kernel, time, time + 1,
                                   .device = current_device, .graph = 1});
    worked_ns += graph.count;
    return 0;
}
