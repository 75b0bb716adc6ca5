#include "codec/smi_log/survey.h"

#include "codec/smi_log/refusals.h"

enum {
    MOST_PASSES = 5, /* each may learn something that changes what the next one sees */
    MOST_GPUS_BY_POSITION = 16,
};

static LogTimeKind choose_clock(const LogPass *pass)
{
    const size_t *counts = pass->rows.with_clock;
    LogTimeKind clock = pass->rows.plan.clock;
    for (LogTimeKind kind = 0; kind < TIME_KINDS; kind++)
        clock = counts[kind] > counts[clock] ? kind : clock;

    /* One date above several samples is not the time of each. */
    return 3 * pass->reused_times > pass->count ? TIME_NONE : clock;
}

/* As from a loop that runs nvidia-smi again for each sample. */
static bool has_gpus_by_position(const LogPass *pass)
{
    return pass->blocks > 1 && pass->longest_block > 1 &&
           pass->longest_block <= MOST_GPUS_BY_POSITION &&
           10 * (pass->nameless - 1) >= 9 * (pass->blocks - 1) * pass->longest_block &&
           pass->block_seconds < 0.3 * (double)(pass->nameless - pass->blocks);
}

static bool goes_by_turns(const LogPass *pass)
{
    const SeriesTable *table = &pass->rows.table;
    bool is_even = table->series.count > 1 && table->hosts.count == 1 &&
                   pass->turns + 1 == table->series.count;
    ARRAY_EACH (series, table->series)
        is_even &= series->place.rows > 1 && series->place.rows == table->series.items->place.rows;
    return is_even && pass->rows.plan.clock == TIME_NONE && pass->rows.parser.tally.headers == 1;
}

/* Returns whether the rows would now be read otherwise. */
static bool learn(LogPlan *plan, const LogPass *pass)
{
    const LogParser *parser = &pass->rows.parser;
    const LineTally *tally = &parser->tally;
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
    plan->has_no_labels |= tally->guessed_labels && 3 * tally->guessed_labels <= tally->rows;
    if (plan->header.length != before.header.length ||
        plan->has_no_labels != before.has_no_labels ||
        plan->spelling.dates != before.spelling.dates)
        return true;

    plan->by_position |= has_gpus_by_position(pass);
    plan->by_turns |= goes_by_turns(pass);
    if (plan->by_position == before.by_position && !plan->has_clock) {
        plan->clock = choose_clock(pass);
        plan->has_clock = true;
        plan->drops_times =
            plan->clock == TIME_NONE && pass->count > pass->rows.with_clock[TIME_NONE];
    }
    return plan->spelling.decimal_mark != before.spelling.decimal_mark ||
           plan->by_position != before.by_position || plan->by_turns != before.by_turns ||
           plan->clock != pass->rows.plan.clock;
}

static void note_assumptions(Flaws *flaws, const LogPass *pass)
{
    const LogPlan *plan = &pass->rows.plan;
    const LineTally *tally = &pass->rows.parser.tally;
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
        [FLAW_NO_TIMES] =
            plan->clock == TIME_NONE && !plan->spelling.ignores_times && !plan->drops_times,
        [FLAW_REPEATED_HOUR] = plan->is_shuffled && pass->meets_repeated_hour,
        [FLAW_FEW_TIMES] = plan->drops_times,
        [FLAW_UNMATCHED_NAMES] = table->has_guessed,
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

static bool keep_results(LogSurvey *survey, const LogPass *pass, Error *error)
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
        double interval =
            spacing_interval(log_pass_spacing(pass, i), log_has_several_loggers(pass, i));
        is_kept &= ARRAY_ADD(survey->gpus, (SurveyedGpu){table->series.items[i].host,
                                                         table->series.items[i].number, interval});
        if (interval > 0)
            ARRAY_ADD(intervals, interval);
    }
    double usual = array_lower_median(intervals.items, intervals.count);
    survey->interval = CLAMP(intervals.count ? usual : survey->plan.interval, 1e-3, 1e9);
    ARRAY_FREE(intervals);

    survey->groups = pass->groups;
    survey->has_process_use = pass->has_process_use;
    survey->flaws = pass->rows.flaws;
    note_assumptions(&survey->flaws, pass);
    return is_kept || error_out_of_memory(error);
}

static bool survey_with(LogPass *pass, LogSurvey *survey, Lines *lines, Error *error)
{
    LogPlan *plan = &survey->plan;
    for (int passes = 1;
         log_pass_run(pass, lines, plan, true, error) && passes < MOST_PASSES && learn(plan, pass);)
        passes++;
    if (error->kind || !log_check_rows(pass, error))
        return false;

    Disorder disorder = disorder_judge(pass, error);
    plan->is_shuffled = disorder.is_shuffled;
    plan->lateness = plan->is_shuffled ? INFINITY : pass->rows.lateness;
    if (error->kind || (plan->is_shuffled && !log_pass_run(pass, lines, plan, false, error)))
        return false;
    if (disorder.is_guess)
        flaws_add(&pass->rows.flaws, FLAW_LEAP_BACK, 0);
    series_number(&pass->rows.table, &pass->rows.flaws);
    return log_check_gpus(pass, &disorder, error) && keep_results(survey, pass, error);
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
    LogPass pass = {0};
    bool is_done = survey_with(&pass, survey, lines, error);
    log_pass_free(&pass);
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
