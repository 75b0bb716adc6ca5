#include "compat/smi/log.h"

#include "view/text/verbatim.h"

enum {
    INDENT = 4,
    NARROW_COLON = 42, /* its column in 535, and for processes in every release */
    WIDE_COLON = 55,
};

const char smi_section_names[] = "MEMORY,UTILIZATION,TEMPERATURE,POWER,CLOCK,PIDS";

/* The circumstances, beside a release, in which a line is left out. */
enum {
    HAS_MARGINS = SMI_610 << 1, /* newer GPUs give their thresholds as margins, or "T.Limit" */
    NO_MARGINS = SMI_610 << 2,
    PLAIN_QUERY = SMI_610 << 3,
    AFTER_535 = SMI_590 | SMI_610,
    BEFORE_610 = SMI_535 | SMI_590,
};

/* A line without a source is a heading where the next is indented further, and otherwise N/A. */
typedef struct {
    int depth;
    const char *label;
    SmiSource source;
    unsigned unless;
} LogLine;

#define SAMPLES(label, style, key) {1, label " Samples", {style, OF_GPU(key)}, PLAIN_QUERY}

static const LogLine memory_lines[] = {
    {1, "FB Memory Usage"},
    {2, "Total", {SMI_MIB, OF_GPU(memory_total_bytes)}},
    {2, "Reserved", {SMI_MIB, OF_GPU(memory_reserved_bytes)}},
    {2, "Used", {SMI_MIB, OF_GPU(memory_used_bytes)}},
    {2, "Free", {SMI_MIB, OF_GPU(memory_free_bytes)}},
    {1, "BAR1 Memory Usage"},
    {2, "Total", {SMI_MIB, OF_GPU(bar1_total_bytes)}},
    {2, "Used", {SMI_MIB, OF_GPU(bar1_used_bytes)}},
    {2, "Free", {SMI_MIB_DOWN, UNUSED_PART_OF(bar1)}},
    {1, "Conf Compute Protected Memory Usage"},
    {2, "Total", {SMI_MIB, OF_GPU(protected_memory_total_bytes)}},
    {2, "Used", {SMI_MIB, OF_GPU(protected_memory_used_bytes)}},
    {2, "Free", {SMI_MIB, UNUSED_PART_OF(protected_memory)}},
    {0},
};

static const LogLine utilization_lines[] = {
    {1, "Utilization"},
    {2, "Gpu", {SMI_PERCENT, OF_GPU(util_percent)}, AFTER_535},
    {2, "GPU", {SMI_PERCENT, OF_GPU(util_percent)}, SMI_535},
    {2, "Memory", {SMI_PERCENT, OF_GPU(memory_bus_percent)}},
    {2, "Encoder", {SMI_PERCENT, OF_GPU(encoder_percent)}},
    {2, "Decoder", {SMI_PERCENT, OF_GPU(decoder_percent)}},
    {2, "JPEG", {SMI_PERCENT, OF_GPU(jpeg_percent)}},
    {2, "OFA", {SMI_PERCENT, OF_GPU(optical_flow_percent)}},
    SAMPLES("GPU Utilization", SMI_PERCENT, util_samples),
    SAMPLES("Memory Utilization", SMI_PERCENT, memory_bus_samples),
    SAMPLES("ENC Utilization", SMI_PERCENT, encoder_samples),
    SAMPLES("DEC Utilization", SMI_PERCENT, decoder_samples),
    {0},
};

#define DEGREES(label, key, unless) {2, label, {SMI_CELSIUS, OF_GPU(key##_celsius)}, unless}

static const LogLine temperature_lines[] = {
    {1, "Temperature"},
    DEGREES("GPU Current Temp", temperature, 0),
    DEGREES("GPU T.Limit Temp", temperature_margin, SMI_610),
    DEGREES("GPU Current T.Limit Temp", temperature_margin, BEFORE_610),
    DEGREES("GPU Shutdown Temp", shutdown_temperature, HAS_MARGINS),
    DEGREES("GPU Slowdown Temp", slowdown_temperature, HAS_MARGINS),
    DEGREES("GPU Max Operating Temp", temperature_max, HAS_MARGINS),
    DEGREES("GPU Shutdown T.Limit Temp", shutdown_margin, NO_MARGINS),
    DEGREES("GPU Slowdown T.Limit Temp", slowdown_margin, NO_MARGINS),
    DEGREES("GPU Max Operating T.Limit Temp", operating_margin, NO_MARGINS),
    DEGREES("GPU Target Temperature", target_temperature, SMI_610),
    DEGREES("GPU Target Temperature Specification", target_temperature, BEFORE_610),
    DEGREES("Memory Current Temp", memory_temperature, 0),
    DEGREES("Memory Max Operating Temp", memory_temperature_max, HAS_MARGINS),
    DEGREES("Memory Max Operating T.Limit Temp", memory_operating_margin, NO_MARGINS),
    {0},
};

#define WATTS(depth, label, key, unless) {depth, label, {SMI_WATTS, OF_GPU(key##_watts)}, unless}
#define LIMITS(depth, unless)                                                                      \
    WATTS(depth, "Current Power Limit", power_limit, unless),                                      \
        WATTS(depth, "Requested Power Limit", power_limit_requested, unless),                      \
        WATTS(depth, "Default Power Limit", power_limit_default, unless)

static const LogLine power_lines[] = {
    {1, "GPU Power Readings"},
    WATTS(2, "Power Draw", power, AFTER_535),
    WATTS(2, "Average Power Draw", power_average, SMI_535),
    WATTS(2, "Instantaneous Power Draw", power_instant, SMI_535),
    LIMITS(2, SMI_610),
    {2, "GPU Ceiling Power Limit", .unless = BEFORE_610},
    LIMITS(3, BEFORE_610),
    {2, "GPU Base Power", .unless = BEFORE_610},
    {3, "Current Base Power", .unless = BEFORE_610},
    {3, "Requested Base Power", .unless = BEFORE_610},
    {3, "Default Base Power", .unless = BEFORE_610},
    WATTS(2, "Min Power Limit", power_limit_min, 0),
    WATTS(2, "Max Power Limit", power_limit_max, 0),
    SAMPLES("Power", SMI_WATTS, power_samples),
    {1, "GPU Memory Power Readings ", .unless = SMI_535},
    WATTS(2, "Average Power Draw", memory_power, SMI_535),
    {2, "Instantaneous Power Draw", .unless = SMI_535},
    {1, "Module Power Readings"},
    {2, "Power Draw", .unless = AFTER_535},
    {2, "Average Power Draw", .unless = SMI_535},
    {2, "Instantaneous Power Draw", .unless = SMI_535},
    {2, "Current Power Limit"},
    {2, "Requested Power Limit"},
    {2, "Default Power Limit"},
    {2, "Min Power Limit"},
    {2, "Max Power Limit"},
    {0},
};

static const LogLine clock_lines[] = {
    {1, "Clocks"},
    {2, "Graphics", {SMI_MHZ, OF_GPU(graphics_clock_mhz)}},
    {2, "SM", {SMI_MHZ, OF_GPU(sm_clock_mhz)}},
    {2, "Memory", {SMI_MHZ, OF_GPU(memory_clock_mhz)}},
    {2, "Video", {SMI_MHZ, OF_GPU(video_clock_mhz)}},
    {1, "Applications Clocks"},
    {2, "Graphics", {SMI_MHZ, OF_GPU(application_clock_mhz), RETIRED}},
    {2, "Memory", {SMI_MHZ, OF_GPU(application_memory_clock_mhz), RETIRED}},
    {1, "Default Applications Clocks"},
    {2, "Graphics", {SMI_MHZ, OF_GPU(application_clock_default_mhz), RETIRED}},
    {2, "Memory", {SMI_MHZ, OF_GPU(application_memory_clock_default_mhz), RETIRED}},
    {1, "Deferred Clocks"},
    {2, "Memory"},
    {1, "Max Clocks"},
    {2, "Graphics", {SMI_MHZ, OF_GPU(graphics_clock_max_mhz)}},
    {2, "SM", {SMI_MHZ, OF_GPU(sm_clock_max_mhz)}},
    {2, "Memory", {SMI_MHZ, OF_GPU(memory_clock_max_mhz)}},
    {2, "Video", {SMI_MHZ, OF_GPU(video_clock_max_mhz)}},
    {1, "Max Customer Boost Clocks"},
    {2, "Graphics", {SMI_MHZ, OF_GPU(boost_clock_max_mhz)}},
    SAMPLES("SM Clock", SMI_MHZ, sm_clock_samples),
    SAMPLES("Memory Clock", SMI_MHZ, memory_clock_samples),
    {1, "Clock Policy"},
    {2, "Auto Boost"},
    {2, "Auto Boost Default"},
    {0},
};

/* In the order of smi_section_names, whose last has no table. */
static const LogLine *const section_lines[] = {memory_lines, utilization_lines, temperature_lines,
                                               power_lines, clock_lines};

#define PIDS (1U << COUNT_OF(section_lines))

SmiSections smi_section_named(const char *name)
{
    int position = text_position(smi_section_names, ",", name);
    return position < 0 ? 0 : 1U << position;
}

static bool includes(SmiSections sections, SmiSections section)
{
    return !sections || (sections & section);
}

Demand smi_log_demand(SmiSections sections)
{
    MetricGroups groups = includes(sections, PIDS) ? GROUP_ARGUMENTS : 0;
    for (size_t i = 0; i < COUNT_OF(section_lines); i++)
        for (const LogLine *line = section_lines[i]; line->label && includes(sections, 1U << i);
             line++)
            groups |= smi_source_groups(&line->source);
    return (Demand){sections ? groups : groups & ~GROUP_SAMPLES,
                    .gpus_only = !includes(sections, PIDS)};
}

static void add_label(Buffer *out, int colon, int depth, const char *label)
{
    buffer_printf(out, "%*s%-*s: ", depth * INDENT, "", colon - depth * INDENT, label);
}

static void add_pair(Buffer *out, int colon, int depth, const char *label, const char *value,
                     const char *remark)
{
    add_label(out, colon, depth, label);
    buffer_printf(out, "%s%s%s\n", value, *remark ? " " : "", remark);
}

static void add_number(Buffer *out, int colon, int depth, const char *label, Value value,
                       SmiStyle style)
{
    add_pair(out, colon, depth, label, smi_number(value, style, "N/A").text,
             value_known(value) ? smi_unit(style) : "");
}

static void add_samples(Buffer *out, int colon, Value figures, SmiStyle style)
{
    SampleStats stats = value_known(figures) ? *figures.stats : (SampleStats){0};
    const struct {
        const char *label;
        double number;
        SmiStyle style;
    } parts[] = {{"Duration", stats.seconds, SMI_SECONDS},
                 {"Number of Samples", stats.count, SMI_WHOLE},
                 {"Max", stats.highest, style},
                 {"Min", stats.lowest, style},
                 {"Avg", stats.mean, style}};
    TABLE_EACH (part, parts)
        add_number(out, colon, 2, part->label,
                   value_known(figures) ? value_number(part->number) : (Value){0}, part->style);
}

static void add_line(Buffer *out, int colon, const LogLine *line, const SmiRow *row)
{
    bool has_samples = smi_source_groups(&line->source) == GROUP_SAMPLES;
    if (has_samples || (!line->source.scope && line[1].depth > line->depth)) {
        buffer_printf(out, "%*s%s\n", line->depth * INDENT, "", line->label);
    } else {
        add_label(out, colon, line->depth, line->label);
        smi_add_value(out, &line->source, row, true, "");
        buffer_add_char(out, '\n');
    }
    if (has_samples)
        add_samples(out, colon, smi_source_value(&line->source, row), line->source.style);
}

static void add_processes(Buffer *out, int colon, const Snapshot *snapshot, const Gpu *gpu)
{
    ProcessList processes = smi_processes_on(snapshot, gpu);
    if (processes.count)
        buffer_printf(out, "%*sProcesses\n", INDENT, "");
    else
        add_pair(out, colon, 1, "Processes", gpu_hides_processes(snapshot, gpu) ? "N/A" : "None",
                 "");

    Buffer name = {0};
    ARRAY_EACH (process, processes) {
        const MigInstance *mig = smi_instance_of(snapshot, process);
        add_number(out, NARROW_COLON, 2, "GPU instance ID", mig->gpu_instance, SMI_WHOLE);
        add_number(out, NARROW_COLON, 2, "Compute instance ID", mig->compute_instance, SMI_WHOLE);
        add_number(out, NARROW_COLON, 2, "Process ID", process->pid, SMI_WHOLE);
        add_number(out, NARROW_COLON, 3, "Type", process->type, SMI_PROCESS_TYPE);
        add_pair(out, NARROW_COLON, 3, "Name", smi_process_name(&name, process), "");
        add_number(out, NARROW_COLON, 3, "Used GPU Memory", process->gpu_memory_bytes,
                   SMI_MIB_DOWN);
    }
    buffer_free(&name);
    ARRAY_FREE(processes);
}

#define REPLACED_BY(label) "[Deprecated; will be removed in CUDA 14.0. Use " label " instead]"

static void add_heading(Buffer *out, int colon, const SmiRow *row)
{
    const Snapshot *snapshot = row->snapshot;
    const char *driver = value_text_or(snapshot->host.driver_version, "N/A");
    const char *cuda = value_text_or(snapshot->host.cuda_version, "N/A");
    bool renames = smi_release(snapshot) == SMI_610;
    buffer_add_text(out, "\n==============NVSMI LOG==============\n\n");
    add_pair(out, colon, 0, "Timestamp", format_local_time(TIME_AS_CTIME, snapshot->time).text, "");
    add_pair(out, colon, 0, "Driver Version", driver, renames ? REPLACED_BY("KMD Version") : "");
    add_pair(out, colon, 0, "CUDA Version", cuda, renames ? REPLACED_BY("CUDA UMD Version") : "");
    if (renames) {
        add_pair(out, colon, 0, "KMD Version", driver, "");
        add_pair(out, colon, 0, "CUDA UMD Version", cuda, "");
    }
    buffer_add_char(out, '\n');
    add_number(out, colon, 0, "Attached GPUs", value_number((double)row->gpu_count), SMI_WHOLE);
}

void smi_write_log(Buffer *out, SmiSections sections, SmiRow row)
{
    SmiRelease release = smi_release(row.snapshot);
    int colon = release == SMI_535 ? NARROW_COLON : WIDE_COLON;
    add_heading(out, colon, &row);
    ARRAY_EACH (gpu, row.snapshot->gpus) {
        row.gpu = gpu;
        unsigned circumstances =
            release | (sections ? 0 : PLAIN_QUERY) |
            (value_known(gpu->shutdown_margin_celsius) ? HAS_MARGINS : NO_MARGINS);
        buffer_printf(out, "GPU %s\n", value_text_or(gpu->pci_bus_id, "N/A"));
        for (size_t i = 0; i < COUNT_OF(section_lines); i++)
            for (const LogLine *line = section_lines[i]; line->label; line++)
                if (includes(sections, 1U << i) && !(line->unless & circumstances))
                    add_line(out, colon, line, &row);
        if (includes(sections, PIDS))
            add_processes(out, colon, row.snapshot, gpu);
        buffer_add_char(out, '\n');
    }
}
