#include "view/tui/time_axis.h"

#include "base/times.h"

#include <time.h>

#define CLOCK_FROM_SPAN 3600.0 /* seconds; a live view's shorter spans count back from now */

enum {
    AGE_COLUMNS = 11, /* from one label to the next, at least */
    CLOCK_COLUMNS = 7,
    MOST_TICKS = 6,

    /* What a cell may hold in place of a letter. */
    CELL_FREE = 0,
    CELL_MARK = 1
};

typedef struct {
    char letter;
    Style style;
} Cell;

typedef struct {
    Cell *cells;
    Canvas *canvas;
    Steps steps;
} Axis;

Formatted time_axis_format_span(double seconds)
{
    int whole = (int)(seconds + 0.5);
    Formatted span;
    if (whole % 3600 == 0)
        text_format(span.text, sizeof span.text, "%dh", whole / 3600);
    else if (whole % 60 == 0)
        text_format(span.text, sizeof span.text, "%dm", whole / 60);
    else
        text_format(span.text, sizeof span.text, "%ds", whole);
    return span;
}

/* Writes the text only if it has a free cell on each side, or the axis's end. */
static bool write_label(const Axis *axis, int from, const char *text, Style style)
{
    int length = (int)strlen(text);
    if (from < 0 || from + length > axis->canvas->columns)
        return false;
    for (int x = MAX(from - 1, 0); x < MIN(from + length + 1, axis->canvas->columns); x++)
        if (axis->cells[x].letter != CELL_FREE && (axis->cells[x].letter != CELL_MARK || x >= from))
            return false;
    for (int i = 0; i < length; i++)
        axis->cells[from + i] = (Cell){text[i], style};
    return true;
}

static void write_centred(const Axis *axis, int column, const char *text, Style style)
{
    int length = (int)strlen(text);
    write_label(axis, CLAMP(column - length / 2, 0, axis->canvas->columns - length), text, style);
}

static int dot_at(const Axis *axis, double at)
{
    return MIN(steps_position(axis->steps, at), axis->steps.count - 1);
}

static bool is_marked(const Ui *ui, const Axis *axis, const Onset *onset, int gpu)
{
    return onset->began_at >= axis->steps.start &&
           onset->began_at <= time_window_end(&ui->window) && onset->kind >= 0 &&
           (gpu == NO_GPU || onset->gpu < 0 || onset->gpu == gpu) &&
           !mutes_hide_onset(&ui->mutes, onset);
}

/* Where marks crowd, the gravest keep their cells, and then get their names. */
static void mark_findings(const Ui *ui, const Axis *axis, int gpu)
{
    static const Style styles[] = {[SEVERITY_CRITICAL] = STYLE_BAD,
                                   [SEVERITY_WARNING] = STYLE_WARNING,
                                   [SEVERITY_NOTICE] = STYLE_FAINT};
    for (int pass = 0; pass < 2 * (int)COUNT_OF(styles); pass++) {
        Severity severity = (Severity)(pass % (int)COUNT_OF(styles));
        ARRAY_EACH (onset, ui->past->onsets.list) {
            if (onset->severity != severity || !is_marked(ui, axis, onset, gpu))
                continue;
            int dot = MAX(dot_at(axis, onset->began_at), 0);
            int column = canvas_column_of(axis->canvas, dot);
            const char *name = unit_choice_name(UNIT_FINDING_KIND, onset->kind);
            if (pass >= (int)COUNT_OF(styles)) {
                if (axis->cells[column].style == styles[severity])
                    write_label(axis, column + 1, name, styles[severity]);
            } else if (axis->cells[column].letter == CELL_FREE) {
                axis->cells[column] = (Cell){CELL_MARK, styles[severity]};
                if (severity != SEVERITY_NOTICE)
                    canvas_rule(axis->canvas, dot, styles[severity]);
            }
        }
    }
}

static double tick_seconds(const Axis *axis, int least_columns)
{
    static const double ticks[] = {10,   15,   30,   60,    300,   600,  900,
                                   1800, 3600, 7200, 14400, 21600, 43200};
    double span = axis->steps.step * axis->steps.count;
    TABLE_EACH (tick, ticks)
        if (*tick * MOST_TICKS >= span && *tick / span * axis->canvas->columns >= least_columns)
            return *tick;
    return span / 2;
}

static void add_ages(const Axis *axis, const char *last)
{
    double span = axis->steps.step * axis->steps.count;
    double tick = tick_seconds(axis, AGE_COLUMNS);
    int columns = axis->canvas->columns;
    write_centred(axis, columns, last, STYLE_FAINT);
    write_centred(axis, 0, time_axis_format_span(span).text, STYLE_FAINT);
    for (int i = 1; i * tick < span - 1; i++)
        write_centred(axis, (int)(columns * (1 - i * tick / span)),
                      time_axis_format_span(i * tick).text, STYLE_FAINT);
}

static void add_clock_times(const Axis *axis, const PastClock *clock, double end)
{
    double tick = tick_seconds(axis, CLOCK_COLUMNS);
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)CLAMP(end, 0, 1e11)}, &local);
    double offset = (double)local.tm_gmtoff - clock->lead;
    double latest = (double)(int64_t)((MIN(end, 1e11) + offset) / tick) * tick - offset;
    for (int i = 0; i < axis->canvas->columns && dot_at(axis, latest - i * tick) >= 0; i++) {
        double at = latest - i * tick;
        Formatted text = time_format_local(tick < 60 ? TIME_OF_DAY : "%H:%M", at - clock->lead);
        int column = canvas_column_of(axis->canvas, dot_at(axis, at));
        write_label(axis, column - (int)strlen(text.text) / 2, text.text, STYLE_FAINT);
    }
}

static void add_cells(Line *line, const Axis *axis)
{
    for (int x = 0, end; x < axis->canvas->columns; x = end) {
        const Cell *cell = &axis->cells[x];
        for (end = x + 1; !cell->letter && end < axis->canvas->columns && !axis->cells[end].letter;)
            end++;
        if (cell->letter == CELL_FREE)
            line_repeat(line, STYLE_FAINT, "─", end - x);
        else
            line_add(line, cell->style,
                     cell->letter == CELL_MARK ? "▲" : (char[]){cell->letter, 0});
    }
}

void time_axis_draw(const Ui *ui, Line *line, Canvas *canvas, Steps steps, int gpu)
{
    const TimeWindow *window = &ui->window;
    Axis axis = {calloc((size_t)canvas->columns, sizeof(Cell)), canvas, steps};
    if (!axis.cells)
        return;
    if (gpu != NO_MARKS)
        mark_findings(ui, &axis, gpu);
    if (window->is_back)
        canvas_rule(canvas, MAX(dot_at(&axis, window->shown_at), 0), STYLE_BOLD);

    bool is_replay = ui->watch->source->play;
    double end = time_window_end(window);
    if (is_replay ? ui->snapshot->time > 0
                  : time_window_span(window) >= CLOCK_FROM_SPAN || end < window->clock.now)
        add_clock_times(&axis, &window->clock, end);
    else
        add_ages(&axis, is_replay || ui->paused ? "0s" : "now");
    add_cells(line, &axis);
    free(axis.cells);
}
