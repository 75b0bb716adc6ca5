#include "compat/smi/monitor.h"

#include "view/text/verbatim.h"

enum {
    COMMAND_WIDTH = 15
};

typedef struct {
    char letter;
    const char *title, *unit;
    SmiSource source;
    SmiRelease absent_from;
} Column;

static Value is_nonzero(const SmiRow *row, Value value, unsigned unused)
{
    (void)row, (void)unused;
    return value_known(value) ? value_number(value.number > 0) : value;
}

/* pmon shows an engine that did no work for a process as it shows an unknown one. */
static Value unless_idle(const SmiRow *row, Value percent, unsigned unused)
{
    (void)row, (void)unused;
    return value_true(percent) ? percent : (Value){0};
}

/* The SMs and the memory bus count as one engine. */
static Value unless_both_idle(const SmiRow *row, Value percent, unsigned unused)
{
    (void)unused;
    const Process *process = row->process;
    bool works =
        process && (value_true(process->sm_percent) || value_true(process->memory_bus_percent));
    return works ? percent : (Value){0};
}

/* We do not read this for each process. It is known to be 0 only while the whole GPU's is. */
static Value protected_share(const SmiRow *row, Value in_use, unsigned unused)
{
    (void)unused;
    bool is_none = in_use.status == VALUE_UNSUPPORTED || value_or_nan(in_use) == 0;
    return row->process && is_none ? value_number(0) : (Value){0};
}

static const Column gpu_columns[] = {
    {'p', "pwr", "W", {SMI_WHOLE, OF_GPU(power_watts)}},
    {'p', "gtemp", "C", {SMI_WHOLE, OF_GPU(temperature_celsius)}},
    {'p', "mtemp", "C", {SMI_WHOLE, OF_GPU(memory_temperature_celsius)}},
    {'u', "sm", "%", {SMI_WHOLE, OF_GPU(util_percent)}},
    {'u', "mem", "%", {SMI_WHOLE, OF_GPU(memory_bus_percent)}},
    {'u', "enc", "%", {SMI_WHOLE, OF_GPU(encoder_percent)}},
    {'u', "dec", "%", {SMI_WHOLE, OF_GPU(decoder_percent)}},
    {'u', "jpg", "%", {SMI_WHOLE, OF_GPU(jpeg_percent)}},
    {'u', "ofa", "%", {SMI_WHOLE, OF_GPU(optical_flow_percent)}},
    {'c', "mclk", "MHz", {SMI_WHOLE, OF_GPU(memory_clock_mhz)}},
    {'c', "pclk", "MHz", {SMI_WHOLE, OF_GPU(sm_clock_mhz)}},
    {'v', "pviol", "%", {SMI_WHOLE, OF_GPU(power_capped_percent)}},
    {'v', "tviol", "bool", {SMI_WHOLE, OF_GPU(heat_capped_percent), is_nonzero}},
    {'m', "fb", "MB", {SMI_MIB, OF_GPU(memory_used_bytes)}},
    {'m', "bar1", "MB", {SMI_MIB, OF_GPU(bar1_used_bytes)}},
    {'m', "ccpm", "MB", {SMI_MIB, OF_GPU(protected_memory_used_bytes)}},
    {'e', "sbecc", "errs", {SMI_WHOLE, OF_GPU(ecc_corrected_count)}},
    {'e', "dbecc", "errs", {SMI_WHOLE, OF_GPU(ecc_uncorrected_count)}},
    {'e', "pci", "errs", {SMI_WHOLE, OF_GPU(pcie_replay_count)}},
    {'t', "rxpci", "MB/s", {SMI_MB_PER_SECOND, OF_GPU(pcie_rx_bytes_per_second)}},
    {'t', "txpci", "MB/s", {SMI_MB_PER_SECOND, OF_GPU(pcie_tx_bytes_per_second)}},
    {0},
};

static const Column process_columns[] = {
    {'u', "sm", "%", {SMI_WHOLE, OF_PROCESS(sm_percent), unless_both_idle}},
    {'u', "mem", "%", {SMI_WHOLE, OF_PROCESS(memory_bus_percent), unless_both_idle}},
    {'u', "enc", "%", {SMI_WHOLE, OF_PROCESS(encoder_percent), unless_idle}},
    {'u', "dec", "%", {SMI_WHOLE, OF_PROCESS(decoder_percent), unless_idle}},
    {'u', "jpg", "%", .absent_from = SMI_535},
    {'u', "ofa", "%", .absent_from = SMI_535},
    {'m', "fb", "MB", {SMI_MIB_DOWN, OF_PROCESS(gpu_memory_bytes)}},
    {'m', "ccpm", "MB", {SMI_MIB_DOWN, OF_GPU(protected_memory_used_bytes), protected_share}},
    {0},
};

/* The chosen columns of a release, or of any for 0. The list ends in NULL. */
typedef struct {
    const Column *items[COUNT_OF(gpu_columns)];
} Chosen;

static Chosen choose(const SmiMonitor *monitor, SmiRelease release)
{
    Chosen chosen = {0};
    size_t count = 0;
    for (const char *letter = monitor->letters; *letter; letter++)
        for (const Column *column = monitor->of_processes ? process_columns : gpu_columns;
             column->letter; column++)
            if (column->letter == *letter && !(column->absent_from & release))
                chosen.items[count++] = column;
    return chosen;
}

Demand smi_monitor_demand(const SmiMonitor *monitor)
{
    MetricGroups groups = monitor->of_processes ? GROUP_ARGUMENTS : 0;
    Chosen chosen = choose(monitor, 0);
    for (const Column **column = chosen.items; *column; column++)
        groups |= smi_source_groups(&(*column)->source);
    return (Demand){groups, .gpus_only = !monitor->of_processes};
}

static void begin_line(Buffer *out, const SmiMonitor *monitor, char mark, const char *date,
                       const char *time, const char *gpu)
{
    buffer_add_char(out, mark);
    if (monitor->with_date)
        buffer_printf(out, "%-11s", date);
    if (monitor->with_time)
        buffer_printf(out, "%-11s", time);
    buffer_printf(out, "%4s", gpu);
}

static void add_header_line(Buffer *out, const SmiMonitor *monitor, SmiRelease release,
                            bool of_units)
{
    if (of_units)
        begin_line(out, monitor, '#', "YYYYMMDD", "HH:MM:SS", "Idx");
    else
        begin_line(out, monitor, '#', "Date", "Time", "gpu");

    /* In 535, pmon's titles stand up to two places left of their columns. */
    bool is_skewed = monitor->of_processes && release == SMI_535;
    if (monitor->of_processes)
        buffer_printf(out, "%12s%*s", of_units ? "#" : "pid", 7 - is_skewed,
                      of_units ? "C/G" : "type");
    Chosen chosen = choose(monitor, release);
    for (const Column **column = chosen.items; *column; column++)
        buffer_printf(out, "%*s", 7 - (is_skewed && column == chosen.items),
                      of_units ? (*column)->unit : (*column)->title);
    if (monitor->of_processes)
        buffer_add_text(out, of_units ? "    name" : "    command");
    buffer_add_text(out, is_skewed ? "\n" : " \n");
}

void smi_monitor_write_header(Buffer *out, const SmiMonitor *monitor, const Snapshot *snapshot)
{
    add_header_line(out, monitor, smi_release(snapshot), false);
    add_header_line(out, monitor, smi_release(snapshot), true);
}

static void add_command(Buffer *out, const Process *process)
{
    Buffer path = {0};
    bool has_name = process && value_true(process->resolved);
    const char *name =
        has_name ? span_basename(span_of(smi_process_name(&path, process))).start : "-";
    char cut[4 * COMMAND_WIDTH + 1];
    text_copy_span(cut, sizeof cut,
                   (Span){name, (size_t)(skip_characters(name, COMMAND_WIDTH) - name)});
    add_padded(out, *cut ? cut : "-", COMMAND_WIDTH);
    buffer_free(&path);
}

static void add_row(Buffer *out, const SmiMonitor *monitor, const SmiRow *row)
{
    static const SmiSource pid = {SMI_WHOLE, OF_PROCESS(pid)};
    static const SmiSource type = {SMI_PROCESS_TYPE, OF_PROCESS(type)};
    double time = row->snapshot->time;
    begin_line(out, monitor, ' ', format_local_time("%Y%m%d", time).text,
               format_local_time("%H:%M:%S", time).text,
               smi_number(row->gpu->index, SMI_WHOLE, "-").text);
    if (monitor->of_processes)
        buffer_printf(out, " %10s %5s",
                      smi_number(smi_source_value(&pid, row), pid.style, "-").text,
                      smi_number(smi_source_value(&type, row), type.style, "-").text);

    Chosen chosen = choose(monitor, smi_release(row->snapshot));
    for (const Column **column = chosen.items; *column; column++) {
        const SmiSource *source = &(*column)->source;
        buffer_printf(out, " %6s",
                      smi_number(smi_source_value(source, row), source->style, "-").text);
    }
    buffer_add_text(out, monitor->of_processes ? "    " : " ");
    if (monitor->of_processes)
        add_command(out, row->process);
    buffer_add_char(out, '\n');
}

void smi_monitor_write_rows(Buffer *out, const SmiMonitor *monitor, SmiRow row)
{
    ARRAY_EACH (gpu, row.snapshot->gpus) {
        ProcessList processes =
            monitor->of_processes ? smi_processes_on(row.snapshot, gpu) : (ProcessList){0};
        row.gpu = gpu;
        row.process = NULL;
        if (!processes.count)
            add_row(out, monitor, &row);
        ARRAY_EACH (process, processes) {
            row.process = process;
            add_row(out, monitor, &row);
        }
        ARRAY_FREE(processes);
    }
}
