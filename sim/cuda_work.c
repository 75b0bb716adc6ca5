/* libcuda.so.1's allocations and kernels, as far as tests/gpu/load.c uses them. They only take time
 * and leave a line in the scene's "cuda_log"; what NVML then shows is for the scene to say. */
#include "libcuda.h"
#include "scene.h"

#include <stdint.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    SM_COUNT = 132,
    SWEEP_MICROSECONDS = 20000,
    NOT_FOUND = 500
};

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
    SimWork kernel = {SIM_KERNEL, function, sim_cuda_now()};
    bool spins = strcmp(function, "spin") == 0;
    if (strcmp(function, "await") == 0)
        busy_wait();
    if (strcmp(function, "sweep") == 0)
        usleep(SWEEP_MICROSECONDS);
    if (spins)
        usleep((useconds_t)(*arguments[0] / 1000));
    kernel.end = sim_cuda_now();
    sim_cuda_report(&kernel);
    return note(__func__, function, spins ? *arguments[0] : (uint64_t)blocks * threads);
}

int cuStreamSynchronize(void *stream)
{
    return 0;
}
