#include "codec/smi_log/refusals.h"

bool log_check_rows(const LogPass *pass, Error *error)
{
    const char *path = pass->rows.lines->path;
    const LineTally *tally = &pass->rows.parser.tally;
    const Flaw *message = &pass->rows.flaws.of[FLAW_SMI_MESSAGE];
    const Flaw *unreadable = &pass->rows.flaws.of[FLAW_UNREADABLE_LINE];
    bool is_spoilt = !pass->count || (tally->spoilt_rows > 1 && tally->spoilt_rows >= tally->rows);
    if (is_spoilt && tally->first_spoilt_line)
        return error_set(error, ERROR_FAILURE, "%s, line %zu: %s", path, tally->first_spoilt_line,
                         tally->first_cause);
    if (!pass->count && unreadable->count && !message->count)
        return error_set(error, ERROR_FAILURE, "%s has no row that fits its header; line %zu: %s",
                         path, unreadable->line, unreadable->example);
    return pass->count || error_set(error, ERROR_FAILURE, "%s has a header, but no rows%s%s", path,
                                    message->count ? "; nvidia-smi wrote: " : "", message->example);
}

bool log_has_several_loggers(const LogPass *pass, size_t series)
{
    const Spacing *spacing = log_pass_spacing(pass, series);
    size_t hosts = pass->rows.table.hosts.count;
    size_t headers = pass->rows.parser.tally.headers - pass->rows.parser.tally.tables;
    bool has_more_headers = headers > hosts && headers <= 2 * hosts * SPACING_MOST_LOGGERS &&
                            2 * headers <= spacing->rows * hosts;
    Loggers loggers = spacing_loggers(spacing);
    return pass->rows.plan.clock != TIME_NONE &&
           (loggers == LOGGERS_SEVERAL || (loggers && has_more_headers));
}

static bool check_series(LogPass *pass, size_t position, bool overlaps, Error *error)
{
    const char *path = pass->rows.lines->path;
    const Series *series = &pass->rows.table.series.items[position];
    const Spacing *spacing = log_pass_spacing(pass, position);
    bool has_several = overlaps || log_has_several_loggers(pass, position);
    if (series->names[NAME_UUID] || series->names[NAME_SERIAL])
        return true; /* however many logged it, it is one GPU */
    if (has_several && pass->meets_repeated_hour)
        return error_set(error, ERROR_FAILURE,
                         "%s: its times repeat, as when a log of the night in which summer time "
                         "ends has been sorted, or "
                         "several loggers wrote it; -d makes it ignore the times",
                         path);
    if (!series_has_name(series) && (has_several || spacing_may_be_several_gpus(spacing)))
        return error_set(error, ERROR_FAILURE,
                         "%s: rows of several GPUs cannot be told apart; log with 'index' among "
                         "the --query-gpu fields",
                         path);
    if (has_several)
        return error_set(error, ERROR_FAILURE,
                         "%s: the times of GPU %d's rows show several loggers, as on two hosts, "
                         "whose GPUs cannot be told "
                         "apart; log with 'uuid' among the --query-gpu fields, or put each host's "
                         "name before its lines",
                         path, series->number);
    if (spacing_loggers(spacing))
        flaws_add(&pass->rows.flaws, spacing->ties ? FLAW_SAME_SECOND : FLAW_UNEVEN, 0);
    return true;
}

/* pandas calls its row numbers "index" too. */
static bool index_counts_rows(const LogPass *pass)
{
    const SeriesTable *table = &pass->rows.table;
    const Series *first = table->series.items;
    return pass->count > 2 && table->hosts.count == 1 && table->series.count == pass->count &&
           !first->names[NAME_UUID] && !first->names[NAME_BUS] &&
           pass->rows.latest - first->place.earliest > 0.9 * (double)(pass->count - 1);
}

bool log_check_gpus(LogPass *pass, const Disorder *disorder, Error *error)
{
    if (pass->rows.plan.clock == TIME_NONE)
        return true;
    for (size_t i = 0; i < pass->rows.table.series.count; i++)
        if (!check_series(pass, i, i == 0 && disorder_shows_two_loggers(disorder, pass), error))
            return false;
    return !index_counts_rows(pass) ||
           error_set(error, ERROR_FAILURE,
                     "%s: each row has another index and another time, so its 'index' seems to "
                     "count rows; remove that column",
                     pass->rows.lines->path);
}
