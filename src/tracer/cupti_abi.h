/* The part of CUPTI's interface that the tracer uses, so that building needs no toolkit.
 *
 * Each record is declared only up to the last member that is read. Those members have stayed in
 * place from CUDA 11.8 to 13, while the records' sizes have not: only CUPTI can step to the next.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Answers of cuptiGetVersion. It counts up to CUDA 12, and spells the release from 13 on. */
enum {
    ACTIVITY_VERSION_11_8 = 18,
    ACTIVITY_VERSION_LAST_COUNTED = 99,
    ACTIVITY_VERSION_13 = 130000,
    ACTIVITY_VERSION_14 = 140000,
};

/* Results. */
enum {
    ACTIVITY_OK = 0,
    ACTIVITY_NO_CALLBACKS = 7, /* "invalid operation", from a flush */
    ACTIVITY_NO_MORE_RECORDS = 12,
    ACTIVITY_NOT_INITIALIZED = 15, /* there is no device, or the driver is too old */
    ACTIVITY_HAS_SUBSCRIBER = 39,
};

/* Kinds of record. */
enum {
    ACTIVITY_COPY = 1,
    ACTIVITY_MEMSET = 2,
    ACTIVITY_DEVICE = 8,
    ACTIVITY_KERNEL = 10, /* "concurrent kernel"; kind 3 would run kernels one at a time */
    ACTIVITY_PEER_COPY = 22,
};

/* Directions of a copy. An array is a layout of device memory. */
enum {
    ACTIVITY_HOST_TO_DEVICE = 1,
    ACTIVITY_DEVICE_TO_HOST = 2,
    ACTIVITY_HOST_TO_ARRAY = 3,
    ACTIVITY_ARRAY_TO_HOST = 4,
    ACTIVITY_ARRAY_TO_ARRAY = 5,
    ACTIVITY_ARRAY_TO_DEVICE = 6,
    ACTIVITY_DEVICE_TO_ARRAY = 7,
    ACTIVITY_DEVICE_TO_DEVICE = 8,
    ACTIVITY_HOST_TO_HOST = 9,
    ACTIVITY_PEER_TO_PEER = 10,
};

enum {
    ACTIVITY_PAGEABLE = 1,     /* a kind of memory */
    ACTIVITY_FLUSH_FORCED = 1, /* also gives buffers that hold unfinished records */
};

typedef struct {
    uint32_t kind;
} ActivityRecord;

typedef struct {
    uint32_t kind;
    uint8_t unused_4[12];
    uint64_t start, end;
    uint8_t unused_32[8];
    uint32_t device;
    uint8_t unused_44[60];
    const char *name;
} ActivityKernel;

/* Also a peer copy. */
typedef struct {
    uint32_t kind;
    uint8_t direction, source_memory, destination_memory;
    uint8_t unused_7;
    uint64_t bytes, start, end;
    uint32_t device;
} ActivityCopy;

typedef struct {
    uint32_t kind;
    uint8_t unused_4[12];
    uint64_t start, end;
    uint32_t device;
} ActivityMemset;

typedef struct {
    uint32_t kind;
    uint8_t unused_4[108];
    uint32_t device;
    uint8_t unused_116[4];
    uint8_t uuid[16];
    uint8_t unused_136[8];
    uint8_t is_visible; /* to CUDA in this process */
} ActivityDevice;

typedef void ActivityApiCallback(void *data, uint32_t domain, uint32_t id, const void *details);
typedef void ActivityBufferRequested(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void ActivityBufferCompleted(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                                     size_t used);

/* FUNCTION(our name, symbol, parameters). Each returns a result, as an int. */
#define ACTIVITY_FUNCTIONS(FUNCTION)                                                               \
    FUNCTION(get_version, cuptiGetVersion, (uint32_t *))                                           \
    FUNCTION(subscribe, cuptiSubscribe, (void **, ActivityApiCallback *, void *))                  \
    FUNCTION(unsubscribe, cuptiUnsubscribe, (void *))                                              \
    FUNCTION(register_callbacks, cuptiActivityRegisterCallbacks,                                   \
             (ActivityBufferRequested *, ActivityBufferCompleted *))                               \
    FUNCTION(enable, cuptiActivityEnable, (uint32_t))                                              \
    FUNCTION(disable, cuptiActivityDisable, (uint32_t))                                            \
    FUNCTION(flush_all, cuptiActivityFlushAll, (uint32_t))                                         \
    FUNCTION(next_record, cuptiActivityGetNextRecord, (uint8_t *, size_t, ActivityRecord **))      \
    FUNCTION(take_dropped, cuptiActivityGetNumDroppedRecords, (void *, uint32_t, size_t *))
