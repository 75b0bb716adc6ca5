/* The layouts are in the kernel's kgd_pp_interface.h. All numbers are little-endian. */
#include "probe/gpu/drm/amd_metrics.h"

#include "model/schema/records.h"

#define JOULES_PER_COUNT (1 / 65536.0)
#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

/* Offsets in bytes; 0 for what a version lacks. The residencies follow the ticks, 4 bytes each. */
static const struct Layout {
    uint8_t format, revision;
    uint16_t size, energy, throttle_status, ticks;
} layouts[] = {
    {1, 1, 96, .energy = 24},
    {1, 2, 104, .energy = 24},
    {1, 3, 120, .energy = 24, .throttle_status = 112},
    {1, 4, 288, .energy = 24},
    {1, 5, 360, .energy = 88},
    {1, 6, 1664, .energy = 16, .ticks = 32},
    {1, 7, 2208, .energy = 24, .ticks = 40},
    {1, 8, 3872, .energy = 24, .ticks = 40},
    {2, 2, 128, .throttle_status = 120},
    {2, 3, 152, .throttle_status = 120},
    {2, 4, 168, .throttle_status = 120},
};

/* Version 1.9 tags each value instead. */
enum {
    TAGGED_REVISION = 9,
    TAG_ENERGY = 7,
    TAG_TICKS = 9, /* the residencies' follow */
    LAST_TYPE = 7  /* unsigned and signed, of 1, 2, 4 and 8 bytes */
};

static uint64_t number_at(Span bytes, size_t offset, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | (uint8_t)bytes.start[offset + size];
    return number;
}

/* All ones means that the firmware does not give it. */
static bool is_given(Span bytes, size_t offset, size_t size)
{
    return offset && number_at(bytes, offset, size) != UINT64_MAX >> (64 - 8 * size);
}

static Value value_at(Span bytes, size_t offset, size_t size)
{
    return is_given(bytes, offset, size) ? value_number((double)number_at(bytes, offset, size))
                                         : value_unknown(VALUE_UNSUPPORTED);
}

static void parse_fixed(Span bytes, const struct Layout *layout, AmdMetrics *metrics)
{
    metrics->energy_joules = value_at(bytes, layout->energy, 8);
    if (is_given(bytes, layout->throttle_status, 8))
        metrics->throttle_status =
            value_number((double)number_at(bytes, layout->throttle_status, 6));
    metrics->ticks = value_at(bytes, layout->ticks, 4);
    for (size_t i = 0; layout->ticks && i < RESIDENCY_COUNT; i++)
        metrics->residencies[i] = value_at(bytes, layout->ticks + 4 * (i + 1), 4);
}

static void parse_tagged(Span bytes, AmdMetrics *metrics)
{
    size_t offset = 8;
    for (uint64_t left = number_at(bytes, 4, 4); left && offset + 8 <= bytes.length; left--) {
        uint64_t tag = number_at(bytes, offset, 8);
        size_t instances = tag & 0x3FF;
        size_t id = tag >> 10 & 0x3FF;
        size_t type = tag >> 20 & 0xF;
        size_t size = (size_t)1 << type / 2;
        size_t first = offset + 8;
        offset = first + instances * size;
        if (type > LAST_TYPE || offset > bytes.length)
            return;
        if (instances && id == TAG_ENERGY)
            metrics->energy_joules = value_at(bytes, first, size);
        else if (instances && id == TAG_TICKS)
            metrics->ticks = value_at(bytes, first, size);
        else if (instances && id > TAG_TICKS && id <= TAG_TICKS + RESIDENCY_COUNT)
            metrics->residencies[id - TAG_TICKS - 1] = value_at(bytes, first, size);
    }
}

AmdMetrics amd_metrics_parse(Span bytes)
{
    const Value absent = value_unknown(VALUE_UNSUPPORTED);
    AmdMetrics metrics = {absent, absent, absent};
    TABLE_EACH (residency, metrics.residencies)
        *residency = absent;
    size_t size = bytes.length >= 8 ? number_at(bytes, 0, 2) : 0;
    if (size < 8 || size > bytes.length)
        return metrics;

    bytes.length = size;
    uint64_t format = number_at(bytes, 2, 1);
    uint64_t revision = number_at(bytes, 3, 1);
    TABLE_EACH (layout, layouts)
        if (layout->format == format && layout->revision == revision && layout->size == size)
            parse_fixed(bytes, layout, &metrics);
    if (format == 1 && revision == TAGGED_REVISION)
        parse_tagged(bytes, &metrics);
    metrics.is_instincts = format == 1 && revision > 3;

    /* RDNA 3 and 4, and an MI250's second die, leave it at 0. */
    metrics.energy_joules = value_or_nan(metrics.energy_joules) > 0
                                ? value_number(metrics.energy_joules.number * JOULES_PER_COUNT)
                                : absent;
    return metrics;
}

unsigned amd_throttle_reasons(uint64_t throttle_status, bool is_hot)
{
    /* RDNA 3 and 4 show the hotspot's bit when they are idle and cold. An APU's bits for its CPU
     * cores, 33 and 46, say nothing of the GPU. */
    const uint64_t hotspot = BITS(36, 36);
    uint64_t heat = BITS(32, 43) & ~BITS(33, 33) & ~(is_hot ? 0 : hotspot);
    return (throttle_status & BITS(0, 7) ? THROTTLE_POWER_CAP : 0) |
           (throttle_status & BITS(16, 23) ? THROTTLE_BOARD_LIMIT : 0) |
           (throttle_status & heat ? THROTTLE_SOFTWARE_THERMAL : 0) |
           (throttle_status & BITS(44, 45) ? THROTTLE_HARDWARE_THERMAL : 0) |
           (throttle_status & BITS(47, 47) ? THROTTLE_HARDWARE : 0);
}
