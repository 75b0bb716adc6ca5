#include "model/select/visible.h"

#include "model/select/cuda_visible.h"

#define IN(member) offsetof(Visibility, member)

static const struct {
    const char *name;
    size_t offset;
} variables[] = {
    {"CUDA_VISIBLE_DEVICES", IN(cuda)},
    {"ROCR_VISIBLE_DEVICES", IN(rocr)},
    {"HIP_VISIBLE_DEVICES", IN(hip)},
    {"ZE_AFFINITY_MASK", IN(ze_mask)},
    {"ZE_FLAT_DEVICE_HIERARCHY", IN(ze_hierarchy)},
};

Visibility visibility_read(char *(*lookup)(const char *name))
{
    Visibility visibility;
    TABLE_EACH (variable, variables)
        *(const char **)((char *)&visibility + variable->offset) = lookup(variable->name);
    return visibility;
}

Visibility visibility_of(const Process *process)
{
    return (Visibility){
        .cuda = value_text_or(process->visible_devices, NULL),
        .rocr = value_text_or(process->rocr_visible_devices, NULL),
        .hip = value_text_or(process->hip_visible_devices, NULL),
        .ze_mask = value_text_or(process->ze_affinity_mask, NULL),
    };
}

bool visibility_is_set(const Visibility *visibility)
{
    return visibility->cuda || visibility->rocr || visibility->hip || visibility->ze_mask;
}

void visibility_describe(Buffer *out, const Visibility *visibility)
{
    size_t before = out->length;
    TABLE_EACH (variable, variables) {
        const char *value = *(const char *const *)((const char *)visibility + variable->offset);
        if (value)
            buffer_printf(out, "%s%s='%s'", out->length > before ? " with " : "", variable->name,
                          value);
    }
}

static int rocm_index_of(const Device *device)
{
    return value_int(device->mig ? device->mig->rocm_index : device->gpu->rocm_index);
}

static int in_rocm_order(const void *a, const void *b)
{
    return COMPARE(rocm_index_of(a), rocm_index_of(b));
}

static void list_rocm_devices(const Snapshot *snapshot, Devices *devices)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        size_t before = devices->count;
        ARRAY_EACH (mig, snapshot->migs)
            if (value_same_number(mig->gpu, gpu->index) && value_known(mig->rocm_index))
                ARRAY_ADD(*devices, (Device){gpu, mig});
        if (devices->count == before && value_known(gpu->rocm_index))
            ARRAY_ADD(*devices, (Device){gpu});
    }
    ARRAY_SORT(*devices, in_rocm_order);
}

/* By ROCm's own number where `is_first_filter`, and otherwise by the place among those left. */
static const Device *find_rocm_device(const Snapshot *snapshot, const Devices *among, Span entry,
                                      bool is_first_filter)
{
    int number = -1;
    const Gpu *named = span_starts_with(entry, "GPU-") ? device_by_uuid(snapshot, entry).gpu : NULL;
    parse_index(entry, &number);
    ARRAY_EACH (device, *among)
        if (device->gpu == named ||
            number == (is_first_filter ? rocm_index_of(device) : (int)(device - among->items)))
            return device;
    return NULL;
}

/* A list ends at its first bad or repeated entry. */
static Span narrow(const Snapshot *snapshot, Devices *devices, const char *list,
                   bool is_first_filter)
{
    Devices kept = {0};
    Span bad = {0};
    while (*list && !bad.length) {
        Span entry = device_list_next(&list);
        const Device *device = find_rocm_device(snapshot, devices, entry, is_first_filter);
        if (device && !devices_have(&kept, *device))
            ARRAY_ADD(kept, *device);
        else
            bad = entry.length ? entry : span_of(",");
    }
    ARRAY_FREE(*devices);
    *devices = kept;
    return bad;
}

static bool is_given(const char *value)
{
    return value && *value;
}

Span visible_add_amd(const Snapshot *snapshot, const Visibility *visibility, Devices *devices)
{
    Devices left = {0};
    list_rocm_devices(snapshot, &left);
    const char *for_hip = visibility->hip ? visibility->hip : visibility->cuda;
    Span bad = visibility->rocr ? narrow(snapshot, &left, visibility->rocr, true) : (Span){0};
    Span bad_for_hip = for_hip ? narrow(snapshot, &left, for_hip, false) : (Span){0};
    ARRAY_EACH (device, left)
        ARRAY_ADD(*devices, *device);
    ARRAY_FREE(left);

    /* Those that ROCm cannot use are there for other programs, which no variable restricts. */
    ARRAY_EACH (gpu, snapshot->gpus)
        if (!visibility->rocr && !for_hip && gpu_vendor(gpu) == VENDOR_AMD &&
            !value_known(gpu->rocm_index) && gpu->rocm_index.status != VALUE_DENIED)
            ARRAY_ADD(*devices, (Device){gpu});
    return bad.length ? bad : bad_for_hip;
}

/* How many of Level Zero's numbers a GPU takes. */
static int numbers_taken(const Gpu *gpu, bool by_tile)
{
    return gpu_vendor(gpu) != VENDOR_INTEL ? 0 : by_tile ? MAX(value_int(gpu->tile_count), 1) : 1;
}

static bool counts_tiles(const Visibility *visibility)
{
    return !(visibility->ze_hierarchy && text_equal(visibility->ze_hierarchy, "COMPOSITE"));
}

/* An entry is a number, or a card's and a tile's with a dot between them. */
static const Gpu *find_intel_gpu(const Snapshot *snapshot, const Visibility *visibility, Span entry)
{
    const char *dot = memchr(entry.start, '.', entry.length);
    int number;
    if (!parse_index((Span){entry.start, dot ? (size_t)(dot - entry.start) : entry.length},
                     &number))
        return NULL;
    ARRAY_EACH (gpu, snapshot->gpus)
        if ((number -= numbers_taken(gpu, !dot && counts_tiles(visibility))) < 0)
            return gpu;
    return NULL;
}

/* Level Zero passes over a bad entry, and takes an empty mask for none. */
Span visible_add_intel(const Snapshot *snapshot, const Visibility *visibility, Devices *devices)
{
    const char *mask = visibility->ze_mask;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (!is_given(mask) && gpu_vendor(gpu) == VENDOR_INTEL)
            ARRAY_ADD(*devices, (Device){gpu});
    Span bad = {0};
    while (is_given(mask)) {
        Span entry = device_list_next(&mask);
        const Gpu *gpu = find_intel_gpu(snapshot, visibility, entry);
        if (gpu && !devices_include(devices, gpu->index))
            ARRAY_ADD(*devices, (Device){gpu});
        bad = gpu || bad.length ? bad : entry;
    }
    return bad;
}

void visible_resolve(const Snapshot *snapshot, const Visibility *visibility, Devices *devices)
{
    Vendors present = snapshot_vendors(snapshot);
    Visibility for_amd = *visibility;
    for_amd.cuda = present & VENDORS_NVIDIA ? NULL : visibility->cuda;
    Vendors named = (visibility->cuda ? VENDORS_NVIDIA : 0) |
                    (for_amd.cuda || for_amd.rocr || for_amd.hip ? 1U << VENDOR_AMD : 0) |
                    (is_given(visibility->ze_mask) ? 1U << VENDOR_INTEL : 0);

    cuda_visible_resolve(snapshot, visibility->cuda, devices);
    visible_add_amd(snapshot, &for_amd, devices);
    visible_add_intel(snapshot, visibility, devices);
    if (named & present)
        ARRAY_KEEP(device, *devices, vendors_include(named, gpu_vendor(device->gpu)));
}

static void add_intel_entry(Buffer *out, const GpuList *all, const Gpu *gpu, bool by_tile)
{
    int first = 0;
    ARRAY_EACH (other, *all)
        first +=
            value_int(other->index) < value_int(gpu->index) ? numbers_taken(other, by_tile) : 0;
    for (int i = 0; i < numbers_taken(gpu, by_tile); i++)
        buffer_printf(out, "%s%d", i ? "," : "", first + i);
}

void visible_add_entry(Buffer *out, const GpuList *all, Device device, bool by_index,
                       const Visibility *visibility)
{
    const Gpu *gpu = device.gpu;
    const char *uuid = value_text_or(device.mig ? device.mig->uuid : gpu->uuid, "");
    int ordinal = value_int(gpu->index);
    switch (gpu_vendor(gpu)) {
    case VENDOR_INTEL:
        add_intel_entry(out, all, gpu, counts_tiles(visibility));
        return;
    case VENDOR_AMD:
        by_index |= !text_starts_with(uuid, "GPU-"); /* any other is of warptop's making */
        ordinal = rocm_index_of(&device);
        break;
    default: /* CUDA counts only the GPUs that it may open */
        ARRAY_EACH (other, *all)
            ordinal -= value_int(other->state) == GPU_DENIED &&
                       value_int(other->index) < value_int(gpu->index);
    }
    if (by_index)
        buffer_printf(out, "%d", ordinal);
    else
        buffer_add_text(out, uuid);
}
