/* A CUDA load of known shape, which needs the driver and no toolkit. It prints "running" once it
 * has that shape, and ends when its stdin closes or its time is up. */
#include "driver.h"

#include <getopt.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PERIOD 0.02 /* seconds; far shorter than the driver's own samples of 1/6 s */

enum {
    MIB = 1 << 20,
    PAGE_BYTES = 4096,
    BLOCK_THREADS = 128,
    SWEPT_BYTES = 16,  /* by each thread */
    AWAIT_BLOCKS = 16, /* a collective too leaves most SMs empty */
    ATTACH_GLOBAL = 1,
};

typedef struct {
    const char *kernel; /* all but spin work on the held memory */
    long duty_percent, held_mib, managed_mib;
    double seconds;
    bool watches_stdin, lists_devices, prints_kernels;
} Shape;

/* Prints the hexadecimal digits of each device's UUID, which for MIG is the instance's. */
static void list_devices(void)
{
    int count = 0;
    CUDA(cuDeviceGetCount, (int *), &count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        int device = 0;
        unsigned char uuid[16] = {0};
        CUDA(cuDeviceGet, (int *, int), &device, ordinal);
        if (driver_has("cuDeviceGetUuid_v2"))
            CUDA(cuDeviceGetUuid_v2, (unsigned char *, int), uuid, device);
        else
            CUDA(cuDeviceGetUuid, (unsigned char *, int), uuid, device);
        for (size_t i = 0; i < sizeof uuid; i++)
            printf("%02x", uuid[i]);
        putchar('\n');
    }
}

/* Returns the seconds until the kernel had ended. */
static double launch(void *module, const char *name, long blocks, uint64_t argument)
{
    void *function = NULL;
    CUDA(cuModuleGetFunction, (void **, void *, const char *), &function, module, name);
    double began = seconds_now();
    CUDA(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
         function, (int)blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, (void *[]){&argument}, NULL);
    CUDA(cuStreamSynchronize, (void *), NULL);
    return seconds_now() - began;
}

static bool runs(const Shape *shape, const char *kernel)
{
    return strcmp(shape->kernel, kernel) == 0;
}

/* Returns the held memory. */
static uint64_t allocate(const Shape *shape, void *module)
{
    uint64_t held = 0;
    if (shape->held_mib)
        CUDA(cuMemAlloc_v2, (uint64_t *, size_t), &held, (size_t)shape->held_mib * MIB);
    if (runs(shape, "await"))
        CUDA(cuMemsetD32_v2, (uint64_t, unsigned, size_t), held, 0, 1);
    if (shape->managed_mib) {
        uint64_t memory = 0;
        CUDA(cuMemAllocManaged, (uint64_t *, size_t, unsigned), &memory,
             (size_t)shape->managed_mib * MIB, ATTACH_GLOBAL);
        launch(module, "touch", shape->managed_mib * (MIB / PAGE_BYTES / BLOCK_THREADS), memory);
    }
    return held;
}

static double run_kernel(const Shape *shape, void *module, int sm_count, uint64_t held)
{
    if (runs(shape, "sweep"))
        return launch(module, "sweep", shape->held_mib * (MIB / SWEPT_BYTES / BLOCK_THREADS), held);
    if (runs(shape, "await"))
        return launch(module, "await", AWAIT_BLOCKS, held);
    double duty = (double)shape->duty_percent / 100;
    return launch(module, "spin", sm_count, (uint64_t)(duty * PERIOD * 1e9));
}

/* Each rest lasts until the kernels' share of all the time so far is the duty, so that late
 * wake-ups do not add up. */
static void work(const Shape *shape, void *module, int sm_count, uint64_t held)
{
    double duty = (double)shape->duty_percent / 100;
    double began = seconds_now();
    double busy = 0;
    struct pollfd input = {shape->watches_stdin ? 0 : -1, POLLIN};
    while (seconds_now() < began + shape->seconds) {
        if (duty > 0)
            busy += run_kernel(shape, module, sm_count, held);
        double rest = began + (duty > 0 ? busy / duty : shape->seconds) - seconds_now();
        rest = rest > 0 ? rest : 0;
        struct timespec wait = {(time_t)rest, (long)(rest * 1e9) % 1000000000};
        if (ppoll(&input, 1, &wait, NULL) > 0)
            return;
    }
}

static bool parse(Shape *shape, int argc, char **argv)
{
    static const struct option options[] = {
        {"duty", required_argument, NULL, 'd'},    {"kernel", required_argument, NULL, 'K'},
        {"hold", required_argument, NULL, 'h'},    {"managed", required_argument, NULL, 'm'},
        {"seconds", required_argument, NULL, 's'}, {"list", no_argument, NULL, 'l'},
        {"kernels", no_argument, NULL, 'k'},       {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *end = "";
        if (option == 'd')
            shape->duty_percent = strtol(optarg, &end, 10);
        else if (option == 'K')
            shape->kernel = optarg;
        else if (option == 'h')
            shape->held_mib = strtol(optarg, &end, 10);
        else if (option == 'm')
            shape->managed_mib = strtol(optarg, &end, 10);
        else if (option == 's')
            shape->seconds = strtod(optarg, &end);
        shape->watches_stdin &= option != 's';
        shape->lists_devices |= option == 'l';
        shape->prints_kernels |= option == 'k';
        if (option == '?' || *end)
            return false;
    }
    bool can_run = runs(shape, "spin") ||
                   (shape->held_mib > 0 && (runs(shape, "sweep") || runs(shape, "await")));
    return optind == argc && can_run && shape->duty_percent >= 0 && shape->duty_percent <= 100 &&
           shape->held_mib >= 0 && shape->managed_mib >= 0;
}

int main(int argc, char **argv)
{
    Shape shape = {.kernel = "spin", .seconds = 300, .watches_stdin = true};
    if (!parse(&shape, argc, argv)) {
        fputs("Usage: gpu_load [--duty PERCENT] [--hold MIB] [--managed MIB] [--seconds N]\n"
              "                [--kernel spin|sweep|await]\n"
              "       gpu_load --list | --kernels\n",
              stderr);
        return 2;
    }
    if (shape.prints_kernels)
        return fputs(driver_kernels, stdout) < 0;
    driver_start();
    if (shape.lists_devices) {
        list_devices();
        return 0;
    }

    int sm_count = 0;
    void *module = driver_load_kernels(0, &sm_count);
    uint64_t held = allocate(&shape, module);
    puts("running");
    fflush(stdout);
    work(&shape, module, sm_count, held);
    return 0;
}
