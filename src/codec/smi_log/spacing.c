#include "codec/smi_log/spacing.h"

#include "base/array.h"
#include "codec/smi_log/placing.h"

#define BURST_RATIO 4
#define SHARP_BURST_RATIO 10
#define UNEVEN_RATIO 1.3
#define QUICK_STEP 0.9 /* seconds */

enum {
    LASTING_MATCHES = 8,
    MOST_GAPS_ADDED = 2,
    LATEST_CLOCK_CHANGE = 5 /* o'clock */
};

static double step_before(const Spacing *spacing, size_t back)
{
    return spacing->recent[(spacing->recent_count - back) % SPACING_MOST_LOGGERS];
}

static double tolerance(double step)
{
    return 2 * SAME_MOMENT + 0.02 * step;
}

/* The latest steps, if they are more uneven than jitter and the rounding of stamps explain. */
static Pattern latest_pattern(const Spacing *spacing, size_t count)
{
    double shortest = INFINITY, longest = 0, sum = 0;
    for (size_t back = 1; back <= count; back++) {
        shortest = MIN(shortest, step_before(spacing, back));
        longest = MAX(longest, step_before(spacing, back));
        sum += step_before(spacing, back);
    }
    bool is_uneven =
        longest - shortest > 3 * tolerance(longest) + (spacing->has_fractions ? 0 : 1.2);
    return is_uneven ? (Pattern){sum, shortest} : (Pattern){0};
}

static void look_for_pattern(Spacing *spacing, double step)
{
    size_t most = MIN(spacing->recent_count, SPACING_MOST_LOGGERS);
    for (size_t n = 2; n <= most; n++) {
        bool is_same = fabs(step - step_before(spacing, n)) <= tolerance(step);
        spacing->matches[n] = is_same ? spacing->matches[n] + 1 : 0;
    }
    spacing->recent[spacing->recent_count++ % SPACING_MOST_LOGGERS] = step;
    for (size_t n = 2; n <= most && spacing->pattern.seconds == 0; n++)
        if (spacing->matches[n] == MAX(LASTING_MATCHES, 2 * n))
            spacing->pattern = latest_pattern(spacing, n);
}

static void look_for_burst(Spacing *spacing, double step)
{
    double before = spacing->recent_count ? step_before(spacing, 1) : 0;
    if (before <= 0 || before >= 1 || step <= BURST_RATIO * before)
        return;
    spacing->shortest_pause = spacing->bursts++ ? MIN(spacing->shortest_pause, step) : step;
    spacing->sharp_bursts += step > SHARP_BURST_RATIO * before;
}

static bool spans_lost_rows(const Spacing *spacing, double step)
{
    double before = spacing->recent_count ? step_before(spacing, 1) : 0;
    return MIN(fabs(step - 2 * before), fabs(step - 3 * before)) < 0.1 * before;
}

static bool lacks_summer_hour(const Spacing *spacing, const Row *row, double step)
{
    double time = row->time.seconds;
    double usual = spacing->recent_count ? step_before(spacing, 1) : 0;
    return (row->time.kind == TIME_LOCAL || row->time.kind == TIME_CLOCK) &&
           placing_is_hour_change(step, usual, HOUR, time) &&
           (int64_t)(time / HOUR) % 24 <= LATEST_CLOCK_CHANGE &&
           (row->time.kind == TIME_CLOCK || log_time_zone_shift(time - step, time) == 0);
}

void spacing_add(Spacing *spacing, const Row *row, Flaws *flaws)
{
    double step = row->at - spacing->at;
    if (spacing->rows && row->kind == ROW_PROCESS && step <= SAME_MOMENT)
        return;
    bool follows_header = row->header != spacing->header;
    bool has_restarted = follows_header && !spacing->followed_header && step > 0 &&
                         row->header > spacing->newest_header;
    spacing->newest_header = MAX(spacing->newest_header, row->header);
    spacing->has_fractions |= !row->time.is_whole;
    spacing->followed_header = follows_header;
    spacing->rows_after_header += follows_header;
    spacing->header = row->header;
    spacing->at = row->at;
    if (!spacing->rows++)
        return;

    spacing->steps++;
    spacing->ties += step == 0;
    spacing->near_ties += step < SAME_MOMENT;
    if (step > 0 && spacing->first_step_count < SPACING_FIRST_STEPS)
        spacing->first_steps[spacing->first_step_count++] = step;
    if (lacks_summer_hour(spacing, row, step))
        flaws_add(flaws, FLAW_HOUR_MISSING, 0);
    if (has_restarted) { /* as under cron, which would make a pattern */
        spacing->recent_count = 0;
        memset(spacing->matches, 0, sizeof spacing->matches);
        return;
    }
    if (flaws->of[FLAW_UNREADABLE_LINE].count && spans_lost_rows(spacing, step))
        step = step_before(spacing, 1);
    look_for_burst(spacing, step);
    look_for_pattern(spacing, step);
}

/* In a short log, a pattern need not last long if there is nothing else. */
static Pattern find_pattern(const Spacing *spacing)
{
    Pattern pattern = spacing->pattern;
    for (size_t n = 2; n <= SPACING_MOST_LOGGERS && pattern.seconds == 0; n++)
        if (spacing->matches[n] > n && spacing->matches[n] + n == spacing->recent_count &&
            spacing->recent_count + 2 >= spacing->steps)
            pattern = latest_pattern(spacing, n);
    return pattern;
}

static bool keeps_coming(const Spacing *spacing, size_t count)
{
    return count > 1 && count * SPACING_MOST_LOGGERS > spacing->steps;
}

/* A slow pattern may be a schedule's, or what grep has left of a log. Where nvidia-smi was run anew
 * for each sample, nothing else is likely. */
Loggers spacing_loggers(const Spacing *spacing)
{
    Pattern pattern = find_pattern(spacing);
    bool has_ties = spacing->ties * 4 > spacing->steps;
    bool is_run_anew = 2 * spacing->rows_after_header > spacing->rows + 2;
    if ((pattern.seconds > 0 && pattern.shortest_step < QUICK_STEP) ||
        (has_ties && spacing->has_fractions) || keeps_coming(spacing, spacing->sharp_bursts))
        return LOGGERS_SEVERAL;
    return has_ties || keeps_coming(spacing, spacing->bursts) ||
                   (pattern.seconds > 0 && !is_run_anew)
               ? LOGGERS_PERHAPS_SEVERAL
               : LOGGERS_ONE;
}

bool spacing_may_be_several_gpus(const Spacing *spacing)
{
    return spacing->near_ties * 4 > spacing->steps || keeps_coming(spacing, spacing->bursts);
}

double spacing_interval(const Spacing *spacing, bool has_several_loggers)
{
    Spacing copy = *spacing;
    double usual = array_lower_median(copy.first_steps, copy.first_step_count);
    return has_several_loggers
               ? MAX(usual, MAX(find_pattern(spacing).seconds, spacing->shortest_pause))
               : usual;
}

typedef struct {
    size_t short_steps, long_steps;
} Unevenness;

/* Of the steps that do not go back. */
static Unevenness count_uneven(const double *times, size_t count)
{
    double first[SPACING_FIRST_STEPS];
    size_t known = 0;
    for (size_t i = 1; i < count && known < COUNT_OF(first); i++)
        if (times[i] > times[i - 1])
            first[known++] = times[i] - times[i - 1];
    double usual = array_lower_median(first, known);
    Unevenness uneven = {0};
    for (size_t i = 1; i < count; i++) {
        double step = times[i] - times[i - 1];
        uneven.short_steps += step >= 0 && step * UNEVEN_RATIO < usual;
        uneven.long_steps += step > UNEVEN_RATIO * usual;
    }
    return uneven;
}

Sorting spacing_try_sorting(double *times, size_t count)
{
    Unevenness before = count_uneven(times, count);
    array_sort(times, count, sizeof *times, array_compare_doubles);
    Unevenness after = count_uneven(times, count);
    if (after.short_steps + after.long_steps <= before.short_steps + before.long_steps)
        return BETTER_SORTED;
    bool lies_apart = after.short_steps <= before.short_steps &&
                      after.long_steps <= before.long_steps + MOST_GAPS_ADDED;
    return lies_apart ? SORTED_WITH_GAPS : SORTED_OVERLAP;
}
