/* Preloaded, it answers the memory queries of i915 and xe with $USED of 12 GiB in use.
 * i915's are laid out by libdrm's header, and xe's by the offsets in the kernel's. */
#include <libdrm/i915_drm.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TOTAL (12ULL << 30)
#define XE_DEVICE_QUERY 0xC0286440

enum {
    XE_REGION_SIZE = 88,
    XE_ANSWER_SIZE = 8 + 2 * XE_REGION_SIZE
};

/* The kernel's structures hold addresses as numbers. */
static void *address_in(const __u64 *member)
{
    void *address;
    memcpy(&address, member, sizeof address);
    return address;
}

static int answer_i915(const struct drm_i915_query *query, __u64 used)
{
    struct drm_i915_query_item *item = address_in(&query->items_ptr);
    struct drm_i915_query_memory_regions *answer = address_in(&item->data_ptr);
    if (item->query_id != DRM_I915_QUERY_MEMORY_REGIONS)
        return -1;
    answer->num_regions = 2;
    answer->regions[0].probed_size = answer->regions[0].unallocated_size = 64ULL << 30;
    answer->regions[1].region.memory_class = I915_MEMORY_CLASS_DEVICE;
    answer->regions[1].probed_size = TOTAL;
    answer->regions[1].unallocated_size = TOTAL - used;
    item->length = sizeof *answer + 2 * sizeof answer->regions[0];
    return 0;
}

static int answer_xe(__u32 *query, __u64 used)
{
    if (query[2] != 1 || (query[3] && query[3] != XE_ANSWER_SIZE))
        return -1;
    if (query[3]) {
        __u64 *answer = ((__u64 **)query)[2];
        __u64 *vram = answer + 1 + XE_REGION_SIZE / 8;
        answer[0] = 2;
        answer[2] = 64ULL << 30;
        memcpy(vram, (__u64[]){1, TOTAL, used}, 3 * sizeof *vram);
    }
    query[3] = XE_ANSWER_SIZE;
    return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    const char *setting = getenv("USED");
    __u64 used = setting ? strtoull(setting, NULL, 10) : 0;
    return request == DRM_IOCTL_I915_QUERY ? answer_i915(argument, used)
           : request == XE_DEVICE_QUERY    ? answer_xe(argument, used)
                                           : (int)syscall(SYS_ioctl, fd, request, argument);
}
