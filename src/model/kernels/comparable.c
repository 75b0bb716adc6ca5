#include "model/kernels/comparable.h"

#define LONGEST_RECENT_SECONDS 10.0

static bool has_recent_figures(const TracedProcess *process, const void *context)
{
    const KernelSelection *selection = context;
    bool is_long = false;
    ARRAY_EACH (device, process->devices)
        is_long |= device->latest.traced_seconds > LONGEST_RECENT_SECONDS;
    return (process->has_older || !is_long) &&
           (!selection->takes || selection->takes(process, selection->context));
}

KernelReport kernel_report_make_comparable(const KernelProfile *profile, KernelSelection selection)
{
    KernelReport report = kernel_report_make(profile, selection);
    if (!selection.is_recent)
        return report;
    KernelReport recent =
        kernel_report_make(profile, (KernelSelection){true, has_recent_figures, &selection});
    if (recent.traces.count) {
        SWAP(report.kernels, recent.kernels);
        SWAP(report.traces, recent.traces);
        report.totals = recent.totals;
        report.seconds = recent.seconds;
        report.dropped_count = recent.dropped_count;
    }
    kernel_report_free(&recent);
    return report;
}
