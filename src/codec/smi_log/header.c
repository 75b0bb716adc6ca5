#include "codec/smi_log/header.h"

#include "base/hash.h"
#include "model/schema/records.h"

#include <ctype.h>

/* Where a title has its meaning. */
enum {
    ANYWHERE,
    FOR_GPUS,
    FOR_PROCESSES,
    IN_DMON,
    IN_PMON,
    IN_MONITORS
};

typedef struct {
    const char *names; /* simplified, with spaces between */
    int where;
    ColumnRole role;
    const Scope *scope;
    size_t metric;
    unsigned bit;
} Title;

#define GPU(names, where, key)                                                                     \
    {names, where, COLUMN_VALUE, &gpu_scope, offsetof(Gpu, key) / sizeof(Value)}
#define PROCESS(names, where, key)                                                                 \
    {names, where, COLUMN_VALUE, &process_scope, offsetof(Process, key) / sizeof(Value)}
#define REASON(name, reason)                                                                       \
    {"clockseventreasons" name " clocksthrottlereasons" name, FOR_GPUS, COLUMN_REASON,             \
     .bit = THROTTLE_##reason}

static const Title titles[] = {
    {"date", ANYWHERE, COLUMN_DATE},
    {"time timestamp datetime", ANYWHERE, COLUMN_TIME},
    {"timeutc timestamputc datetimeutc utc", ANYWHERE, COLUMN_UTC_TIME},
    {"time timestamp elapsed t", ANYWHERE, COLUMN_ELAPSED},
    {"host hostname node nodename machine server pod instance", ANYWHERE, COLUMN_HOST},
    GPU("index gpu gpuindex gpuid", ANYWHERE, index),
    GPU("uuid gpuuuid", ANYWHERE, uuid),
    GPU("pcibusid gpubusid", ANYWHERE, pci_bus_id),
    GPU("serial gpuserial", ANYWHERE, serial),
    GPU("gpuname", ANYWHERE, name),
    GPU("name", FOR_GPUS, name),

    GPU("utilizationgpu", FOR_GPUS, util_percent),
    GPU("utilizationmemory", FOR_GPUS, memory_bus_percent),
    GPU("utilizationencoder", FOR_GPUS, encoder_percent),
    GPU("utilizationdecoder", FOR_GPUS, decoder_percent),
    GPU("memoryused", FOR_GPUS, memory_used_bytes),
    GPU("memoryfree", FOR_GPUS, memory_free_bytes),
    GPU("memorytotal", FOR_GPUS, memory_total_bytes),
    GPU("memoryreserved", FOR_GPUS, memory_reserved_bytes),
    GPU("powerdraw", FOR_GPUS, power_watts),
    GPU("powerdrawaverage gpupowerdrawaverage", FOR_GPUS, power_average_watts),
    GPU("powerdrawinstant gpupowerdrawinstant", FOR_GPUS, power_instant_watts),
    GPU("powerlimit", FOR_GPUS, power_limit_requested_watts),
    GPU("enforcedpowerlimit", FOR_GPUS, power_limit_watts),
    GPU("powerdefaultlimit", FOR_GPUS, power_limit_default_watts),
    GPU("temperaturegpu", FOR_GPUS, temperature_celsius),
    GPU("temperaturememory", FOR_GPUS, memory_temperature_celsius),
    GPU("clockscurrentsm clockssm", FOR_GPUS, sm_clock_mhz),
    GPU("clockscurrentgraphics clocksgr", FOR_GPUS, graphics_clock_mhz),
    GPU("clockscurrentmemory clocksmem", FOR_GPUS, memory_clock_mhz),
    GPU("clockscurrentvideo clocksvideo", FOR_GPUS, video_clock_mhz),
    GPU("clocksmaxsm", FOR_GPUS, sm_clock_max_mhz),
    GPU("clocksmaxgraphics clocksmaxgr", FOR_GPUS, graphics_clock_max_mhz),
    GPU("clocksmaxmemory clocksmaxmem", FOR_GPUS, memory_clock_max_mhz),
    GPU("fanspeed", FOR_GPUS, fan_percent),
    GPU("pstate", FOR_GPUS, performance_state),
    GPU("migmodecurrent", FOR_GPUS, mig_enabled),

    GPU("clockseventreasonsactive clocksthrottlereasonsactive", FOR_GPUS, throttle_reasons),
    REASON("gpuidle", IDLE),
    REASON("applicationsclockssetting", APPLICATION_CLOCKS),
    REASON("swpowercap", POWER_CAP),
    REASON("hwslowdown", HARDWARE),
    REASON("hwthermalslowdown", HARDWARE_THERMAL),
    REASON("hwpowerbrakeslowdown", POWER_BRAKE),
    REASON("swthermalslowdown", SOFTWARE_THERMAL),
    REASON("syncboost", SYNC_BOOST),
    GPU("pcielinkgencurrent pcielinkgengpucurrent", FOR_GPUS, pcie_generation),
    GPU("pcielinkgenmax", FOR_GPUS, pcie_generation_max),
    GPU("pcielinkwidthcurrent", FOR_GPUS, pcie_width),
    GPU("pcielinkwidthmax", FOR_GPUS, pcie_width_max),
    GPU("eccerrorscorrectedvolatiletotal", FOR_GPUS, ecc_corrected_count),
    GPU("eccerrorscorrectedaggregatetotal", FOR_GPUS, ecc_corrected_lifetime_count),
    GPU("eccerrorsuncorrectedvolatiletotal", FOR_GPUS, ecc_uncorrected_count),
    GPU("eccerrorsuncorrectedaggregatetotal", FOR_GPUS, ecc_uncorrected_lifetime_count),
    GPU("eccerrorsuncorrectedvolatiledram eccerrorsuncorrectedvolatiledevicememory", FOR_GPUS,
        dram_uncorrected_count),
    GPU("eccerrorsuncorrectedvolatilesram", FOR_GPUS, sram_uncorrected_count),
    GPU("eccerrorsuncorrectedaggregatesramthresholdexceeded", FOR_GPUS, sram_threshold_exceeded),
    GPU("remappedrowscorrectable", FOR_GPUS, remapped_rows_corrected_count),
    GPU("remappedrowsuncorrectable", FOR_GPUS, remapped_rows_uncorrected_count),
    GPU("remappedrowspending", FOR_GPUS, row_remap_pending),
    GPU("remappedrowsfailure", FOR_GPUS, row_remap_failed),
    GPU("retiredpagespending", FOR_GPUS, page_retirement_pending),
    GPU("gpurecoveryaction", FOR_GPUS, recovery_action),
    {"resetstatusresetrequired", FOR_GPUS, COLUMN_RESET, .bit = RECOVERY_RESET},
    {"resetstatusdrainandresetrecommended", FOR_GPUS, COLUMN_RESET,
     .bit = RECOVERY_DRAIN_AND_RESET},

    GPU("sm", IN_DMON, util_percent),
    GPU("mem", IN_DMON, memory_bus_percent),
    GPU("enc", IN_DMON, encoder_percent),
    GPU("dec", IN_DMON, decoder_percent),
    GPU("fb", IN_DMON, memory_used_bytes),
    GPU("bar1", IN_DMON, bar1_used_bytes),
    GPU("pwr", IN_DMON, power_watts),
    GPU("gtemp temp", IN_DMON, temperature_celsius),
    GPU("mtemp", IN_DMON, memory_temperature_celsius),
    GPU("pclk", IN_DMON, sm_clock_mhz),
    GPU("mclk", IN_DMON, memory_clock_mhz),
    GPU("sbecc", IN_DMON, ecc_corrected_count),
    GPU("dbecc", IN_DMON, ecc_uncorrected_count),
    GPU("pci", IN_DMON, pcie_replay_count),
    GPU("rxpci", IN_DMON, pcie_rx_bytes_per_second),
    GPU("txpci", IN_DMON, pcie_tx_bytes_per_second),
    {"pviol", IN_DMON, COLUMN_REASON, .bit = THROTTLE_POWER_CAP},
    {"tviol", IN_DMON, COLUMN_REASON, .bit = THROTTLE_SOFTWARE_THERMAL},

    PROCESS("pid", FOR_PROCESSES, pid),
    PROCESS("processname name command", FOR_PROCESSES, command),
    PROCESS("usedgpumemory usedmemory", FOR_PROCESSES, gpu_memory_bytes),
    PROCESS("type", IN_PMON, type),
    PROCESS("sm", IN_PMON, sm_percent),
    PROCESS("mem", IN_PMON, memory_bus_percent),
    PROCESS("enc", IN_PMON, encoder_percent),
    PROCESS("dec", IN_PMON, decoder_percent),
    PROCESS("fb", IN_PMON, gpu_memory_bytes),

    {"jpg ofa ccpm", IN_MONITORS, COLUMN_UNNEEDED},
    {"unnamed0 level0 driverversion vbiosversion count computecap computemode persistencemode "
     "displaymode displayactive eccmodecurrent powermanagement",
     ANYWHERE, COLUMN_UNNEEDED},
};

static bool applies(const Title *title, const LogHeader *header)
{
    bool is_for_processes = title->where == FOR_PROCESSES || title->where == IN_PMON;
    bool is_for_either = title->where == ANYWHERE || title->where == IN_MONITORS;
    return (is_for_either || is_for_processes == header->is_of_processes) &&
           (title->where < IN_DMON || header->is_monitors);
}

/* Whether what follows the name in a title is a unit of that column. */
static bool fits(const Title *title, const char *unit, LogColumn *column)
{
    column->metric = title->scope ? &title->scope->metrics[title->metric] : NULL;
    if (title->role == COLUMN_ELAPSED)
        return *unit && cell_find_unit(unit, UNIT_SECONDS, &column->conversion);
    return cell_find_unit(unit, column->metric ? column->metric->unit : UNIT_TEXT,
                          &column->conversion);
}

static LogColumn read_title(const char *cell, const LogHeader *header)
{
    LogColumn column = {0};
    char simple[sizeof column.title];
    cell += strspn(cell, "# ");
    text_copy(column.title, sizeof column.title, cell);
    cell_simplify(simple, sizeof simple, cell);
    TABLE_EACH (title, titles) {
        const char *names = applies(title, header) ? title->names : "";
        for (Span name; text_next_token(&names, " ", &name);) {
            if (strncmp(simple, name.start, name.length) == 0 &&
                fits(title, simple + name.length, &column)) {
                column.role = title->role;
                column.bit = title->bit;
                return column;
            }
        }
    }
    column.role = *cell ? COLUMN_UNKNOWN : COLUMN_UNNEEDED; /* pandas' row numbers have no title */
    column.metric = NULL;
    return column;
}

bool log_is_title(const char *text)
{
    return read_title(text, &(LogHeader){.is_monitors = true}).role != COLUMN_UNKNOWN;
}

static char guess_separator(const char *line)
{
    const char *found = strpbrk(line, ";\t|,");
    if (!found)
        found = strchr(line, '#') ? " " : ",";
    return *found;
}

static void split(Cells *cells, char *line, char separator)
{
    cells_split(cells, line, separator, 0);
    if (cells->count && text_equal(cells->items[0], "#")) /* dmon's "# gpu" is one title */
        memmove(cells->items, cells->items + 1, --cells->count * sizeof *cells->items);
    while (cells->count && !*cells->items[cells->count - 1])
        cells->count--;
}

static bool has_title(const Cells *cells, const char *name)
{
    for (size_t i = 0; i < cells->count; i++) {
        char simple[8];
        cell_simplify(simple, sizeof simple, cells->items[i]);
        if (text_equal(simple, name))
            return true;
    }
    return false;
}

/* The fields of a command that a script echoed or someone pasted, which stand in for a header. */
static char *fields_of_command(char *line)
{
    char *flag = strstr(line, "--query-");
    char *fields = flag ? flag + strcspn(flag, "= ") : NULL;
    if (!fields || !*fields)
        return NULL;
    fields += 1 + strspn(fields + 1, "'\"");
    fields[strcspn(fields, " '\"")] = '\0';
    return fields;
}

bool log_header_read(LogHeader *header, char *line, bool strictly)
{
    header->hash = hash_bytes(HASH_START, line, strlen(line));
    char *fields = fields_of_command(line);
    Cells cells;
    header->separator = guess_separator(fields ? fields : line);
    split(&cells, fields ? fields : line, header->separator);
    header->is_of_processes = has_title(&cells, "pid");
    header->is_monitors = has_title(&cells, "gpu");
    header->names_gpus = header->has_rows = false;
    header->columns.count = 0;

    size_t readings = 0;
    size_t index = SIZE_MAX;
    for (size_t i = 0; i < cells.count; i++) {
        LogColumn column = read_title(cells.items[i], header);
        const Metric *metric = column.metric;
        if ((column.role == COLUMN_UNKNOWN && i == 0 && strictly) ||
            (i > 0 && isdigit((unsigned char)*cells.items[i])) ||
            !ARRAY_ADD(header->columns, column))
            return false;
        if (metric == GPU_METRIC(index)) { /* pandas puts its own before the GPU's */
            if (index < i)
                header->columns.items[index] = (LogColumn){COLUMN_UNNEEDED};
            index = i;
        }
        header->names_gpus |= metric == GPU_METRIC(index) || metric == GPU_METRIC(uuid) ||
                              metric == GPU_METRIC(pci_bus_id);
        readings += column.bit || (metric && metric->unit != UNIT_TEXT && metric->unit != UNIT_ID);
    }
    return readings && (cells.count > 1 || strpbrk(cells.items[0], "._")); /* not "Memory used" */
}

bool log_header_read_units(LogHeader *header, char *line)
{
    Cells cells;
    split(&cells, line, header->separator);
    if (!header->is_monitors || !has_title(&cells, "idx"))
        return false;
    for (size_t i = 0; i < cells.count && cells.count == header->columns.count; i++) {
        LogColumn *column = &header->columns.items[i];
        char unit[16];
        cell_simplify(unit, sizeof unit, cells.items[i]);
        if (column->metric)
            cell_find_unit(unit, column->metric->unit, &column->conversion);
    }
    return true;
}
