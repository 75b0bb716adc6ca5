#include "view/tui/time_controls.h"

#include "base/format.h"
#include "view/text/cells.h"
#include "view/tui/kernel_screen.h"

#include <time.h>

#define FASTEST 256.0
#define SLOWEST 0.25
#define SKIP_SAMPLES 60
#define SKIPS_IN_SPAN 20

static const PlayState *replay_of(const Ui *ui)
{
    return ui->watch->source->play;
}

static void tell_if_short(Ui *ui)
{
    if (time_window_falls_short(&ui->window) && !time_window_is_loading(&ui->window))
        ui_say(ui, STYLE_PLAIN, "This is the earliest moment that is known.");
}

/* To a time on the time window's clock. */
static void go_to(Ui *ui, double at)
{
    Source *source = ui->watch->source;
    if (source->play) {
        double position = source->play->position + (at - ui->window.clock.now);
        source->methods->go_to(source, isinf(at) ? at : CLAMP(position, 0, 1e10));
        return;
    }
    time_window_go_to(&ui->window, ui->cluster.open, at);
    ui_open_host(ui, ui->cluster.open);
    if (ui->window.is_back && (ui->screen == SCREEN_WHY || kernel_screen_is_open(ui)))
        ui_show(ui, ui_home(ui));
    tell_if_short(ui);
}

/* It moves by at least one snapshot, or a gap would send it straight back here. */
static void move_by(Ui *ui, double seconds)
{
    const PlayState *replay = replay_of(ui);
    double from = time_window_time(&ui->window);
    double target = from + seconds;
    if (!replay && seconds > 0) {
        const KeptMoment *next = moments_after(&ui->past->moments, from);
        target = MAX(target, next ? next->at : INFINITY);
    } else if (replay && replay->travelling && !isinf(replay->target)) {
        target += replay->target - replay->position;
    } else if (replay && !replay->travelling && seconds < 0) {
        target = MIN(target, from + replay->position_before - replay->position);
    }
    go_to(ui, target);
}

static void step(Ui *ui, int direction)
{
    ui->paused |= replay_of(ui) != NULL;
    move_by(ui, direction * (replay_of(ui) ? ui->watch->source->demand.interval : 1e-3));
}

void controls_step_forward(Ui *ui)
{
    step(ui, 1);
}

void controls_step_back(Ui *ui)
{
    step(ui, -1);
}

static double skip_seconds(const Ui *ui)
{
    return MAX(SKIP_SAMPLES * ui->watch->source->demand.interval,
               time_window_span(&ui->window) / SKIPS_IN_SPAN);
}

void controls_skip_forward(Ui *ui)
{
    move_by(ui, skip_seconds(ui));
}

void controls_skip_back(Ui *ui)
{
    move_by(ui, -skip_seconds(ui));
}

void controls_go_to_present(Ui *ui)
{
    if (ui->window.is_back)
        go_to(ui, INFINITY);
}

void controls_zoom_in(Ui *ui)
{
    if (!time_window_zoom(&ui->window, -1))
        ui_say(ui, STYLE_PLAIN, "No finer graph is kept of that time. 'warptop replay' has one.");
}

void controls_zoom_out(Ui *ui)
{
    time_window_zoom(&ui->window, 1);
}

static void change_speed(Ui *ui, double factor)
{
    Source *source = ui->watch->source;
    source->methods->set_speed(source, CLAMP(source->play->speed * factor, SLOWEST, FASTEST));
}

void controls_faster(Ui *ui)
{
    change_speed(ui, 2);
}

void controls_slower(Ui *ui)
{
    change_speed(ui, 0.5);
}

/* The first time at which a finding can be shown; NaN if no moment with it is left. */
static double first_sight(const Ui *ui, const Onset *onset)
{
    const KeptMoment *moment = moments_after(&ui->past->moments, onset->first_at - 1e-3);
    if (mutes_hide_onset(&ui->mutes, onset))
        return NAN;
    return replay_of(ui)                            ? onset->first_at
           : moment && moment->at <= onset->last_at ? moment->at
                                                    : NAN;
}

void controls_next_finding(Ui *ui)
{
    if (replay_of(ui)) {
        ui->paused = true;
        go_to(ui, INFINITY);
        return;
    }
    ARRAY_EACH (onset, ui->past->onsets.list) {
        if (first_sight(ui, onset) > time_window_time(&ui->window)) {
            go_to(ui, first_sight(ui, onset));
            return;
        }
    }
    ui_say(ui, STYLE_PLAIN, "No finding began later. N goes to the one before.");
}

void controls_previous_finding(Ui *ui)
{
    TimeWindow *window = &ui->window;
    double found = NAN;
    ARRAY_EACH (onset, ui->past->onsets.list)
        found = first_sight(ui, onset) < time_window_time(window) ? first_sight(ui, onset) : found;

    /* One that is in the first snapshot may have begun in recordings that are yet to be read. */
    window->seeks_finding = !(found > ui->past->first_at);
    window->seeks_finding &= time_window_is_loading(window);
    if (window->seeks_finding)
        return;
    ui->paused |= replay_of(ui) != NULL;
    if (isnan(found))
        ui_say(ui, STYLE_PLAIN, "No earlier finding is known.");
    else
        go_to(ui, found);
}

void controls_follow_loading(Ui *ui)
{
    if (ui->window.seeks_finding)
        controls_previous_finding(ui);
    else
        tell_if_short(ui);
}

void controls_ask_for_time(Ui *ui)
{
    ui->prompt.asking_time = true;
    ui->prompt.typed_time[0] = '\0';
}

/* A time of day is on the day of `shown`, or the one beside it that is from `start` to `end`. */
static double parse_local_time(const char *text, double shown, double start, double end)
{
    static const char *const forms[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%H:%M:%S", "%H:%M"};
    TABLE_EACH (form, forms) {
        struct tm local;
        localtime_r(&(time_t){(time_t)shown}, &local);
        local.tm_sec = 0;
        const char *rest = strptime(text, *form, &local);
        if (!rest || *rest)
            continue;
        local.tm_isdst = -1;
        double time = (double)mktime(&local);
        int days = (*form)[1] == 'H' ? (time < start - 60) - (time > end) : 0;
        local.tm_mday += days;
        local.tm_isdst = -1;
        return (double)mktime(&local);
    }
    return NAN;
}

void controls_go_to(Ui *ui, const char *text)
{
    const PlayState *replay = replay_of(ui);
    const PastClock *clock = &ui->window.clock;
    double now = clock->now - clock->lead;
    int sign = (*text == '+') - (*text == '-');
    double seconds;
    double at;
    if (!parse_seconds(text + (sign != 0), &seconds))
        at = clock->lead + (replay ? parse_local_time(text, now, replay->start_time, INFINITY)
                                   : parse_local_time(text, now, 0, now));
    else if (sign)
        at = time_window_time(&ui->window) + sign * seconds;
    else
        at = clock->now + (replay ? seconds - replay->position : -seconds);
    if (isnan(at))
        ui_say(ui, STYLE_WARNING, "'%s' is no time. Try 14:05, 90s, +10m or -10m.", text);
    else if (!replay && !sign && at > clock->now)
        ui_say(ui, STYLE_WARNING, "'%s' is still to come.", text);
    else
        go_to(ui, at);
}

static void describe_moment(const Ui *ui, Line *line)
{
    const TimeWindow *window = &ui->window;
    double time = window->shown_at - window->clock.lead;
    bool is_today = !times_span_days(time, window->clock.now - window->clock.lead);
    line_add(line, STYLE_PLAIN, " ");
    line_add(line, STYLE_INVERSE, " PAST ");
    line_printf(line, STYLE_BOLD, " %s",
                time_format_local(is_today ? TIME_OF_DAY : TIME_WITH_DAY, time).text);
    line_printf(line, STYLE_ACCENT, " %s ago",
                format_elapsed(window->clock.now - window->shown_at + 0.5).text);
}

void controls_describe(const Ui *ui, Line *line)
{
    const PlayState *replay = replay_of(ui);
    if (ui->window.is_back)
        describe_moment(ui, line);
    if (!replay)
        return;
    line_add(line, STYLE_PLAIN, " ");
    line_add(line, STYLE_INVERSE,
             replay->at_end       ? " END "
             : replay->travelling ? " SEEKING "
                                  : " REPLAY ");
    line_add(line, STYLE_PLAIN, " ");
    if (ui->snapshot->time > 0)
        cell_value(line, STYLE_BOLD, UNIT_TIME, value_number(ui->snapshot->time));
    line_printf(line, STYLE_ACCENT, " +%s ×%s", format_elapsed(replay->position + 0.5).text,
                format_decimal(replay->speed, 2).text);
    if (replay->at_end && replay->is_following)
        line_add(line, STYLE_FAINT, " following");
}
