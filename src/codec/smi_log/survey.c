#include "codec/smi_log/survey.h"

#include "codec/smi_log/spacing.h"
#include "model/schema/records.h"

#define DENSER 0.75 /* of a logger's interval; sorted rows that come faster are more than one's */

enum {
    MOST_PASSES = 4, /* each may learn something that changes what the next one sees */
    MOST_GPUS_BY_POSITION = 16,
    MOST_TIMES_COMPARED = 1 << 23,
};

/* What one pass has seen. */
typedef struct {
    LogRows rows;
    ARRAY(Spacing) spacings; /* by series */
    MetricGroups groups;
    bool has_process_use;
    size_t count, borrowed_times;
    size_t turns, last_series; /* how often the series changed from one row to the next */

    /* Of the GPUs' rows that name none. */
    size_t nameless, blocks, longest_block;
    double block_seconds, block_start;
} Pass;

static void count_block(Pass *pass, const Row *row)
{
    pass->nameless++;
    pass->blocks += row->position == 0;
    pass->block_start = row->position ? pass->block_start : row->at;
    pass->longest_block = MAX(pass->longest_block, row->position + 1);
    if (row->time.kind && row->position)
        pass->block_seconds += (row->at - pass->block_start) / (double)row->position;
}

static void count_row(Pass *pass, const Row *row)
{
    const Series *series = &pass->rows.table.series.items[row->series];
    for (size_t i = 0; i < row->count; i++)
        pass->groups |= row->values[i].metric->group;
    pass->has_process_use |= value_known(row_get(row, PROCESS_METRIC(sm_percent)));
    if (row->kind != ROW_GPU &&
        (row->kind != ROW_PROCESS || pass->rows.table.hosts.items[series->host].place.has_gpu_rows))
        return;
    pass->turns += pass->count++ && row->series != pass->last_series;
    pass->last_series = row->series;
    pass->borrowed_times += row->borrows_time;
    if (row->kind == ROW_GPU && !series_has_name(series))
        count_block(pass, row);
    while (pass->spacings.count <= row->series)
        if (!ARRAY_PUSH(pass->spacings))
            return;
    spacing_add(&pass->spacings.items[row->series], row, &pass->rows.flaws);
}

static void pass_free(Pass *pass)
{
    log_rows_free(&pass->rows);
    ARRAY_FREE(pass->spacings);
}

static bool run_pass(Pass *pass, Lines *lines, const LogPlan *plan, bool keeps_file_order,
                     Error *error)
{
    pass_free(pass);
    *pass = (Pass){0};
    log_rows_start(&pass->rows, lines, plan, keeps_file_order);
    for (const Row *row; (row = log_rows_next(&pass->rows, error));)
        count_row(pass, row);
    return !error->kind;
}

static LogTimeKind choose_clock(const Pass *pass)
{
    const size_t *counts = pass->rows.with_clock;
    LogTimeKind clock = pass->rows.plan.clock;
    for (LogTimeKind kind = 0; kind < TIME_KINDS; kind++)
        clock = counts[kind] > counts[clock] ? kind : clock;

    /* One date above a whole log is not the time of its rows. */
    size_t ties = 0, steps = 0;
    ARRAY_EACH (spacing, pass->spacings) {
        ties += spacing->near_ties;
        steps += spacing->steps;
    }
    return 2 * pass->borrowed_times > pass->count && 2 * ties > steps ? TIME_NONE : clock;
}

/* As from a loop that runs nvidia-smi again for each sample. */
static bool has_gpus_by_position(const Pass *pass)
{
    return pass->blocks > 1 && pass->longest_block > 1 &&
           pass->longest_block <= MOST_GPUS_BY_POSITION &&
           10 * (pass->nameless - 1) >= 9 * (pass->blocks - 1) * pass->longest_block &&
           pass->block_seconds < 0.3 * (double)(pass->nameless - pass->blocks);
}

static bool goes_by_turns(const Pass *pass)
{
    const SeriesTable *table = &pass->rows.table;
    bool is_even = table->series.count > 1 && table->hosts.count == 1 &&
                   pass->turns + 1 == table->series.count;
    ARRAY_EACH (series, table->series)
        is_even &= series->place.rows > 1 && series->place.rows == table->series.items->place.rows;
    return is_even && pass->rows.plan.clock == TIME_NONE && pass->rows.parser.tally.headers == 1;
}

/* Returns whether the rows would now be read otherwise. */
static bool learn(LogPlan *plan, const Pass *pass)
{
    const LogParser *parser = &pass->rows.parser;
    const ParserTally *tally = &parser->tally;
    LogPlan before = *plan;
    plan->last_line = pass->rows.lines->number;
    if (!plan->header.length &&
        pass->rows.flaws.of[FLAW_UNREADABLE_LINE].line < parser->first_header_line &&
        pass->rows.flaws.of[FLAW_UNREADABLE_LINE].count)
        buffer_add_text(&plan->header, buffer_text(&parser->first_header));
    if (tally->has_unclear_dates)
        plan->spelling.dates = tally->dates;
    if (tally->has_unclear_marks && tally->points != tally->commas)
        plan->spelling.decimal_mark = tally->points > tally->commas ? '.' : ',';
    if (plan->header.length != before.header.length ||
        plan->spelling.dates != before.spelling.dates)
        return true;

    plan->by_position |= has_gpus_by_position(pass);
    plan->by_turns |= goes_by_turns(pass);
    if (plan->by_position == before.by_position && !plan->has_clock) {
        plan->clock = choose_clock(pass);
        plan->has_clock = true;
    }
    return plan->spelling.decimal_mark != before.spelling.decimal_mark ||
           plan->by_position != before.by_position || plan->by_turns != before.by_turns ||
           plan->clock != pass->rows.plan.clock;
}

static bool check_rows(const Pass *pass, const char *path, Error *error)
{
    const ParserTally *tally = &pass->rows.parser.tally;
    const Flaw *message = &pass->rows.flaws.of[FLAW_SMI_MESSAGE];
    bool is_spoilt = !pass->count || (tally->spoilt_rows > 1 && tally->spoilt_rows >= tally->rows);
    if (is_spoilt && tally->first_spoilt_line)
        return error_set(error, ERROR_FAILURE, "%s, line %zu: %s", path, tally->first_spoilt_line,
                         tally->first_cause);
    return pass->count || error_set(error, ERROR_FAILURE, "%s has a header, but no rows%s%s", path,
                                    message->count ? "; nvidia-smi wrote: " : "", message->example);
}

/* Reads one series' times again, as they are written. */
static bool has_even_steps_in_file(Lines *lines, LogPlan plan, size_t series, Error *error)
{
    LogRows rows = {0};
    ARRAY(double) times = {0};
    plan.is_shuffled = true;
    log_rows_start(&rows, lines, &plan, true);
    for (const Row *row;
         times.count < MOST_TIMES_COMPARED && (row = log_rows_next(&rows, error));) {
        bool is_new = !times.count || row->kind == ROW_GPU ||
                      fabs(row->at - times.items[times.count - 1]) > SAME_MOMENT;
        bool leads =
            row->kind == ROW_GPU ||
            !rows.table.hosts.items[rows.table.series.items[row->series].host].place.has_gpu_rows;
        if (row->series == series && leads && is_new)
            ARRAY_ADD(times, row->at);
    }
    bool is_even =
        times.count == MOST_TIMES_COMPARED || spacing_favours_file_order(times.items, times.count);
    ARRAY_FREE(times);
    log_rows_free(&rows);
    return is_even;
}

/* Whether logs were joined there. A header before every sample shows nothing. */
static bool restarts(const SeriesPlace *place)
{
    return place->restarts &&
           (place->headers <= place->restarts + 1 || 2 * place->headers <= place->rows);
}

/* A time that goes back is a clock that was set, or a row out of order. */
static bool is_shuffled(const Pass *pass, const LogPlan *plan, Error *error)
{
    const Series *doubtful = NULL;
    ARRAY_EACH (series, pass->rows.table.series) {
        const SeriesPlace *place = &series->place;
        if (place->backward == place->hours_back)
            continue;
        if (3 * place->backward > place->forward || place->returns || restarts(place))
            return true;
        doubtful = doubtful ? doubtful : series;
    }
    return doubtful &&
           !has_even_steps_in_file(pass->rows.lines, *plan,
                                   (size_t)(doubtful - pass->rows.table.series.items), error);
}

/* The interval of logs that were joined out of order; 0 where they were not. */
static double interval_of_joined(const Pass *pass)
{
    const SeriesPlace *place = &pass->rows.table.series.items->place;
    bool is_joined = restarts(place) && place->restarts == place->backward && pass->spacings.count;
    return is_joined ? spacing_interval(pass->spacings.items) : 0;
}

static bool check_loggers(Pass *pass, double joined_interval, const char *path, Error *error)
{
    const SeriesTable *table = &pass->rows.table;
    size_t headers = pass->rows.parser.tally.headers;
    for (size_t i = 0; i < pass->spacings.count && pass->rows.plan.clock != TIME_NONE; i++) {
        const Series *series = &table->series.items[i];
        const Spacing *spacing = &pass->spacings.items[i];
        Loggers loggers = spacing_loggers(spacing);
        bool has_more_headers = headers > table->hosts.count &&
                                headers <= 2 * table->hosts.count * SPACING_MOST_LOGGERS &&
                                2 * headers <= spacing->rows * table->hosts.count;
        if (series->names[NAME_UUID] || series->names[NAME_SERIAL])
            continue; /* however many logged it, it is one GPU */
        if (loggers && !series_has_name(series))
            return error_set(error, ERROR_FAILURE,
                             "%s: rows of several GPUs cannot be told apart; log with 'index' "
                             "among the --query-gpu fields",
                             path);
        if (loggers == LOGGERS_SEVERAL || (loggers && has_more_headers) ||
            (i == 0 && spacing->steps && spacing_interval(spacing) < DENSER * joined_interval))
            return error_set(
                error, ERROR_FAILURE,
                "%s: the times of GPU %d's rows show several loggers, as on two hosts, whose GPUs "
                "cannot be told apart; log with 'uuid' among the --query-gpu fields, or put each "
                "host's name before its lines",
                path, series->number);
        if (loggers)
            flaws_add(&pass->rows.flaws, spacing->has_fractions ? FLAW_UNEVEN : FLAW_SAME_SECOND,
                      0);
    }
    return true;
}

/* pandas calls its row numbers "index" too. */
static bool check_index(const Pass *pass, const char *path, Error *error)
{
    const SeriesTable *table = &pass->rows.table;
    double seconds = pass->rows.latest - table->series.items->place.earliest;
    bool counts_rows =
        pass->count > 2 && table->hosts.count == 1 && table->series.count == pass->count &&
        !table->series.items->names[NAME_UUID] && seconds > 0.9 * (double)(pass->count - 1) &&
        pass->rows.plan.clock != TIME_NONE;
    return !counts_rows || error_set(error, ERROR_FAILURE,
                                     "%s: each row has another index and another time, so its "
                                     "'index' seems to count rows; "
                                     "remove that column",
                                     path);
}

static void note_assumptions(Flaws *flaws, const Pass *pass)
{
    const LogPlan *plan = &pass->rows.plan;
    const ParserTally *tally = &pass->rows.parser.tally;
    const SeriesTable *table = &pass->rows.table;
    bool has_uuids = true;
    bool has_names = true;
    ARRAY_EACH (series, table->series) {
        has_uuids &= series->names[NAME_UUID] != 0;
        has_names &= series_has_name(series);
    }
    const Lines *lines = pass->rows.lines;
    flaws->of[FLAW_HOLES] = (Flaw){lines->holes, lines->first_hole};
    const bool holds[FLAW_KINDS] = {
        [FLAW_DAMAGE] = lines->damaged_members > 0,
        [FLAW_FRACTIONS] = tally->has_fractions && !tally->has_percentages,
        [FLAW_NO_TIMES] = plan->clock == TIME_NONE && !plan->spelling.ignores_times,
        [FLAW_NO_GPU_NAMES] = !has_names && table->series.count == table->hosts.count,
        [FLAW_GPUS_BY_MODEL] = !has_names && table->series.count > table->hosts.count,
        [FLAW_GPUS_BY_POSITION] = plan->by_position,
        [FLAW_LABELS_AS_HOSTS] = tally->has_labels && table->hosts.count > 1 && !has_uuids,
    };
    for (FlawKind kind = 0; kind < FLAW_KINDS; kind++)
        if (holds[kind])
            flaws_add(flaws, kind, 0);
    if (has_uuids)
        flaws->of[FLAW_TWO_HEADERS] = (Flaw){0};
    if (plan->clock != TIME_LOCAL)
        flaws->of[FLAW_FOREIGN_ZONE] = (Flaw){0};
}

static bool keep_results(LogSurvey *survey, const Pass *pass, Error *error)
{
    const SeriesTable *table = &pass->rows.table;
    bool is_kept = true;
    ARRAY_EACH (host, table->hosts) {
        HostName *name = ARRAY_PUSH(survey->hosts);
        is_kept &= name != NULL;
        if (name)
            text_copy(name->text, sizeof name->text, host->name);
    }
    ARRAY(double) intervals = {0};
    for (size_t i = 0; i < table->series.count; i++) {
        double interval = i < pass->spacings.count ? spacing_interval(&pass->spacings.items[i]) : 0;
        is_kept &= ARRAY_ADD(survey->gpus, (SurveyedGpu){table->series.items[i].host,
                                                         table->series.items[i].number, interval});
        if (interval > 0)
            ARRAY_ADD(intervals, interval);
    }
    ARRAY_SORT(intervals, array_compare_doubles);
    survey->interval =
        CLAMP(intervals.count ? intervals.items[(intervals.count - 1) / 2] : survey->plan.interval,
              1e-3, 1e9);
    ARRAY_FREE(intervals);

    survey->groups = pass->groups;
    survey->has_process_use = pass->has_process_use;
    survey->flaws = pass->rows.flaws;
    note_assumptions(&survey->flaws, pass);
    return is_kept || error_out_of_memory(error);
}

static bool survey_with(Pass *pass, LogSurvey *survey, Lines *lines, Error *error)
{
    LogPlan *plan = &survey->plan;
    for (int passes = 1;
         run_pass(pass, lines, plan, true, error) && passes < MOST_PASSES && learn(plan, pass);)
        passes++;
    if (error->kind || !check_rows(pass, lines->path, error))
        return false;

    double joined_interval = interval_of_joined(pass);
    plan->is_shuffled = is_shuffled(pass, plan, error);
    plan->lateness = plan->is_shuffled ? INFINITY : pass->rows.lateness;
    if (error->kind || (plan->is_shuffled && !run_pass(pass, lines, plan, false, error)))
        return false;
    series_number(&pass->rows.table, &pass->rows.flaws);
    return check_loggers(pass, plan->is_shuffled ? joined_interval : 0, lines->path, error) &&
           check_index(pass, lines->path, error) && keep_results(survey, pass, error);
}

LogSurvey *log_survey(Lines *lines, double interval, Error *error)
{
    LogSurvey *survey = calloc(1, sizeof *survey);
    if (!survey) {
        error_out_of_memory(error);
        return NULL;
    }
    survey->plan = (LogPlan){.spelling.ignores_times = interval > 0,
                             .interval = interval > 0 ? interval : 1,
                             .last_line = SIZE_MAX};
    Pass pass = {0};
    bool is_done = survey_with(&pass, survey, lines, error);
    pass_free(&pass);
    if (!is_done)
        log_survey_free(survey);
    return is_done ? survey : NULL;
}

void log_survey_free(LogSurvey *survey)
{
    if (!survey)
        return;
    buffer_free(&survey->plan.header);
    ARRAY_FREE(survey->gpus);
    ARRAY_FREE(survey->hosts);
    free(survey);
}
