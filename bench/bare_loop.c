/* The least that a status command can do: five driver reads per GPU and two /proc files per
 * process. It stands in for nvidia-smi, which needs entry points that are not documented. */
#include <fcntl.h>
#include <nvml.h>
#include <stdio.h>
#include <unistd.h>

static long read_proc(unsigned pid, const char *file)
{
    char text[4096];
    snprintf(text, sizeof text, "/proc/%u/%s", pid, file);
    int fd = open(text, O_RDONLY);
    long length = read(fd, text, sizeof text);
    close(fd);
    return length;
}

static void print_gpu(nvmlDevice_t device)
{
    nvmlUtilization_t rates = {0};
    nvmlMemory_t memory = {0};
    nvmlProcessInfo_t processes[128];
    unsigned celsius = 0;
    unsigned milliwatts = 0;
    unsigned count = sizeof processes / sizeof *processes;
    nvmlDeviceGetUtilizationRates(device, &rates);
    nvmlDeviceGetMemoryInfo(device, &memory);
    nvmlDeviceGetTemperature(device, NVML_TEMPERATURE_GPU, &celsius);
    nvmlDeviceGetPowerUsage(device, &milliwatts);
    if (nvmlDeviceGetComputeRunningProcesses(device, &count, processes) != NVML_SUCCESS)
        count = 0;
    printf("%u %llu %u %u\n", rates.gpu, memory.used, celsius, milliwatts);
    for (unsigned i = 0; i < count; i++)
        printf("%ld %ld\n", read_proc(processes[i].pid, "stat"),
               read_proc(processes[i].pid, "cmdline"));
}

int main(void)
{
    unsigned count = 0;
    if (nvmlInit() != NVML_SUCCESS || nvmlDeviceGetCount(&count) != NVML_SUCCESS)
        return 1;
    for (unsigned index = 0; index < count; index++) {
        nvmlDevice_t device;
        if (nvmlDeviceGetHandleByIndex(index, &device) == NVML_SUCCESS)
            print_gpu(device);
    }
    return 0;
}
