#include "view/tui/replay_controls.h"

#include "base/format.h"
#include "view/text/cells.h"

#include <time.h>

#define FASTEST 256.0
#define SLOWEST 0.25
#define SKIP_SAMPLES 60

static void go_to(Ui *ui, double position)
{
    ui->watch->source->methods->go_to(ui->watch->source, position);
}

static void move_by(Ui *ui, double samples)
{
    const PlayState *replay = ui->watch->source->play;
    double from = replay->travelling && !isinf(replay->target) ? replay->target : replay->position;
    double target = from + samples * ui->watch->source->demand.interval;
    if (samples < 0 && !replay->travelling) /* or a gap would send it straight back here */
        target = MIN(target, replay->position_before);
    go_to(ui, MAX(target, 0));
}

void controls_step_forward(Ui *ui)
{
    ui->paused = true;
    move_by(ui, 1);
}

void controls_step_back(Ui *ui)
{
    ui->paused = true;
    move_by(ui, -1);
}

void controls_skip_forward(Ui *ui)
{
    move_by(ui, SKIP_SAMPLES);
}

void controls_skip_back(Ui *ui)
{
    move_by(ui, -SKIP_SAMPLES);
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

void controls_next_finding(Ui *ui)
{
    ui->paused = true;
    go_to(ui, INFINITY);
}

void controls_ask_for_time(Ui *ui)
{
    ui->prompt.asking_time = true;
    ui->prompt.typed_time[0] = '\0';
}

/* A time of day is on the day that is on show, or the next if that is before the start. */
static double parse_local_time(const char *text, double shown, double start)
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
        return time < start - 60 && (*form)[1] == 'H' ? time + 86400 : time;
    }
    return NAN;
}

void controls_go_to(Ui *ui, const char *text)
{
    const PlayState *replay = ui->watch->source->play;
    int sign = (*text == '+') - (*text == '-');
    double seconds;
    if (parse_seconds(text + (sign != 0), &seconds))
        seconds = sign ? replay->position + sign * seconds : seconds;
    else
        seconds = replay->position - ui->snapshot->time +
                  parse_local_time(text, ui->snapshot->time, replay->start_time);
    if (isnan(seconds))
        ui_say(ui, STYLE_WARNING, "'%s' is no time. Try 14:05, 90s, +10m or -10m.", text);
    else
        go_to(ui, CLAMP(seconds, 0, 1e10));
}

void controls_describe(const Ui *ui, Line *line)
{
    const PlayState *replay = ui->watch->source->play;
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
