/* What CUDA itself sees, asked of libcuda.so.1 in a child process. No context is created. */
#pragma once

#include "base/common.h"

enum {
    CUDA_MOST_DEVICES = 64,
    CUDA_NO_DEVICE = 100
};

typedef enum {
    CUDA_ANSWERED,
    CUDA_LIBRARY_MISSING,
    CUDA_INIT_FAILED, /* `code` says why */
    CUDA_TIMED_OUT,
    CUDA_CRASHED,
} CudaOutcome;

typedef struct {
    char name[96];
    char uuid[40]; /* without "GPU-" or "MIG-"; empty if the library does not say */
} CudaDevice;

typedef struct {
    CudaOutcome outcome;
    int code;
    int count;
    CudaDevice devices[CUDA_MOST_DEVICES]; /* in CUDA's order; their texts are raw */
} CudaInventory;

void cuda_inventory_take(CudaInventory *inventory, double seconds);
