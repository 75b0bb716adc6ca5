#include "codec/smi_log/parser.h"

#include "model/schema/records.h"

#include <ctype.h>

enum {
    LONGEST_LINE = 32768 /* bytes; every field that nvidia-smi has takes 8000 */
};

/* One line on its way to a row. */
typedef struct {
    LogParser *parser;
    LogLine line;
    Row *row;
    const char **host;
    RowRemarks remarks;
} Attempt;

/* Drops colours and the marks of joined files, and makes the blanks of web pages plain. */
static void clean(char *line)
{
    char *end = line += strcspn(line, "\x1B\xEF\xC2");
    while (*line) {
        if (text_starts_with(line, "\x1B[")) {
            line += 2 + strspn(line + 2, "0123456789;?");
            line += *line != '\0';
        } else if (text_starts_with(line, "\xEF\xBB\xBF")) {
            line += 3;
        } else if (text_starts_with(line, "\xC2\xA0")) {
            *end++ = ' ';
            line += 2;
        } else {
            *end++ = *line++;
        }
    }
    *end = '\0';
}

/* A copy of what follows a prefix of this form, which lasts until the next; NULL without one. */
static char *after_prefix(LogParser *parser, const char *line, PrefixForm form)
{
    const char *rest = prefix_skip(line, form, &parser->prefix);
    buffer_clear(&parser->scratch);
    buffer_add_text(&parser->scratch, rest ? rest : "");
    return rest && parser->scratch.length ? parser->scratch.data : NULL;
}

static Logger *find_logger(const LogParser *parser)
{
    return loggers_find(&parser->loggers, parser->prefix.label);
}

/* A host's name that a script put before every line stands in a header too. */
static void settle_unknown_columns(Attempt *attempt, LogHeader *header, const Cells *cells)
{
    LogParser *parser = attempt->parser;
    ARRAY_EACH (column, header->columns) {
        const char *cell = cells->items[column - header->columns.items];
        if (column->role == COLUMN_UNKNOWN && index_has(&parser->odd_titles, KEY(key_text(cell)))) {
            column->role = COLUMN_HOST;
            attempt->remarks.host = cell;
        } else if (column->role == COLUMN_UNKNOWN) {
            tally_add_unknown_title(&parser->tally, parser->flaws, column->title);
        }
    }
    header->has_rows = true;
}

static void begin_row(Attempt *attempt)
{
    *attempt->row = (Row){.line = attempt->line.number, .values = attempt->parser->values};
    attempt->remarks = (RowRemarks){0};
}

static void finish_row(const Attempt *attempt, Logger *logger)
{
    LogParser *parser = attempt->parser;
    const char *label = parser->prefix.label;
    Row *row = attempt->row;
    if (!row->time.kind && !parser->spelling.ignores_times) {
        bool is_own = logger->is_in_table && logger->stamp.kind;
        bool is_prefixed = parser->prefix.time.kind && !is_own;
        row->time = is_prefixed ? parser->prefix.time : logger->stamp;
        row->stamp_line = is_prefixed ? 0 : logger->stamp_line;
        row->borrows_time = row->time.kind && !is_own;
    }
    row->is_of_table = logger->is_in_table;
    row->header = logger->headers - (logger->is_in_table ? 0 : logger->tables);
    row->position = logger->position;
    logger->position += row->kind <= ROW_PROCESS;
    *attempt->host = attempt->remarks.host ? attempt->remarks.host : label;
    parser->tally.rows += row->kind <= ROW_PROCESS;
    parser->tally.has_labels |= !attempt->remarks.host && parser->prefix.may_be_task;
    tally_add_row(&parser->tally, parser->flaws, attempt->line, &attempt->remarks);
}

/* `header` is NULL for that of the line's own logger. */
static bool read_cells(Attempt *attempt, PrefixForm form, LogHeader *header)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, form);
    header = header || !text ? header : loggers_header_of(&parser->loggers, find_logger(parser));
    size_t count = text && header ? header->columns.count : 0;
    if (!count)
        return false;
    Cells cells;
    cells_split(&cells, text, header->separator,
                header->columns.items[count - 1].metric == PROCESS_METRIC(command) ? count : 0);
    begin_row(attempt);
    if (!log_row_read(attempt->row, &attempt->remarks, header, &cells, parser->spelling) ||
        (attempt->remarks.may_be_cut && attempt->line.may_be_cut) || attempt->line.is_cut)
        return false;
    if (!header->has_rows)
        settle_unknown_columns(attempt, header, &cells);
    return true;
}

static bool finish_cells(Attempt *attempt, Logger *logger)
{
    logger =
        logger ? logger : loggers_make(&attempt->parser->loggers, attempt->parser->prefix.label);
    if (!logger)
        return false;
    logger->is_in_table = false;
    finish_row(attempt, logger);
    return true;
}

static bool read_by_earlier_header(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    TABLE_EACH (earlier, parser->loggers.earlier) {
        if (!read_cells(attempt, earlier->form, &earlier->header))
            continue;
        LogHeader *latest = loggers_header_of(&parser->loggers, NULL);
        if (!latest->has_rows && latest->line &&
            latest->is_of_processes == earlier->header.is_of_processes) {
            flaws_add(parser->flaws, FLAW_UNREADABLE_LINE, latest->line);
            latest->line = 0;
            parser->tally.headers -= parser->tally.headers > 1;
        }
        return finish_cells(attempt, NULL);
    }
    return false;
}

/* A program that logs nvidia-smi's whole output puts its prefix before the header alone, and a
 * header that was added by hand has none. */
static bool read_with_other_prefix(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    LoggerTable *loggers = &parser->loggers;
    LogHeader *header = loggers_header_of(loggers, NULL);
    if (!header || header->columns.count < 2)
        return false;
    if (!prefix_forms_equal(loggers->form, (PrefixForm){0}))
        return read_cells(attempt, (PrefixForm){0}, header) &&
               finish_cells(attempt, &loggers->list.items[loggers->latest]);
    bool is_read = !parser->has_no_labels &&
                   read_cells(attempt, (PrefixForm){.has_labels = true}, NULL) &&
                   finish_cells(attempt, NULL);
    parser->tally.guessed_labels += is_read;
    return is_read;
}

static TableLine read_table_line(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, parser->loggers.form);
    Logger *logger = text ? find_logger(parser) : NULL;
    if (!logger || !logger->is_in_table || log_table_begins(text))
        return TABLE_LINE_FOREIGN;
    begin_row(attempt);
    TableLine result = log_table_read(&logger->table, text, attempt->row, &attempt->remarks);
    if (result == TABLE_LINE_ROW)
        finish_row(attempt, logger);
    return result;
}

static void take_columns(LogParser *parser, Logger *logger, LogLine line, PrefixForm form,
                         bool is_command)
{
    LogHeader *header = &parser->spare;
    bool is_second = logger->headers && !logger->position && !is_command && !logger->is_echoed &&
                     !header->is_of_processes && logger->header.hash == header->hash;
    if (is_second && line.number)
        flaws_add(parser->flaws, FLAW_TWO_HEADERS, line.number);
    if (!parser->first_header.length) {
        buffer_add_text(&parser->first_header, line.text);
        parser->first_header_line = line.number;
    }
    ARRAY_EACH (column, header->columns)
        if (column->role == COLUMN_UNKNOWN && parser->odd_titles.count <= LOG_MOST_HOSTS)
            index_add(&parser->odd_titles, KEY(key_text(column->title)), 0);
    header->line = line.number;
    loggers_take_header(&parser->loggers, logger, header, form);
    if (parser->prefix.time.kind) {
        logger->stamp = parser->prefix.time;
        logger->stamp_line = line.number;
    }
}

static bool take_header(LogParser *parser, LogLine line, PrefixForm form, bool strictly)
{
    char *text = after_prefix(parser, line.text, form);
    bool is_table = text && log_table_begins(text);
    bool is_command = text && strstr(text, "--query-");
    bool is_header = text && (is_table || log_header_read(&parser->spare, text, strictly));
    Logger *logger = is_header ? loggers_make(&parser->loggers, parser->prefix.label) : NULL;
    if (!logger)
        return false;
    if (is_table)
        parser->loggers.form = form;
    else
        take_columns(parser, logger, line, form, is_command);
    logger->is_in_table = is_table;
    logger->is_echoed = is_command;
    logger->headers += line.number > 0;
    logger->tables += is_table;
    parser->tally.tables += is_table;
    parser->tally.headers += line.number > 0 && !is_command;
    logger->position = 0;
    return true;
}

static bool read_header(LogParser *parser, LogLine line)
{
    static const char *const hints[] = {"gpu", "mem",  "power", "temp", "clock",     "fan",
                                        "ecc", "util", "pcie",  "re",   "NVIDIA-SMI"};
    bool has_hint = false;
    TABLE_EACH (hint, hints)
        has_hint = has_hint || strcasestr(line.text, *hint);
    if (!has_hint)
        return false;
    PrefixForm form = {0};
    do {
        if (take_header(parser, line, form, true))
            return true;
    } while (prefix_next_form(&form));
    return take_header(parser, line, (PrefixForm){.has_labels = true}, false) ||
           take_header(parser, line, (PrefixForm){0}, false);
}

static bool read_stamp(LogParser *parser, LogLine line, const char *text)
{
    const char *label = parser->prefix.label;
    TimeReading stamp = log_time_read(text + strspn(text, " =-"), parser->spelling.dates);
    Logger *logger = stamp.result == TIME_READ
                         ? loggers_make(&parser->loggers, log_is_title(label) ? "" : label)
                         : NULL;
    if (!logger)
        return false;
    logger->stamp = stamp.time;
    logger->stamp_line = line.number;
    logger->position = 0;
    logger->is_echoed = true;
    if (*stamp.foreign_zone)
        flaws_add_example(parser->flaws, FLAW_FOREIGN_ZONE, 0, "%s", stamp.foreign_zone);
    return true;
}

/* A line of dmon's units, a time, a rule of a table that has not begun, or nothing but a prefix. */
static bool read_filler(LogParser *parser, LogLine line, PrefixForm form)
{
    const char *rest = prefix_skip(line.text, form, &parser->prefix);
    if (!rest)
        return false;
    if (!rest[strspn(rest, " \t,;\"+-=|")] || read_stamp(parser, line, rest))
        return true;
    LogHeader *header = loggers_header_of(&parser->loggers, find_logger(parser));
    char *text = header ? after_prefix(parser, line.text, form) : NULL;
    return text && log_header_read_units(header, text);
}

/* Such as "Unable to determine the device handle for GPU 0000:3B:00.0: GPU is lost." */
static bool read_loss(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, parser->loggers.form);
    Logger *logger = text && strstr(text, "GPU is lost") ? find_logger(parser) : NULL;
    char *name = logger ? strstr(text, "for GPU") : NULL;
    if (!name)
        return false;
    name += strlen("for GPU");
    name += strspn(name, " ");
    size_t length = strcspn(name, " ");
    int index;
    name[length - (length && name[length - 1] == ':')] = '\0';
    begin_row(attempt);
    attempt->row->kind = ROW_LOSS;
    if (parse_index(span_of(name), &index))
        row_set(attempt->row, GPU_METRIC(index), value_number(index));
    else
        row_set(attempt->row, GPU_METRIC(pci_bus_id), value_text(name));
    finish_row(attempt, logger);
    return true;
}

static bool is_smi_message(const char *line)
{
    static const char *const messages[] = {"Unable to determine the device handle",
                                           "Failed to initialize NVML", "NVIDIA-SMI has failed",
                                           "No devices were found", "infoROM is corrupted"};
    TABLE_EACH (message, messages)
        if (strstr(line, *message))
            return true;
    return false;
}

/* For a line that is no row under the latest header, for the reasons in its remarks. */
static bool read_other_line(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    LogLine line = attempt->line;
    RowRemarks remarks = attempt->remarks;
    PrefixForm form = parser->loggers.form;
    if (read_by_earlier_header(attempt))
        return true;
    if (read_filler(parser, line, form) || read_header(parser, line))
        return false;
    if (read_with_other_prefix(attempt))
        return true;
    if (read_filler(parser, line, (PrefixForm){.has_labels = true}) ||
        read_filler(parser, line, (PrefixForm){0}))
        return false;
    if (is_smi_message(line.text)) {
        flaws_add_example(parser->flaws, FLAW_SMI_MESSAGE, line.number, "%.150s", line.text);
        return read_loss(attempt);
    }
    tally_add_unreadable(&parser->tally, parser->flaws, line, &remarks);
    Logger *logger = remarks.cells_read && prefix_skip(line.text, form, &parser->prefix)
                         ? find_logger(parser)
                         : NULL;
    if (logger)
        logger->position++;
    return false;
}

bool log_parser_read(LogParser *parser, LogLine line, Row *row, const char **host)
{
    Attempt attempt = {parser, line, row, host};
    if (strnlen(line.text, LONGEST_LINE) == LONGEST_LINE) {
        tally_add_unreadable(&parser->tally, parser->flaws, line, &attempt.remarks);
        return false;
    }
    clean(line.text);
    if (!line.text[strspn(line.text, " \t,;\"")])
        return false;
    TableLine of_table = read_table_line(&attempt);
    if (of_table != TABLE_LINE_FOREIGN)
        return of_table == TABLE_LINE_ROW;
    attempt.remarks = (RowRemarks){0};
    return (read_cells(&attempt, parser->loggers.form, NULL) && finish_cells(&attempt, NULL)) ||
           read_other_line(&attempt);
}

void log_parser_assume_header(LogParser *parser, const char *line)
{
    read_header(parser, (LogLine){(char *)line});
}

void log_parser_free(LogParser *parser)
{
    loggers_free(&parser->loggers);
    ARRAY_FREE(parser->spare.columns);
    index_free(&parser->odd_titles);
    index_free(&parser->tally.unknown_titles);
    buffer_free(&parser->first_header);
    buffer_free(&parser->scratch);
}
