/* CUDA's driver, for programs that are built without a toolkit. Any failure ends the program. */
#pragma once

#include <stdbool.h>

extern const char driver_kernels[]; /* as PTX */

void driver_start(void);

/* Makes a context on that device current, and returns the module of driver_kernels. */
void *driver_load_kernels(int ordinal, int *sm_count);

bool driver_has(const char *name);
void *driver_find(const char *name);
void driver_check(const char *name, int result);

#define CUDA(name, parameters, ...)                                                                \
    driver_check(#name, ((int(*) parameters)driver_find(#name))(__VA_ARGS__))

double seconds_now(void);
