#include "codec/smi_log/placing.h"

#include "base/format.h"
#include "model/schema/records.h"

#define NEAR (2 * HOUR)

/* nvidia-smi lists GPUs in order, so one with a lower index begins the next round, even if the row
 * that would have shown a repeat was lost. */
static void place_in_round(const SeriesPlace *series, HostPlace *host, const LogPlan *plan,
                           Row *row)
{
    int index = value_int(row_get(row, GPU_METRIC(index)));
    bool goes_down = row->kind == host->last_kind && index >= 0 && index < host->last_index;
    host->descends |= goes_down && !series->rows;
    bool follows_header = row->position == 0 && (host->kinds >> row->kind & 1);
    if (row->kind <= ROW_PROCESS &&
        (round_repeats(&host->round, row) || (goes_down && !host->descends) || follows_header)) {
        index_clear(&host->round);
        host->rounds++;
        host->kinds = 0;
    }
    round_add(&host->round, row);
    host->kinds |= 1U << row->kind;
    host->last_kind = row->kind;
    host->last_index = index;
    row->at = (double)(plan->by_turns ? series->rows : host->rounds) * plan->interval;
    row->time = (LogTime){0};
}

bool placing_is_hour_change(double step, double usual, double hour, double time)
{
    double rest = step - hour;
    return rest > 0 && rest < HOUR && rest <= MAX(2 * usual, 60) &&
           time - HOUR * (double)(int64_t)(time / HOUR) <= rest + 1;
}

static bool is_change_of_zone(double seconds, double usual)
{
    double half_hours = (double)(int64_t)(seconds / (HOUR / 2) + 0.5);
    return half_hours > 0 && seconds < 14 * HOUR &&
           fabs(seconds - half_hours * HOUR / 2) <= 2 * usual;
}

/* Takes a step back for a clock that was set, and counts the signs that it is none. Returns the
 * step that took place. */
static double undo_step_back(SeriesPlace *series, const HostPlace *host, const Row *row,
                             Flaws *flaws)
{
    double step = row->at - series->at;
    double time = row->time.seconds;
    bool is_hour = placing_is_hour_change(step, series->step, -HOUR, time);
    double real_step = is_hour ? step + HOUR : series->step;
    series->backward++;
    if (row->time.kind == TIME_CLOCK && step < -NEAR) {
        flaws_add(flaws, FLAW_NEXT_DAY, 0);
        series->zone_steps++;
        series->shift += DAY;
        return step + DAY;
    }
    series->hours_back += is_hour;
    series->restarts += row->header != series->header;
    series->returns +=
        fabs(row->at - series->first) < MAX(series->step, (series->at - series->first) / 20);
    bool is_of_zone = is_hour || is_change_of_zone(real_step - step, series->step);
    series->zone_steps += is_of_zone;
    series->leaps += !is_of_zone && step < -NEAR;
    series->shift += real_step - step;

    bool is_winter_time =
        is_hour && row->time.kind == TIME_LOCAL && log_time_zone_shift(time - step, time) < 0;
    bool is_news = fabs(series->shift - host->shift) > 0.5 || !flaws->of[FLAW_CLOCK_SET_BACK].count;
    if (!is_winter_time && is_news)
        flaws_add_example(flaws, FLAW_CLOCK_SET_BACK, row->line, "by %s",
                          format_elapsed_in_words(real_step - step).text);
    return real_step;
}

/* Without dates, a long step forward is a gap, unless it comes from just after midnight. */
static double days_passed(const Row *row, double step)
{
    return row->time.kind != TIME_CLOCK ? 0 : step < -DAY / 2 ? DAY : step > DAY - NEAR ? -DAY : 0;
}

/* A row that follows none of its own is near its host's first, as where each GPU's rows stand
 * together, or else goes with its host's latest. */
static double shift_near(const HostPlace *host, const Row *row)
{
    double since_first = row->time.seconds - host->first_seconds;
    double since_latest = row->time.seconds - host->time.seconds;
    if (!host->time.kind)
        return 0;
    if (fabs(since_latest) > 1 && fabs(since_first + days_passed(row, since_first)) < NEAR)
        return days_passed(row, since_first);
    return host->shift + days_passed(row, since_latest);
}

static void place_by_clock(SeriesPlace *series, const HostPlace *host, const LogPlan *plan,
                           Row *row, Flaws *flaws)
{
    double time = row->time.seconds;
    series->shift +=
        series->rows ? days_passed(row, time + series->shift - series->at) : shift_near(host, row);
    row->at = time + series->shift;
    if (series->rows && row->time.is_whole && row->at < series->at && row->at > series->at - 1)
        row->at = series->at; /* it is within the second of a row that had a fraction */
    if (series->rows && row->at < series->at - SAME_MOMENT && !plan->is_shuffled)
        row->at = series->at + undo_step_back(series, host, row, flaws);
}

/* Without a time of its own it goes with its host's latest GPUs, unless a later one has come since.
 */
static void place_beside_gpus(const HostPlace *host, Row *row, bool has_time)
{
    if (has_time && (!row->borrows_time || row->time.seconds > host->time.seconds)) {
        row->at = row->time.seconds + shift_near(host, row);
        return;
    }
    row->at = host->at;
    row->time = host->time;
    row->borrows_time = true;
}

static void advance(SeriesPlace *series, const Row *row)
{
    double step = row->at - series->at;
    if (!series->rows)
        series->first = series->earliest = row->at;
    else if (step > SAME_MOMENT)
        series->step = step;
    series->forward += series->rows && step > SAME_MOMENT;
    series->headers += row->header != series->header;
    series->header = row->header;
    series->earliest = MIN(series->earliest, row->at);
    series->at = row->at;
    series->rows++;
}

bool placing_place(SeriesPlace *series, HostPlace *host, const LogPlan *plan, Row *row,
                   Flaws *flaws)
{
    bool has_time = row->time.kind == plan->clock;
    if (plan->clock == TIME_NONE) {
        place_in_round(series, host, plan, row);
    } else if (row->leads && has_time) {
        place_by_clock(series, host, plan, row, flaws);
    } else if (!row->leads && host->time.kind) {
        place_beside_gpus(host, row, has_time);
        return true;
    } else {
        flaws_add(flaws, FLAW_OTHER_TIME, row->line);
        return false;
    }
    if (row->leads)
        advance(series, row);
    host->first_seconds = host->time.kind ? host->first_seconds : row->time.seconds;
    host->has_gpu_rows |= row->kind == ROW_GPU;
    host->time = row->time;
    host->at = row->at;
    host->shift = series->shift;
    return true;
}
