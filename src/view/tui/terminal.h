/* The screen and the keyboard: with its painter, all that knows about ncurses. */
#pragma once

#include "os/io.h"
#include "view/text/line.h"

/* Keys that are not characters. Characters are their Unicode values. */
typedef enum {
    INPUT_NONE = 0x110000,
    INPUT_UP,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_ENTER,
    INPUT_ESCAPE,
    INPUT_BACKSPACE,
    INPUT_CLICK,
    INPUT_REDRAW,
} InputKey;

typedef struct {
    int key;
    int x, y; /* of a click */
} Input;

/* Takes over the terminal on stdout. False, with nothing changed, if it cannot show the view. */
bool terminal_open(bool color, bool mouse);

/* Puts the terminal back. Returns the signal that asked for the end, or 0. */
int terminal_close(void);

void terminal_size(int *width, int *height);
bool terminal_has_braille(void);
void terminal_use_mouse(bool mouse);
void terminal_paint(const Page *page);

/* What to wait for so that keys and signals are seen, and then what came of it. The second is false
 * when the view must end. */
Wakeup terminal_wakeup(double deadline);
bool terminal_note_wakeup(const Wakeup *wakeup);

/* The next key that the wait saw arrive, or INPUT_NONE. */
Input terminal_read(void);
