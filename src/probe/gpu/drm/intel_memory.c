/* The structures are those of the kernel's xe_drm.h and i915_drm.h, which older systems lack. */
#include "probe/gpu/drm/intel_memory.h"

#include "probe/system/attribute.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    MOST_REGIONS = 16,
    CLASS_DEVICE = 1,
    XE_QUERY_REGIONS = 1,
    I915_QUERY_REGIONS = 4
};

/* The same in both drivers, but that xe counts what is used and i915 what is not. */
typedef struct {
    uint16_t class, instance;
    uint32_t other;
    uint64_t total, count, rest[8];
} Region;

typedef struct {
    uint32_t count, padding;
    Region regions[MOST_REGIONS];
} XeRegions;

typedef struct {
    uint64_t extensions;
    uint32_t query, size;
    uint64_t data, reserved[2];
} XeQuery;

typedef struct {
    uint32_t count, reserved[3];
    Region regions[MOST_REGIONS];
} I915Regions;

typedef struct {
    uint64_t query;
    int32_t length;
    uint32_t flags;
    uint64_t data;
} I915Item;

typedef struct {
    uint32_t item_count, flags;
    uint64_t items;
} I915Query;

#define XE_QUERY _IOWR('d', 0x40, XeQuery)
#define I915_QUERY _IOWR('d', 0x79, I915Query)

typedef struct {
    double total, count;
} Sums;

static Sums sum_up(const Region *regions, size_t count)
{
    Sums sums = {0};
    for (size_t i = 0; i < MIN(count, MOST_REGIONS); i++) {
        sums.total += regions[i].class == CLASS_DEVICE ? (double)regions[i].total : 0;
        sums.count += regions[i].class == CLASS_DEVICE ? (double)regions[i].count : 0;
    }
    return sums;
}

/* These give the total and what is used, or zeros. */

static Sums query_xe(int fd)
{
    XeRegions answer = {0};
    XeQuery query = {.query = XE_QUERY_REGIONS}; /* it wants the exact size, which it tells first */
    if (ioctl(fd, XE_QUERY, &query) != 0 || query.size > sizeof answer)
        return (Sums){0};
    query.data = (uintptr_t)&answer;
    return ioctl(fd, XE_QUERY, &query) == 0 ? sum_up(answer.regions, answer.count) : (Sums){0};
}

static Sums query_i915(int fd)
{
    I915Regions answer = {0};
    I915Item item = {I915_QUERY_REGIONS, sizeof answer, .data = (uintptr_t)&answer};
    I915Query query = {1, .items = (uintptr_t)&item};
    if (ioctl(fd, I915_QUERY, &query) != 0 || item.length <= 0)
        return (Sums){0};
    Sums sums = sum_up(answer.regions, answer.count);
    return (Sums){sums.total, sums.total - sums.count};
}

void intel_memory_read(const DrmCard *card, Gpu *record)
{
    char path[32];
    text_format(path, sizeof path, "/dev/dri/renderD%d", card->render_minor);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Value unknown = value_unknown(fd >= 0          ? VALUE_UNSUPPORTED
                                  : errno == EPERM ? VALUE_DENIED
                                                   : attribute_status(errno));
    Sums sums = fd < 0 ? (Sums){0} : card->driver == DRM_XE ? query_xe(fd) : query_i915(fd);
    if (fd >= 0)
        close(fd);

    /* A driver always has some in use, so none is its way to say that CAP_PERFMON is needed. */
    bool is_told = sums.count > 0 && sums.count <= sums.total;
    record->memory_total_bytes = sums.total > 0 ? value_number(sums.total) : unknown;
    unknown = sums.total > 0 ? value_unknown(VALUE_DENIED) : unknown;
    record->memory_used_bytes = is_told ? value_number(sums.count) : unknown;
    record->memory_free_bytes = is_told ? value_number(sums.total - sums.count) : unknown;
}
