#include "model/kernels/comparable.h"

#define SHORTEST_RECENT_SECONDS 5.0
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

static bool still_reports(const TracedProcess *process, const void *selection)
{
    return has_recent_figures(process, selection) &&
           !(traced_process_age(process) > SHORTEST_RECENT_SECONDS);
}

/* Gives the report the sums of fewer processes, and perhaps their lines, unless they have none. */
static void narrow(KernelReport *report, KernelReport fewer, bool takes_lines)
{
    if (fewer.traces.count) {
        SWAP(report->kernels, fewer.kernels);
        report->totals = fewer.totals;
        report->seconds = fewer.seconds;
        report->may_lack_work = fewer.may_lack_work;
    }
    if (fewer.traces.count && takes_lines) {
        SWAP(report->traces, fewer.traces);
        report->dropped_count = fewer.dropped_count;
    }
    kernel_report_free(&fewer);
}

KernelReport kernel_report_make_comparable(const KernelProfile *profile, KernelSelection selection)
{
    KernelReport report = kernel_report_make(profile, selection);
    if (!selection.is_recent)
        return report;
    KernelSelection recent = {true, has_recent_figures, &selection};
    narrow(&report, kernel_report_make(profile, recent), true);
    if (value_or_nan(report.age_seconds) > SHORTEST_RECENT_SECONDS) {
        recent.takes = still_reports;
        narrow(&report, kernel_report_make(profile, recent), false);
    }
    return report;
}
