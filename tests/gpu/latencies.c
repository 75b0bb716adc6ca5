/* Times each driver call that warptop makes, on GPU 0, and prints CSV. It changes no setting. */
#include "base/clock.h"
#include "probe/nvml/driver.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    REPEATS = 21,
    CAPACITY = 256
};

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void print_row(const char *name, NvResult result, double seconds[REPEATS])
{
    qsort(seconds, REPEATS, sizeof *seconds, ascending);
    printf("%s,%d,%.1f,%.1f\n", name, result, seconds[REPEATS / 2] * 1e6,
           seconds[REPEATS - 1] * 1e6);
}

#define TIME(member, ...)                                                                          \
    for (int i = 0; i < REPEATS; i++) {                                                            \
        double began = clock_monotonic();                                                          \
        NvResult result = NV_CALL(api->member, __VA_ARGS__);                                       \
        seconds[i] = clock_monotonic() - began;                                                    \
        if (i == REPEATS - 1)                                                                      \
            print_row(#member, result, seconds);                                                   \
    }

static void time_calls(const Nvml *api, NvDevice gpu)
{
    static NvProcess processes[CAPACITY];
    static NvProcessSample samples[CAPACITY];
    double seconds[REPEATS];
    unsigned number;
    uint64_t wide;
    TIME(utilization, gpu, &(NvUtilization){0})
    TIME(memory_v2, gpu, &(NvMemoryV2){.version = NV_STRUCT_VERSION(NvMemoryV2, 2)})
    TIME(bar1, gpu, &(NvMemory){0})
    TIME(power, gpu, &number)
    TIME(power_limit, gpu, &number)
    TIME(energy, gpu, &wide)
    TIME(temperature, gpu, NV_SENSOR_GPU, &number)
    TIME(fan, gpu, &number)
    TIME(clock, gpu, NV_CLOCK_SM, &number)
    TIME(performance_state, gpu, &number)
    TIME(throttle_reasons, gpu, &wide)
    TIME(encoder, gpu, &number, &(unsigned){0})
    TIME(mig_mode, gpu, &number, &(unsigned){0})
    TIME(pcie_generation, gpu, &number)
    TIME(pcie_width, gpu, &number)
    TIME(pcie_throughput, gpu, NV_PCIE_RX, &number)
    TIME(ecc_errors, gpu, NV_ECC_UNCORRECTED, NV_ECC_VOLATILE, &wide)
    TIME(fields, gpu, 1, &(NvField){.id = NV_FIELD_NVLINK_RX_KIB, .scope = NV_ALL_LINKS})
    TIME(compute_processes, gpu, &(unsigned){CAPACITY}, processes)
    TIME(graphics_processes, gpu, &(unsigned){CAPACITY}, processes)
    TIME(mps_processes, gpu, &(unsigned){CAPACITY}, processes)
    TIME(process_samples, gpu, samples, &(unsigned){CAPACITY}, (uint64_t)((clock_unix() - 1) * 1e6))

    NvGpmSample sample;
    if (NV_CALL(api->gpm_sample_create, &sample) != NV_OK)
        return;
    TIME(gpm_sample, gpu, sample)
    (void)NV_CALL(api->gpm_sample_free, sample);
}

int main(void)
{
    static NvDriver driver;
    Error error = {0};
    NvDevice gpu;
    double began = clock_monotonic();
    if (!nv_driver_start(&driver, &error) ||
        NV_CALL(driver.api.device_by_index, 0, &gpu) != NV_OK) {
        fprintf(stderr, "cannot open GPU 0: %s\n", error.message);
        return 1;
    }
    double microseconds = (clock_monotonic() - began) * 1e6;
    printf("call,result,median_microseconds,max_microseconds\nstart,0,%.1f,%.1f\n", microseconds,
           microseconds);
    time_calls(&driver.api, gpu);
    return 0;
}
