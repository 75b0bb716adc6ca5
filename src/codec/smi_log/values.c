#include "codec/smi_log/values.h"

#include "model/schema/records.h"

#include <stdlib.h>

#define TIME_CURE "; give the log's interval with -d, and its times will be ignored"

typedef struct {
    Row *row;
    RowRemarks *remarks;
    Spelling spelling;
    char separator;
    Value reasons;
} RowReader;

/* Which of the words it is, in any case; negative for none. They have | between them. */
static int position_among(const char *cell, const char *words)
{
    return text_position_any_case(words, "|", span_of(cell));
}

static bool is_absent(const char *cell)
{
    return !*cell ||
           (!(*cell >= '0' && *cell <= '9') &&
            position_among(cell,
                           "-|N/A|[N/A]|#N/A|NA|NaN|null|[Not Supported]|Not Supported|[Not Found]|"
                           "[Requested functionality has been deprecated]") >= 0);
}

static bool is_failure(const char *cell)
{
    return (*cell == '[' && cell[strlen(cell) - 1] == ']') || text_equal(cell, "ERR!");
}

/* Some of NVML's errors say what is wrong with the GPU. */
static void take_failure(RowReader *reader, const LogColumn *column, const char *cell)
{
    static const char *const faults[] = {
        [FAULT_CORRUPT_INFOROM] = "Corrupted infoROM",
        [FAULT_POWER_CABLES] = "Insufficient External Power",
        [FAULT_RESET_REQUIRED] = "GPU requires reset",
    };
    if (strcasestr(cell, "GPU is lost"))
        row_set(reader->row, GPU_METRIC(state), value_number(GPU_LOST));
    for (size_t fault = FAULT_NONE + 1; fault < COUNT_OF(faults); fault++)
        if (strcasestr(cell, faults[fault]))
            row_set(reader->row, GPU_METRIC(reported_fault), value_number((double)fault));
    if (!reader->remarks->failure) {
        reader->remarks->failure = cell;
        reader->remarks->failed_column = column;
    }
}

/* Only memory and clocks run into the thousands as a rule, and nvidia-smi gives them as whole
 * numbers. A file with commas between its cells has a point for its decimals. */
static bool groups_thousands(RowReader *reader, const LogColumn *column, const char *cell,
                             char mark)
{
    UnitId unit = column->metric ? column->metric->unit : UNIT_NUMBER;
    Conversion usual;
    cell_find_unit("", unit, &usual);
    if (unit == UNIT_PERCENT || unit == UNIT_CELSIUS)
        return false;
    reader->remarks->has_unclear_mark = true;
    if (reader->spelling.decimal_mark)
        return mark != reader->spelling.decimal_mark;
    bool is_whole =
        (unit == UNIT_BYTES || unit == UNIT_MHZ) && column->conversion.scale <= usual.scale;
    bool groups = reader->separator == ',' ? mark == ',' : is_whole;
    if (is_whole || mark == ',') {
        reader->remarks->unclear_number = cell;
        reader->remarks->took_for_thousands = groups;
    }
    return groups;
}

/* Whether it could be what is left of a cell like the other: its first digits, or a number without
 * the unit or the two decimals. */
static bool is_start_of(const char *cell, const char *other)
{
    const char *point = strchr(other, '.');
    size_t length = strlen(cell);
    bool is_bare = !cell[strspn(cell, "0123456789.")];
    bool has_unit = other[strspn(other, "0123456789.,")];
    return is_bare && (has_unit || (length < strlen(other) && text_starts_with(other, cell)) ||
                       (point && strlen(point) == 3 && !strchr(cell, '.')));
}

static double read_number(RowReader *reader, LogColumn *column, UnitId unit, const char *cell)
{
    CellNumber parsed;
    char unit_name[16];
    LogColumn own = {.metric = column->metric, .conversion = column->conversion};
    if (!cell_read_number(cell, &parsed))
        return NAN;
    cell_simplify(unit_name, sizeof unit_name, parsed.unit);
    if (*unit_name ? !cell_find_unit(unit_name, unit, &own.conversion) : *parsed.unit)
        return NAN;

    RowRemarks *remarks = reader->remarks;
    remarks->may_be_cut = is_start_of(cell, column->previous);
    text_copy(column->previous, sizeof column->previous, cell);
    if (parsed.decimal_mark)
        remarks->spelling.decimal_mark = parsed.decimal_mark;
    if (parsed.unclear_mark && groups_thousands(reader, &own, cell, parsed.unclear_mark))
        parsed.number = (double)(int64_t)(parsed.number * 1000 + 0.5);
    double number = parsed.number * own.conversion.scale + own.conversion.offset;
    remarks->has_percentage |= unit == UNIT_PERCENT && (number > 1 || *unit_name);
    remarks->has_fraction |= unit == UNIT_PERCENT && number > 0 && number < 1;

    /* Beyond these it is a number of another column, or in a unit that the log does not name. */
    double most = unit == UNIT_PERCENT   ? 200
                  : unit == UNIT_CELSIUS ? 250
                  : unit == UNIT_WATTS   ? 20000
                  : unit == UNIT_ID      ? INT32_MAX
                  : unit == UNIT_BYTES   ? 4096 * GIB
                                         : 1e15;
    return number <= most && (unit != UNIT_ID || number == (int)number) ? number : NAN;
}

static double read_flag(RowReader *reader, LogColumn *column, const char *cell)
{
    int position = position_among(cell, "No|Yes|Not Active|Active|Disabled|Enabled|False|True");
    double number = position < 0 ? read_number(reader, column, UNIT_NUMBER, cell) : position % 2;
    return isnan(number) ? NAN : (double)(number > 0);
}

static double read_reading(RowReader *reader, LogColumn *column, const char *cell)
{
    int position;
    char *end;
    switch (column->metric->unit) {
    case UNIT_BOOLEAN:
        return read_flag(reader, column, cell);
    case UNIT_THROTTLE: {
        uint64_t bits = strtoull(cell, &end, text_starts_with(cell, "0x") ? 16 : 10);
        return *end ? NAN : (double)(bits & UINT32_MAX);
    }
    case UNIT_RECOVERY_ACTION: /* in the order of their enumerations */
        position = position_among(cell, "None|Reset|Reboot|Drain P2P|Drain and Reset|"
                                        "Recover IMEX Domain|Bus Reset|System Reboot");
        return position < 0 ? RECOVERY_OTHER : position;
    case UNIT_PROCESS_TYPE:
        position = position_among(cell, "C|G|C+G|M+C|M|M+G|M+C+G|O");
        return position < 0 ? NAN : (double)MIN(position, (int)PROCESS_MPS);
    default:
        cell += column->metric == GPU_METRIC(performance_state) && *cell == 'P';
        return read_number(reader, column, column->metric->unit, cell);
    }
}

static bool read_cell(RowReader *reader, LogColumn *column, const char *cell)
{
    bool is_command = column->metric == PROCESS_METRIC(command); /* which may look like anything */
    bool has_failed = !is_absent(cell) && is_failure(cell) && !is_command;
    if (has_failed)
        take_failure(reader, column, cell);
    if (has_failed || is_absent(cell)) {
        if (column->metric)
            row_set(reader->row, column->metric,
                    value_unknown(has_failed ? VALUE_STALE : VALUE_UNSUPPORTED));
        return true;
    }
    if (column->metric && column->metric->unit == UNIT_TEXT) {
        row_set(reader->row, column->metric, value_text(cell));
        return true;
    }

    double number =
        column->metric ? read_reading(reader, column, cell) : read_flag(reader, column, cell);
    if (isnan(number))
        return false;
    if (column->metric)
        row_set(reader->row, column->metric, value_number(number));
    else if (column->role == COLUMN_REASON)
        reader->reasons =
            value_number(MAX(value_int(reader->reasons), 0) | (number > 0 ? (int)column->bit : 0));
    else if (number > 0)
        row_set(reader->row, GPU_METRIC(recovery_action), value_number(column->bit));
    return true;
}

bool log_value_read(Row *row, RowRemarks *remarks, const Metric *metric, const char *cell)
{
    LogColumn column = {COLUMN_VALUE, metric};
    cell_find_unit("", metric->unit, &column.conversion);
    bool is_read =
        read_cell(&(RowReader){row, remarks, .spelling.decimal_mark = '.'}, &column, cell);
    remarks->failed_column = NULL;
    return is_read;
}

static bool read_time(RowReader *reader, LogColumn *column, const char *date, const char *cell)
{
    static const char *const troubles[] = {
        [TIME_WITHOUT_SECONDS] = "has lost its seconds or its date, as in a spreadsheet",
        [TIME_AMBIGUOUS] = "could have its day and month either way round",
        [TIME_UNREADABLE] = "is no time",
    };
    RowRemarks *remarks = reader->remarks;
    char text[80];
    date = strspn(cell, "0123456789") > 2 || strchr(cell, '/') ? "" : date; /* it has its own */
    text_format(text, sizeof text, "%s%s%s", date, *date ? " " : "", cell);
    TimeReading reading = log_time_read(text, reader->spelling.dates);
    if (reading.result && column->role == COLUMN_ELAPSED) {
        reading.time = (LogTime){read_number(reader, column, UNIT_SECONDS, cell), TIME_ELAPSED,
                                 !strpbrk(cell, ".,")};
        reading.result = isnan(reading.time.seconds) ? TIME_UNREADABLE : TIME_READ;
    }
    if (reading.time.kind == TIME_LOCAL && column->role == COLUMN_UTC_TIME)
        reading.time.kind = TIME_ABSOLUTE;
    reader->row->time = reading.time;
    remarks->spelling.dates = reading.order;
    remarks->has_unclear_date = reading.result == TIME_AMBIGUOUS;
    memcpy(remarks->foreign_zone, reading.foreign_zone, sizeof remarks->foreign_zone);
    if (reading.result)
        text_format(remarks->cause, sizeof remarks->cause, "'%s' %s" TIME_CURE, text,
                    troubles[reading.result]);
    return !reading.result;
}

static bool has_its_cells(RowRemarks *remarks, const LogHeader *header, const Cells *cells)
{
    size_t count = cells->count;
    while (count > header->columns.count && !*cells->items[count - 1])
        count--;
    if (count != header->columns.count)
        text_format(remarks->cause, sizeof remarks->cause,
                    "it has %zu cell%s, but the header has %zu%s", count, text_plural(count),
                    header->columns.count,
                    count > header->columns.count && header->separator == ','
                        ? "; are its decimals written with commas?"
                        : "");
    return count == header->columns.count;
}

static bool names_its_gpu(const Row *row)
{
    return value_known(row_get(row, GPU_METRIC(index))) ||
           value_known(row_get(row, GPU_METRIC(uuid))) ||
           value_known(row_get(row, GPU_METRIC(pci_bus_id)));
}

/* The cell of a column that has only the date; otherwise an empty text. */
static const char *find_date(const LogHeader *header, const Cells *cells)
{
    for (size_t i = 0; i < MIN(cells->count, header->columns.count); i++)
        if (header->columns.items[i].role == COLUMN_DATE && !strchr(cells->items[i], ':'))
            return cells->items[i];
    return "";
}

bool log_row_read(Row *row, RowRemarks *remarks, LogHeader *header, const Cells *cells,
                  Spelling spelling)
{
    RowReader reader = {row, remarks, spelling, header->separator};
    LogColumn *clock = NULL;
    const char *date = find_date(header, cells);
    bool is_read = true;
    row->kind = header->is_of_processes ? ROW_PROCESS : ROW_GPU;
    for (size_t i = 0; is_read && i < MIN(cells->count, header->columns.count); i++) {
        LogColumn *column = &header->columns.items[i];
        const char *cell = cells->items[i];
        remarks->may_be_cut = false;
        if (column->role == COLUMN_HOST && !is_absent(cell) && !is_failure(cell)) {
            remarks->host = cell;
        } else if (column->role >= COLUMN_DATE && column->role <= COLUMN_ELAPSED && cell != date) {
            is_read = clock || spelling.ignores_times || read_time(&reader, column, date, cell);
            clock = column;
        } else if (column->metric || column->bit) {
            is_read = read_cell(&reader, column, cell);
            if (!is_read)
                text_format(remarks->cause, sizeof remarks->cause,
                            "'%.60s' is no reading for the column '%s'", cell, column->title);
        } else {
            continue;
        }
        remarks->cells_read += is_read;
    }
    if (!has_its_cells(remarks, header, cells) || !is_read)
        return false;
    if (value_known(reader.reasons))
        row_set(row, GPU_METRIC(throttle_reasons), reader.reasons);
    if (header->names_gpus && !names_its_gpu(row))
        text_copy(remarks->cause, sizeof remarks->cause, "it does not say which GPU it is about");
    return !*remarks->cause;
}
