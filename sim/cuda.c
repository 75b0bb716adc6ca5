/* libcuda.so.1's devices: the scene's GPUs in its "cuda_order", as CUDA_VISIBLE_DEVICES selects
 * them. Like the real one, cuInit first loads the library that CUDA_INJECTION64_PATH names. */
#include "libcuda.h"
#include "scene.h"

#include <dlfcn.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_DEVICES = 64,
    MOST_INSTANCES = 7,
    NO_DEVICE = 100,
    BILLION = 1000000000,
};

static SimDevice devices[MOST_DEVICES];
static int device_count;
static const SimObserver *observer;

static void parse_uuid(const char *text, unsigned char uuid[16])
{
    const char *digits = text + strlen("GPU");
    for (int i = 0; i < 16 && digits[0] && digits[1]; i++, digits += 2) {
        digits += *digits == '-';
        uuid[i] = (unsigned char)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
}

static SimDevice describe(const json_t *gpu, size_t index)
{
    SimDevice device = {.index = (int)index};
    char uuid[96] = "";
    snprintf(device.name, sizeof device.name, "%s", scene_text_or(gpu, "name", ""));
    scene_uuid(gpu, (int)index, -1, uuid, sizeof uuid);
    parse_uuid(uuid, device.gpu_uuid);
    return device;
}

/* Adds a GPU (slot -1) or one of its MIG instances, if its UUID starts as `entry` does. */
static bool add_part(const json_t *scene, size_t index, int slot, const char *entry)
{
    const json_t *gpu = scene_item(scene, "gpus", index);
    const json_t *part = slot < 0 ? gpu : scene_item(gpu, "mig", (size_t)slot);
    if (!part || device_count == MOST_DEVICES)
        return false;
    char uuid[96] = "";
    scene_uuid(part, (int)index, slot, uuid, sizeof uuid);
    if (strncmp(uuid, entry, strcspn(entry, ",")) != 0)
        return false;
    SimDevice *device = &devices[device_count++];
    *device = describe(gpu, index);
    device->is_visible = true;
    device->is_mig = slot >= 0;
    parse_uuid(uuid, device->uuid);
    return true;
}

/* Of a GPU that is split, CUDA shows the first instance. */
static bool add_ordinal(const json_t *scene, size_t ordinal)
{
    const json_t *moved = scene_item(scene, "cuda_order", ordinal);
    size_t index =
        moved && !getenv("CUDA_DEVICE_ORDER") ? (size_t)json_integer_value(moved) : ordinal;
    return add_part(scene, index, 0, "") || add_part(scene, index, -1, "");
}

static bool add_entry(const json_t *scene, const char *entry)
{
    if (*entry >= '0' && *entry <= '9')
        return add_ordinal(scene, strtoul(entry, NULL, 10));
    for (size_t index = 0; scene_item(scene, "gpus", index); index++)
        for (int slot = -1; slot < MOST_INSTANCES; slot++)
            if (add_part(scene, index, slot, entry))
                return true;
    return false;
}

/* A library that returns 0 is unloaded, and the next cuInit tries again. */
static void inject(void)
{
    static bool is_injected;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && *path && !is_injected ? dlopen(path, RTLD_NOW) : NULL;
    if (!library)
        return;
    int (*initialize)(void) = (int (*)(void))dlsym(library, "InitializeInjection");
    is_injected = initialize && initialize();
    if (!is_injected)
        dlclose(library);
}

/* A GPU that CUDA does not show is announced too, under a number that means nothing to CUDA. */
static void announce_devices(void)
{
    for (int ordinal = 0; ordinal < device_count; ordinal++)
        observer->found(&devices[ordinal], ordinal);
    for (int index = 0;; index++) {
        const json_t *gpu = scene_item(scene_acquire(), "gpus", (size_t)index);
        SimDevice device = describe(gpu, (size_t)index);
        scene_release();
        if (!gpu)
            return;
        for (int ordinal = 0; ordinal < device_count; ordinal++)
            device.is_visible |= devices[ordinal].index == index;
        if (!device.is_visible)
            observer->found(&device, index);
    }
}

int cuInit(unsigned flags)
{
    inject();
    const json_t *scene = scene_acquire();
    device_count = 0;
    const char *setting = getenv("CUDA_VISIBLE_DEVICES");
    for (size_t ordinal = 0; !setting && add_ordinal(scene, ordinal);)
        ordinal++;
    while (setting && *setting && add_entry(scene, setting))
        setting = strchr(setting, ',') ? strchr(setting, ',') + 1 : NULL;

    const json_t *fault = json_object_get(json_object_get(scene, "faults"), "cuInit");
    while (json_is_string(fault))
        pause();
    int result = fault ? (int)json_integer_value(fault) : device_count ? 0 : NO_DEVICE;
    scene_release();
    if (observer && !result)
        announce_devices();
    return result;
}

int cuDeviceGetCount(int *count)
{
    *count = device_count;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "%s", devices[device].name);
    return 0;
}

int cuDeviceGetUuid_v2(unsigned char *uuid, int device)
{
    memcpy(uuid, devices[device].uuid, sizeof devices->uuid);
    return 0;
}

void sim_cuda_observe(const SimObserver *given)
{
    observer = given;
}

void sim_cuda_report(const SimWork *work)
{
    if (observer)
        observer->worked(work);
}

uint64_t sim_cuda_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * BILLION + (uint64_t)now.tv_nsec;
}

void sim_cuda_sleep_until(uint64_t time)
{
    struct timespec until = {(time_t)(time / BILLION), (long)(time % BILLION)};
    while (sim_cuda_now() < time)
        clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL);
}
