/* A small CUDA load that needs no toolkit: it holds 256 MiB on CUDA's first device and keeps one
 * kernel running there, until its stdin closes or a minute has passed. */
#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    HELD_BYTES = 256 << 20,
    LONGEST_SECONDS = 60
};

/* Spins for 20 million cycles, about 10 ms. The driver compiles it for whatever GPU there is. */
static const char kernel[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry spin() {\n"
                             "  .reg .u64 %start, %now;\n"
                             "  .reg .pred %early;\n"
                             "  mov.u64 %start, %clock64;\n"
                             "again:\n"
                             "  mov.u64 %now, %clock64;\n"
                             "  sub.u64 %now, %now, %start;\n"
                             "  setp.lt.u64 %early, %now, 20000000;\n"
                             "  @%early bra again;\n"
                             "  ret;\n"
                             "}\n";

static void *library;

static void *find(const char *name)
{
    void *address = library ? dlsym(library, name) : NULL;
    if (!address) {
        fprintf(stderr, "libcuda.so.1 or its %s is missing\n", name);
        exit(1);
    }
    return address;
}

static void check(const char *name, int result)
{
    if (result) {
        fprintf(stderr, "%s failed with code %d\n", name, result);
        exit(1);
    }
}

#define CUDA(name, parameters, ...) check(#name, ((int(*) parameters)find(#name))(__VA_ARGS__))

int main(void)
{
    library = dlopen("libcuda.so.1", RTLD_NOW);
    int device = 0;
    void *context = NULL;
    void *module = NULL;
    void *function = NULL;
    unsigned long long memory = 0;
    CUDA(cuInit, (unsigned), 0);
    CUDA(cuDeviceGet, (int *, int), &device, 0);
    CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CUDA(cuCtxSetCurrent, (void *), context);
    CUDA(cuMemAlloc_v2, (unsigned long long *, size_t), &memory, HELD_BYTES);
    CUDA(cuModuleLoadData, (void **, const void *), &module, kernel);
    CUDA(cuModuleGetFunction, (void **, void *, const char *), &function, module, "spin");
    puts("running");
    fflush(stdout);

    time_t end = time(NULL) + LONGEST_SECONDS;
    while (time(NULL) < end && poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0) {
        CUDA(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
             function, 256, 1, 1, 128, 1, 1, 0, NULL, NULL, NULL);
        CUDA(cuStreamSynchronize, (void *), NULL);
    }
    return 0;
}
