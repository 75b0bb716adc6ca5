/* What every simulated NVML function does first: find its device, then wait, hang or fail as the
 * scene says. All are compiled against NVIDIA's own declarations. */
#pragma once

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include "scene.h"

#include <math.h>
#include <nvml.h>
#include <stdint.h>
#include <string.h>

/* SIM_DRIVER is the release whose symbols this build exports. */

typedef struct {
    nvmlReturn_t result;
    json_t *scene;
    json_t *gpu;     /* NULL for a call without a device */
    json_t *node;    /* the GPU, or the MIG instance that the handle stands for */
    int index, slot; /* the slot is -1 for a whole GPU */
    bool holds_driver_lock, is_exclusive;
} Call;

Call call_begin(const char *function, nvmlDevice_t device);
void call_end(Call *call);

#define CALL(device)                                                                               \
    __attribute__((cleanup(call_end))) Call call = call_begin(__func__, device);                   \
    if (call.result != NVML_SUCCESS)                                                               \
    return call.result

nvmlDevice_t device_handle(int index, int slot);

/* A reading that the scene leaves out is not supported. */
nvmlReturn_t give_uint(unsigned *out, double number);
nvmlReturn_t give_ullong(unsigned long long *out, double number);
nvmlReturn_t give_text(char *out, unsigned size, const char *text);
