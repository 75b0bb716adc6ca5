#include "probe/gpu/cuda/inventory.h"

#include "base/format.h"
#include "base/text.h"
#include "os/child.h"
#include "os/io.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

enum {
    CUDA_OK = 0,
    UUID_BYTES = 16
};

typedef struct {
    int (*init)(unsigned flags);
    int (*device_count)(int *);
    int (*device_at)(int *device, int ordinal);
    int (*name)(char *, int size, int device);
    int (*uuid)(unsigned char[UUID_BYTES], int device);
} Cuda;

static bool bind_symbol(void *function, void *library, const char *name)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load(Cuda *cuda)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return false;
    if (!bind_symbol(&cuda->uuid, library, "cuDeviceGetUuid_v2")) /* which knows MIG */
        bind_symbol(&cuda->uuid, library, "cuDeviceGetUuid");
    return bind_symbol(&cuda->init, library, "cuInit") &&
           bind_symbol(&cuda->device_count, library, "cuDeviceGetCount") &&
           bind_symbol(&cuda->device_at, library, "cuDeviceGet") &&
           bind_symbol(&cuda->name, library, "cuDeviceGetName");
}

static void describe(CudaDevice *device, const Cuda *cuda, int ordinal)
{
    int handle = 0;
    unsigned char uuid[UUID_BYTES];
    if (cuda->device_at(&handle, ordinal) != CUDA_OK)
        return;
    cuda->name(device->name, sizeof device->name - 1, handle);
    if (cuda->uuid && cuda->uuid(uuid, handle) == CUDA_OK)
        text_copy(device->uuid, sizeof device->uuid, format_uuid(uuid).text);
}

static void send_inventory(int socket, const void *unused)
{
    (void)unused;
    CudaInventory inventory = {.outcome = CUDA_LIBRARY_MISSING};
    Cuda cuda;
    if (load(&cuda)) {
        inventory.code = cuda.init(0);
        if (inventory.code == CUDA_OK)
            inventory.code = cuda.device_count(&inventory.count);
        inventory.outcome = inventory.code == CUDA_OK ? CUDA_ANSWERED : CUDA_INIT_FAILED;
        inventory.count =
            inventory.code == CUDA_OK ? CLAMP(inventory.count, 0, CUDA_MOST_DEVICES) : 0;
        for (int i = 0; i < inventory.count; i++)
            describe(&inventory.devices[i], &cuda, i);
    }
    io_send_all(socket, &inventory, sizeof inventory);
}

void cuda_inventory_take(CudaInventory *inventory, double seconds)
{
    Buffer reply = {0};
    int failure = child_collect(send_inventory, NULL, seconds, &reply);
    if (reply.length == sizeof *inventory)
        memcpy(inventory, reply.data, sizeof *inventory);
    else
        *inventory =
            (CudaInventory){.outcome = failure == ETIMEDOUT ? CUDA_TIMED_OUT : CUDA_CRASHED};
    buffer_free(&reply);
}
