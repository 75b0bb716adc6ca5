/* What one process did on one GPU over some time, or the sum of several such. */
#pragma once

#include "model/schema/records.h"

/* The name of the entry that stands for the kernels that there was no room for. */
#define OTHER_KERNELS "(other kernels)"

/* schema/metrics/trace.def describes the members. */
typedef struct {
    double traced_seconds, busy_seconds, kernel_seconds, communication_seconds, compute_seconds;
    double short_gap_seconds;
    double launch_count;
    double to_device_bytes, to_host_bytes, pageable_to_device_bytes, pageable_to_host_bytes;
    double on_device_bytes;
} KernelTotals;

/* Traced time, with each instant counted once, under the first of these that holds. So
 * communication and copies are only those that no compute hides. */
typedef enum {
    TIME_COMPUTE,
    TIME_COMMUNICATION,
    TIME_COPIES,
    TIME_IDLE,
    TIME_PART_COUNT
} TimePart;

/* False for a row that has no totals. */
bool kernel_totals_of(const Trace *row, KernelTotals *totals);

void kernel_totals_add(KernelTotals *sum, const KernelTotals *part);

/* What was added between two readings. Nothing is negative. */
KernelTotals kernel_totals_since(const KernelTotals *now, const KernelTotals *before);

double kernel_totals_seconds(const KernelTotals *totals, TimePart part);

/* From 0 to 1, and together 1. NaN without traced time. */
double kernel_totals_share(const KernelTotals *totals, TimePart part);

/* Copied to and from the host, and the share of that in pageable memory; NaN of no bytes. */
double kernel_totals_host_bytes(const KernelTotals *totals);
double kernel_totals_pageable_share(const KernelTotals *totals);

/* "compute", "communication", "copies" or "idle". */
const char *time_part_name(TimePart part);
