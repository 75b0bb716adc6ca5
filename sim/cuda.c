/* libcuda.so.1's devices: the scene's GPUs in its "cuda_order", as CUDA_VISIBLE_DEVICES selects
 * them. */
#include "scene.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_DEVICES = 64,
    MOST_INSTANCES = 7,
    NO_DEVICE = 100
};

static struct {
    char name[96], uuid[96];
} devices[MOST_DEVICES];
static int device_count;

/* Adds a GPU (slot -1) or one of its MIG instances, if its UUID starts as `entry` does. */
static bool add_part(const json_t *scene, size_t index, int slot, const char *entry)
{
    const json_t *gpu = scene_item(scene, "gpus", index);
    const json_t *part = slot < 0 ? gpu : scene_item(gpu, "mig", (size_t)slot);
    if (!part || device_count == MOST_DEVICES)
        return false;
    snprintf(devices[device_count].name, sizeof devices->name, "%s",
             scene_text_or(gpu, "name", ""));
    scene_uuid(part, (int)index, slot, devices[device_count].uuid, sizeof devices->uuid);
    bool matches = strncmp(devices[device_count].uuid, entry, strcspn(entry, ",")) == 0;
    device_count += matches;
    return matches;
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

int cuInit(unsigned flags)
{
    const json_t *scene = scene_acquire();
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
    const char *digits = devices[device].uuid + strlen("GPU");
    for (int i = 0; i < 16; i++, digits += 2) {
        digits += *digits == '-';
        uuid[i] = (unsigned char)strtol((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
    return 0;
}
