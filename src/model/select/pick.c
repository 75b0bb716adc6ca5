#include "model/select/pick.h"

#include "base/format.h"
#include "model/snapshot/product.h"

typedef struct {
    Device device;
    Obstacle obstacle;
    double free_bytes; /* 0 where unknown */
} Candidate;

static Value free_memory_of(Device device)
{
    return device.mig ? device.mig->memory_free_bytes : device.gpu->memory_free_bytes;
}

static Candidate assess(const Snapshot *snapshot, Device device)
{
    Value left = free_memory_of(device);
    return (Candidate){device, obstacle_on(snapshot, device), value_known(left) ? left.number : 0};
}

static bool would_share(const Candidate *candidate, PickRequest request)
{
    return request.least_free_bytes > 0 && obstacle_allows_sharing(candidate->obstacle);
}

static bool is_available(const Candidate *candidate, PickRequest request)
{
    return !candidate->obstacle ||
           (would_share(candidate, request) &&
            value_int(candidate->device.gpu->compute_mode) <= COMPUTE_DEFAULT);
}

static bool qualifies(const Candidate *candidate, PickRequest request)
{
    return is_available(candidate, request) && candidate->free_bytes >= request.least_free_bytes;
}

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first;
    const Candidate *b = second;
    int order = COMPARE(!b->obstacle, !a->obstacle);
    if (!order) /* whose memory looks large, being the host's */
        order = COMPARE(gpu_is_integrated_graphics(a->device.gpu),
                        gpu_is_integrated_graphics(b->device.gpu));
    if (!order) /* in whole GiB, so that idle GPUs come in their own order */
        order = COMPARE((int64_t)(b->free_bytes / GIB), (int64_t)(a->free_bytes / GIB));
    if (!order)
        order = COMPARE(a->device.gpu, b->device.gpu);
    return order ? order : COMPARE(a->device.mig, b->device.mig);
}

static bool shares_memory_with_any(const Devices *devices, Device device)
{
    ARRAY_EACH (other, *devices)
        if (other->gpu == device.gpu && other->mig && device.mig &&
            value_same_number(other->mig->gpu_instance, device.mig->gpu_instance))
            return true;
    return false;
}

static void find_candidates(const Snapshot *snapshot, PickRequest request, bool mig_instances,
                            Devices *devices)
{
    ARRAY(Candidate) candidates = {0};
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (!mig_instances && !value_true(gpu->mig_enabled))
            ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, NULL}));
        ARRAY_EACH (mig, snapshot->migs)
            if (mig_instances && value_same_number(mig->gpu, gpu->index))
                ARRAY_ADD(candidates, assess(snapshot, (Device){gpu, mig}));
    }
    ARRAY_SORT(candidates, best_first);

    devices->count = 0;
    ARRAY_EACH (candidate, candidates)
        if (qualifies(candidate, request) && !shares_memory_with_any(devices, candidate->device))
            ARRAY_ADD(*devices, candidate->device);
    ARRAY_FREE(candidates);
}

bool pick_devices(const Snapshot *snapshot, PickRequest request, Devices *devices)
{
    find_candidates(snapshot, request, false, devices);
    if (devices->count < request.count && !request.whole_gpus_only) {
        Devices instances = {0};
        find_candidates(snapshot, request, true, &instances);
        if (instances.count > devices->count)
            SWAP(*devices, instances);
        ARRAY_FREE(instances);
    }
    return devices->count >= request.count;
}

void pick_add_value(Buffer *out, const GpuList *all, const Devices *devices, size_t count,
                    bool by_index, const Visibility *visibility)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i ? "," : "");
        visible_add_entry(out, all, devices->items[i], by_index, visibility);
    }
}

bool pick_is_hopeless(const Snapshot *snapshot, PickRequest request)
{
    size_t most_ever = snapshot->gpus.count + snapshot->migs.count;
    return most_ever && most_ever < request.count;
}

void pick_explain_shortage(const Snapshot *snapshot, PickRequest request, size_t found,
                           Error *error)
{
    char room[64] = "";
    if (request.least_free_bytes > 0)
        text_format(room, sizeof room, " with %s free",
                    format_bytes_in_words(request.least_free_bytes).text);
    error_set(error, ERROR_NO_GPU, "%stoo few %shealthy GPUs%s: %zu wanted and %zu found",
              snapshot->origin == ORIGIN_DEMO ? "DEMO: " : "", room[0] ? "" : "free, ", room,
              request.count, found);
}

static void add_reason(Buffer *out, const Snapshot *snapshot, PickRequest request, Device device,
                       const char *separator)
{
    Candidate candidate = assess(snapshot, device);
    bool is_split = !device.mig && value_true(device.gpu->mig_enabled) &&
                    obstacle_allows_sharing(candidate.obstacle);
    if (qualifies(&candidate, request) && !is_split)
        return;

    buffer_add_text(out, separator);
    if (!is_split && !is_available(&candidate, request)) {
        obstacle_describe(out, snapshot, device, candidate.obstacle);
        if (would_share(&candidate, request))
            buffer_add_text(out, ", and its compute mode is exclusive");
        return;
    }
    device_add_name(out, device);
    if (is_split)
        buffer_printf(out, " is split %s, and %s", gpu_words(device.gpu)->splitting,
                      request.whole_gpus_only ? "instances have no index"
                                              : "has no instance that you can see");
    else if (value_known(free_memory_of(device)))
        buffer_printf(out, " has only %s free", format_bytes_in_words(candidate.free_bytes).text);
    else
        buffer_add_text(out, " does not say how much of its memory is free");
}

void pick_add_reasons(Buffer *out, const Snapshot *snapshot, PickRequest request,
                      const char *separator)
{
    ARRAY_EACH (gpu, snapshot->gpus) {
        bool by_instance = !request.whole_gpus_only &&
                           obstacle_allows_sharing(obstacle_on(snapshot, (Device){gpu}));
        size_t instances = 0;
        ARRAY_EACH (mig, snapshot->migs) {
            if (by_instance && value_same_number(mig->gpu, gpu->index)) {
                add_reason(out, snapshot, request, (Device){gpu, mig}, separator);
                instances++;
            }
        }
        if (!instances)
            add_reason(out, snapshot, request, (Device){gpu}, separator);
    }
}
