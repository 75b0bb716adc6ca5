#include "codec/smi_log/parser.h"

#include "model/schema/records.h"

#include <ctype.h>

enum {
    LONGEST_LINE = 32768, /* bytes; every field that nvidia-smi has takes 8000 */
    MOST_TITLES_NAMED = 6,
    MOST_TITLES_KEPT = 1024,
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
    size_t position = index_find(&parser->labels, KEY(key_text(parser->prefix.label)));
    return position == INDEX_NONE ? NULL : &parser->loggers.items[position];
}

/* That of the prefix at hand. NULL where there are too many. */
static Logger *make_logger(LogParser *parser)
{
    Logger *logger = find_logger(parser);
    if (logger || parser->loggers.count > LOG_MOST_HOSTS)
        return logger;
    logger = ARRAY_PUSH(parser->loggers);
    if (logger)
        index_add(&parser->labels, KEY(key_text(parser->prefix.label)), parser->loggers.count - 1);
    return logger;
}

static LogHeader *header_of(LogParser *parser, Logger *logger)
{
    Logger *owner = logger && logger->header.columns.count ? logger
                    : parser->loggers.count                ? &parser->loggers.items[parser->latest]
                                                           : NULL;
    return owner && owner->header.columns.count ? &owner->header : NULL;
}

static void note_unknown_title(LogParser *parser, const char *title)
{
    Flaw *flaw = &parser->flaws->of[FLAW_UNKNOWN_COLUMN];
    if (flaw->count >= MOST_TITLES_KEPT ||
        !index_add(&parser->unknown_titles, KEY(key_text(title)), 0))
        return;
    Flaw before = *flaw;
    flaw->count = 0;
    flaws_add_example(parser->flaws, FLAW_UNKNOWN_COLUMN, 0, "%s%s%s", before.example,
                      before.count && before.count <= MOST_TITLES_NAMED ? ", " : "",
                      before.count < MOST_TITLES_NAMED    ? title
                      : before.count == MOST_TITLES_NAMED ? "and more"
                                                          : "");
    flaw->count = before.count + 1;
}

/* A host's name that a script put before every line stands in the header too. */
static void settle_unknown_columns(Attempt *attempt, LogHeader *header, const Cells *cells)
{
    ARRAY_EACH (column, header->columns) {
        const char *cell = cells->items[column - header->columns.items];
        if (column->role != COLUMN_UNKNOWN)
            continue;
        if (text_equal(cell, column->title)) {
            column->role = COLUMN_HOST;
            attempt->remarks.host = cell;
        } else {
            note_unknown_title(attempt->parser, column->title);
        }
    }
    header->has_rows = true;
}

static void take_remarks(const Attempt *attempt)
{
    const RowRemarks *remarks = &attempt->remarks;
    ParserTally *tally = &attempt->parser->tally;
    Flaws *flaws = attempt->parser->flaws;
    size_t line = attempt->line.number;
    tally->points += remarks->spelling.decimal_mark == '.';
    tally->commas += remarks->spelling.decimal_mark == ',';
    tally->dates = tally->dates ? tally->dates : remarks->spelling.dates;
    tally->has_unclear_marks |= remarks->has_unclear_mark;
    tally->has_fractions |= remarks->has_fraction;
    tally->has_percentages |= remarks->has_percentage;
    if (remarks->failure)
        flaws_add_example(flaws, FLAW_FAILED_CELL, line, "%s%s%s", remarks->failure,
                          remarks->failed_column ? " under " : "",
                          remarks->failed_column ? remarks->failed_column->title : "");
    if (remarks->unclear_number)
        flaws_add_example(flaws, FLAW_UNCLEAR_MARK, line, "'%s' is taken to have %s",
                          remarks->unclear_number,
                          remarks->took_for_thousands ? "thousands" : "decimals");
    if (*remarks->foreign_zone)
        flaws_add_example(flaws, FLAW_FOREIGN_ZONE, 0, "%s", remarks->foreign_zone);
}

static void finish_row(const Attempt *attempt, Logger *logger)
{
    LogParser *parser = attempt->parser;
    Row *row = attempt->row;
    if (!row->time.kind && !parser->spelling.ignores_times) {
        bool is_own = logger->is_in_table && logger->stamp.kind;
        row->time = parser->prefix.time.kind && !is_own ? parser->prefix.time : logger->stamp;
        row->borrows_time = row->time.kind && !is_own;
    }
    row->header = logger->headers;
    row->position = logger->position;
    logger->position += row->kind <= ROW_PROCESS;
    *attempt->host = attempt->remarks.host ? attempt->remarks.host : parser->prefix.label;
    parser->tally.rows += row->kind <= ROW_PROCESS;
    parser->tally.has_labels |=
        !attempt->remarks.host && *parser->prefix.label &&
        (!isalpha((unsigned char)*parser->prefix.label) || strchr(attempt->line.text, '['));
    take_remarks(attempt);
}

static void begin_row(Attempt *attempt)
{
    *attempt->row = (Row){.line = attempt->line.number, .values = attempt->parser->values};
    attempt->remarks = (RowRemarks){0};
}

static bool read_cells(Attempt *attempt, PrefixForm form)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, form);
    LogHeader *header = text ? header_of(parser, find_logger(parser)) : NULL;
    if (!header)
        return false;
    size_t count = header->columns.count;
    Cells cells;
    cells_split(&cells, text, header->separator,
                header->columns.items[count - 1].metric == PROCESS_METRIC(command) ? count : 0);
    begin_row(attempt);
    if (!log_row_read(attempt->row, &attempt->remarks, header, &cells, parser->spelling))
        return false;
    if (attempt->remarks.may_be_cut && attempt->line.may_be_cut)
        return false;
    if (!header->has_rows)
        settle_unknown_columns(attempt, header, &cells);
    Logger *logger = make_logger(parser);
    if (logger) {
        logger->is_in_table = false;
        finish_row(attempt, logger);
    }
    return logger;
}

static TableLine read_table_line(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, parser->form);
    Logger *logger = text ? find_logger(parser) : NULL;
    if (!logger || !logger->is_in_table || log_table_begins(text))
        return TABLE_LINE_FOREIGN;
    begin_row(attempt);
    TableLine result = log_table_read(&logger->table, text, attempt->row, &attempt->remarks);
    if (result == TABLE_LINE_ROW)
        finish_row(attempt, logger);
    return result;
}

static bool take_header(LogParser *parser, LogLine line, PrefixForm form, bool strictly)
{
    char *text = after_prefix(parser, line.text, form);
    bool is_table = text && log_table_begins(text);
    bool is_command = text && strstr(text, "--query-");
    if (!text || !(is_table || log_header_read(&parser->spare, text, strictly)))
        return false;
    Logger *logger = make_logger(parser);
    if (!logger)
        return false;

    bool is_second = logger->headers && !logger->position && !is_table && !is_command &&
                     !logger->is_echoed && !logger->header.is_of_processes &&
                     logger->header.columns.count == parser->spare.columns.count;
    if (is_second && line.number)
        flaws_add(parser->flaws, FLAW_TWO_HEADERS, line.number);
    if (!is_table) {
        SWAP(logger->header, parser->spare);
        parser->latest = (size_t)(logger - parser->loggers.items);
    }
    if (!is_table && !parser->first_header.length) {
        buffer_add_text(&parser->first_header, line.text);
        parser->first_header_line = line.number;
    }
    logger->is_in_table = is_table;
    logger->is_echoed = is_command;
    logger->headers += line.number > 0;
    parser->tally.headers += line.number > 0 && !is_command;
    logger->position = 0;
    parser->form = form;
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

/* A line of dmon's units, a time, a rule of a table that has not begun, or nothing but a prefix. */
static bool read_filler(LogParser *parser, const char *line, PrefixForm form)
{
    const char *rest = prefix_skip(line, form, &parser->prefix);
    if (!rest)
        return false;
    if (!rest[strspn(rest, " \t,;\"+-=|")])
        return true;
    TimeReading stamp = log_time_read(rest + strspn(rest, " "), parser->spelling.dates);
    Logger *logger = stamp.result == TIME_READ ? make_logger(parser) : NULL;
    if (logger) {
        logger->stamp = stamp.time;
        logger->position = 0;
        logger->is_echoed = true;
        if (*stamp.foreign_zone)
            flaws_add_example(parser->flaws, FLAW_FOREIGN_ZONE, 0, "%s", stamp.foreign_zone);
        return true;
    }
    LogHeader *header = header_of(parser, find_logger(parser));
    char *text = header ? after_prefix(parser, line, form) : NULL;
    return text && log_header_read_units(header, text);
}

/* Such as "Unable to determine the device handle for GPU 0000:3B:00.0: GPU is lost." */
static bool read_loss(Attempt *attempt)
{
    LogParser *parser = attempt->parser;
    char *text = after_prefix(parser, attempt->line.text, parser->form);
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

static void note_unreadable(LogParser *parser, LogLine line, const RowRemarks *remarks)
{
    ParserTally *tally = &parser->tally;
    bool is_spoilt = remarks->cells_read > 0;
    bool is_row_like = is_spoilt || isdigit((unsigned char)line.text[strspn(line.text, " \"")]);
    if (is_row_like && *remarks->cause && !line.may_be_cut) {
        tally->spoilt_rows += is_spoilt;
        if (!tally->first_spoilt_line) {
            tally->first_spoilt_line = line.number;
            memcpy(tally->first_cause, remarks->cause, sizeof tally->first_cause);
        }
    }
    tally->has_unclear_dates |= remarks->has_unclear_date;
    if (is_spoilt && *remarks->cause)
        flaws_add_example(parser->flaws, FLAW_UNREADABLE_LINE, line.number, "%s", remarks->cause);
    else if (tally->headers || is_row_like) /* a title is no loss */
        flaws_add_example(parser->flaws, FLAW_UNREADABLE_LINE, line.number, "'%.60s'", line.text);
    if (is_spoilt && find_logger(parser))
        find_logger(parser)->position++;
}

bool log_parser_read(LogParser *parser, LogLine line, Row *row, const char **host)
{
    const PrefixForm none = {0};
    const PrefixForm labels = {.has_labels = true};
    Attempt attempt = {parser, line, row, host};
    if (strnlen(line.text, LONGEST_LINE) == LONGEST_LINE) {
        note_unreadable(parser, line, &attempt.remarks);
        return false;
    }
    clean(line.text);
    if (!line.text[strspn(line.text, " \t,;\"")])
        return false;
    TableLine of_table = read_table_line(&attempt);
    if (of_table != TABLE_LINE_FOREIGN)
        return of_table == TABLE_LINE_ROW;
    attempt.remarks = (RowRemarks){0};
    if (read_cells(&attempt, parser->form))
        return true;

    RowRemarks remarks = attempt.remarks;
    if (read_filler(parser, line.text, parser->form) || read_header(parser, line))
        return false;

    /* A header that was added by hand has no prefix. */
    const LogHeader *header = header_of(parser, NULL);
    if (header && header->columns.count > 1 && !parser->form.has_labels &&
        read_cells(&attempt, labels))
        return true;
    if (read_filler(parser, line.text, labels) || read_filler(parser, line.text, none))
        return false;
    if (is_smi_message(line.text)) {
        flaws_add_example(parser->flaws, FLAW_SMI_MESSAGE, line.number, "%.150s", line.text);
        return read_loss(&attempt);
    }
    prefix_skip(line.text, parser->form, &parser->prefix);
    note_unreadable(parser, line, &remarks);
    return false;
}

void log_parser_assume_header(LogParser *parser, const char *line)
{
    read_header(parser, (LogLine){(char *)line});
}

void log_parser_free(LogParser *parser)
{
    ARRAY_EACH (logger, parser->loggers)
        ARRAY_FREE(logger->header.columns);
    ARRAY_FREE(parser->loggers);
    ARRAY_FREE(parser->spare.columns);
    index_free(&parser->labels);
    index_free(&parser->unknown_titles);
    buffer_free(&parser->first_header);
    buffer_free(&parser->scratch);
}
