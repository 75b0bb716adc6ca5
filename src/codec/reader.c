#include "codec/reader.h"

#include "codec/recording/lines.h"
#include "codec/recording/parser.h"
#include "codec/smi_log/log.h"
#include "codec/smi_log/samples.h"

enum {
    MOST_LINES_BEFORE_HEADER = 50,
    SEEK_PRECISION = 256 << 10
};

struct Reader {
    const ReaderOptions *options;
    Lines lines;
    RecordingParser parser;
    bool is_log;
    LogSurvey *own_survey;
    LogSamples *samples; /* NULL until the first is read */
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
            warn(reader, LINES_DAMAGE_WARNING, 0, 0);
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

static void mention_flaws(const Reader *reader)
{
    if (reader->lines.holes)
        warn(reader, LINES_HOLES_WARNING, reader->lines.first_hole, reader->lines.holes);
    if (reader->skipped_lines)
        warn(reader, "skipped lines that could not be read", reader->first_skipped,
             reader->skipped_lines);
    if (!reader->parser.ended && !reader->lines.is_followed && !reader->options->expects_open_ends)
        warn(reader, "it ends early, as when its writer was killed or is still running", 0, 0);
}

static void mention_flaws_of_log(const Reader *reader, LogSurvey *survey)
{
    if (survey->has_warned || !(reader->options->warn || reader->options->warnings))
        return;
    survey->has_warned = true;
    Buffer text = {0};
    flaws_describe(&survey->flaws, &text);
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && *line;)
        warn(reader, line, 0, 0);
    buffer_free(&text);
}

static bool next_logged(Reader *reader, Snapshot *snapshot, Error *error)
{
    LogSurvey **kept = reader->options->survey ? reader->options->survey : &reader->own_survey;
    if (!*kept)
        *kept = log_survey(&reader->lines, reader->options->log_interval, error);
    LogSurvey *survey = *kept;
    if (!survey)
        return false;
    if (!reader->samples) {
        mention_flaws_of_log(reader, survey);
        reader->log_subject.interval = survey->interval;
        reader->samples = log_samples_open(survey, &reader->lines);
    }
    return reader->samples ? log_samples_next(reader->samples, snapshot, error)
                           : error_out_of_memory(error);
}

bool reader_next(Reader *reader, Snapshot *snapshot, Error *error)
{
    if (reader->finished)
        return false;
    reader->finished = !(reader->is_log ? next_logged : next_recorded)(reader, snapshot, error);
    if (reader->finished && !error->kind && !reader->is_log)
        mention_flaws(reader);
    return !reader->finished;
}

static void rewind_to(Reader *reader, off_t offset)
{
    lines_seek(&reader->lines, offset);
    recording_parser_reset(&reader->parser);
    log_samples_close(reader->samples);
    reader->samples = NULL;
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
         reader->lines.is_gzip && !reader->is_log && high - low > SEEK_PRECISION;) {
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
    reader->lines.is_followed = !reader->is_log;
}

bool reader_has_ended(const Reader *reader)
{
    return reader->is_log || reader->parser.ended;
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

static void refuse_headless(Reader *reader, LogSearch found, Error *error)
{
    static const char *const cures[] = {
        [LOG_WITHOUT_HEADER] =
            "; without a header (--format=csv,noheader), add a line of the fields' names",
        [LOG_OF_QUERY] = "; logs of -q are not read",
        [LOG_NONE] = "",
    };
    const char *path = reader->lines.path;
    if (!is_remnant(reader)) {
        error_set(error, ERROR_FAILURE,
                  "%s is not a warptop recording, nor a log of nvidia-smi's table, dmon, pmon or "
                  "--query-gpu%s",
                  path, cures[found]);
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

static void open_log(Reader *reader, Error *error)
{
    LogSearch found = log_search(&reader->lines, error);
    reader->is_log = true;
    reader->is_damaged |= reader->lines.damaged_members > 0;
    reader->log_subject = (Subject){SUBJECT_GPUS, 1};
    if (found != LOG_FOUND && !error->kind)
        refuse_headless(reader, found, error);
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
    log_samples_close(reader->samples);
    log_survey_free(reader->own_survey);
    free(reader);
}

const Subject *reader_subject(const Reader *reader)
{
    return reader->is_log ? &reader->log_subject : &reader->parser.subject;
}

bool reader_is_log(const Reader *reader)
{
    return reader->is_log;
}

double reader_bytes_done(const Reader *reader)
{
    return (double)reader->lines.offset;
}

double reader_bytes(const Reader *reader)
{
    return (double)reader->lines.size;
}
