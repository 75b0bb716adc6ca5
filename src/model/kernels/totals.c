#include "model/kernels/totals.h"

#include "model/schema/metric.h"

#define MEMBER(member, key, per_unit)                                                              \
    {offsetof(KernelTotals, member), offsetof(Trace, key), per_unit}

static const struct Member {
    size_t offset, offset_in_row;
    double per_unit; /* of the row's counter */
} members[] = {
    MEMBER(traced_seconds, traced_ns, 1e9),
    MEMBER(busy_seconds, busy_ns, 1e9),
    MEMBER(kernel_seconds, kernel_ns, 1e9),
    MEMBER(communication_seconds, communication_ns, 1e9),
    MEMBER(compute_seconds, compute_ns, 1e9),
    MEMBER(short_gap_seconds, short_gap_ns, 1e9),
    MEMBER(launch_count, launch_count, 1),
    MEMBER(to_device_bytes, to_device_bytes, 1),
    MEMBER(to_host_bytes, to_host_bytes, 1),
    MEMBER(pageable_to_device_bytes, pageable_to_device_bytes, 1),
    MEMBER(pageable_to_host_bytes, pageable_to_host_bytes, 1),
    MEMBER(on_device_bytes, on_device_bytes, 1),
};

static double *place_of(KernelTotals *totals, const struct Member *member)
{
    return (double *)((char *)totals + member->offset);
}

static double amount_of(const KernelTotals *totals, const struct Member *member)
{
    return *(const double *)((const char *)totals + member->offset);
}

bool kernel_totals_of(const Trace *row, KernelTotals *totals)
{
    TABLE_EACH (member, members) {
        double counter = value_or_nan(*(const Value *)((const char *)row + member->offset_in_row));
        if (!(counter >= 0 && counter <= (double)UINT64_MAX))
            return false;
        *place_of(totals, member) = counter / member->per_unit;
    }
    return true;
}

void kernel_totals_add(KernelTotals *sum, const KernelTotals *part)
{
    TABLE_EACH (member, members)
        *place_of(sum, member) += amount_of(part, member);
}

KernelTotals kernel_totals_since(const KernelTotals *now, const KernelTotals *before)
{
    KernelTotals added;
    TABLE_EACH (member, members)
        *place_of(&added, member) = MAX(amount_of(now, member) - amount_of(before, member), 0);

    /* Records that come late add busy time to a period whose length was counted already. */
    added.traced_seconds = MAX(added.traced_seconds, added.busy_seconds);
    return added;
}

double kernel_totals_seconds(const KernelTotals *totals, TimePart part)
{
    const double bounds[TIME_PART_COUNT + 1] = {0, totals->compute_seconds, totals->kernel_seconds,
                                                totals->busy_seconds, totals->traced_seconds};
    return MAX(bounds[part + 1] - bounds[part], 0);
}

double kernel_totals_share(const KernelTotals *totals, TimePart part)
{
    double whole = 0;
    for (TimePart each = 0; each < TIME_PART_COUNT; each++)
        whole += kernel_totals_seconds(totals, each);
    return whole > 0 ? kernel_totals_seconds(totals, part) / whole : NAN;
}

double kernel_totals_host_bytes(const KernelTotals *totals)
{
    return totals->to_device_bytes + totals->to_host_bytes;
}

double kernel_totals_pageable_share(const KernelTotals *totals)
{
    double copied = kernel_totals_host_bytes(totals);
    double pageable = totals->pageable_to_device_bytes + totals->pageable_to_host_bytes;
    return copied > 0 ? pageable / copied : NAN;
}

const char *time_part_name(TimePart part)
{
    return (const char *[TIME_PART_COUNT]){"compute", "communication", "copies", "idle"}[part];
}
