/* Finds, loads and starts NVML. Any call here can block for ever. */
#pragma once

#include "base/error.h"
#include "probe/gpu/nvml/calls.h"

typedef struct {
    Nvml api;
    char path[512];             /* of the library that was loaded, even if it did not start */
    char version[NV_TEXT_SIZE]; /* empty when unknown, as is cuda_version */
    char cuda_version[24];
    unsigned gpu_count;
    bool is_installed; /* a library other than the toolkit's stub was found, or asked for by name */
} NvDriver;

/* Starts the first library that works, for the life of the process. Fails with ERROR_NO_GPU. */
bool nv_driver_start(NvDriver *driver, Error *error);
