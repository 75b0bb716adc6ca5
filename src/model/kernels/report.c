#include "model/kernels/report.h"

#define SHORTEST_PERIOD 1.0 /* seconds */
#define USUAL_WIND_DOWN 0.1 /* of the traced time, by which a process may outlast its work */

static int by_rank(const void *first, const void *second)
{
    const TracedProcess *a = *(const TracedProcess *const *)first;
    const TracedProcess *b = *(const TracedProcess *const *)second;
    int order = COMPARE(a->folded_count, b->folded_count);
    if (!order)
        order = strverscmp(a->job, b->job);
    if (!order)
        order = COMPARE((unsigned)value_int(a->rank), (unsigned)value_int(b->rank));
    if (!order)
        order = strverscmp(a->host, b->host);
    if (!order)
        order = COMPARE(value_int(a->pid), value_int(b->pid));
    return order ? order : COMPARE(a, b);
}

static int by_gpu(const void *first, const void *second)
{
    return COMPARE(value_int(((const TraceLine *)first)->gpu),
                   value_int(((const TraceLine *)second)->gpu));
}

static int longest_first(const void *first, const void *second)
{
    const KernelLine *a = first;
    const KernelLine *b = second;
    return a->seconds != b->seconds ? COMPARE(b->seconds, a->seconds) : strcmp(a->name, b->name);
}

static KernelTotals listed_totals(const TracedDevice *device, bool is_recent)
{
    return kernel_totals_since(&device->readings[READING_LISTED],
                               is_recent ? &device->readings[READING_OLDER] : &(KernelTotals){0});
}

static void keep_greatest(Value *greatest, double number)
{
    if (!isnan(number) && !(value_or_nan(*greatest) > number))
        *greatest = value_number(number);
}

static void add_traces(KernelReport *report, const TracedProcess *process, bool is_recent)
{
    double dropped = process->dropped_count - (is_recent ? process->dropped[READING_OLDER] : 0);
    bool may_lack_work = dropped > 0 || value_or_nan(process->held_seconds) > PROFILE_USUAL_DELAY;
    size_t first = report->traces.count;
    ARRAY_EACH (device, process->devices) {
        KernelTotals totals = is_recent ? listed_totals(device, true) : device->latest;
        ARRAY_ADD(report->traces, (TraceLine){process, device->gpu, totals, dropped,
                                              device->age_seconds, may_lack_work});
        kernel_totals_add(&report->totals, &totals);
        if (is_recent && !process->folded_count)
            report->seconds = MAX(report->seconds, totals.traced_seconds);
    }
    if (report->traces.count > first)
        array_sort(report->traces.items + first, report->traces.count - first, sizeof(TraceLine),
                   by_gpu);
    report->dropped_count += dropped;
    report->late_count += process->late_count;
    report->may_lack_work |= may_lack_work;
    report->has_trace |= process->devices.count || dropped > 0 || !process->fault[0];
    if (!process->has_ended) {
        keep_greatest(&report->age_seconds, traced_process_age(process));
        keep_greatest(&report->held_seconds, value_or_nan(process->held_seconds));
    }
}

typedef struct {
    double start, length;
} Stretch;

/* The time in which any of the processes was traced, as they may have run side by side or in turn.
 * With `is_listed`, each counts only as far as its kernels are known by name. */
static double covered_seconds(const KernelReport *report, bool is_listed)
{
    ARRAY(Stretch) stretches = {0};
    ARRAY_EACH (entry, report->processes) {
        const TracedProcess *process = *entry;
        ARRAY_EACH (device, process->devices) {
            KernelTotals totals = is_listed ? listed_totals(device, false) : device->latest;
            Stretch own = {device->start_seconds, totals.traced_seconds};
            if (process->folded_count)
                own = (Stretch){process->folded_start,
                                MIN(own.length, process->folded_end - process->folded_start)};
            ARRAY_ADD(stretches, own);
        }
    }
    ARRAY_SORT(stretches, array_compare_doubles); /* by their first member */

    double seconds = 0;
    double reached = 0; /* from the first start, which keeps the precision of a short trace */
    ARRAY_EACH (stretch, stretches) {
        double start = stretch->start - stretches.items->start;
        seconds += MAX(start + stretch->length - MAX(reached, start), 0);
        reached = MAX(reached, start + stretch->length);
    }
    ARRAY_FREE(stretches);
    return seconds;
}

/* Each process has its own period, but one short burst of a helper's is no rate. */
static double recent_seconds(const KernelReport *report, const TracedProcess *process)
{
    double seconds = MIN(report->seconds, SHORTEST_PERIOD);
    ARRAY_EACH (device, process->devices)
        seconds = MAX(seconds, listed_totals(device, true).traced_seconds);
    return seconds;
}

/* The lines stand at their names' positions until they are sorted. */
static void add_kernels(KernelReport *report, const TracedProcess *process, bool is_recent,
                        double seconds)
{
    ARRAY_EACH (kernel, process->kernels) {
        KernelRuns now = kernel->readings[READING_LISTED];
        KernelRuns before = is_recent ? kernel->readings[READING_OLDER] : (KernelRuns){0};
        if (kernel->name >= report->kernels.count || now.count <= before.count)
            continue;
        KernelLine *line = &report->kernels.items[kernel->name];
        line->count += now.count - before.count;
        line->seconds += MAX(now.seconds - before.seconds, 0);
        line->launches_per_second += seconds > 0 ? (now.count - before.count) / seconds : NAN;
    }
}

static void finish_kernels(KernelReport *report)
{
    double seconds = 0;
    ARRAY_KEEP(line, report->kernels, line->count > 0);
    ARRAY_EACH (line, report->kernels)
        seconds += line->seconds;
    ARRAY_EACH (line, report->kernels)
        line->share = seconds > 0 ? line->seconds / seconds : NAN;
    ARRAY_SORT(report->kernels, longest_first);
}

KernelReport kernel_report_make(const KernelProfile *profile, KernelSelection selection)
{
    KernelReport report = {0};
    ARRAY_EACH (process, profile->processes)
        if (!selection.takes || selection.takes(process, selection.context))
            ARRAY_ADD(report.processes, process);
    ARRAY_SORT(report.processes, by_rank);
    ARRAY_EACH (name, profile->names)
        if (!ARRAY_ADD(report.kernels, (KernelLine){*name}))
            break;

    ARRAY_EACH (entry, report.processes) {
        const TracedProcess *process = *entry;
        add_traces(&report, process, selection.is_recent);
        if (process->fault[0])
            ARRAY_ADD(report.faulty, process);
        report.spans_hosts |=
            !process->folded_count && !text_equal(process->host, report.processes.items[0]->host);
    }
    if (selection.is_recent) {
        ARRAY_EACH (process, report.processes)
            add_kernels(&report, *process, true, recent_seconds(&report, *process));
    } else {
        report.seconds = covered_seconds(&report, false);
        double listed_seconds = covered_seconds(&report, true);
        ARRAY_EACH (process, report.processes)
            add_kernels(&report, *process, false, listed_seconds);
    }
    finish_kernels(&report);
    return report;
}

void kernel_report_free(KernelReport *report)
{
    ARRAY_FREE(report->kernels);
    ARRAY_FREE(report->traces);
    ARRAY_FREE(report->processes);
    ARRAY_FREE(report->faulty);
}

bool kernel_report_is_silence(const KernelReport *report, const TracedProcess *process,
                              double age_seconds)
{
    return age_seconds > PROFILE_USUAL_DELAY &&
           (!process->has_ended || age_seconds > USUAL_WIND_DOWN * report->seconds);
}

bool trace_line_is_silent(const KernelReport *report, const TraceLine *line)
{
    return kernel_report_is_silence(report, line->process, value_or_nan(line->age_seconds));
}
