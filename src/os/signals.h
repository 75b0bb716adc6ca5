/* How the program takes signals. The library changes none. */
#pragma once

#include <signal.h>

/* Makes a closed pipe and a file size limit errors of `write`, where they are handled. */
void signals_ignore_write_failures(void);

/* In a child that is about to run another program: undoes that, unless our parent had done it too.
 */
void signals_restore_write_failures(void);

/* Blocks the signals that ask a program to end, and gives a descriptor that has input once one
 * came. */
int signals_catch_endings(void);

/* From now on, SIGINT and SIGTERM end the program with success, after this text on stdout. */
void signals_exit_on_interrupt(const char *farewell);
