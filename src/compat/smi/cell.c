#include "compat/smi/cell.h"

#include "model/commands/arguments.h"

#include <inttypes.h>

static const char *const enabled[] = {"Disabled", "Enabled"};
static const char *const supported[] = {"N/A", "Supported"};
static const char *const yes[] = {"No", "Yes"};
static const char *const active[] = {"Not Active", "Active"};

static const char *const compute_modes[] = {
    [COMPUTE_DEFAULT] = "Default",
    [COMPUTE_EXCLUSIVE_THREAD] = "Exclusive_Thread",
    [COMPUTE_PROHIBITED] = "Prohibited",
    [COMPUTE_EXCLUSIVE_PROCESS] = "Exclusive_Process",
};

static const char *const process_types[] = {
    [PROCESS_COMPUTE] = "C",
    [PROCESS_GRAPHICS] = "G",
    [PROCESS_COMPUTE_AND_GRAPHICS] = "C+G",
    [PROCESS_MPS] = "M+C",
};

static const char *const recovery_actions[] = {
    [RECOVERY_NONE] = "None",
    [RECOVERY_RESET] = "Reset",
    [RECOVERY_REBOOT] = "Reboot",
    [RECOVERY_DRAIN_PEER_TRAFFIC] = "Drain P2P",
    [RECOVERY_DRAIN_AND_RESET] = "Drain and Reset",
    [RECOVERY_IMEX_DOMAIN] = "Recover IMEX Domain",
    [RECOVERY_BUS_RESET] = "Bus Reset",
    [RECOVERY_SYSTEM_REBOOT] = "System Reboot",
    [RECOVERY_OTHER] = "Unknown",
};

#define WORDS(table) {.words = table, .word_count = COUNT_OF(table)}

static const struct {
    const char *unit, *prefix, *suffix;
    double scale, bias; /* it shows number * scale + bias, cut to a whole; a scale of 0 means 1 */
    int decimals, hex_digits;
    const char *const *words;
    size_t word_count;
} styles[] = {
    [SMI_TENTHS] = {.decimals = 1},
    [SMI_PERCENT] = {"%"},
    [SMI_MIB] = {"MiB", .scale = 1 / MIB, .bias = (MIB - 1) / MIB},
    [SMI_MIB_DOWN] = {"MiB", .scale = 1 / MIB},
    [SMI_MB_PER_SECOND] = {"MB/s", .scale = 1e-6, .bias = 1e-6}, /* as the scale is not exact */
    [SMI_KB_PER_SECOND] = {"KB/s", .scale = 1e-3, .bias = 1e-3},
    [SMI_LANES] = {.suffix = "x"},
    [SMI_BANKS] = {"bank(s)"},
    [SMI_WATTS] = {"W", .decimals = 2},
    [SMI_MHZ] = {"MHz"},
    [SMI_CELSIUS] = {"C"},
    [SMI_SECONDS] = {"sec", .decimals = 2},
    [SMI_MICROSECONDS] = {"us", .scale = 1e6, .bias = 0.5},
    [SMI_ENABLED] = WORDS(enabled),
    [SMI_SUPPORTED] = WORDS(supported),
    [SMI_YES] = WORDS(yes),
    [SMI_YES_AFTER_535] = WORDS(yes),
    [SMI_ACTIVE] = WORDS(active),
    [SMI_PSTATE] = {.prefix = "P"},
    [SMI_COMPUTE_MODE] = WORDS(compute_modes),
    [SMI_PROCESS_TYPE] = WORDS(process_types),
    [SMI_RECOVERY_ACTION] = WORDS(recovery_actions),
    [SMI_HEX_1] = {.hex_digits = 1},
    [SMI_HEX_2] = {.hex_digits = 2},
    [SMI_HEX_4] = {.hex_digits = 4},
    [SMI_HEX_8] = {.hex_digits = 8},
    [SMI_HEX_16] = {.hex_digits = 16},
};

int smi_driver_major(const Snapshot *snapshot)
{
    return (int)strtol(value_text_or(snapshot->host.driver_version, "590"), NULL, 10);
}

SmiRelease smi_release(const Snapshot *snapshot)
{
    int major = smi_driver_major(snapshot);
    return major <= (535 + 590) / 2 ? SMI_535 : major <= (595 + 610) / 2 ? SMI_590 : SMI_610;
}

const Metric *smi_source_metric(const SmiSource *source)
{
    return source->scope ? &source->scope->metrics[source->metric] : NULL;
}

MetricGroups smi_source_groups(const SmiSource *source)
{
    return source->scope ? smi_source_metric(source)->group : 0;
}

Value smi_source_value(const SmiSource *source, const SmiRow *row)
{
    const void *record = source->scope == &host_scope      ? (const void *)&row->snapshot->host
                         : source->scope == &process_scope ? (const void *)row->process
                         : source->scope == &mig_scope     ? (const void *)row->mig
                                                           : row->gpu;
    Value value =
        source->scope && record ? metric_get(smi_source_metric(source), record) : (Value){0};
    return source->derive ? source->derive(row, value, source->which) : value;
}

const char *smi_unit(SmiStyle style)
{
    return styles[style].unit ? styles[style].unit : "";
}

Formatted smi_number(Value value, SmiStyle style, const char *unknown)
{
    Formatted result;
    __auto_type form = &styles[style];
    double scaled = value_known(value) ? value.number * (form->scale > 0 ? form->scale : 1) : 0;
    int64_t whole = (int64_t)(scaled + form->bias);
    if (!value_known(value) || (form->words && (size_t)whole >= form->word_count))
        text_copy(result.text, sizeof result.text, unknown);
    else if (form->words)
        text_copy(result.text, sizeof result.text, form->words[whole]);
    else if (form->hex_digits)
        text_format(result.text, sizeof result.text, "0x%0*" PRIX64, form->hex_digits, whole);
    else if (form->decimals)
        text_format(result.text, sizeof result.text, "%.*f", form->decimals, scaled);
    else
        text_format(result.text, sizeof result.text, "%s%" PRId64 "%s",
                    form->prefix ? form->prefix : "", whole, form->suffix ? form->suffix : "");
    return result;
}

/* NVML's own words for its errors, which scripts look for. */
static const char *name_error(int driver_code)
{
    static const char *const names[] = {
        [1] = "Uninitialized",
        [5] = "Already Initialized",
        [6] = "Not Found",
        [7] = "Insufficient Size",
        [8] = "Insufficient External Power",
        [9] = "Driver Not Loaded",
        [10] = "Timeout",
        [11] = "Interrupt Request Issue",
        [12] = "NVML Shared Library Not Found",
        [14] = "Corrupted infoROM",
        [15] = "GPU is lost",
        [16] = "GPU requires reset",
        [18] = "Driver/library version mismatch",
        [19] = "In use by another client",
        [20] = "Insufficient Memory",
        [21] = "No data",
        [22] = "vGPU ECC not supported",
        [23] = "Insufficient Resources",
        [24] = "Invalid Frequency",
        [27] = "System is not in ready state",
    };
    bool has_name = (size_t)driver_code < COUNT_OF(names) && names[driver_code];
    return has_name ? names[driver_code] : "Unknown Error";
}

/* NULL where there is a value to show. */
static const char *explain_absence(const SmiSource *source, const SmiRow *row, Value value)
{
    if (source->is_retired && smi_release(row->snapshot) != SMI_535)
        return "Requested functionality has been deprecated";
    if (value_known(value))
        return NULL;
    if (value.status == VALUE_DENIED)
        return "Insufficient Permissions";
    if (value.driver_code)
        return name_error(value.driver_code);
    bool is_lost = row->gpu && value_int(row->gpu->state) == GPU_LOST;
    return is_lost && value.status == VALUE_STALE ? "GPU is lost" : "N/A";
}

void smi_add_value(Buffer *out, const SmiSource *source, const SmiRow *row, bool with_unit,
                   const char *brackets)
{
    Value value = smi_source_value(source, row);
    const char *absence = explain_absence(source, row, value);
    const char *unit = with_unit ? smi_unit(source->style) : "";
    bool is_digit = source->style == SMI_YES_AFTER_535 && smi_release(row->snapshot) == SMI_535;
    if (absence)
        buffer_printf(out, "%.1s%s%s", brackets, absence, *brackets ? brackets + 1 : "");
    else if (source->style == SMI_TEXT)
        buffer_add_text(out, value.text);
    else
        buffer_printf(out, "%s%s%s",
                      smi_number(value, is_digit ? SMI_WHOLE : source->style, "N/A").text,
                      *unit ? " " : "", unit);
}

const char *smi_process_name(Buffer *name, const Process *process)
{
    const char *arguments = arguments_of(process);
    return arguments_next(&arguments, name) ? buffer_text(name) : "[Not Found]";
}

static int by_pid(const void *a, const void *b)
{
    return COMPARE(value_int(((const Process *)a)->pid), value_int(((const Process *)b)->pid));
}

ProcessList smi_processes_on(const Snapshot *snapshot, const Gpu *gpu)
{
    ProcessList list = {0};
    ARRAY_EACH (process, snapshot->processes)
        if (value_same_number(process->gpu, gpu->index))
            ARRAY_ADD(list, *process);
    ARRAY_SORT(list, by_pid);
    return list;
}

const MigInstance *smi_instance_of(const Snapshot *snapshot, const Process *process)
{
    static const MigInstance none;
    const MigInstance *instance = snapshot_mig(snapshot, process->mig_uuid);
    return instance ? instance : &none;
}
