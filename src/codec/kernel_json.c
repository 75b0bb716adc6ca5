#include "codec/kernel_json.h"

#include "codec/json.h"

static void write_number(Buffer *out, const char *key, double number, int decimals)
{
    json_key(out, key);
    json_number(out, number, decimals);
}

/* To the nanosecond, and with a point whatever the locale. */
static void write_seconds(Buffer *out, const char *key, double seconds)
{
    json_key(out, key);
    if (!(seconds >= 0 && seconds < 1e18)) {
        json_number(out, seconds, 0);
        return;
    }
    unsigned long long whole = (unsigned long long)seconds;
    unsigned nanoseconds = (unsigned)((seconds - (double)whole) * 1e9 + 0.5);
    buffer_printf(out, "%llu.%09u", whole + nanoseconds / 1000000000, nanoseconds % 1000000000);
}

static void write_kernels(Buffer *out, const KernelReport *report)
{
    json_open(out, '[');
    ARRAY_EACH (line, report->kernels) {
        json_open(out, '{');
        json_pair(out, "name", line->name);
        write_number(out, "count", line->count, 0);
        write_seconds(out, "seconds", line->seconds);
        write_number(out, "launches_per_second", line->launches_per_second, 3);
        write_seconds(out, "mean_seconds", line->seconds / line->count);
        write_number(out, "share_percent", 100 * line->share, 3);
        json_close(out, '}');
    }
    json_close(out, ']');
}

/* `known` is 1, or NaN to make each figure null. */
static void write_main_totals(Buffer *out, const KernelTotals *totals, double dropped, double known)
{
    write_seconds(out, "kernel_seconds", known * totals->kernel_seconds);
    write_seconds(out, "communication_seconds", known * totals->communication_seconds);
    write_number(out, "copied_to_device_bytes", known * totals->to_device_bytes, 0);
    write_number(out, "copied_to_host_bytes", known * totals->to_host_bytes, 0);
    write_number(out, "kernel_records_dropped", known * dropped, 0);
}

void kernel_json_write_time_percent(Buffer *out, const KernelTotals *totals, int decimals)
{
    json_key(out, "time_percent");
    json_open(out, '{');
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        write_number(out, time_part_name(part), 100 * kernel_totals_share(totals, part), decimals);
    json_close(out, '}');
}

static void write_other_totals(Buffer *out, const KernelTotals *totals, double late, double known)
{
    write_seconds(out, "traced_seconds", known * totals->traced_seconds);
    write_seconds(out, "busy_seconds", known * totals->busy_seconds);
    write_seconds(out, "compute_seconds", known * totals->compute_seconds);
    write_seconds(out, "short_gap_seconds", known * totals->short_gap_seconds);
    write_number(out, "launch_count", known * totals->launch_count, 0);
    kernel_json_write_time_percent(out, totals, 3);
    write_number(out, "pageable_to_device_bytes", known * totals->pageable_to_device_bytes, 0);
    write_number(out, "pageable_to_host_bytes", known * totals->pageable_to_host_bytes, 0);
    write_number(out, "copied_on_device_bytes", known * totals->on_device_bytes, 0);
    write_number(out, "kernel_records_late", known * late, 0);
}

static void write_text(Buffer *out, const char *key, const char *text)
{
    json_pair(out, key, *text ? text : NULL);
}

static void write_identity(Buffer *out, const TracedProcess *process)
{
    write_text(out, "host", process->host);
    json_field(out, "pid", UNIT_ID, process->pid);
    json_field(out, "rank", UNIT_ID, process->rank);
}

static void write_process(Buffer *out, const TraceLine *line)
{
    const TracedProcess *process = line->process;
    json_open(out, '{');
    write_identity(out, process);
    write_text(out, "job_id", process->job);
    write_text(out, "name", process->name);
    json_field(out, "gpu", UNIT_ID, line->gpu);
    json_field(out, "ended", UNIT_BOOLEAN, value_number(process->has_ended));
    write_number(out, "process_count", (double)MAX(process->folded_count, 1), 0);
    write_main_totals(out, &line->totals, line->dropped_count, 1);
    write_other_totals(out, &line->totals, process->late_count, 1);
    json_field(out, "age_seconds", UNIT_SECONDS, line->age_seconds);
    json_field(out, "held_seconds", UNIT_SECONDS, process->held_seconds);
    json_close(out, '}');
}

static void write_trace(Buffer *out, const KernelReport *report)
{
    json_open(out, '{');
    write_other_totals(out, &report->totals, report->late_count, report->has_trace ? 1 : NAN);
    json_field(out, "age_seconds", UNIT_SECONDS, report->age_seconds);
    json_field(out, "held_seconds", UNIT_SECONDS, report->held_seconds);

    json_key(out, "processes");
    json_open(out, '[');
    ARRAY_EACH (line, report->traces)
        write_process(out, line);
    json_close(out, ']');

    json_key(out, "faults");
    json_open(out, '[');
    ARRAY_EACH (process, report->faulty) {
        json_open(out, '{');
        write_identity(out, *process);
        write_text(out, "message", (*process)->fault);
        write_text(out, "cure", (*process)->cure);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void kernel_json_write(Buffer *out, const KernelReport *report)
{
    static const KernelReport none;
    report = report ? report : &none;
    json_key(out, "kernels");
    if (report->has_trace)
        write_kernels(out, report);
    else
        json_text(out, NULL);
    write_main_totals(out, &report->totals, report->dropped_count, report->has_trace ? 1 : NAN);

    json_key(out, "kernel_trace");
    if (report->processes.count)
        write_trace(out, report);
    else
        json_text(out, NULL);
}
