#include "cupti_sim.h"

#include <jansson.h>
#include <pthread.h>

size_t records_size(CUpti_ActivityKind kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return sizeof(CUpti_ActivityKernel13);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return sizeof(CUpti_ActivityMemcpy7);
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return sizeof(CUpti_ActivityMemcpyPtoP5);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return sizeof(CUpti_ActivityMemset5);
    case CUPTI_ACTIVITY_KIND_DEVICE:
        return sizeof(CUpti_ActivityDevice6);
    default:
        return 0;
    }
}

/* All records with one name share one pointer, which stays valid. */
static const char *shared_name(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static json_t *names;
    if (!name)
        return NULL;
    pthread_mutex_lock(&lock);
    names = names ? names : json_object();
    if (!json_object_iter_at(names, name))
        json_object_set_new_nocheck(names, name, json_null());
    const char *shared = json_object_iter_key(json_object_iter_at(names, name));
    pthread_mutex_unlock(&lock);
    return shared;
}

static void add_device(const SimDevice *device, int ordinal)
{
    CUpti_ActivityDevice6 record = {
        .kind = CUPTI_ACTIVITY_KIND_DEVICE,
        .id = (uint32_t)ordinal,
        .name = shared_name(device->name),
        .isCudaVisible = device->is_visible,
        .isMigEnabled = device->is_mig,
    };
    memcpy(record.uuid.bytes, device->gpu_uuid, sizeof device->gpu_uuid);
    if (device->is_mig)
        memcpy(record.migUuid.bytes, device->uuid, sizeof device->uuid);
    buffers_add(&record, 0);
}

#define PLACE_OF(work)                                                                             \
    .start = (work)->start, .end = (work)->end, .deviceId = (work)->device, .contextId = 1,        \
    .streamId = 7, .graphId = (work)->graph
#define COPY_OF(work)                                                                              \
    .copyKind = (work)->direction, .srcKind = (work)->source, .dstKind = (work)->destination,      \
    .bytes = (work)->bytes, PLACE_OF(work)

static void add_kernel(const SimWork *work)
{
    CUpti_ActivityKernel13 record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .name = shared_name(work->name),
                                     PLACE_OF(work)};
    if (work->kind == SIM_HANG)
        record.start = record.end = CUPTI_TIMESTAMP_UNKNOWN;
    buffers_add(&record, work->kind == SIM_HANG ? work->start : 0);
}

static void add_work(const SimWork *work)
{
    if (work->kind == SIM_KERNEL || work->kind == SIM_HANG)
        add_kernel(work);
    else if (work->kind == SIM_COPY && work->direction == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP)
        buffers_add(&(CUpti_ActivityMemcpyPtoP5){CUPTI_ACTIVITY_KIND_MEMCPY2, COPY_OF(work)}, 0);
    else if (work->kind == SIM_COPY)
        buffers_add(&(CUpti_ActivityMemcpy7){CUPTI_ACTIVITY_KIND_MEMCPY, COPY_OF(work)}, 0);
    else if (work->kind == SIM_MEMSET)
        buffers_add(&(CUpti_ActivityMemset5){CUPTI_ACTIVITY_KIND_MEMSET, .bytes = work->bytes,
                                             PLACE_OF(work)},
                    0);
    else if (work->kind == SIM_FINISH)
        buffers_finish(work->end);
    else
        buffers_drop(work->bytes);
}

const SimObserver records_observer = {add_device, add_work};
