#include "codec/reader.h"

#include "codec/recording/lines.h"
#include "codec/recording/parser.h"
#include "codec/smi_log/log.h"

#include <ctype.h>

enum {
    MOST_LINES_BEFORE_HEADER = 50,
    STEPS_FOR_INTERVAL = 21,
    SEEK_PRECISION = 256 << 10
};

struct Reader {
    const ReaderOptions *options;
    Lines lines;
    RecordingParser parser;
    SmiLog *log; /* NULL for a recording */
    Subject log_subject;
    size_t skipped_lines, first_skipped;
    bool finished, is_damaged;
};

void reader_warn(const ReaderOptions *options, const char *message)
{
    if (options->warn)
        options->warn(message);
    if (options->warnings)
        buffer_printf(options->warnings, "%s\n", message);
}

static void warn(const Reader *reader, const char *what, size_t first_line, size_t count)
{
    char message[1024];
    char lines[64] = "";
    if (count)
        text_format(lines, sizeof lines, " (%zu in all, from line %zu)", count, first_line);
    text_format(message, sizeof message, "%s: %s%s", reader->lines.path, what, lines);
    reader_warn(reader->options, message);
}

static char *next_line(Reader *reader, Error *error)
{
    reader->lines.longest =
        RECORDING_LONGEST_LINE + RECORDING_LONGEST_ROW * reader->parser.description_count;
    char *line = lines_next(&reader->lines, error);
    if (reader->lines.damaged_members) {
        if (!reader->is_damaged)
            warn(reader, "skipped what is damaged, and read the rest", 0, 0);
        reader->lines.damaged_members = 0;
        reader->is_damaged = true;
        recording_parser_reset(&reader->parser);
    }
    return line;
}

static void note_skipped(Reader *reader)
{
    if (!reader->skipped_lines++)
        reader->first_skipped = reader->lines.number;
}

static bool refuse_as_too_new(const Reader *reader, Error *error)
{
    return error_set(error, ERROR_FAILURE,
                     "%s is in a newer format than this warptop's (version %d); upgrade warptop",
                     reader->lines.path, RECORDING_VERSION);
}

static bool next_recorded(Reader *reader, Snapshot *snapshot, Error *error)
{
    for (const char *line; (line = next_line(reader, error));) {
        line += strspn(line, " \t");
        Parsed parsed =
            *line ? recording_parse_line(&reader->parser, line, snapshot) : PARSED_OTHER;
        if (parsed == PARSED_SAMPLE)
            return true;
        if (parsed == PARSED_TOO_NEW)
            return refuse_as_too_new(reader, error);
        if (parsed == PARSED_GARBAGE && !reader->lines.lacks_newline)
            note_skipped(reader);
    }
    return false;
}

static bool next_logged(Reader *reader, Snapshot *snapshot, Error *error)
{
    SmiLog *log = reader->log;
    for (char *line; (line = next_line(reader, error));) {
        Error cause = {0};
        bool looks_like_row = isdigit((unsigned char)line[strspn(line, " ")]);
        bool may_be_cut = reader->lines.lacks_newline && !smi_log_row_is_whole(log, line);
        SmiResult result =
            may_be_cut ? SMI_FOREIGN : smi_log_parse_line(log, line, snapshot, &cause);
        if (result == SMI_SAMPLE)
            return true;
        if (result == SMI_FAILED && !reader->lines.lacks_newline)
            return error_set(error, ERROR_FAILURE, "%s, line %zu: %s", reader->lines.path,
                             reader->lines.number, error_text(&cause).text);
        if (result != SMI_NOTHING && (log->has_header || looks_like_row)) /* a title is no loss */
            note_skipped(reader);
        if (!log->has_header && reader->lines.number > MOST_LINES_BEFORE_HEADER)
            return false;
    }
    return !error->kind && smi_log_parse_line(log, NULL, snapshot, error) == SMI_SAMPLE;
}

static void mention_flaws(const Reader *reader)
{
    if (reader->skipped_lines)
        warn(reader, "skipped lines that could not be read", reader->first_skipped,
             reader->skipped_lines);
    if (!reader->log && !reader->parser.ended && !reader->lines.is_followed &&
        !reader->options->expects_open_ends)
        warn(reader, "it ends early, as when its writer was killed or is still running", 0, 0);
    if (reader->log && reader->log->time_column < 0 && reader->options->log_interval == 0)
        warn(reader, "it has no times, so its samples are taken to be 1 s apart; -d says otherwise",
             0, 0);
    if (reader->log && !reader->log->names_gpus)
        warn(reader, "it has no index, uuid or pci.bus_id, so all rows are taken to be one GPU's",
             0, 0);
}

bool reader_next(Reader *reader, Snapshot *snapshot, Error *error)
{
    if (reader->finished)
        return false;
    reader->finished = !(reader->log ? next_logged : next_recorded)(reader, snapshot, error);
    if (reader->finished && !error->kind)
        mention_flaws(reader);
    return !reader->finished;
}

static void rewind_to(Reader *reader, off_t offset)
{
    lines_seek(&reader->lines, offset);
    recording_parser_reset(&reader->parser);
    if (reader->log)
        smi_log_reset(reader->log);
    reader->finished = false;
    reader->skipped_lines = 0;
}

/* Reads the header that the member at hand starts with. */
static Parsed read_header(Reader *reader, Error *error)
{
    const char *line = next_line(reader, error);
    while (line && !line[strspn(line, " \t")] && reader->lines.number < MOST_LINES_BEFORE_HEADER)
        line = next_line(reader, error);
    Snapshot unused = {0};
    line = line ? line + strspn(line, " \t") : "";
    Parsed parsed = recording_is_header(line) ? recording_parse_line(&reader->parser, line, &unused)
                                              : PARSED_GARBAGE;
    snapshot_free(&unused);
    return parsed;
}

void reader_seek(Reader *reader, double time)
{
    off_t low = 0;
    for (off_t high = reader->lines.size;
         reader->lines.is_gzip && !reader->log && high - low > SEEK_PRECISION;) {
        off_t middle = low + (high - low) / 2;
        Error unused = {0};
        rewind_to(reader, middle);
        if (read_header(reader, &unused) == PARSED_OTHER && reader->parser.member_start <= time)
            low = middle;
        else
            high = middle;
    }
    rewind_to(reader, low);
}

bool reader_read_last(Reader *reader, Snapshot *snapshot)
{
    Snapshot next = {0};
    bool found = false;
    reader_seek(reader, INFINITY);
    for (Error unused = {0}; reader_next(reader, &next, &unused); found = true)
        SWAP(next, *snapshot);
    snapshot_free(&next);
    return found;
}

void reader_follow(Reader *reader)
{
    reader->lines.is_followed = !reader->log;
}

bool reader_has_ended(const Reader *reader)
{
    return reader->log || reader->parser.ended;
}

bool reader_look_for_more(Reader *reader)
{
    reader->finished = !lines_look_for_more(&reader->lines);
    return !reader->finished;
}

void reader_spare_descriptor(Reader *reader)
{
    lines_spare_descriptor(&reader->lines);
}

/* Whether it has nothing but zeros, or damage, or a first line that breaks off. */
static bool is_remnant(Reader *reader)
{
    const char *start = "{\"warptop_recording\"";
    rewind_to(reader, 0);
    const char *line = lines_next(&reader->lines, &(Error){0});
    return !line || reader->is_damaged ||
           (reader->lines.lacks_newline &&
            (!*line || strncmp(line, start, MIN(strlen(line), strlen(start))) == 0));
}

static void refuse_headless(Reader *reader, Error *error)
{
    const char *path = reader->lines.path;
    if (!is_remnant(reader)) {
        error_set(error, ERROR_FAILURE,
                  "%s is not a warptop recording, nor a log of 'nvidia-smi dmon' or '--query-gpu' "
                  "with its header; "
                  "without a header (--format=csv,noheader), add a line of the fields' names",
                  path);
        error->cause = CAUSE_FOREIGN;
        return;
    }
    if (reader->lines.size)
        error_set(error, ERROR_FAILURE, "%s is damaged or cut short, and no part of it can be read",
                  path);
    else
        error_set(error, ERROR_FAILURE,
                  "%s is empty or all zeros, so it is not a warptop recording", path);
    error->cause = CAUSE_DAMAGED;
}

/* A log does not state its interval, so it is the median of its first steps. */
static bool open_log(Reader *reader, Error *error)
{
    reader->log = calloc(1, sizeof *reader->log);
    if (!reader->log)
        return error_out_of_memory(error);
    reader->log->forced_interval = reader->options->log_interval;
    rewind_to(reader, 0);

    Snapshot snapshot = {0};
    double steps[STEPS_FOR_INTERVAL];
    size_t count = 0;
    for (size_t samples = 0; samples < 100 * COUNT_OF(steps) && count < COUNT_OF(steps) &&
                             next_logged(reader, &snapshot, error);
         samples++)
        if (reader->log->last_step > 0)
            steps[count++] = reader->log->last_step;
    snapshot_free(&snapshot);
    qsort(steps, count, sizeof *steps, array_compare_doubles);
    reader->log_subject =
        (Subject){SUBJECT_GPUS, count ? CLAMP(steps[(count - 1) / 2], 1e-3, 1e9) : 1};

    if (!error->kind && !reader->log->has_header)
        refuse_headless(reader, error);
    else if (!error->kind && !reader->log->samples)
        error_set(error, ERROR_FAILURE, "%s has a header, but no rows", reader->lines.path);
    rewind_to(reader, 0);
    return !error->kind;
}

Reader *reader_open(const char *path, const ReaderOptions *options, Error *error)
{
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_out_of_memory(error);
        return NULL;
    }
    reader->options = options;
    Parsed header =
        lines_open(&reader->lines, path, error) ? read_header(reader, error) : PARSED_GARBAGE;
    if (header == PARSED_TOO_NEW)
        refuse_as_too_new(reader, error);
    else if (header == PARSED_GARBAGE && !error->kind)
        open_log(reader, error);
    if (!error->kind)
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(Reader *reader)
{
    lines_close(&reader->lines);
    recording_parser_reset(&reader->parser);
    if (reader->log)
        smi_log_reset(reader->log);
    free(reader->log);
    free(reader);
}

const Subject *reader_subject(const Reader *reader)
{
    return reader->log ? &reader->log_subject : &reader->parser.subject;
}

bool reader_is_log(const Reader *reader)
{
    return reader->log;
}

double reader_bytes_done(const Reader *reader)
{
    return (double)reader->lines.offset;
}

double reader_bytes(const Reader *reader)
{
    return (double)reader->lines.size;
}
