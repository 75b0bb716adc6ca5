/* Checks of what CUDA will see under the present CUDA_VISIBLE_DEVICES. */
#include "doctor/diagnosis.h"
#include "model/select/cuda_visible.h"

#define SETTING "CUDA_VISIBLE_DEVICES"

static void explain_failure(Diagnosis *diagnosis, int code, const char *setting)
{
    static const struct {
        int code;
        const char *meaning, *cure;
    } known[] = {
        {34, "it is the toolkit's stub library",
         "Take the toolkit's 'stubs' folder off LD_LIBRARY_PATH"},
        {46, "the GPUs are busy or unavailable",
         "Wait for the process that has one in exclusive mode"},
        {CUDA_NO_DEVICE, "it sees no GPU", "Ask your scheduler or container runtime for a GPU"},
        {101, "a GPU is named twice", "Name each GPU once in " SETTING},
        {802, "the system is not ready",
         "Start the fabric manager: 'sudo systemctl start nvidia-fabricmanager'"},
        {803, "libcuda does not match the kernel module",
         "Reboot after an upgrade. In a container, take any 'compat' folder off the library path"},
        {804, "this GPU cannot use a forward-compatibility libcuda",
         "Remove the cuda-compat package, or upgrade the driver"},
        {999, "of an unknown error, as is common after a suspend",
         "Reload the module: 'sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm'"},
    };
    const char *meaning = "of an error";
    const char *cure = "Look the code up among CUDA's CUresult values, and see 'dmesg'";
    TABLE_EACH (row, known) {
        if (row->code == code) {
            meaning = row->meaning;
            cure = row->cure;
        }
    }
    if (code == CUDA_NO_DEVICE && setting)
        cure = "Unset " SETTING ", or set it to what 'warptop pick' prints";
    diagnosis_add(diagnosis, "cuda", VERDICT_PROBLEM, cure,
                  "CUDA cannot start, because %s (code %d)", meaning, code);
}

static CudaOrdinal match(Diagnosis *diagnosis, const Snapshot *snapshot, const CudaDevice *device)
{
    static const char *const prefixes[] = {"MIG-", "GPU-"};
    CudaOrdinal ordinal = {.name = value_text(diagnosis_text(diagnosis, device->name))};
    char uuid[64] = "";
    TABLE_EACH (prefix, prefixes) {
        text_format(uuid, sizeof uuid, "%s%s", *prefix, device->uuid);
        const Gpu *gpu = snapshot ? device_by_uuid(snapshot, span_of(uuid)).gpu : NULL;
        if (gpu) {
            ordinal.gpu = gpu->index;
            break;
        }
    }
    ordinal.uuid = device->uuid[0] ? value_text(diagnosis_text(diagnosis, uuid)) : (Value){0};
    return ordinal;
}

static void check_setting(Diagnosis *diagnosis, const Snapshot *snapshot, const char *setting)
{
    Devices devices = {0};
    Span bad = cuda_visible_resolve(snapshot, setting, &devices);
    if (setting && (bad.length || !devices.count))
        diagnosis_add(
            diagnosis, "visible", devices.count ? VERDICT_WARNING : VERDICT_PROBLEM,
            "Unset it, or name each GPU once, all by index or all by UUID, as 'warptop pick' does",
            SETTING "='%s' %s%s%.*s", setting, devices.count ? "is cut short" : "hides every GPU",
            bad.length ? ", because of the entry " : "", (int)bad.length,
            bad.length ? bad.start : "");
    else if (setting)
        diagnosis_add(diagnosis, "visible", VERDICT_OK, NULL, SETTING "='%s' selects %zu device%s",
                      setting, devices.count, text_plural(devices.count));

    bool reordered = false;
    for (size_t i = 0; i < MIN(devices.count, diagnosis->cuda_devices.count); i++) {
        Value seen = diagnosis->cuda_devices.items[i].gpu;
        reordered |= value_known(seen) && !value_same_number(seen, devices.items[i].gpu->index);
    }
    if (reordered)
        diagnosis_add(diagnosis, "order", VERDICT_WARNING,
                      "Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or name GPUs by UUID",
                      "CUDA numbers the GPUs differently from warptop and nvidia-smi");
    ARRAY_FREE(devices);
}

void diagnose_cuda(Diagnosis *diagnosis, const Snapshot *snapshot, double seconds)
{
    const char *setting = getenv(SETTING);
    CudaInventory inventory;
    cuda_inventory_take(&inventory, seconds);
    diagnosis->cuda_answered =
        inventory.outcome == CUDA_ANSWERED || inventory.code == CUDA_NO_DEVICE;
    diagnosis->cuda_is_stuck =
        inventory.outcome == CUDA_TIMED_OUT || inventory.outcome == CUDA_CRASHED;
    for (int i = 0; i < inventory.count; i++)
        ARRAY_ADD(diagnosis->cuda_devices, match(diagnosis, snapshot, &inventory.devices[i]));
    if (snapshot && snapshot->gpus.count)
        check_setting(diagnosis, snapshot, setting);

    if (inventory.outcome == CUDA_LIBRARY_MISSING)
        diagnosis_add(diagnosis, "cuda", VERDICT_PROBLEM,
                      "Install the driver's CUDA library. A container needs "
                      "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
                      "libcuda.so.1 was not found, so no CUDA program can run");
    else if (diagnosis->cuda_is_stuck)
        diagnosis_add(diagnosis, "cuda", VERDICT_PROBLEM,
                      "Look for Xid errors in 'dmesg'; if it is only slow, raise --timeout",
                      "CUDA %s while starting",
                      inventory.outcome == CUDA_CRASHED ? "crashed" : "did not answer in time");
    else if (!inventory.count)
        explain_failure(diagnosis, inventory.code ? inventory.code : CUDA_NO_DEVICE, setting);
    else
        diagnosis_add(diagnosis, "cuda", VERDICT_OK, NULL, "CUDA sees %d device%s", inventory.count,
                      text_plural((size_t)inventory.count));
}
