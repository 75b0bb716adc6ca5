#include "tracer/trace_totals.h"

#include <string.h>

/* What the records of kernels, copies and memsets have in common. */
typedef struct {
    uint64_t start, end;
    uint32_t device;
} Work;

#define WORK_OF(Type, record)                                                                      \
    ((Work){((const Type *)(record))->start, ((const Type *)(record))->end,                        \
            ((const Type *)(record))->device})

static bool read_work(const ActivityRecord *record, Work *work)
{
    switch (record->kind) {
    case ACTIVITY_KERNEL:
        *work = WORK_OF(ActivityKernel, record);
        return true;
    case ACTIVITY_COPY:
    case ACTIVITY_PEER_COPY:
        *work = WORK_OF(ActivityCopy, record);
        return true;
    case ACTIVITY_MEMSET:
        *work = WORK_OF(ActivityMemset, record);
        return true;
    default:
        return false;
    }
}

static void add_copy(TraceDevice *device, const ActivityCopy *copy)
{
    switch (copy->kind == ACTIVITY_PEER_COPY ? ACTIVITY_PEER_TO_PEER : copy->direction) {
    case ACTIVITY_HOST_TO_DEVICE:
    case ACTIVITY_HOST_TO_ARRAY:
        device->to_device_bytes += copy->bytes;
        if (copy->source_memory == ACTIVITY_PAGEABLE)
            device->pageable_to_device_bytes += copy->bytes;
        break;
    case ACTIVITY_DEVICE_TO_HOST:
    case ACTIVITY_ARRAY_TO_HOST:
        device->to_host_bytes += copy->bytes;
        if (copy->destination_memory == ACTIVITY_PAGEABLE)
            device->pageable_to_host_bytes += copy->bytes;
        break;
    case ACTIVITY_ARRAY_TO_ARRAY:
    case ACTIVITY_ARRAY_TO_DEVICE:
    case ACTIVITY_DEVICE_TO_ARRAY:
    case ACTIVITY_DEVICE_TO_DEVICE:
    case ACTIVITY_PEER_TO_PEER:
        device->on_device_bytes += copy->bytes;
        break;
    default:
        break;
    }
}

/* False if there is no memory for the device. */
static bool add_work(TraceTotals *totals, const ActivityRecord *record, Work work)
{
    Unions **unions = &totals->unions[work.device];
    if (!*unions)
        *unions = system_reserve(sizeof **unions);
    if (!*unions)
        return false;

    TraceDevice *device = &totals->devices[work.device];
    WorkKind kind = WORK_MEMORY;
    if (record->kind == ACTIVITY_KERNEL) {
        const char *name = ((const ActivityKernel *)record)->name;
        bool is_nccl = name_table_add(&totals->names, name, work.end - work.start);
        kind = is_nccl ? WORK_COMMUNICATION : WORK_COMPUTE;
        device->kernel_count++;
    } else if (record->kind != ACTIVITY_MEMSET) {
        add_copy(device, (const ActivityCopy *)record);
    }
    unions_add(*unions, kind, work.start, work.end);
    return true;
}

/* A GPU that is hidden from CUDA has a record too, but no number of CUDA's. */
static void note_uuid(TraceTotals *totals, const ActivityDevice *record)
{
    static const uint8_t no_uuid[sizeof record->uuid];
    if (!record->is_visible || record->device >= TRACE_MOST_DEVICES)
        return;
    TraceDevice *device = &totals->devices[record->device];
    memcpy(device->uuid, record->uuid, sizeof device->uuid);
    device->has_uuid = memcmp(device->uuid, no_uuid, sizeof no_uuid) != 0;
}

static void drop_all_work(TraceTotals *totals, uint64_t count)
{
    totals->dropped_count += count;
    memset(&totals->names, 0, sizeof totals->names);
    for (size_t i = 0; i < TRACE_MOST_DEVICES; i++) {
        if (totals->unions[i])
            system_release(totals->unions[i], sizeof(Unions));
        totals->unions[i] = NULL;
        TraceDevice blank = {.has_uuid = totals->devices[i].has_uuid};
        memcpy(blank.uuid, totals->devices[i].uuid, sizeof blank.uuid);
        totals->devices[i] = blank;
    }
}

static void anchor_times(TraceTotals *totals, const RecordBuffer *buffer)
{
    uint64_t ends[TIME_CHECK_SAMPLE];
    size_t count = 0;
    ActivityRecord *record = NULL;
    while (count < COUNT_OF(ends) &&
           buffer->next_record(buffer->bytes, buffer->size, &record) == ACTIVITY_OK) {
        Work work;
        if (read_work(record, &work) &&
            time_check_is_interval(&buffer->delivery, work.start, work.end))
            ends[count++] = work.end;
    }
    uint64_t accepted = totals->time_check.accepted_count;
    if (time_check_anchor(&totals->time_check, &buffer->delivery, ends, count) && accepted)
        drop_all_work(totals, accepted);
}

TraceFault trace_totals_add(TraceTotals *totals, const RecordBuffer *buffer)
{
    TimeCheck *check = &totals->time_check;
    if (!time_check_is_settled(check))
        anchor_times(totals, buffer);
    name_table_start_batch(&totals->names);

    ActivityRecord *record = NULL;
    int result;
    while ((result = buffer->next_record(buffer->bytes, buffer->size, &record)) == ACTIVITY_OK) {
        Work work;
        if (record->kind == ACTIVITY_DEVICE)
            note_uuid(totals, (const ActivityDevice *)record);
        if (!read_work(record, &work))
            continue;
        if (work.device >= TRACE_MOST_DEVICES ||
            !time_check_accepts(check, &buffer->delivery, work.start, work.end))
            totals->dropped_count++;
        else if (add_work(totals, record, work))
            totals->devices[work.device].delivered_at = buffer->delivered_at;
        else
            return TRACE_NO_RESOURCES;
    }
    /* Nothing can step over a broken record, so at least that one is lost. */
    totals->dropped_count += result != ACTIVITY_NO_MORE_RECORDS;
    return time_check_has_given_up(check) ? TRACE_BAD_TIMES : TRACE_NO_FAULT;
}

size_t trace_totals_write(TraceTotals *totals, TraceImage *image)
{
    TraceHeader *header = &image->header;
    header->dropped_count = totals->dropped_count;
    header->late_count = header->device_count = 0;
    TraceDevice *out = (TraceDevice *)image->rest;
    for (uint32_t i = 0; i < TRACE_MOST_DEVICES; i++) {
        if (!totals->unions[i])
            continue;
        *out = totals->devices[i];
        out->device = i;
        header->late_count += unions_measure(totals->unions[i], out++);
        header->device_count++;
    }
    return name_table_write(&totals->names, header, (TraceKernel *)out) - (char *)image;
}
