#include "view/tui/terminal.h"

#include "os/clock.h"
#include "os/console.h"
#include "view/tui/painter.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 25,
    CTRL_L = 12,
    ESCAPE = 27,
    DELETE = 127
};

static const int ending_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static volatile sig_atomic_t ending_signal;

/* There is one terminal, as there is one ncurses. */
static struct {
    SCREEN *screen;
    FILE *keyboard;
    sigset_t usual_mask;
    int width, height;
    bool keys_waiting, was_interrupted;
    bool is_intact; /* the screen shows what the painter last put there */
    Painter painter;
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
    sigaddset(&blocked, SIGTSTP);
    TABLE_EACH (number, ending_signals) {
        sigaddset(&blocked, *number);
        sigaction(*number, &(struct sigaction){.sa_handler = note_ending}, NULL);
    }
    sigprocmask(SIG_BLOCK, &blocked, &terminal.usual_mask);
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

/* The painter has its own copy of the screen. ncurses's three would be most of the view's memory,
 * so it is told of one column. It needs the height, to leave the cursor at the foot. */
static void measure(void)
{
    int width = console_width(STDOUT_FILENO);
    int height = console_height(STDOUT_FILENO);
    if (width > 0 && height > 0) {
        terminal.width = width;
        terminal.height = height;
    }
    resize_term(terminal.height, 1);
    malloc_trim(0);
    terminal.is_intact = false;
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
    terminal.width = COLS; /* for a line that tells no size */
    terminal.height = LINES;
    measure();
    cbreak();
    noecho();
    nonl();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    painter_begin(&terminal.painter, color);
    terminal_use_mouse(mouse);
    return true;
}

int terminal_close(void)
{
    endwin();
    delscreen(terminal.screen);
    painter_free(&terminal.painter);
    release();
    return ending_signal;
}

void terminal_size(int *width, int *height)
{
    *width = terminal.width;
    *height = terminal.height;
}

/* The fonts of the kernel's own console lack it. */
bool terminal_has_braille(void)
{
    return !text_starts_with(termname(), "linux");
}

void terminal_use_mouse(bool mouse)
{
    mouseinterval(0);
    mousemask(mouse ? BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED : 0, NULL);
}

void terminal_paint(const Page *page)
{
    if (!terminal.is_intact) {
        clear();
        refresh();
        painter_reset(&terminal.painter, terminal.width, terminal.height);
        terminal.is_intact = true;
    }
    painter_paint(&terminal.painter, page);
    io_write_all(STDOUT_FILENO, terminal.painter.out.data, terminal.painter.out.length);
}

Wakeup terminal_wakeup(double deadline)
{
    return (Wakeup){fileno(terminal.keyboard), deadline, &terminal.usual_mask};
}

bool terminal_note_wakeup(const Wakeup *wakeup)
{
    /* After a signal, ncurses may have a resize to report, or have cleared the screen. */
    terminal.was_interrupted = wakeup->was_interrupted;
    terminal.keys_waiting = wakeup->was_interrupted || wakeup->has_input;
    return !ending_signal && !wakeup->has_closed;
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
        int key = terminal.was_interrupted ? INPUT_REDRAW : INPUT_NONE;
        if (terminal.was_interrupted)
            measure();
        terminal.keys_waiting = terminal.was_interrupted = false;
        return (Input){key, 0, 0};
    }
    if (kind == KEY_CODE_YES && code == KEY_MOUSE)
        return read_mouse();
    if (code == (kind == KEY_CODE_YES ? KEY_RESIZE : CTRL_L))
        measure();
    return (Input){translate(code, kind == KEY_CODE_YES), 0, 0};
}
