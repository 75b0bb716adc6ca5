#include "view/tui/terminal.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "view/table/palette.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25,
    CTRL_L = 12,
    ESCAPE = 27,
    DELETE = 127,
    CHUNK = 256
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static volatile sig_atomic_t ending_signal;

/* There is one terminal, as there is one ncurses. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    sigset_t usual_mask;
    attr_t attributes[STYLE_COUNT];
    bool keys_waiting;
    Page painted; /* lines that have not changed are not given to ncurses again */
} terminal;

static void note_ending(int number)
{
    ending_signal = number;
}

/* Signals stay blocked except while waiting, so none can slip in just before a wait. */
static void take_signals(void)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    TABLE_EACH (number, ending_signals) {
        sigaddset(&blocked, *number);
        sigaction(*number, &(struct sigaction){.sa_handler = note_ending}, NULL);
    }
    sigprocmask(SIG_BLOCK, &blocked, &terminal.usual_mask);
}

static void choose_attributes(bool color)
{
    color = color && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (Style style = 0; style < STYLE_COUNT; style++) {
        const Look *look = palette_look(style);
        short tone = (short)(COLORS >= 256 ? look->color_of_256 : look->color_of_8);
        attr_t *attributes = &terminal.attributes[style];
        *attributes = look->inverse ? A_REVERSE : A_NORMAL;
        if (look->bold || (look->bold_without_color && !color))
            *attributes |= A_BOLD;
        if (color && tone != COLOR_DEFAULT && init_pair((short)style, tone, COLOR_DEFAULT) == OK)
            *attributes |= COLOR_PAIR(style);
    }
}

static SCREEN *open_screen(void)
{
    const char *type = getenv("TERM");
    SCREEN *screen = type && *type ? newterm(type, stdout, terminal.keyboard) : NULL;

    /* Clusters seldom know the newest terminals, most of which call themselves an xterm. */
    if (!screen && type && text_starts_with(type, "xterm"))
        screen = newterm("xterm-256color", stdout, terminal.keyboard);
    if (screen && !tigetstr("cup")) { /* it cannot move its cursor */
        endwin();
        delscreen(screen);
        return NULL;
    }
    return screen;
}

static void release(void)
{
    if (terminal.keyboard && terminal.keyboard != stdin)
        fclose(terminal.keyboard);
    TABLE_EACH (number, ending_signals)
        signal(*number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &terminal.usual_mask, NULL);
}

bool terminal_open(bool color, bool mouse)
{
    take_signals();
    terminal.keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    terminal.screen = terminal.keyboard ? open_screen() : NULL;
    if (!terminal.screen) {
        release();
        return false;
    }
    /* Until it has been through endwin once, ncurses writes after every cursor move. */
    endwin();
    refresh();
    cbreak();
    noecho();
    nonl();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    choose_attributes(color);
    terminal_use_mouse(mouse);
    return true;
}

int terminal_close(void)
{
    endwin();
    delscreen(terminal.screen);
    page_free(&terminal.painted);
    release();
    return ending_signal;
}

void terminal_size(int *width, int *height)
{
    *width = COLS;
    *height = LINES;
}

void terminal_use_mouse(bool mouse)
{
    mouseinterval(0);
    mousemask(mouse ? BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED : 0, NULL);
}

static void paint_run(Span run)
{
    for (const char *end = run.start + run.length; run.start < end;) {
        wchar_t characters[CHUNK];
        int count = 0;
        while (count < CHUNK && run.start < end)
            characters[count++] = (wchar_t)utf8_read(&run.start, end);
        addnwstr(characters, count);
    }
}

static void paint_line(int y, const Line *line)
{
    move(y, 0);
    attrset(A_NORMAL);
    clrtoeol();
    Style style = STYLE_PLAIN;
    Span run;
    for (size_t cursor = 0; line_next_run(line, &cursor, &style, &run);) {
        attrset(line->highlighted ? A_REVERSE : terminal.attributes[style]);
        paint_run(run);
    }
    if (line->highlighted && line->width < COLS)
        mvhline(y, line->width, ' ' | A_REVERSE, COLS - line->width);
}

static bool looks_the_same(const Line *a, const Line *b)
{
    return a->highlighted == b->highlighted && span_equal((Span){a->bytes.data, a->bytes.length},
                                                          (Span){b->bytes.data, b->bytes.length});
}

void terminal_paint(const Page *page)
{
    const Line blank = {0};
    Page *painted = &terminal.painted;
    for (size_t y = 0; y < (size_t)LINES; y++) {
        const Line *line = y < page->count ? &page->lines.items[y] : &blank;
        bool known = y < painted->count;
        Line *copy = known ? &painted->lines.items[y] : page_add(painted);
        if (known && looks_the_same(line, copy))
            continue;
        paint_line((int)y, line);
        line_clear(copy);
        line_append(copy, line);
        copy->highlighted = line->highlighted;
    }
    refresh();
}

bool terminal_wait(int fd, double deadline)
{
    struct pollfd inputs[] = {{fileno(terminal.keyboard), POLLIN, 0}, {fd, POLLIN, 0}};
    struct timespec timeout = clock_timespec(CLAMP(deadline - clock_monotonic(), 0, 3600));
    int ready = ppoll(inputs, COUNT_OF(inputs), &timeout, &terminal.usual_mask);

    /* After a signal, ncurses may have a resize to report. */
    terminal.keys_waiting = ready < 0 || (inputs[0].revents & POLLIN);
    return !ending_signal && !(inputs[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static Input read_mouse(void)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return (Input){INPUT_REDRAW, 0, 0};
    int key = event.bstate & BUTTON4_PRESSED   ? INPUT_UP
              : event.bstate & BUTTON5_PRESSED ? INPUT_DOWN
              : event.bstate & BUTTON1_PRESSED ? INPUT_CLICK
                                               : INPUT_REDRAW;
    return (Input){key, event.x, event.y};
}

static int translate(wint_t code, bool is_function_key)
{
    static const struct {
        bool is_function_key;
        wint_t code;
        int key;
    } keys[] = {
        {true, KEY_UP, INPUT_UP},
        {true, KEY_DOWN, INPUT_DOWN},
        {true, KEY_LEFT, INPUT_LEFT},
        {true, KEY_RIGHT, INPUT_RIGHT},
        {true, KEY_PPAGE, INPUT_PAGE_UP},
        {true, KEY_NPAGE, INPUT_PAGE_DOWN},
        {true, KEY_HOME, INPUT_HOME},
        {true, KEY_END, INPUT_END},
        {true, KEY_ENTER, INPUT_ENTER},
        {true, KEY_BACKSPACE, INPUT_BACKSPACE},
        {true, KEY_F(1), '?'},
        {true, KEY_F(3), '/'},
        {true, KEY_F(5), 't'},
        {true, KEY_F(6), 's'},
        {true, KEY_F(9), 'k'},
        {true, KEY_F(10), 'q'},
        {false, '\r', INPUT_ENTER},
        {false, '\n', INPUT_ENTER},
        {false, ESCAPE, INPUT_ESCAPE},
        {false, DELETE, INPUT_BACKSPACE},
        {false, '\b', INPUT_BACKSPACE},
        {false, CTRL_L, INPUT_REDRAW},
    };
    TABLE_EACH (row, keys)
        if (row->is_function_key == is_function_key && row->code == code)
            return row->key;
    return is_function_key ? INPUT_REDRAW : (int)code;
}

Input terminal_read(void)
{
    wint_t code = 0;
    int kind = terminal.keys_waiting ? get_wch(&code) : ERR;
    if (kind == ERR) {
        terminal.keys_waiting = false;
        return (Input){INPUT_NONE, 0, 0};
    }
    if (kind == KEY_CODE_YES && code == KEY_MOUSE)
        return read_mouse();
    if (code == (kind == KEY_CODE_YES ? KEY_RESIZE : CTRL_L)) {
        page_clear(&terminal.painted);
        clear();
    }
    return (Input){translate(code, kind == KEY_CODE_YES), 0, 0};
}
