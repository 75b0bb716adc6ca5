/* Compares the tracer's declarations of CUPTI with one edition of NVIDIA's headers, as it compiles.
 * As it runs, that edition's library walks a buffer of NVIDIA's structs, which it prints by ours.
 */
#include "tracer/cupti_abi.h"

#include <cupti_activity.h>
#include <cupti_version.h>
#include <stdio.h>

/* The structs that each edition writes. */
#if CUDA_VERSION >= 13050
typedef CUpti_ActivityKernel13 Kernel;
typedef CUpti_ActivityMemcpy7 Copy;
typedef CUpti_ActivityMemcpyPtoP5 PeerCopy;
typedef CUpti_ActivityMemset5 Memset;
typedef CUpti_ActivityDevice6 Device;
#elif CUDA_VERSION >= 12090
typedef CUpti_ActivityKernel9 Kernel;
typedef CUpti_ActivityMemcpy6 Copy;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopy;
typedef CUpti_ActivityMemset4 Memset;
typedef CUpti_ActivityDevice5 Device;
#else
#if CUDA_VERSION >= 12000
typedef CUpti_ActivityKernel9 Kernel;
#else
typedef CUpti_ActivityKernel8 Kernel;
#endif
typedef CUpti_ActivityMemcpy5 Copy;
typedef CUpti_ActivityMemcpyPtoP4 PeerCopy;
typedef CUpti_ActivityMemset4 Memset;
typedef CUpti_ActivityDevice4 Device;
#endif

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)
#define MEMBER(Ours, ours, Theirs, theirs)                                                         \
    SAME(offsetof(Ours, ours), offsetof(Theirs, theirs));                                          \
    SAME(sizeof(((Ours *)0)->ours), sizeof(((Theirs *)0)->theirs));                                \
    _Static_assert(sizeof(Ours) <= sizeof(Theirs), #Ours " reaches beyond " #Theirs)
#define WORK(Ours, Theirs)                                                                         \
    MEMBER(Ours, kind, Theirs, kind);                                                              \
    MEMBER(Ours, start, Theirs, start);                                                            \
    MEMBER(Ours, end, Theirs, end);                                                                \
    MEMBER(Ours, device, Theirs, deviceId)
#define COPY(Theirs)                                                                               \
    WORK(ActivityCopy, Theirs);                                                                    \
    MEMBER(ActivityCopy, direction, Theirs, copyKind);                                             \
    MEMBER(ActivityCopy, source_memory, Theirs, srcKind);                                          \
    MEMBER(ActivityCopy, destination_memory, Theirs, dstKind);                                     \
    MEMBER(ActivityCopy, bytes, Theirs, bytes)

WORK(ActivityKernel, Kernel);
MEMBER(ActivityKernel, name, Kernel, name);
COPY(Copy);
COPY(PeerCopy);
WORK(ActivityMemset, Memset);
MEMBER(ActivityDevice, kind, Device, kind);
MEMBER(ActivityDevice, device, Device, id);
MEMBER(ActivityDevice, uuid, Device, uuid);
MEMBER(ActivityDevice, is_visible, Device, isCudaVisible);

SAME(sizeof(int), sizeof(CUptiResult));
SAME(ACTIVITY_OK, CUPTI_SUCCESS);
SAME(ACTIVITY_NO_MORE_RECORDS, CUPTI_ERROR_MAX_LIMIT_REACHED);
SAME(ACTIVITY_NOT_INITIALIZED, CUPTI_ERROR_NOT_INITIALIZED);
SAME(ACTIVITY_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);

SAME(ACTIVITY_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(ACTIVITY_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(ACTIVITY_DEVICE, CUPTI_ACTIVITY_KIND_DEVICE);
SAME(ACTIVITY_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(ACTIVITY_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);

SAME(ACTIVITY_HOST_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD);
SAME(ACTIVITY_DEVICE_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH);
SAME(ACTIVITY_HOST_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOA);
SAME(ACTIVITY_ARRAY_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_ATOH);
SAME(ACTIVITY_ARRAY_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_ATOA);
SAME(ACTIVITY_ARRAY_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD);
SAME(ACTIVITY_DEVICE_TO_ARRAY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOA);
SAME(ACTIVITY_DEVICE_TO_DEVICE, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD);
SAME(ACTIVITY_HOST_TO_HOST, CUPTI_ACTIVITY_MEMCPY_KIND_HTOH);
SAME(ACTIVITY_PEER_TO_PEER, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);
SAME(ACTIVITY_PAGEABLE, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
SAME(ACTIVITY_FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);

#if CUDA_VERSION == 11080
SAME(ACTIVITY_VERSION_11_8, CUPTI_API_VERSION);
#elif CUDA_VERSION < 13000
_Static_assert(CUPTI_API_VERSION >= ACTIVITY_VERSION_11_8 &&
                   CUPTI_API_VERSION <= ACTIVITY_VERSION_LAST_COUNTED,
               "the version is counted");
#else
_Static_assert(CUPTI_API_VERSION >= ACTIVITY_VERSION_13 && CUPTI_API_VERSION < ACTIVITY_VERSION_14,
               "the version spells the release");
#endif

#define OURS(name, symbol, parameters)                                                             \
    static int(*const name) parameters = (int(*) parameters)symbol;
ACTIVITY_FUNCTIONS(OURS)

static void print(const ActivityRecord *record)
{
    const ActivityKernel *kernel = (const void *)record;
    const ActivityCopy *copy = (const void *)record;
    const ActivityMemset *set = (const void *)record;
    const ActivityDevice *device = (const void *)record;
    if (record->kind == ACTIVITY_KERNEL)
        printf("%s %lu-%lu\n", kernel->name, kernel->start, kernel->end);
    else if (record->kind == ACTIVITY_MEMSET)
        printf("memset %lu-%lu\n", set->start, set->end);
    else if (record->kind == ACTIVITY_DEVICE)
        printf("device %u is %.16s\n", device->device, device->uuid);
    else
        printf("%lu bytes %lu-%lu\n", copy->bytes, copy->start, copy->end);
}

int main(void)
{
    struct {
        Device device;
        Kernel kernel;
        Copy copy;
        PeerCopy peer_copy;
        Memset set;
        Kernel last;
    } buffer = {
        {CUPTI_ACTIVITY_KIND_DEVICE, .id = 3, .uuid = {"0123456789abcde"}},
        {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = 1, .end = 2, .name = "first"},
        {CUPTI_ACTIVITY_KIND_MEMCPY, .start = 3, .end = 4, .bytes = 100},
        {CUPTI_ACTIVITY_KIND_MEMCPY2, .start = 5, .end = 6, .bytes = 200},
        {CUPTI_ACTIVITY_KIND_MEMSET, .start = 7, .end = 8},
        {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = 9, .end = 10, .name = "last"},
    };
    uint32_t version = 0;
    get_version(&version);
    printf("CUDA %d.%d\n", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);

    ActivityRecord *record = NULL;
    int result;
    while ((result = next_record((uint8_t *)&buffer, sizeof buffer, &record)) == ACTIVITY_OK)
        print(record);
    return result != ACTIVITY_NO_MORE_RECORDS || version != CUPTI_API_VERSION;
}
