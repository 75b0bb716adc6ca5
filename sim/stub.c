/* Behaves like the CUDA toolkit's stub library: it prints a banner, and has no driver behind it. */
#include <nvml.h>
#include <stdio.h>

#define BANNER "\n!!!!!!!!\nWARNING: this is a stub library, meant only for linking.\n!!!!!!!!\n"

nvmlReturn_t nvmlInit_v2(void)
{
    fputs(BANNER, stdout);
    fflush(stdout);
    return NVML_ERROR_DRIVER_NOT_LOADED;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return BANNER;
}
