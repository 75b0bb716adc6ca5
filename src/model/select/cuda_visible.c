#include "model/select/cuda_visible.h"

/* The spelling from before driver 470: MIG-GPU-<uuid>/<gpu instance>/<compute instance>. */
static Device device_by_mig_path(const Snapshot *snapshot, Span entry)
{
    char path[128];
    text_copy_span(path, sizeof path, entry);
    const char *cursor = path + strlen("MIG-");
    Span parts[3];
    TABLE_EACH (part, parts)
        text_next_token(&cursor, "/", part);

    const Gpu *gpu = device_by_uuid(snapshot, parts[0]).gpu;
    int gpu_instance;
    int compute_instance;
    if (!gpu || !parse_index(parts[1], &gpu_instance) || !parse_index(parts[2], &compute_instance))
        return (Device){0};
    ARRAY_EACH (mig, snapshot->migs)
        if (value_same_number(mig->gpu, gpu->index) &&
            value_int(mig->gpu_instance) == gpu_instance &&
            value_int(mig->compute_instance) == compute_instance)
            return (Device){gpu, mig};
    return (Device){0};
}

/* CUDA counts only the GPUs that it may open. */
static bool is_counted(const Gpu *gpu)
{
    return gpu_vendor(gpu) == VENDOR_NVIDIA && value_int(gpu->state) != GPU_DENIED;
}

/* It reads "1x" as 1. */
static Device device_by_ordinal(const Snapshot *snapshot, Span entry)
{
    int ordinal;
    if (parse_index((Span){entry.start, strspn(entry.start, "0123456789")}, &ordinal))
        ARRAY_EACH (gpu, snapshot->gpus)
            if (is_counted(gpu) && ordinal-- == 0)
                return (Device){gpu, NULL};
    return (Device){0};
}

static bool is_uuid(Span entry)
{
    return span_starts_with(entry, "GPU-") || span_starts_with(entry, "MIG-");
}

static Device device_named(const Snapshot *snapshot, Span entry)
{
    if (span_starts_with(entry, "MIG-GPU-"))
        return device_by_mig_path(snapshot, entry);
    return is_uuid(entry) ? device_by_uuid(snapshot, entry) : device_by_ordinal(snapshot, entry);
}

Span cuda_visible_resolve(const Snapshot *snapshot, const char *setting, Devices *devices)
{
    devices->count = 0;
    if (!setting) {
        ARRAY_EACH (gpu, snapshot->gpus)
            if (is_counted(gpu))
                ARRAY_ADD(*devices, (Device){gpu, NULL});
        return (Span){0};
    }

    bool by_uuid = is_uuid(span_of(setting + strspn(setting, " ")));
    while (*setting) {
        Span entry = device_list_next(&setting);
        Device device = is_uuid(entry) == by_uuid ? device_named(snapshot, entry) : (Device){0};
        if (!device.gpu || gpu_vendor(device.gpu) != VENDOR_NVIDIA)
            return entry.length ? entry : span_of(",");
        if (devices_have(devices, device)) {
            devices->count = 0; /* CUDA rejects the whole list */
            return entry;
        }
        ARRAY_ADD(*devices, device);
    }
    return (Span){0};
}

bool cuda_indices_agree(const Snapshot *snapshot, const char *device_order)
{
    if (device_order && text_equal(device_order, "PCI_BUS_ID"))
        return true;
    const Gpu *first = NULL;
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (!value_known(gpu->name) || gpu_vendor(gpu) != VENDOR_NVIDIA)
            continue;
        if (first && !value_same_text(gpu->name, first->name))
            return false;
        first = gpu;
    }
    return true;
}
