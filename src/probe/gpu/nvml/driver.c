#include "probe/gpu/nvml/driver.h"

#include "probe/gpu/nvml/result.h"

#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LIBRARY "libnvidia-ml.so.1"

/* Tried after LD_LIBRARY_PATH when the loader's own choice does not work: WSL, GKE, distributions.
 */
#define USUAL_FOLDERS                                                                              \
    "/usr/lib/wsl/lib:/usr/local/nvidia/lib64:/usr/lib/x86_64-linux-gnu:"                          \
    "/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"

enum {
    MOST_GPUS = 256,
    MOST_LIBRARIES = 16
};

#define SYMBOL(member, ...)                                                                        \
    {                                                                                              \
        offsetof(Nvml, member),                                                                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const struct {
    size_t offset;
    const char *names[3]; /* the first that exists is used */
} symbols[] = {
    SYMBOL(init, "nvmlInit_v2", "nvmlInit"),
    SYMBOL(error_text, "nvmlErrorString"),
    SYMBOL(driver_version, "nvmlSystemGetDriverVersion"),
    SYMBOL(library_version, "nvmlSystemGetNVMLVersion"),
    SYMBOL(cuda_version, "nvmlSystemGetCudaDriverVersion", "nvmlSystemGetCudaDriverVersion_v2"),
    SYMBOL(device_count, "nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"),
    SYMBOL(device_by_index, "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"),
    SYMBOL(uuid, "nvmlDeviceGetUUID"),
    SYMBOL(name, "nvmlDeviceGetName"),
    SYMBOL(pci, "nvmlDeviceGetPciInfo_v3"),
    SYMBOL(minor_number, "nvmlDeviceGetMinorNumber"),
    SYMBOL(utilization, "nvmlDeviceGetUtilizationRates"),
    SYMBOL(memory, "nvmlDeviceGetMemoryInfo"),
    SYMBOL(memory_v2, "nvmlDeviceGetMemoryInfo_v2"),
    SYMBOL(bar1, "nvmlDeviceGetBAR1MemoryInfo"),
    SYMBOL(temperature, "nvmlDeviceGetTemperature"),
    SYMBOL(temperature_v, "nvmlDeviceGetTemperatureV"),
    SYMBOL(temperature_threshold, "nvmlDeviceGetTemperatureThreshold"),
    SYMBOL(ecc_errors, "nvmlDeviceGetTotalEccErrors"),
    SYMBOL(fields, "nvmlDeviceGetFieldValues"),
    SYMBOL(power, "nvmlDeviceGetPowerUsage"),
    SYMBOL(power_limit, "nvmlDeviceGetEnforcedPowerLimit", "nvmlDeviceGetPowerManagementLimit"),
    SYMBOL(energy, "nvmlDeviceGetTotalEnergyConsumption"),
    SYMBOL(fan, "nvmlDeviceGetFanSpeed"),
    SYMBOL(performance_state, "nvmlDeviceGetPerformanceState"),
    SYMBOL(persistence_mode, "nvmlDeviceGetPersistenceMode"),
    SYMBOL(compute_mode, "nvmlDeviceGetComputeMode"),
    SYMBOL(clock, "nvmlDeviceGetClockInfo"),
    SYMBOL(clock_max, "nvmlDeviceGetMaxClockInfo"),
    SYMBOL(throttle_reasons, "nvmlDeviceGetCurrentClocksEventReasons",
           "nvmlDeviceGetCurrentClocksThrottleReasons"),
    SYMBOL(encoder, "nvmlDeviceGetEncoderUtilization"),
    SYMBOL(decoder, "nvmlDeviceGetDecoderUtilization"),
    SYMBOL(pcie_generation, "nvmlDeviceGetCurrPcieLinkGeneration"),
    SYMBOL(pcie_generation_max, "nvmlDeviceGetMaxPcieLinkGeneration"),
    SYMBOL(pcie_width, "nvmlDeviceGetCurrPcieLinkWidth"),
    SYMBOL(pcie_width_max, "nvmlDeviceGetMaxPcieLinkWidth"),
    SYMBOL(pcie_throughput, "nvmlDeviceGetPcieThroughput"),
    SYMBOL(remapped_rows, "nvmlDeviceGetRemappedRows"),
    SYMBOL(retirement_pending, "nvmlDeviceGetRetiredPagesPendingStatus"),
    SYMBOL(repair_status, "nvmlDeviceGetRepairStatus"),
    SYMBOL(unrepairable, "nvmlDeviceGetUnrepairableMemoryFlag_v1"),
    SYMBOL(sram_status, "nvmlDeviceGetSramEccErrorStatus"),
    SYMBOL(pci_extended, "nvmlDeviceGetPciInfoExt"),
    SYMBOL(attributes, "nvmlDeviceGetAttributes_v2"),
    SYMBOL(compute_capability, "nvmlDeviceGetCudaComputeCapability"),
    SYMBOL(encoder_stats, "nvmlDeviceGetEncoderStats"),
    SYMBOL(protected_memory, "nvmlDeviceGetConfComputeProtectedMemoryUsage"),
    SYMBOL(temperature_margin, "nvmlDeviceGetMarginTemperature"),
    SYMBOL(violation, "nvmlDeviceGetViolationStatus"),
    SYMBOL(errors_at, "nvmlDeviceGetMemoryErrorCounter"),
    SYMBOL(samples, "nvmlDeviceGetSamples"),
    SYMBOL(serial, "nvmlDeviceGetSerial"),
    SYMBOL(vbios_version, "nvmlDeviceGetVbiosVersion"),
    SYMBOL(pcie_replays, "nvmlDeviceGetPcieReplayCounter"),
    SYMBOL(pcie_generation_gpu_max, "nvmlDeviceGetGpuMaxPcieLinkGeneration"),
    SYMBOL(power_limit_requested, "nvmlDeviceGetPowerManagementLimit"),
    SYMBOL(power_limit_default, "nvmlDeviceGetPowerManagementDefaultLimit"),
    SYMBOL(power_limit_range, "nvmlDeviceGetPowerManagementLimitConstraints"),
    SYMBOL(power_management, "nvmlDeviceGetPowerManagementMode"),
    SYMBOL(display_attached, "nvmlDeviceGetDisplayMode"),
    SYMBOL(display_active, "nvmlDeviceGetDisplayActive"),
    SYMBOL(accounting_mode, "nvmlDeviceGetAccountingMode"),
    SYMBOL(accounting_capacity, "nvmlDeviceGetAccountingBufferSize"),
    SYMBOL(boost_clock_max, "nvmlDeviceGetMaxCustomerBoostClock"),
    SYMBOL(application_clock, "nvmlDeviceGetApplicationsClock"),
    SYMBOL(application_clock_default, "nvmlDeviceGetDefaultApplicationsClock"),
    SYMBOL(ecc_mode, "nvmlDeviceGetEccMode"),
    SYMBOL(jpeg, "nvmlDeviceGetJpgUtilization"),
    SYMBOL(optical_flow, "nvmlDeviceGetOfaUtilization"),
    SYMBOL(throttle_reasons_supported, "nvmlDeviceGetSupportedClocksEventReasons",
           "nvmlDeviceGetSupportedClocksThrottleReasons"),
    SYMBOL(compute_processes, "nvmlDeviceGetComputeRunningProcesses_v2"),
    SYMBOL(graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v2"),
    SYMBOL(mps_processes, "nvmlDeviceGetMPSComputeRunningProcesses_v2"),
    SYMBOL(compute_processes_v3, "nvmlDeviceGetComputeRunningProcesses_v3"),
    SYMBOL(graphics_processes_v3, "nvmlDeviceGetGraphicsRunningProcesses_v3"),
    SYMBOL(mps_processes_v3, "nvmlDeviceGetMPSComputeRunningProcesses_v3"),
    SYMBOL(compute_processes_v1, "nvmlDeviceGetComputeRunningProcesses"),
    SYMBOL(graphics_processes_v1, "nvmlDeviceGetGraphicsRunningProcesses"),
    SYMBOL(process_samples, "nvmlDeviceGetProcessUtilization"),
    SYMBOL(mig_mode, "nvmlDeviceGetMigMode"),
    SYMBOL(mig_slot_count, "nvmlDeviceGetMaxMigDeviceCount"),
    SYMBOL(mig_by_slot, "nvmlDeviceGetMigDeviceHandleByIndex"),
    SYMBOL(gpu_instance, "nvmlDeviceGetGpuInstanceId"),
    SYMBOL(compute_instance, "nvmlDeviceGetComputeInstanceId"),
    SYMBOL(event_set_create, "nvmlEventSetCreate"),
    SYMBOL(event_register, "nvmlDeviceRegisterEvents"),
    SYMBOL(event_wait, "nvmlEventSetWait_v2", "nvmlEventSetWait"),
    SYMBOL(gpm_support, "nvmlGpmQueryDeviceSupport"),
    SYMBOL(gpm_sample_create, "nvmlGpmSampleAlloc"),
    SYMBOL(gpm_sample_free, "nvmlGpmSampleFree"),
    SYMBOL(gpm_sample, "nvmlGpmSampleGet"),
    SYMBOL(gpm_mig_sample, "nvmlGpmMigSampleGet"),
    SYMBOL(gpm_metrics, "nvmlGpmMetricsGet"),
};
_Static_assert(COUNT_OF(symbols) == offsetof(Nvml, process_v3_size) / sizeof(void *),
               "every function has a symbol");

/* The state of the hunt for a library that works. */
typedef struct {
    NvDriver *driver;
    Error *error;
    int error_weight; /* of the most telling failure so far, which `error` holds */
    struct stat tried[MOST_LIBRARIES];
    size_t tried_count;
} Search;

static void bind_symbols(Nvml *api, void *library)
{
    TABLE_EACH (symbol, symbols) {
        void *address = NULL;
        for (const char *const *name = symbol->names; *name && !address; name++)
            address = dlsym(library, *name);
        memcpy((char *)api + symbol->offset, &address, sizeof address);
    }
}

static const char *explain(NvResult result)
{
    switch (result) {
    case NV_DRIVER_MISMATCH:
        return "driver/library version mismatch: the NVIDIA library differs from the loaded kernel "
               "module, as happens after an upgrade. Reboot, or reload the nvidia modules";
    case NV_DRIVER_NOT_LOADED:
        return "the NVIDIA driver is not loaded. Try 'sudo modprobe nvidia'; in a container, "
               "start it with '--gpus all'";
    case NV_NO_PERMISSION:
        return "no permission to use the NVIDIA driver. You need read and write access to "
               "/dev/nvidia*, often through the 'video' group";
    case NV_BLOCKED_BY_OS:
        return "a device cgroup blocks access to the GPUs. Ask your scheduler or container "
               "runtime for a GPU";
    case NV_NO_GPU:
        return "the NVIDIA driver found no GPU. In a job or container, ask for one "
               "('--gres=gpu:1', '--gpus all')";
    case NV_NO_FUNCTION:
        return "this library is not NVIDIA's NVML driver library";
    default:
        return "the NVIDIA driver failed to start. See 'dmesg'; a container that has lost its "
               "devices must be restarted";
    }
}

/* Gives ", release 535.309.01", or nothing. NVML writes CUDA's major version before its own. */
static void describe_release(const Nvml *api, char text[NV_TEXT_SIZE])
{
    char version[NV_TEXT_SIZE] = "";
    NvResult result = NV_CALL(api->library_version, version, sizeof version - 1);
    const char *release = result == NV_OK ? text_after(version, ".") : NULL;
    if (release)
        text_format(text, NV_TEXT_SIZE, ", release %s", release);
}

static void note_failure(Search *search, const char *path, NvResult result)
{
    /* The toolkit's stub answers "not loaded" too, but with a whole paragraph. */
    const Nvml *api = &search->driver->api;
    const char *text = api->error_text ? api->error_text(result) : NULL;
    bool stub = result == NV_DRIVER_NOT_LOADED && text && strchr(text, '\n');

    int weight = stub ? 1 : result == NV_DRIVER_NOT_LOADED ? 2 : 3;
    if (weight <= search->error_weight)
        return;
    search->error_weight = weight;
    text_copy(search->driver->path, sizeof search->driver->path, path);
    char release[NV_TEXT_SIZE] = "";
    if (result == NV_DRIVER_MISMATCH)
        describe_release(api, release);
    error_set(search->error, ERROR_NO_GPU, "%s (NVML code %d from %s%s)",
              stub ? "only the CUDA toolkit's stub library was found, not a driver. Take its "
                     "'stubs' folder off LD_LIBRARY_PATH, or install the NVIDIA driver"
                   : explain(result),
              result, path, release);
}

static bool is_new_file(Search *search, const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || search->tried_count == MOST_LIBRARIES)
        return false;
    for (size_t i = 0; i < search->tried_count; i++)
        if (search->tried[i].st_dev == file.st_dev && search->tried[i].st_ino == file.st_ino)
            return false;
    search->tried[search->tried_count++] = file;
    return true;
}

/* A library that fails stays loaded: it may have started threads that run its code. */
static bool try_library(Search *search, const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *loaded;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0 ||
        !is_new_file(search, loaded->l_name))
        return false;

    NvDriver *driver = search->driver;
    bind_symbols(&driver->api, library);
    NvResult result = driver->api.init ? driver->api.init() : NV_NO_FUNCTION;
    if (result == NV_OK)
        text_copy(driver->path, sizeof driver->path, loaded->l_name);
    else
        note_failure(search, loaded->l_name, result);
    return result == NV_OK;
}

static bool try_folders(Search *search, const char *folders)
{
    Span folder;
    while (folders && text_next_token(&folders, ":", &folder)) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%.*s/" LIBRARY, (int)folder.length, folder.start);
        if (try_library(search, path))
            return true;
    }
    return false;
}

static bool load(NvDriver *driver, Error *error)
{
    Search search = {.driver = driver, .error = error};
    const char *chosen = getenv("WARPTOP_NVML");
    if (chosen && *chosen) {
        if (try_library(&search, chosen))
            return true;
        if (!search.error_weight) {
            const char *cause = dlerror();
            error_set(error, ERROR_NO_GPU,
                      "cannot load the driver library that WARPTOP_NVML names: %s",
                      cause ? cause : chosen);
        }
        return false;
    }

    error_set(error, ERROR_NO_GPU,
              "no NVIDIA driver: " LIBRARY " was not found. Install the driver; in a container, "
              "start it with '--gpus all'; or set WARPTOP_NVML to the library's path");
    return try_library(&search, LIBRARY) || try_folders(&search, getenv("LD_LIBRARY_PATH")) ||
           try_folders(&search, USUAL_FOLDERS);
}

bool nv_driver_start(NvDriver *driver, Error *error)
{
    if (!load(driver, error))
        return false;

    const Nvml *api = &driver->api;
    NvResult counted = NV_CALL(api->device_count, &driver->gpu_count);
    if (counted == NV_OK && (driver->gpu_count == 0 || driver->gpu_count > MOST_GPUS))
        counted = driver->gpu_count ? NV_UNKNOWN : NV_NO_GPU;
    if (counted != NV_OK)
        return error_set(error, ERROR_NO_GPU, "%s (NVML code %d)", explain(counted), counted);

    nv_checked_word(NV_CALL(api->driver_version, driver->version, sizeof driver->version - 1),
                    driver->version);
    bool has_wide_entries =
        strverscmp(driver->version, "535") > 0 && strverscmp(driver->version, "535.98") < 0;
    driver->api.process_v3_size = has_wide_entries ? sizeof(NvWideProcess) : sizeof(NvProcess);

    int cuda = 0;
    if (NV_CALL(api->cuda_version, &cuda) == NV_OK && cuda > 0)
        text_format(driver->cuda_version, sizeof driver->cuda_version, "%d.%d", cuda / 1000,
                    cuda % 1000 / 10);
    return true;
}
