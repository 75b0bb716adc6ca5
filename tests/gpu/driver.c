#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    ATTRIBUTE_SM_COUNT = 16
};

/* The driver compiles these for whatever GPU there is. `spin` goes by the time of day, which a
 * change of clocks does not affect. `touch` writes to one page a thread, which moves it to the GPU.
 * `sweep` writes all of its memory. `await` polls a flag, as a collective does whose peer never
 * comes; it gives up after a second, before the watchdog of a GPU with a display would end it. */
const char driver_kernels[] = ".version 6.0\n"
                              ".target sm_50\n"
                              ".address_size 64\n"
                              ".visible .entry spin(.param .u64 nanoseconds) {\n"
                              "  .reg .u64 %end, %now;\n"
                              "  .reg .pred %early;\n"
                              "  ld.param.u64 %end, [nanoseconds];\n"
                              "  mov.u64 %now, %globaltimer;\n"
                              "  add.u64 %end, %end, %now;\n"
                              "again:\n"
                              "  mov.u64 %now, %globaltimer;\n"
                              "  setp.lt.u64 %early, %now, %end;\n"
                              "  @%early bra again;\n"
                              "  ret;\n"
                              "}\n"
                              ".visible .entry touch(.param .u64 memory) {\n"
                              "  .reg .u32 %block, %threads, %page;\n"
                              "  .reg .u64 %place;\n"
                              "  ld.param.u64 %place, [memory];\n"
                              "  mov.u32 %block, %ctaid.x;\n"
                              "  mov.u32 %threads, %ntid.x;\n"
                              "  mov.u32 %page, %tid.x;\n"
                              "  mad.lo.u32 %page, %block, %threads, %page;\n"
                              "  mad.wide.u32 %place, %page, 4096, %place;\n"
                              "  st.u32 [%place], %page;\n"
                              "  ret;\n"
                              "}\n"
                              ".visible .entry sweep(.param .u64 memory) {\n"
                              "  .reg .u32 %block, %threads, %index;\n"
                              "  .reg .u64 %place;\n"
                              "  ld.param.u64 %place, [memory];\n"
                              "  mov.u32 %block, %ctaid.x;\n"
                              "  mov.u32 %threads, %ntid.x;\n"
                              "  mov.u32 %index, %tid.x;\n"
                              "  mad.lo.u32 %index, %block, %threads, %index;\n"
                              "  mad.wide.u32 %place, %index, 16, %place;\n"
                              "  st.v2.u64 [%place], {%place, %place};\n"
                              "  ret;\n"
                              "}\n"
                              ".visible .entry await(.param .u64 memory) {\n"
                              "  .reg .u32 %flag;\n"
                              "  .reg .u64 %place, %end, %now;\n"
                              "  .reg .pred %waits;\n"
                              "  ld.param.u64 %place, [memory];\n"
                              "  mov.u64 %now, %globaltimer;\n"
                              "  add.u64 %end, %now, 1000000000;\n"
                              "again:\n"
                              "  ld.volatile.u32 %flag, [%place];\n"
                              "  mov.u64 %now, %globaltimer;\n"
                              "  setp.lt.u64 %waits, %now, %end;\n"
                              "  setp.eq.and.u32 %waits, %flag, 0, %waits;\n"
                              "  @%waits bra again;\n"
                              "  ret;\n"
                              "}\n";

static void *library;

bool driver_has(const char *name)
{
    return library && dlsym(library, name);
}

void *driver_find(const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    if (!address) {
        fprintf(stderr, "libcuda.so.1 or its %s is missing\n", name);
        exit(1);
    }
    return address;
}

void driver_check(const char *name, int result)
{
    if (result) {
        fprintf(stderr, "%s failed with code %d\n", name, result);
        exit(1);
    }
}

void driver_start(void)
{
    library = dlopen("libcuda.so.1", RTLD_NOW);
    CUDA(cuInit, (unsigned), 0);
}

void *driver_load_kernels(int ordinal, int *sm_count)
{
    int device = 0;
    void *context = NULL;
    void *module = NULL;
    CUDA(cuDeviceGet, (int *, int), &device, ordinal);
    CUDA(cuDeviceGetAttribute, (int *, int, int), sm_count, ATTRIBUTE_SM_COUNT, device);
    CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CUDA(cuCtxSetCurrent, (void *), context);
    CUDA(cuModuleLoadData, (void **, const void *), &module, driver_kernels);
    return module;
}

double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
